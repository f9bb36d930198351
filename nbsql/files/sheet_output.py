"""Write rows to one xlsx sheet, in constant memory. No text becomes a formula."""

import math
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import xlsxwriter

from nbsql.core.readings import USUAL_MISSING
from nbsql.errors import FileError
from nbsql.files import limits
from nbsql.files.likeness import decimal_mark, number_types, output_columns
from nbsql.files.scratch import Scratch
from nbsql.files.source import SheetColumn
from nbsql.files.table import Table

# The endings of the types that a cell can hold.
_NATIVE = ("varchar", "boolean", "int", "integer", "float", "double", "decimal", "date", "time")
_NATIVE_TIMES = ("interval", "timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns")
_MEASURED_ROWS = 200
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


def write_sheet(scratch: Scratch, rows: str, path: Path, like: Table | None) -> None:
    con = scratch.con
    columns = output_columns(con, rows, like)
    tall = scratch.count(f"(SELECT 1 FROM {rows} LIMIT {limits.SHEET_ROWS})") == limits.SHEET_ROWS
    if tall or len(columns) > limits.SHEET_COLUMNS:
        raise FileError(
            f"A sheet holds {limits.SHEET_ROWS - 1:,} rows below its header and "
            f"{limits.SHEET_COLUMNS:,} columns, and there are more. Write CSV or Parquet."
        )
    numbers = number_types(con, like, USUAL_MISSING)
    origins = [
        like.source.sheet[column.position]
        if like and like.source.sheet and column.position is not None
        else SheetColumn("General", {}, decimal_mark(like) if column.name in numbers else None)
        for column in columns
    ]
    selected = ", ".join(
        column.cell if column.type.endswith(_NATIVE + _NATIVE_TIMES) else f"{column.cell}::VARCHAR"
        for column in columns
    )
    result = con.execute(f"SELECT {selected} FROM {rows}")
    fetched = chain.from_iterable(iter(lambda: result.fetchmany(2048), []))
    _write_rows(path, [column.header for column in columns], fetched, origins)


def _write_rows(
    path: Path,
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    origins: Sequence[SheetColumn],
) -> None:
    with xlsxwriter.Workbook(
        path, {"constant_memory": True, "use_zip64": True, "tmpdir": path.parent}
    ) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        style = cache(lambda number_format: book.add_format({"num_format": number_format}))
        bold = book.add_format({"bold": True})
        widths = [len(header) for header in headers]
        for across, header in enumerate(headers):
            _write_text(sheet, 0, across, header, bold)
        for down, row in enumerate(rows, 1):
            for across, value in enumerate(row):
                if value is not None:
                    _write(sheet, down, across, *_restored(value, origins[across]), style)
                    if down <= _MEASURED_ROWS:
                        widths[across] = max(widths[across], len(str(value)))
        for across, width in enumerate(widths):
            sheet.set_column(across, across, min(max(width + 3, 12), 60))


def _restored(value: object, column: SheetColumn) -> tuple[object, str]:
    """The value and number format that a cell had in the input."""
    if not isinstance(value, str):
        return value, column.number_format
    if column.decimal and value[-1:].isdigit():
        decimals = value.partition(column.decimal)[2]
        shown = "0." + "0" * len(decimals) if decimals.endswith("0") else "General"
        return float(value.replace(",", ".")), shown
    return column.cells.get(value, (value, "General"))


def _write(sheet: Any, down: int, across: int, value: Any, number_format: str, style: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(down, across, value)
    elif _is_sheet_number(value):
        sheet.write_number(down, across, value, style(number_format))
    elif type(value) in _TIME_FORMATS and getattr(value, "year", 1900) >= 1900:
        shown = _TIME_FORMATS[type(value)] if number_format == "General" else number_format
        sheet.write_datetime(down, across, value, style(shown))
    else:
        _write_text(sheet, down, across, str(value), None)


def _is_sheet_number(value: object) -> bool:
    """Whether a cell can hold it as a number. Excel keeps 15 digits, and has no infinity."""
    if isinstance(value, int | Decimal):
        return len(Decimal(value).normalize().as_tuple().digits) <= 15
    return isinstance(value, float) and math.isfinite(value)


def _write_text(sheet: Any, down: int, across: int, text: str, style: Any) -> None:
    if len(text) > limits.CELL_CHARACTERS:
        raise FileError(
            f"Row {down + 1}, column {across + 1} has {len(text):,} characters, and a sheet's cell "
            f"holds {limits.CELL_CHARACTERS:,}. Write CSV or Parquet."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as XML.
        sheet.write_rich_string(down, across, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(down, across, text, style)
