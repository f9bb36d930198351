"""Write rows to one xlsx sheet, in constant memory. No text becomes a formula.

XlsxWriter makes the workbook around the rows. Their XML is written here, each distinct cell of a
batch once, which is many times as quick.
"""

import math
import re
import shutil
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow.parquet as pq
import xlsxwriter

from nbsql.cells.source import SheetColumn
from nbsql.engine.quoting import identifier
from nbsql.engine.scratch import Scratch
from nbsql.errors import FileError
from nbsql.files import limits
from nbsql.files.markup import column_letters, writable

Styles = dict[str, int]
"""The style of each number format, numbered as they come, after the plain style and the bold."""

_BOLD = 1
_SHEET = "xl/worksheets/sheet1.xml"
# The types that a cell can hold, and that Parquet hands on as they are.
_NATIVE = re.compile("boolean|u?(?:(?:tiny|small|big)int|integer)|float|double|decimal|date|time")
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
_DAY_ZERO = datetime(1899, 12, 30)
_MEASURED_ROWS = 200
_WIDEST = 60
_BATCH_CELLS = 100_000


def write_sheet(
    scratch: Scratch, rows: str, path: Path, headers: Sequence[str], columns: Sequence[SheetColumn]
) -> None:
    """Write the view `rows` below a bold, frozen header with a filter."""
    relation = scratch.con.sql(f"FROM {rows}")
    values = map(_storable, map(identifier, relation.columns), relation.types)
    selected = ", ".join(f"{value} AS c{at}" for at, value in enumerate(values))
    spool = scratch.parquet(f"SELECT {selected} FROM {rows} LIMIT {limits.SHEET_ROWS}")
    cells = scratch.enter_context(pq.ParquetFile(spool))
    if cells.metadata.num_rows == limits.SHEET_ROWS or len(columns) > limits.SHEET_COLUMNS:
        raise FileError(
            f"A sheet holds {limits.SHEET_ROWS - 1:,} rows below its header and "
            f"{limits.SHEET_COLUMNS:,} columns, and there are more. Write CSV or Parquet."
        )
    styles: Styles = {}
    with (xml := scratch.path()).open("w", encoding="utf-8", newline="") as file:
        file.writelines(_rows(cells, headers, columns, styles))
    frame = _frame(_widths(cells, headers, columns), cells.metadata.num_rows, styles)
    with ZipFile(frame) as parts, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for name in parts.namelist():
            if name != _SHEET:
                book.writestr(name, parts.read(name))
        opening, closing = re.split(rb"(?<=<sheetData>).*(?=</sheetData>)", parts.read(_SHEET))
        is_huge = xml.stat().st_size > 1 << 30
        with book.open(_SHEET, "w", force_zip64=is_huge) as sheet, xml.open("rb") as written:
            sheet.write(opening)
            shutil.copyfileobj(written, sheet)
            sheet.write(closing)


def _frame(widths: Sequence[int], height: int, styles: Styles) -> BytesIO:
    """A workbook with the layout and styles. Its few cells only fix the order of the styles."""
    with xlsxwriter.Workbook(frame := BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, height, len(widths) - 1)
        for at, width in enumerate(widths):
            sheet.set_column(at, at, min(width, _WIDEST))
        sheet.write_number(height, len(widths) - 1, 0)  # The last cell, for the sheet's dimension.
        looks = [{"bold": True}, *({"num_format": code} for code in styles)]
        for at, look in enumerate(looks):
            sheet.write_blank(*divmod(at, len(widths)), None, book.add_format(look))
    return frame


