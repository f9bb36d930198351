"""The cells that people type in, and what each accepts."""

from xlsxwriter.utility import xl_rowcol_to_cell

from nbsql.core.terms import Lookup, Term, Words
from nbsql.workbook import styles
from nbsql.workbook.evidence import takes_number
from nbsql.workbook.grid import Sheet
from nbsql.workbook.live.tallies import Tallies
from nbsql.workbook.styles import Style


def input_style(term: Term) -> Style:
    if isinstance(term, Words):
        return styles.TEXT_INPUT
    return styles.INPUT if takes_number(term) else styles.LABEL_INPUT


def guide_evidence(sheet: Sheet, row: int, column: int, term: Term, tallies: Tallies) -> None:
    """Offer a category's values in a dropdown; let a number's cell take nothing else."""
    if takes_number(term):
        cell = xl_rowcol_to_cell(row, column)
        rule = {
            "validate": "custom",
            "value": f'=OR(ISNUMBER({cell}),{cell}="?")',
            "error_title": "Not a number",
            "error_message": "Type a plain number in the units of the training data, such as 95 "
            "and not 95K. To leave this feature out, clear the cell or type ?.",
        }
        sheet.xlsx.data_validation(row, column, row, column, rule)
    elif isinstance(term, Lookup):
        # Anything else may be typed too: it is marked as unseen.
        values = tallies.features[term.name].labels
        dropdown = {"validate": "list", "source": "=" + values, "show_error": False}
        sheet.xlsx.data_validation(row, column, row, column, dropdown)


def accept_share(sheet: Sheet, row: int, column: int, rows: int = 1) -> None:
    rule = {"validate": "decimal", "criteria": "between", "minimum": 0, "maximum": 1}
    message = {"error_message": "Type a number from 0 to 1."}
    sheet.xlsx.data_validation(row, column, row + rows - 1, column, rule | message)


def accept_amount(sheet: Sheet, row: int, column: int, size: int = 1) -> None:
    """Let a square of cells take numbers from 0 up."""
    rule = {"validate": "decimal", "criteria": ">=", "value": 0}
    message = {"error_message": "Type a number, 0 or more."}
    sheet.xlsx.data_validation(row, column, row + size - 1, column + size - 1, rule | message)
