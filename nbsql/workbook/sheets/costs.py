"""The Costs sheet: what each mistake costs."""

from nbsql.model.derived import DerivedTables
from nbsql.workbook import styles
from nbsql.workbook.grid import Sheet
from nbsql.workbook.sheets.inputs import accept_amount


def write_costs(sheet: Sheet, tables: DerivedTables) -> None:
    labels, costs = tables.classes.labels, tables.classes.costs
    assert costs is not None
    row = sheet.open_with(
        "Costs",
        "The prediction is the class with the least expected cost. Changing a cost moves the "
        "prediction, never a posterior.",
    )
    sheet.put_header(row, ["Predicted", *(f"Actually {label}" for label in labels)])
    for predicted, label in enumerate(labels):
        sheet.put(row + 1 + predicted, 0, label, styles.KEY_LABEL)
        sheet.put_row(row + 1 + predicted, 1, costs[:, predicted], styles.INPUT)
    accept_amount(sheet, row + 1, 1, len(labels), len(labels))
    sheet.book.define("costs", sheet.ref(row + 1, 1, len(labels), len(labels)))
