"""The classes and their priors, which people may set."""

from xlsxwriter.utility import xl_range

from nbsql.workbook import styles
from nbsql.workbook.grid import Formula
from nbsql.workbook.sheets.classify_calculation import posterior
from nbsql.workbook.sheets.classify_view import Shown, View, has_many_classes
from nbsql.workbook.sheets.inputs import accept_share


def write_priors(view: View, row: int) -> int:
    sheet, classes, many = view.sheet, view.tables.classes, has_many_classes(view.tables)
    sheet.heading(row, "Priors and posteriors of all the classes" if many else "Priors")
    sheet.note(
        row + 1,
        "To use a prior from outside the data, type it in. The other classes share what is left.",
    )
    sheet.put_header(row + 2, [view.target, "Rows", "Given prior", "Prior", *["Posterior"] * many])
    top, count = row + 3, len(classes.labels)
    for row, label in enumerate(classes.labels, top):
        index = row - top
        name = sheet.put(row, 0, label, styles.LABEL)
        n = sheet.put(row, 1, classes.n[index], styles.CELL)
        prior = float(classes.priors[index])
        given = sheet.put(row, 2, prior if classes.priors_given else None, styles.INPUT)
        others = "SUMPRODUCT(class_sizes*(1-ISNUMBER(given_priors)))"
        share = f"IF({n}=0,0,MAX(0,1-SUM(given_priors))*{n}/{others})"
        sheet.put(row, 3, Formula(f"IF(ISNUMBER({given}),{given},{share})", prior), styles.DECIMAL)
        if many:
            shown = Shown(index, str(index + 1), Formula(name, label))
            sheet.put(row, 4, posterior(view, shown), styles.PERCENT)
    names = ["classes", "class_sizes", "given_priors", "priors", *["posteriors"] * many]
    for column, name in enumerate(names):
        sheet.book.define(name, sheet.ref(top, column, rows=count))
    sheet.mark_near_certainty(xl_range(top, 3, row, 3), "0.00000")
    accept_share(sheet, top, 2, rows=count)
    return top + count + 1
