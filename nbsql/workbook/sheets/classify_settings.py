"""What people may set besides the evidence: alpha, the rule for deciding, and the priors."""

from xlsxwriter.utility import xl_range

from nbsql.model.derived import DerivedTables
from nbsql.workbook import styles
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.logs import every_class
from nbsql.workbook.live.strip import Down
from nbsql.workbook.sheets.classify_calculation import posterior
from nbsql.workbook.sheets.classify_view import View
from nbsql.workbook.sheets.inputs import accept_amount, accept_share


def write_settings(sheet: Sheet, working: Down, row: int, tables: DerivedTables) -> int:
    classes, settings, first = tables.classes, tables.settings, row
    if tables.given:
        working.name("alpha")[0].put(0, 0)
    else:
        sheet.put(row, 0, "Alpha, added to every count", styles.KEY_LABEL)
        sheet.book.define("alpha", sheet.put(row, 1, settings.alpha, styles.INPUT))
        accept_amount(sheet, row, 1)
        row += 1
    positive = classes.labels[classes.positive or 0]
    for name, label, share in (
        ("threshold", f"Threshold: predict {positive} from", classes.threshold),
        ("min_confidence", "Minimum confidence", settings.min_confidence or None),
    ):
        if share is not None:
            sheet.put(row, 0, label, styles.KEY_LABEL)
            sheet.book.define(name, sheet.put(row, 1, share, styles.SHARE_INPUT))
            accept_share(sheet, row, 1)
            row += 1
    return row + (row > first)


def write_priors(view: View, row: int) -> int:
    sheet, tables, classes = view.sheet, view.tables, view.tables.classes
    sheet.heading(row, "Priors" if view.shows_all else "Priors and posteriors of all the classes")
    sheet.note(
        row + 1,
        "To use a prior from outside the data, type it in. The other classes share what is left.",
    )
    headings = {
        "classes": tables.settings.target,
        "class_sizes": None if tables.given else "Rows",
        "given_priors": "Given prior",
        "priors": "Prior",
        "offsets": None if classes.offsets is None else "Offset",
        "posteriors": None if view.shows_all else "Posterior",
    }
    at = {name: i for i, name in enumerate(name for name in headings if headings[name])}
    sheet.put_header(row + 2, [headings[name] for name in at])
    top, count = row + 3, len(classes.labels)
    for row, label in enumerate(every_class(view.parameters), top):
        c, prior = label.index, float(classes.priors[label.index])
        sheet.put(row, 0, classes.labels[c], styles.LABEL)
        given = sheet.put(
            row, at["given_priors"], prior if classes.priors_given else None, styles.INPUT
        )
        share = "MAX(0,1-SUM(given_priors))/(ROWS(priors)-COUNT(given_priors))"
        if not tables.given:
            n = sheet.put(
                row,
                at["class_sizes"],
                view.live.size(c) if view.live else classes.n[c],
                styles.CELL,
            )
            others = "SUMPRODUCT(class_sizes*(1-ISNUMBER(given_priors)))"
            share = f"IF({n}=0,0,MAX(0,1-SUM(given_priors))*{n}/{others})"
        own = Formula(f"IF(ISNUMBER({given}),{given},{share})", prior)
        sheet.put(row, at["priors"], own, styles.DECIMAL)
        if classes.offsets is not None:
            sheet.put(row, at["offsets"], classes.offsets[c], styles.DECIMAL)
        if not view.shows_all:
            sheet.put(row, at["posteriors"], posterior(view, label), styles.PERCENT)
    for name, column in at.items():
        sheet.book.define(name, sheet.ref(top, column, rows=count))
    sheet.mark_near_certainty(xl_range(top, at["priors"], row, at["priors"]), "0.00000")
    accept_share(sheet, top, at["given_priors"], rows=count)
    return top + count + 1
