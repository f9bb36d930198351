"""xlsx, xls and ods: choose the sheet, and find the table on it."""

import zlib
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import mode
from typing import Any
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
import python_calamine as calamine

from nbsql.cells.options import ReadOptions
from nbsql.cells.source import Source
from nbsql.engine.scratch import Scratch
from nbsql.errors import FileError, listed
from nbsql.files import limits
from nbsql.files.layout.grid import MOST_BREAKS, Grid
from nbsql.files.layout.header import HEAD_ROWS, filled, likeliest_header, named, read_head
from nbsql.files.layout.stray_rows import without_strays
from nbsql.files.sheets.markup import ZERO_PADDED, Markup, column_letters, read_markup
from nbsql.files.sheets.values import as_column, as_text

_FORMATTED_CELLS = 20_000
# XML errors are SyntaxErrors.
_DAMAGE = (
    calamine.CalamineError,
    BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    SyntaxError,
    ValueError,
)


def read_spreadsheet(
    scratch: Scratch, label: str, path: Path, options: ReadOptions, wanted: Collection[str]
) -> Source:
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            parts = stack.enter_context(ZipFile(path)) if file.read(2) == b"PK" else None
            if parts:
                size = sum(part.file_size for part in parts.infolist())
                limits.check_unpacked(label, size, path.stat().st_size, limits.WORKBOOK_BYTES)
            file.seek(0)
            book = stack.enter_context(calamine.CalamineWorkbook.from_filelike(file))
            name = _choose_sheet(label, book, options.sheet, wanted)
            markup = read_markup(parts, name) if parts else Markup()
            chosen = len(book.sheet_names) > 1 and options.sheet is None
            rows = _rows(label := f"{label}, sheet {name!r}", book, name, markup)
    except calamine.PasswordError as error:
        raise FileError(f"{label} has a password. Save a copy without one.") from error
    except _DAMAGE as error:
        if "limit exceeded" in str(error):
            raise _too_many_cells(label) from error
        raise FileError(
            f"{label} is not an xlsx, xls or ods workbook, or is damaged ({error}). "
            "Unpack it, or save it as xlsx or CSV."
        ) from error
    source = Source(
        label, "", (), notes=(f"Read the sheet {name!r}.",) if chosen else (), needs_bom=True
    )
    return _table(scratch, source, rows, markup, options, wanted)


def _too_many_cells(label: str) -> FileError:
    return FileError(
        f"{label} spans more than the limit of {limits.SHEET_CELLS:,} cells. Delete any cells far "
        "from the table, or save it as CSV or Parquet."
    )


def _choose_sheet(
    label: str, book: calamine.CalamineWorkbook, name: str | None, wanted: Collection[str]
) -> str:
    sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    titles = [sheet.name for sheet in sheets]
    if name is not None:
        for title in titles:
            if title.strip().casefold() == name.strip().casefold():
                return title
        raise FileError(f"{label} has no sheet {name!r}. Its sheets: {listed(titles)}.")
    visible = [
        each.name for each in sheets if each.visible == calamine.SheetVisibleEnum.Visible
    ] or titles
    if len(visible) == 1:
        return visible[0]
    matching, tables, used = [], [], []
    for title in visible:
        head = _texts(
            book.get_sheet_by_name(title, load_merged_cells=False).to_python(nrows=HEAD_ROWS)
        )
        if (header := likeliest_header(head, wanted)) is not None:
            used.append(title)
            if any(map(filled, head[header + 1 :])):
                if named(head[header], wanted):
                    matching.append(title)
                if filled(head[header]) > 1:
                    tables.append(title)
    choices = matching or tables or used or visible[:1]
    if len(choices) > 1:
        raise FileError(f"{label} has data on the sheets {listed(choices)}. Pick one with --sheet.")
    return choices[0]


def _texts(rows: Sequence[Sequence[object]]) -> list[list[str]]:
    return [list(map(as_text, row)) for row in rows]


def _rows(
    label: str, book: calamine.CalamineWorkbook, name: str, markup: Markup
) -> list[list[Any]]:
    """The values from cell A1 on."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=markup.merged is None)
    height, width = (
        max(ends) + 1
        for ends in zip(sheet.end or (0, 0), (0, 0), *markup.uncalculated, strict=True)
    )
    if height * width > limits.SHEET_CELLS:
        raise _too_many_cells(label)
    rows: list[list[Any]] = sheet.to_python(False, preserve_errors=True, empty_as_none=True)
    rows += [[] for _ in range(height - len(rows))]
    for row in rows:
        row += [None] * (width - len(row))
    # A cell merged over several rows is the value of each row that has other cells.
    merged = sheet.merged_cell_ranges if markup.merged is None else markup.merged
    for (top, left), (bottom, _) in merged:
        for row in filter(_has_value, rows[top + 1 : bottom + 1] if left < width else ()):
            row[left] = rows[top][left]
    return rows


def _has_value(row: Sequence[object]) -> bool:
    return any(cell.strip() if isinstance(cell, str) else cell is not None for cell in row)


def _usual_formats(markup: Markup, rows: list[list[Any]], body: list[int]) -> dict[int, str]:
    """For each column, `00000` if any of its cells has it, or else the first ones' commonest."""
    first = body[: max(_FORMATTED_CELLS // len(rows[0]), 5)]
    usual = {}
    for at in {across for _, across in markup.formats if across < len(rows[0])}:
        shown = [
            markup.formats.get((down, at), "General")
            for down in first
            if rows[down][at] is not None
        ]
        usual[at] = mode(shown or ["General"])
    for (down, at), code in markup.formats.items():
        if body and body[0] <= down <= body[-1] and ZERO_PADDED.fullmatch(code):
            usual[at] = code
    return usual


def _table(
    scratch: Scratch,
    source: Source,
    rows: list[list[Any]],
    markup: Markup,
    options: ReadOptions,
    wanted: Collection[str],
) -> Source:
    first = _texts(rows[: HEAD_ROWS + (options.header_row or 0)])
    head = read_head(source.label, first, wanted, options)
    unknown = {down for down, _ in markup.uncalculated}
    body = [at for at in range(head.rows, len(rows)) if _has_value(rows[at]) or at in unknown]
    # Without the footer, whose words would turn its columns of numbers into text.
    body = body[: max(len(body) - (options.footer or 0), 0)]
    formats = _usual_formats(markup, rows, body)
    values = zip(*(rows[at] for at in body), strict=True) if body else [()] * len(head.names)
    arrays, columns = zip(
        *(as_column(cells, formats.get(at, "General")) for at, cells in enumerate(values)),
        strict=True,
    )
    table = pa.table({f"c{at}": array for at, array in enumerate(arrays)})
    source = replace(source, place=lambda row, at: f"cell {column_letters(at)}{body[row] + 1}")
    breaks = [row for row in range(1, len(body)) if body[row] > body[row - 1] + 1]
    grid = Grid(scratch, table.schema, table, breaks[:MOST_BREAKS])
    source = without_strays(
        source, grid, head, replace(options, footer=None) if options.footer else options
    )
    used = [int(name[1:]) for name in source.arrays.column_names]  # type: ignore[union-attr]
    faults = {
        used.index(across): f"{source.label}, cell {column_letters(across)}{down + 1}: a formula "
        "has no stored result. Open the workbook in Excel or LibreOffice and save it."
        for down, across in sorted(markup.uncalculated, reverse=True)
        if across in used and body and body[0] <= down <= body[-1]
    }
    return replace(source, faults=faults, sheet=tuple(columns[at] for at in used))
