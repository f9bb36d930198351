"""Sizes past which a file is refused."""

from nbsql.errors import FileError

COLUMNS = 5_000
ROW_BYTES = 30_000_000
SHEET_CELLS = 10_000_000
WORKBOOK_BYTES = 500_000_000
TEXT_BYTES = 50_000_000_000
PACKING = 200
"""How many times its size a file may unpack to, once that is more than `SMALL_BYTES`."""
SMALL_BYTES = 50_000_000
IN_MEMORY_BYTES = 400_000_000
"""A larger text file is not refused, but parsed into a temporary file."""
ENCODING_BYTES = IN_MEMORY_BYTES
"""How much of a text file its encoding is told from, all of which must be in memory at once."""

# Excel's own.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_CHARACTERS = 32_767


def check_width(label: str, width: int) -> None:
    if width > COLUMNS:
        raise FileError(
            f"{label} has {width:,} columns, and the limit is {COLUMNS:,}. Keep those you need."
        )


def check_unpacked(label: str, size: int, packed: int, most: int) -> None:
    limit = min(max(packed * PACKING, SMALL_BYTES), most)
    if size > limit:
        raise FileError(
            f"{label} unpacks to more than {limit:,} bytes, the limit for a file of its size. "
            "Save the table as plain CSV or Parquet."
        )
