"""xlsx: choose the sheet, and find the table on it."""

import warnings
import zipfile
import zlib
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow as pa
from openpyxl.utils import get_column_letter

from nbsql.errors import FileError, listed
from nbsql.files import limits
from nbsql.files.header import HEAD_ROWS, filled, find_header, likeliest_header, named, title_notes
from nbsql.files.options import ReadOptions
from nbsql.files.scratch import Scratch
from nbsql.files.sheet_cells import (
    EMPTY,
    UNCALCULATED,
    Cell,
    as_column,
    as_text,
    first_rows,
    read_cells,
)
from nbsql.files.source import Source

# openpyxl has no error of its own for a damaged workbook. XML errors are SyntaxErrors.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


def read_spreadsheet(
    scratch: Scratch, label: str, path: Path, options: ReadOptions, wanted: Collection[str]
) -> Source:
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            # They are about styles and extensions, which are not read.
            warnings.filterwarnings("ignore", module="openpyxl")
            _check_size(label, zipfile.ZipFile(file), path.stat().st_size)
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                sheet = _choose_sheet(label, book.worksheets, options.sheet, wanted)
                rows = read_cells(label, sheet)
    except _DAMAGE as error:
        raise FileError(
            f"{label} is not an xlsx workbook, or is damaged ({error}). Save it as xlsx or CSV."
        ) from error
    chosen = len(book.worksheets) > 1 and options.sheet is None
    notes = (f"Read the sheet {sheet.title!r}.",) if chosen else ()
    return _table(scratch, f"{label}, sheet {sheet.title!r}", rows, options, wanted, notes)


def _check_size(label: str, archive: zipfile.ZipFile, packed: int) -> None:
    # zipfile stops at a member's declared size, so a false one gains nothing.
    size = sum(member.file_size for member in archive.infolist())
    most = limits.XLSX_UNPACKED_BYTES
    limit = min(max(packed * limits.XLSX_PACKING, most // 10), most)
    if size > limit:
        raise FileError(
            f"{label} unpacks to {size:,} bytes, and the limit for a file of its size is "
            f"{limit:,}. Save the table as CSV or Parquet."
        )


def _choose_sheet(label: str, sheets: list[Any], name: str | None, wanted: Collection[str]) -> Any:
    if name is not None:
        for sheet in sheets:
            if sheet.title.strip().casefold() == name.strip().casefold():
                return sheet
        raise FileError(f"{label} has no sheet {name!r}. Its sheets: {_titles(sheets)}.")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    if len(visible) == 1:
        return visible[0]
    matching, tables, used = [], [], []
    for sheet in visible:
        head = _texts(first_rows(label, sheet, HEAD_ROWS))
        if (header := likeliest_header(head, wanted)) is not None:
            used.append(sheet)
            if any(map(filled, head[header + 1 :])):
                if named(head[header], wanted):
                    matching.append(sheet)
                if filled(head[header]) > 1:
                    tables.append(sheet)
    choices = matching or tables or used or visible[:1]
    if len(choices) > 1:
        raise FileError(
            f"{label} has data on the sheets {_titles(choices)}. Pick one with --sheet."
        )
    return choices[0]


def _titles(sheets: list[Any]) -> str:
    return listed([sheet.title for sheet in sheets])


def _texts(rows: list[list[Cell]]) -> list[list[str]]:
    return [[as_text(cell) or "" for cell in row] for row in rows]


def _table(
    scratch: Scratch,
    label: str,
    rows: list[list[Cell]],
    options: ReadOptions,
    wanted: Collection[str],
    notes: tuple[str, ...],
) -> Source:
    head = _texts(rows[: max(HEAD_ROWS, options.header_row or 0)])
    header = find_header(label, head, wanted, options.header_row)
    body = [index for index in range(header + 1, len(rows)) if any(map(_has_value, rows[index]))]
    body = body[: max(len(body) - (options.footer or 0), 0)]
    used = sorted(
        {at for index in [header, *body] for at, cell in enumerate(rows[index]) if _has_value(cell)}
    )
    limits.check_width(label, len(used))

    def place(row: int, column: int) -> str:
        return f"cell {get_column_letter(used[column] + 1)}{body[row] + 1}"

    arrays, columns, faults = {}, [], {}
    for position, at in enumerate(used):
        cells = [rows[index][at] if at < len(rows[index]) else EMPTY for index in body]
        if UNCALCULATED in cells:
            faults[position] = (
                f"{label}, {place(cells.index(UNCALCULATED), position)}: a formula has no stored "
                "result. Open the workbook in Excel or LibreOffice and save it."
            )
        arrays[f"c{position}"], column = as_column(cells)
        columns.append(column)
    table = pa.table(arrays)
    return Source(
        label,
        scratch.register(table),
        tuple(head[header][at] if at < len(head[header]) else "" for at in used),
        place=place,
        notes=notes + title_notes(head, header),
        faults=faults,
        last_row=scratch.register(table[-1:]),
        sheet=tuple(columns),
        needs_bom=True,
    )


def _has_value(cell: Cell) -> bool:
    value = cell[0]
    return bool(value.strip()) if isinstance(value, str) else cell is not EMPTY
