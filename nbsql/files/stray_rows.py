"""Rows among the data that are not data: totals, more headings, and what follows the table."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells.source import ReadOptions, Source
from nbsql.engine.arrays import Flags, flags, strings
from nbsql.engine.names import name_key
from nbsql.errors import FileError
from nbsql.files.grid import ColumnSample, Grid, Rows, filled
from nbsql.files.header import SUBHEADING_ROWS, Head
from nbsql.files.totals import find_totals

_NOT_BLANK = r"[^\s\pZ]"
_SEARCHED_COLUMNS = 3
_NEARBY_ROWS = 20
_MOST_HEADINGS = 100
# A row that would be data less often than this is taken for a heading.
_TOO_RARE = 1e-4


def without_strays(source: Source, grid: Grid, head: Head, options: ReadOptions) -> Source:
    """Give the source the grid's cells. Stray rows are refused, unless an option settles them."""
    end = max(grid.height - (options.footer or 0), 0)
    left_out = set(range(end, grid.height))
    strays: dict[int, str] = {}
    if options.stray_rows != "keep" and len(head.names) > 1 and end:
        strays |= dict.fromkeys(_other_headings(grid, head.columns, end), "a row of headings")
        strays |= dict.fromkeys(_notes_below(grid, head.columns, end), "a note below the table")
        strays |= dict.fromkeys(find_totals(grid, head.columns, end), "a totals row")
        strays |= dict.fromkeys(_repeated_headers(grid, head), "a second row of column names")
        strays |= dict.fromkeys(_second_table(grid, head, end), "a second table")
        for row in left_out | ({end - 1} if options.footer == 0 else set()):
            strays.pop(row, None)
    notes = source.notes + head.notes
    if strays:
        if options.stray_rows is None:
            raise _refusal(source, grid, strays, end)
        left_out |= set(strays)
        notes += (f"Left out {len(strays):,} row(s) of totals, notes, names or other tables.",)
    names = enumerate(head.names)
    used = [at for at, name in names if name.strip() or _matching(grid, at, _NOT_BLANK).any()]

    def locate(row: int, column: int) -> str:
        for gone in sorted(left_out):
            row += gone <= row
        return source.locate(row, used[column])

    headers = tuple(head.names[at] for at in used)
    cells = grid.cells(used, left_out)
    return replace(source, cells=cells, headers=headers, locate=locate, notes=notes)


def _refusal(source: Source, grid: Grid, strays: dict[int, str], end: int) -> FileError:
    first = min(strays)
    column, cell = next(each for each in enumerate(grid.texts([first])[first]) if each[1])
    more = f", and {len(strays) - 1:,} more row(s) are not data either" if len(strays) > 1 else ""
    leave, keep = "--stray-rows skip", "--stray-rows keep"
    if first + len(strays) == end:
        leave = f"--footer {grid.height - first}"
    return FileError(
        f"{source.label}, {source.locate(first, column)}: {cell[:60]!r} starts what looks like "
        f"{strays[first]}{more}. Pass {leave} to leave such rows out, or {keep} if they are data."
    )


def _matching(grid: Grid, column: int, pattern: str) -> Flags:
    """Which rows have the pattern in this column."""
    return flags(grid.map(column, lambda c: pc.match_substring_regex(c.cast(pa.string()), pattern)))


def _holding(grid: Grid, column: int, texts: Sequence[str]) -> Flags:
    """Which rows hold one of these. A file joined to another may bring its byte-order mark."""

    def is_listed(cells: pa.Array) -> pa.Array:
        return pc.is_in(pc.utf8_trim(cells.cast(pa.string()), "\ufeff \t"), strings(texts))

    return flags(grid.map(column, is_listed))


def _unusual(grid: Grid, at: int, column: ColumnSample) -> Flags:
    """Which rows hold a value that the column's first rows do not repeat."""
    usual = [*filter(column.is_usual, column.values), *column.markers]
    return _matching(grid, at, _NOT_BLANK) & ~_holding(grid, at, usual)


def _repeated_headers(grid: Grid, head: Head) -> list[int]:
    names = {at: name.strip() for at, name in enumerate(head.names) if name.strip()}
    # Not a column of ticks that spell their heading.
    telling = [at for at, name in names.items() if name not in head.columns[at].values]
    if len(names) < 2 or not telling:
        return []
    first, second = [*telling, *(at for at in names if at not in telling)][:2]
    if (rows := _holding(grid, first, [names[first]])).any():
        rows = rows & _holding(grid, second, [names[second]])
    return np.flatnonzero(rows).tolist()