def _widths(
    cells: pq.ParquetFile, headers: Sequence[str], columns: Sequence[SheetColumn]
) -> list[int]:
    """Room for each header with its filter button, and for the first cells as they are shown."""

    def shown(value: object, number_format: str) -> int:
        if "%" in number_format and isinstance(value, float):
            return len(f"{value:.2%}")
        # A number or date that does not fit its format is shown as ####.
        room = 0 if number_format == "General" else min(len(number_format) // 2, 8)
        return len(f"{value:.10g}" if isinstance(value, float) else str(value)) + room

    first = next(cells.iter_batches(_MEASURED_ROWS), None)
    samples = [array.to_pylist() for array in first] if first else [[]] * len(headers)
    return [
        max(len(header) + 4, 9, *(shown(*_restored(value, column)) + 2 for value in values))
        for header, column, values in zip(headers, columns, samples, strict=True)
    ]


def _storable(cell: str, column_type: Any) -> str:
    """SQL for a value of this type as one that a sheet can hold."""
    if (kind := column_type.id) == "interval":
        return f"epoch({cell}) / 86400"
    if re.fullmatch("timestamp(?:_.?s)?", kind):
        return f"{cell}::TIMESTAMP"
    return cell if _NATIVE.fullmatch(kind) else f"{cell}::VARCHAR"


def _rows(
    cells: pq.ParquetFile, headers: Sequence[str], columns: Sequence[SheetColumn], styles: Styles
) -> Iterator[str]:
    letters = map(column_letters, range(len(headers)))
    template = "".join(f'<c r="{letter}{{0}}"{{{at}}}' for at, letter in enumerate(letters, 1))
    row = f'<row r="{{0}}">{template}</row>'.format
    yield row(1, *(f' s="{_BOLD}"{_text(header)}' for header in headers))
    down = 2
    for batch in cells.iter_batches(max(_BATCH_CELLS // len(headers), 1)):
        written = []
        for array, column in zip(batch, columns, strict=True):
            values = array.to_pylist()
            known = {each: _cell(*_restored(each, column), styles) for each in set(values)}
            written.append(map(known.__getitem__, values))
        yield "".join(map(row, map(str, range(down, down := down + len(batch))), *written))


def _restored(value: object, column: SheetColumn) -> tuple[object, str]:
    """The value and number format that a cell had in the input."""
    if not isinstance(value, str):
        return value, column.number_format
    if column.decimal and value.rstrip()[-1:].isdigit():
        decimals = value.partition(column.decimal)[2]
        is_padded = decimals.endswith("0") and decimals.isdigit()
        shown = "0." + "0" * len(decimals) if is_padded else "General"
        return float(value.replace(",", ".")), shown
    return column.cells.get(value, (value, "General"))


def _cell(value: Any, number_format: str, styles: Styles) -> str:
    """The XML of a cell that follows its address."""
    if value is None:
        return "/>"
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v></c>'
    if type(value) in _TIME_FORMATS and (days := _days(value)) is not None:
        number_format = _TIME_FORMATS[type(value)] if number_format == "General" else number_format
        value = days
    if not _is_sheet_number(value):
        return _text(str(value))
    if number_format.lower() == "general":
        return f"><v>{value}</v></c>"
    return f' s="{styles.setdefault(number_format, _BOLD + 1 + len(styles))}"><v>{value}</v></c>'


def _days(value: date | time | timedelta) -> float | None:
    """The serial number in days, or None before March 1900, where spreadsheets disagree."""
    if isinstance(value, time):
        value = datetime.combine(_DAY_ZERO, value) - _DAY_ZERO
    elif isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        if (value := moment - _DAY_ZERO).days <= 60:
            return None
    return value / timedelta(days=1)


def _is_sheet_number(value: object) -> bool:
    """Whether a cell can hold it as a number. Excel keeps 15 digits, and has no infinity."""
    if isinstance(value, int | Decimal):
        return len(Decimal(value).normalize().as_tuple().digits) <= 15
    return isinstance(value, float) and math.isfinite(value)


def _text(text: str) -> str:
    if len(text) > limits.CELL_CHARACTERS:
        raise FileError(
            f"The cell that starts {text[:40]!r} has {len(text):,} characters, and a sheet's cell "
            f"holds {limits.CELL_CHARACTERS:,}. Write CSV or Parquet."
        )
    safe = writable(escape(text, quote=False))
    spaces = "" if text == text.strip() and "\n" not in text else ' xml:space="preserve"'
    return f' t="inlineStr"><is><t{spaces}>{safe}</t></is></c>' if text else "/>"
