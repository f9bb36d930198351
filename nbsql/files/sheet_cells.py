"""A sheet's cells as its user sees them, and columns of them as Arrow arrays."""

import re
from collections import Counter
from datetime import date, datetime, time
from itertools import islice
from typing import Any

import pyarrow as pa
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from nbsql.errors import FileError
from nbsql.files import limits
from nbsql.files.source import SheetColumn

Cell = tuple[object, str]
"""A value and its number format."""

EMPTY: Cell = (None, "General")
UNCALCULATED: Cell = (None, "formula")

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_NO_RESULT = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]{0,200}t="str")[^>]{0,200}><f[^<]*+(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")
_ZERO_PADDED = re.compile(r"0{2,}")


def read_cells(label: str, sheet: Any) -> list[list[Cell]]:
    """The rows of a read-only openpyxl sheet, from row 1."""
    # A read-only sheet tells of neither its size, merged cells nor formulas that lack a result.
    with sheet._get_source() as file:
        xml = file.read()
    _check_cells(label, sheet, xml.count(b"<c ") + xml.count(b"<c>"))
    rows = first_rows(label, sheet, limits.SHEET_ROWS + 1)
    if len(rows) > limits.SHEET_ROWS:
        raise ValueError("a sheet has more rows than Excel allows")
    for address in _NO_RESULT.findall(xml):
        down, across = coordinate_to_tuple(address.decode())
        _put(rows[down - 1], across, UNCALCULATED)
    _check_cells(label, sheet, max(map(len, rows), default=0) * sum(map(bool, rows)))
    for area in _MERGED.findall(xml):
        _fill_down(rows, area.decode())
    return rows


def first_rows(label: str, sheet: Any, count: int) -> list[list[Cell]]:
    """Rows from row 1, each up to its last value."""
    sheet.reset_dimensions()  # Many programs write the wrong ones.
    rows, size = [], 0
    for row in islice(sheet.iter_rows(), count):
        _check_cells(label, sheet, size := size + len(row))
        cells = [EMPTY if cell.value is None else _cell(cell) for cell in row]
        while cells and cells[-1] is EMPTY:
            cells.pop()
        rows.append(cells)
    return rows


def _check_cells(label: str, sheet: Any, count: int) -> None:
    if count > limits.XLSX_CELLS:
        raise FileError(
            f"{label} has more than the limit of {limits.XLSX_CELLS:,} cells on the sheet "
            f"{sheet.title!r}. Save the table as CSV or Parquet."
        )


def _put(row: list[Cell], column: int, cell: Cell) -> None:
    row.extend([EMPTY] * (column - len(row)))
    row[column - 1] = cell


def _cell(cell: Any) -> Cell:
    value = cell.value
    if isinstance(value, str):
        value = _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), value)
    elif isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    elif isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return value, cell.number_format


def _fill_down(rows: list[list[Cell]], area: str) -> None:
    """A cell merged over several rows is the value of each row that has other cells."""
    left, top, _, bottom = range_boundaries(area)
    if top <= len(rows) and left <= len(rows[top - 1]):
        for row in filter(None, rows[top:bottom]):
            _put(row, left, rows[top - 1][left - 1])


def as_text(cell: Cell) -> str | None:
    value, number_format = cell
    match value:
        case None:
            return None
        case bool():
            return str(value).upper()
        case int() if _ZERO_PADDED.fullmatch(number_format):
            return str(value).zfill(len(number_format))
        case float() if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", repr(value)):
            return f"{value}0"  # As text, 1.234 could be over a thousand.
        case _:
            return str(value)


def as_column(cells: list[Cell]) -> tuple[pa.Array, SheetColumn]:
    """A typed array if all the cells have one type, or else their text."""
    values = [value for value, _ in cells]
    types = {type(value) for value in values if value is not None}
    formats = Counter(number_format for value, number_format in cells if value is not None)
    commonest = max(formats, key=formats.__getitem__, default="General")
    if types == {date, datetime}:
        values = [datetime.combine(day, time()) if type(day) is date else day for day in values]
        types = {datetime}
    numbers = types <= {int, float} and not any(map(_ZERO_PADDED.fullmatch, formats))
    exact = all(abs(value) <= 2**53 for value in values if isinstance(value, int))
    if types and ((numbers and exact) or (len(types) == 1 and not types & {int, str})):
        return pa.array(values), SheetColumn(commonest, {})
    texts = [as_text(cell) for cell in cells]
    behind = {
        text: cell
        for text, cell in zip(texts, cells, strict=True)
        if text is not None and not isinstance(cell[0], str)
    }
    return pa.array(texts, pa.string()), SheetColumn("General", behind)
