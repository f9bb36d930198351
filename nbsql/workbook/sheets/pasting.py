"""What Batch and Data share: rows that are ready to be filled, and more copied down from them."""

from xlsxwriter.utility import xl_col_to_name

from nbsql.errors import NbsqlError
from nbsql.workbook.formulas import constant
from nbsql.workbook.grid import Formula

HEADER = 3
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384


def check_width(width: int) -> None:
    if width > _SHEET_COLUMNS:
        raise NbsqlError(
            f"Reading a row of this model takes {width:,} columns, and a sheet has "
            f"{_SHEET_COLUMNS:,}. Train with fewer features, or give shorter texts as evidence."
        )


def column_below(column: int) -> str:
    """All of a column under its heading."""
    name = xl_col_to_name(column)
    return f"${name}${HEADER + 2}:${name}${_SHEET_ROWS}"


def has_rows_past(count: str, columns: range) -> str:
    """Whether these columns hold anything below their first `count` rows."""
    corner = f"${xl_col_to_name(columns[-1])}${_SHEET_ROWS}"
    return f"COUNTA(INDEX({column_below(columns[0])},{count}+1):{corner})>0"


def first_that_holds(warnings: dict[str, Formula]) -> Formula:
    """The first of some messages whose condition holds. As written, none does."""
    message = constant("")
    for condition, words in reversed(warnings.items()):
        message = Formula(f"IF({condition},{words.text},{message.text})", "")
    return message
