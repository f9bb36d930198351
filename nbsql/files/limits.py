"""Sizes past which a file is refused."""

from nbsql.errors import FileError

COLUMNS = 5_000
ROW_BYTES = 30_000_000
XLSX_UNPACKED_BYTES = 500_000_000
XLSX_PACKING = 200
"""How many times its size a workbook may unpack to, once that is a tenth of the limit."""
XLSX_CELLS = 10_000_000

# Excel's own.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_CHARACTERS = 32_767


def check_width(label: str, width: int) -> None:
    if width > COLUMNS:
        raise FileError(
            f"{label} has {width:,} columns, and the limit is {COLUMNS:,}. Keep those you need."
        )
