"""xlsx, xls and ods: choose the sheet, and find the table on it."""

import re
import zlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from statistics import mode
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import python_calamine as calamine
from python_calamine import CellError

from nbsql.cells.source import ReadOptions, SheetColumn, Source
from nbsql.engine.arrays import strings, to_arrow
from nbsql.engine.scratch import Scratch
from nbsql.errors import FileError, listed
from nbsql.files import limits
from nbsql.files.grid import MOST_BREAKS, Grid, filled
from nbsql.files.header import HEAD_ROWS, Wanted, best_header, read_head
from nbsql.files.markup import ZERO_PADDED, Markup, column_letters, read_markup
from nbsql.files.stray_rows import without_strays

_FORMATTED_CELLS = 20_000
# A sheet holds whole numbers exactly below this.
_EXACT = 1e15
# XML errors are SyntaxErrors.
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, ValueError)


def read_spreadsheet(
    scratch: Scratch, label: str, path: Path, options: ReadOptions, wanted: Wanted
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
    except (calamine.CalamineError, *_DAMAGE) as error:
        if "limit exceeded" in str(error):
            raise _too_many_cells(label) from error
        raise FileError(
            f"{label} is not an xlsx, xls or ods workbook, or is damaged ({error}). "
            "Unpack it, or save it as xlsx or CSV."
        ) from error
    notes = (f"Read the sheet {name!r}.",) if chosen else ()
    source = Source(label, "", (), notes=notes, needs_bom=True)
    return _table(scratch, source, rows, markup, options, wanted)


def _too_many_cells(label: str) -> FileError:
    return FileError(
        f"{label} spans more than the limit of {limits.SHEET_CELLS:,} cells. Delete any cells far "
        "from the table, or save it as CSV or Parquet."
    )


def _choose_sheet(
    label: str, book: calamine.CalamineWorkbook, name: str | None, wanted: Wanted
) -> str:
    sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    titles = [sheet.name for sheet in sheets]
    if name is not None:
        for title in titles:
            if title.strip().casefold() == name.strip().casefold():
                return title
        raise FileError(f"{label} has no sheet {name!r}. Its sheets: {listed(titles)}.")
    shown = calamine.SheetVisibleEnum.Visible
    visible = [each.name for each in sheets if each.visible == shown] or titles
    if len(visible) == 1:
        return visible[0]
    # Each sheet with cells, by whether it is a table, and by how many wanted columns it has.
    ranks = {}
    for title in visible:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        if best := best_header(head := _texts(sheet.to_python(nrows=HEAD_ROWS)), wanted):
            header, named = best
            has_rows = any(map(filled, head[header + 1 :]))
            is_table = has_rows and (named > 0 or filled(head[header]) > 1)
            ranks[title] = (is_table, named if is_table else 0)
    choices = [title for title in ranks if ranks[title] == max(ranks.values())] or visible[:1]
    if len(choices) > 1:
        raise FileError(f"{label} has data on the sheets {listed(choices)}. Pick one with --sheet.")
    return choices[0]


def _texts(rows: Sequence[Sequence[object]]) -> list[list[str]]:
    return [list(map(_as_text, row)) for row in rows]


def _rows(
    label: str, book: calamine.CalamineWorkbook, name: str, markup: Markup
) -> list[list[Any]]:
    """The values from cell A1 on."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=markup.merged is None)
    last_cells = [sheet.end or (0, 0), *markup.uncalculated]
    height, width = (max(indexes) + 1 for indexes in zip(*last_cells, strict=True))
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
    for cell in row:  # noqa: SIM110 (this runs for every row, and any() is slower)
        if cell is not None and (not isinstance(cell, str) or cell.strip()):
            return True
    return False


def _usual_formats(markup: Markup, rows: list[list[Any]], body: list[int]) -> dict[int, str]:
    """For each column, `00000` if any of its cells has it, or else the first ones' commonest."""
    first = body[: max(_FORMATTED_CELLS // len(rows[0]), 5)]
    usual = {}
    for at in {across for _, across in markup.formats if across < len(rows[0])}:
        shown = [markup.formats.get((down, at)) for down in first if rows[down][at] is not None]
        usual[at] = mode(shown or [None]) or "General"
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
    wanted: Wanted,
) -> Source:
    first = _texts(rows[: HEAD_ROWS + (options.header_row or 0)])
    head = read_head(source.label, first, wanted, options)
    unknown = {down for down, _ in markup.uncalculated}
    body = [at for at in range(head.rows, len(rows)) if _has_value(rows[at]) or at in unknown]
    # Without the footer, whose words would turn its columns of numbers into text.
    body = body[: max(len(body) - (options.footer or 0), 0)]
    formats = _usual_formats(markup, rows, body)
    values = zip(*(rows[at] for at in body), strict=True) if body else [()] * len(head.names)
    columns = [_as_column(cells, formats.get(at, "General")) for at, cells in enumerate(values)]
    table = pa.table({f"c{at}": array for at, (array, _) in enumerate(columns)})
    source = replace(source, locate=lambda row, at: f"cell {column_letters(at)}{body[row] + 1}")
    breaks = [row for row in range(1, len(body)) if body[row] > body[row - 1] + 1]
    grid = Grid(scratch, table.schema, table, breaks[:MOST_BREAKS])
    options = replace(options, footer=None) if options.footer else options
    source = without_strays(source, grid, head, options)
    used = [int(name[1:]) for name in source.arrays.column_names]  # type: ignore[union-attr]
    faults = {
        used.index(across): f"{source.label}, cell {column_letters(across)}{down + 1}: a formula "
        "has no stored result. Open the workbook in Excel or LibreOffice and save it."
        for down, across in sorted(markup.uncalculated, reverse=True)
        if across in used and body and body[0] <= down <= body[-1]
    }
    return replace(source, faults=faults, sheet=tuple(columns[at][1] for at in used))


def _as_text(value: object, digits: int = 0) -> str:
    """A cell as its user sees it, with a whole number padded to `digits`."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).upper()
        case CellError():
            return value.value
        case int() | float() if value % 1 == 0 and abs(value) < _EXACT:
            return str(int(value)).zfill(digits)
        case float() if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", repr(value)):
            return f"{value}0"  # The text 1.234 could be read as 1234.
        case _:
            return str(value)


def _as_column(values: Sequence[Any], number_format: str) -> tuple[pa.Array, SheetColumn]:
    """A typed array if all the cells have one type, or else their text."""
    types = set(map(type, values))
    gaps = np.fromiter((each is None for each in values), bool) if type(None) in types else None
    types.discard(type(None))
    column = SheetColumn(number_format, {})
    if types == {bool}:
        return to_arrow(np.array(values, bool), gaps), column
    digits = len(number_format) if ZERO_PADDED.fullmatch(number_format) else 0
    if types and types <= {int, float} and not digits:
        numbers = np.array(values, float)
        known = np.nan_to_num(numbers)
        is_whole = (known == np.trunc(known)).all() and (abs(known) < _EXACT).all()
        return to_arrow(known.astype(np.int64) if is_whole else numbers, gaps), column
    if types == {time, timedelta}:  # calamine gives a time for a duration that is under a day.
        values = [_since_midnight(each) if isinstance(each, time) else each for each in values]
    if types and types <= {time, timedelta}:
        return pa.array(values), column
    is_text = types == {str} and gaps is None
    texts = values if is_text else [_as_text(each, digits) for each in values]
    array = strings(texts).cast(pa.string())
    array = pc.if_else(pc.binary_length(array).cast(pa.bool_()), array, pa.nulls(len(array)))
    if types and types <= {date, datetime}:
        return array.cast(pa.date32() if types == {date} else pa.timestamp("us")), column
    if len(types - {str, CellError}) > 1:
        number_format = "General"  # A date's format would show the numbers as dates.
    behind = {
        text: (value, number_format)
        for text, value in (zip(texts, values, strict=True) if types != {str} else ())
        if not isinstance(value, str | CellError | None)
    }
    return array, SheetColumn(number_format, behind)


def _since_midnight(clock: time) -> timedelta:
    return datetime.combine(date.min, clock) - datetime.min
