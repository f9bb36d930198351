"""The cells that people type in: how each looks, and what it accepts."""

import unicodedata
from dataclasses import replace
from typing import assert_never

from xlsxwriter.utility import xl_rowcol_to_cell

from nbsql.model.derived import Input
from nbsql.workbook import styles
from nbsql.workbook.contents import SKIP
from nbsql.workbook.grid import Sheet, Value
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.styles import Style

HEADER = 3
"""The row of headings on Batch and Data."""


def input_style(column: Input, cell: Value = None) -> Style:
    match column.read_as:
        case "label":
            return styles.LABEL_INPUT
        case "text":
            return styles.TEXT_INPUT
        case "date":
            timed = isinstance(cell, float) and not cell.is_integer()
            return replace(styles.INPUT, num_format="yyyy-mm-dd" + " hh:mm" * timed, shrink=True)
        case "number":
            return replace(styles.INPUT, num_format=_number_format(column), shrink=True)
        case _:
            assert_never(column.read_as)


def _number_format(column: Input) -> str:
    """As the training data wrote it. In a percentage, a spreadsheet takes 15 for 15%."""
    unit = (column.format.unit or "").replace('"', "")
    if unit == "%":
        return "0.0#%"
    if unit and unicodedata.category(unit[-1]) == "Sc":
        return f'"{unit}"#,##0' + ".00" * (not column.whole)
    digits = "General"
    if column.whole:
        digits = "#,##0" if (column.high or 0) >= 10_000 else "0"
    return f'{digits}" {unit}"' if unit else digits


def guide(
    sheet: Sheet, row: int, at: int, column: Input, parameters: Parameters, rows: int = 1
) -> None:
    """Offer a category's values in a dropdown; let a number's or date's cells take nothing else."""
    cell = xl_rowcol_to_cell(row, at)
    if column.read_as in ("number", "date"):
        how = "a plain number in the units of the training data, such as 95 and not 95K"
        if column.read_as == "date":
            how = "a date, such as 2025-03-14"
        markers = parameters.markers[column.name].name
        gap = f'{cell}="{SKIP}",SUMPRODUCT(--EXACT({cell},{markers}))>0'
        rule: dict[str, object] = {
            "validate": "custom",
            "value": f"=OR(ISNUMBER({cell}),{gap})",
            "error_title": f"Not a {column.read_as}",
            "error_message": f"Type {how}. If it is not known, clear the cell or type ?.",
        }
    elif column.read_as == "label" and column.name in parameters.blocks:
        # Anything else may be typed too: it is marked as unseen.
        values = parameters.blocks[column.name].labels
        rule = {"validate": "list", "source": "=" + values, "show_error": False}
    else:
        return
    sheet.xlsx.data_validation(row, at, row + rows - 1, at, rule)


def accept_share(sheet: Sheet, row: int, column: int, rows: int = 1, columns: int = 1) -> None:
    rule = {"validate": "decimal", "criteria": "between", "minimum": 0, "maximum": 1}
    message = {"error_message": "Type a number from 0 to 1."}
    sheet.xlsx.data_validation(row, column, row + rows - 1, column + columns - 1, rule | message)


def accept_amount(sheet: Sheet, row: int, column: int, rows: int = 1, columns: int = 1) -> None:
    rule = {"validate": "decimal", "criteria": ">=", "value": 0}
    message = {"error_message": "Type a number, 0 or more."}
    sheet.xlsx.data_validation(row, column, row + rows - 1, column + columns - 1, rule | message)