def _other_headings(grid: Grid, columns: Sequence[ColumnSample], end: int) -> Iterator[int]:
    """Rows of types, flags or other names: each cell is foreign to its column, and data follows."""
    steady = [at for at, each in enumerate(columns) if each.usually_filled]
    if categories := [at for at in steady if columns[at].holds == "categories"]:
        at = min(categories, key=lambda at: columns[at].novelty)
        suspects = _unusual(grid, at, columns[at])
    elif numbers := [at for at in steady if columns[at].holds == "numbers"]:
        suspects = _matching(grid, at := numbers[0], r"\pL\pL")
    else:
        return
    rows = grid.texts(np.flatnonzero(suspects[:end])[:_MOST_HEADINGS].tolist())
    uses = Counter(cells[at] for cells in rows.values())
    for row, cells in rows.items():
        # Categories that recur together are data, however rare. Words among numbers never are.
        could_be_data = all(each.holds != "numbers" for each in columns) and uses[cells[at]] > 1
        if not could_be_data and _chance(cells, columns) < _TOO_RARE:
            below = grid.texts(range(row + 1, min(row + 1 + SUBHEADING_ROWS, end))).values()
            more = len(list(takewhile(lambda cells: _chance(cells, columns) < 1, below)))
            if more < len(below):
                yield from range(row, row + 1 + more)


def _chance(row: Sequence[str], columns: Sequence[ColumnSample]) -> float:
    """The chance that a row of data has nothing but foreign cells, or 1 if this one has others."""
    cells = [(cell, each) for cell, each in zip(row, columns, strict=True) if cell]
    if all(each.is_foreign(cell) for cell, each in cells):
        return math.prod(each.novelty for _, each in cells)
    return 1.0


def _notes_below(grid: Grid, columns: Sequence[ColumnSample], end: int) -> range:
    """The last rows, if they have few cells, and those are words that their columns do not hold."""
    start = end
    while start > max(end - _NEARBY_ROWS, 1):
        [row] = grid.texts([start - 1]).values()
        cells = [(cell, each) for cell, each in zip(row, columns, strict=True) if cell]
        is_note = 0 < 2 * len(cells) <= len(row) and _is_remark(*cells[0])
        if not is_note or any(each.is_usual(cell) for cell, each in cells):
            break
        start -= 1
    return range(start, end)


def _is_remark(cell: str, column: ColumnSample) -> bool:
    is_phrase = bool(re.search(r"^[*#]|:(?: |$)|\S \S+ \S", cell))
    if column.holds == "numbers":
        return is_phrase and any(map(str.isalpha, cell))
    return is_phrase and column.holds == "categories"


def _second_table(grid: Grid, head: Head, end: int) -> range:
    """The rows from a break on, if they start with other column names, after any title."""
    breaks = {*grid.breaks, *_changes_of_categories(grid, head.columns, end)}
    for start in sorted(row for row in breaks if 0 < row < end):
        rows = list(grid.texts(range(start, min(start + _NEARBY_ROWS, end))).values())
        names, *below = rows[1:] if filled(rows[0]) == 1 and len(rows) > 1 else rows
        if below and _are_other_names(names, below, head):
            return range(start, end)
    return range(0)


def _changes_of_categories(grid: Grid, columns: Sequence[ColumnSample], end: int) -> Iterator[int]:
    """The rows from which on an unsorted column holds none of its usual categories."""
    last = zip(grid.texts([end - 1])[end - 1], columns, strict=True)
    ending_oddly = [
        (at, each)
        for at, (cell, each) in enumerate(last)
        if each.holds == "categories" and each.fit(cell) and not each.is_usual(cell)
    ]
    for at, column in ending_oddly[:_SEARCHED_COLUMNS]:
        start = int(np.argmax(_unusual(grid, at, column)[:end]))
        if _holding(grid, at, list(filter(column.is_usual, column.values)))[start:end].any():
            continue
        above = grid.texts(range(max(start - _NEARBY_ROWS, 0), start)).values()
        runs = [cell for cell, _ in groupby(row[at] for row in above)]
        # A column that the table is sorted by changes for good too, but never goes back.
        if len(runs) > len(set(runs)):
            yield start


def _are_other_names(row: Sequence[str], below: Rows, head: Head) -> bool:
    """Whether all its cells are words that stand nowhere else in their columns, as data would."""
    cells = [(at, cell, head.columns[at]) for at, cell in enumerate(row) if cell]
    if all(name_key(cell) == name_key(head.names[at]) for at, cell, _ in cells):
        return False
    return sum(each.holds in ("numbers", "categories") for _, _, each in cells) > 1 and all(
        each.is_foreign(cell) and all(other[at] != cell for other in below)
        for at, cell, each in cells
    )
