"""Rows among the data that are not data: totals, a repeated header, and what follows the table."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells.options import ReadOptions
from nbsql.cells.source import Source
from nbsql.engine.arrays import Flags, flags, or_empty, strings, whole
from nbsql.engine.names import name_key
from nbsql.errors import FileError
from nbsql.files.layout.grid import Grid
from nbsql.files.layout.header import PREAMBLE_ROWS, Head, filled
from nbsql.files.layout.profiles import Profile, Rows, is_figure
from nbsql.files.layout.totals import find_totals

_SEARCHED_COLUMNS = 3


def without_strays(source: Source, grid: Grid, head: Head, options: ReadOptions) -> Source:
    """Give the source the grid's cells. Stray rows are refused, unless an option settles them."""
    end = max(grid.height - (options.footer or 0), 0)
    left_out = set(range(end, grid.height))
    strays: dict[int, str] = {}
    if options.stray_rows != "keep" and len(head.names) > 1 and end:
        strays |= dict.fromkeys(_notes_below(grid, head.profiles, end), "a note below the table")
        strays |= dict.fromkeys(find_totals(grid, head.profiles, end), "a totals row")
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
    used = [at for at, name in enumerate(head.names) if name.strip() or _has_cells(grid, at)]
    return replace(
        source,
        cells=grid.cells(used, left_out),
        headers=tuple(head.names[at] for at in used),
        place=_renumbered(source.place, sorted(left_out), used),
        notes=notes,
    )


def _refusal(source: Source, grid: Grid, strays: dict[int, str], end: int) -> FileError:
    first = min(strays)
    column, cell = next(each for each in enumerate(grid.texts([first])[first]) if each[1])
    more = f", and {len(strays) - 1:,} more row(s) are not data either" if len(strays) > 1 else ""
    leave, keep = "--stray-rows skip", "--stray-rows keep"
    if first + len(strays) == end:
        leave = f"--footer {grid.height - first}"
    return FileError(
        f"{source.label}, {source.place(first, column)}: {cell[:60]!r} starts what looks like "
        f"{strays[first]}{more}. Pass {leave} to leave such rows out, or {keep} if they are data."
    )


def _renumbered(
    place: Callable[[int, int], str], left_out: Sequence[int], used: Sequence[int]
) -> Callable[[int, int], str]:
    def renumbered(row: int, column: int) -> str:
        for gone in left_out:
            row += gone <= row
        return place(row, used[column])

    return renumbered


def _has_cells(grid: Grid, column: int) -> bool:
    pieces = (piece[0].cast(pa.string()) for _, piece in grid.pieces([column]))
    return any(pc.any(pc.invert(pc.utf8_is_space(cells))).as_py() for cells in pieces)


def _notes_below(grid: Grid, columns: Sequence[Profile], end: int) -> range:
    """The last rows, if they have few cells, and those are words that their columns do not hold."""
    last = grid.texts(range(max(end - PREAMBLE_ROWS, 1), end))
    start = end
    while (row := last.get(start - 1)) and 0 < 2 * filled(row) <= len(row):
        cells = [(cell, each) for cell, each in zip(row, columns, strict=True) if cell]
        if not _is_remark(*cells[0]) or any(each.is_usual(cell) for cell, each in cells):
            break
        start -= 1
    return range(start, end)


def _is_remark(cell: str, column: Profile) -> bool:
    is_phrase = bool(re.search(r"^[*#]|:(?: |$)|\S \S+ \S", cell))
    if column.holds == "figures":
        return is_phrase and any(map(str.isalpha, cell))
    return is_phrase and column.holds == "categories"


def _second_table(grid: Grid, head: Head, end: int) -> range:
    """The rows from a break on, if they start with other column names, after any title."""
    breaks = {*grid.breaks, *_changes_of_subject(grid, head.profiles, end)}
    for start in sorted(row for row in breaks if 0 < row < end):
        rows = list(grid.texts(range(start, min(start + PREAMBLE_ROWS, end))).values())
        names, *below = rows[1:] if filled(rows[0]) == 1 and len(rows) > 1 else rows
        if below and _are_other_names(names, below, head):
            return range(start, end)
    return range(0)


def _changes_of_subject(grid: Grid, columns: Sequence[Profile], end: int) -> Iterator[int]:
    """Where a column that has only ever mixed its usual categories holds them no more."""
    last = zip(grid.texts([end - 1])[end - 1], columns, strict=True)
    ending_oddly = [
        (at, each)
        for at, (cell, each) in enumerate(last)
        if each.holds == "categories" and each.fit(cell) and not each.is_usual(cell)
    ]
    for at, column in ending_oddly[:_SEARCHED_COLUMNS]:
        usual = _holding(grid, at, list(filter(column.is_usual, column.values)))[:end]
        start = int(np.argmin(usual | _holding(grid, at, ["", *column.markers])[:end]))
        above = grid.texts(range(max(start - PREAMBLE_ROWS, 0), start)).values()
        runs = [cell for cell, _ in groupby(row[at] for row in above)]
        # A column that the table is sorted by changes for good too, but never goes back.
        if len(runs) > len(set(runs)) and not usual[start:].any():
            yield start


def _are_other_names(row: Sequence[str], below: Rows, head: Head) -> bool:
    """Whether all its cells are words that stand nowhere else in their columns, as data would."""
    cells = [(at, cell, head.profiles[at]) for at, cell in enumerate(row) if cell]
    if all(name_key(cell) == name_key(head.names[at]) for at, cell, _ in cells):
        return False
    return sum(each.holds in ("figures", "categories") for _, _, each in cells) > 1 and not any(
        is_figure(cell)
        or cell in each.markers
        or each.is_usual(cell)
        or any(other[at] == cell for other in below)
        for at, cell, each in cells
    )


def _repeated_headers(grid: Grid, head: Head) -> list[int]:
    names = {at: name.strip() for at, name in enumerate(head.names) if name.strip()}
    # Not a column of ticks that spell their heading.
    telling = [at for at, name in names.items() if name not in head.profiles[at].values]
    if len(names) < 2 or not telling:
        return []
    first, second = [*telling, *(at for at in names if at not in telling)][:2]
    if (rows := _holding(grid, first, [names[first]])).any():
        rows = rows & _holding(grid, second, [names[second]])
    return np.flatnonzero(rows).tolist()


def _holding(grid: Grid, column: int, texts: Sequence[str]) -> Flags:
    """Which rows hold one of these. A file joined to another may bring its byte-order mark."""
    pieces = (or_empty(piece[0].cast(pa.string())) for _, piece in grid.pieces([column]))
    found = (pc.is_in(pc.utf8_trim(cells, "\ufeff \t"), strings(texts)) for cells in pieces)
    return np.concatenate([flags(whole(each)) for each in found])
