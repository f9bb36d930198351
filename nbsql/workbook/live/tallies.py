"""The hidden Tallies sheet: every count that formulas look up.

Each value or word has a row and an id. A zero is left blank, which keeps a large vocabulary small.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import assert_never

import numpy as np

from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Curve, DatePart, Edges, Floats, Keys, Lookup, Pair, Words
from nbsql.workbook import limits
from nbsql.workbook.evidence import Case, spelling, words_of
from nbsql.workbook.formulas import IMPOSSIBLE
from nbsql.workbook.grid import Content, Formula, Sheet
from nbsql.workbook.live.keys import KEY_HEADINGS, KeyList, KeyWriter, spelt_out
from nbsql.workbook.live.likelihood import Counted, numerators
from nbsql.workbook.live.matching import lowered
from nbsql.workbook.styles import Style

_ID, _LABEL, _COUNTS = range(len(KEY_HEADINGS), len(KEY_HEADINGS) + 3)
_TOP = 2


class Figures(IntEnum):
    """The sheet's blocks, each with a column per class. Formulas know them by these names."""

    COUNTS = 0
    """Each fraction's numerator."""
    EXPECTED = 1
    """A pair's denominator."""
    UNSMOOTHED = 2
    """The rows themselves, where the numerator is smoothed."""


@dataclass(frozen=True, eq=False)
class Tally:
    """One term's part of the sheet."""

    sheet: Sheet
    term: Counted
    ids: Mapping[int, int]
    """The id of each value that is kept, by its index in the term."""
    first: int
    keys: Sequence[KeyList]
    """A pair has one for each side, whose ids count that side's places from 1."""

    @property
    def complete(self) -> bool:
        return len(self.ids) == len(self.term.n)

    @cached_property
    def blocks(self) -> dict[Figures, Floats]:
        blocks = {Figures.COUNTS: numerators(self.term)}
        if isinstance(self.term, Lookup):
            if self.term.expected is not None:
                blocks[Figures.EXPECTED] = self.term.expected
            if self.term.smoothed is not None:
                blocks[Figures.UNSMOOTHED] = self.term.n
        return blocks

    @property
    def raw(self) -> Figures:
        """The block that holds the rows as they were counted."""
        return Figures.UNSMOOTHED if Figures.UNSMOOTHED in self.blocks else Figures.COUNTS

    @property
    def labels(self) -> str:
        return self._column(_LABEL)

    @property
    def id_cells(self) -> str:
        return self._column(_ID)

    def block(self, block: Figures) -> str:
        return self._column(self._place(0, 0, block)[1], len(self.term.total))

    def index(self, id: int) -> int:
        """The index in the term of the value with this id, or 0 for a state."""
        return self._indexes[id - self.first] if id > 0 else 0

    def column(self, label: int, block: Figures = Figures.COUNTS) -> str:
        return self._column(self._place(0, label, block)[1])

    def cell(self, value: int, label: int, block: Figures = Figures.COUNTS) -> Formula:
        at = self._place(self.ids[value], label, block)
        return Formula(self.sheet.ref(*at), float(self.blocks[block][value, label]))

    def put(self, value: int, label: int, block: Figures, content: Content) -> None:
        self.sheet.write(*self._place(self.ids[value], label, block), content)

    def move(self, value: int, label: int, to: Sheet, at: tuple[int, int], style: Style) -> str:
        """Let a visible cell hold a numerator, for this sheet to refer to."""
        n = float(self.blocks[Figures.COUNTS][value, label])
        cell = to.put(*at, n, style)
        if value in self.ids:
            self.put(value, label, Figures.COUNTS, Formula(cell, n))
        return cell

    @cached_property
    def _indexes(self) -> list[int]:
        return list(self.ids)

    def _place(self, id: int, label: int, block: Figures) -> tuple[int, int]:
        return _TOP + id - 1, _COUNTS + block * len(self.term.total) + label

    def _column(self, column: int, columns: int = 1) -> str:
        return self.sheet.ref(_TOP + self.first - 1, column, max(1, len(self.ids)), columns)


def gather(ids: str, number: str, block: Figures = Figures.COUNTS) -> str:
    """One class's figures for a range of ids, and 0 for a state that is not an id."""
    return f"LOOKUP({ids},every_id,INDEX(every_{block.name.lower()},0,{number}))"


def write_tallies(
    sheet: Sheet, tables: DerivedTables, cases: Sequence[Case]
) -> tuple[dict[str, Tally], KeyList]:
    """Return each counted term's tally, and the keys of the classes."""
    classes = tables.classes
    for column, heading in enumerate((*KEY_HEADINGS, "id", "value", *classes.labels)):
        sheet.write(0, column, heading)
    terms = [term for term in tables.terms if not isinstance(term, Curve)]
    room = limits.VALUES_KEPT
    while sum(min(len(term.n), room) for term in terms) > limits.VALUES_KEPT_IN_ALL:
        room //= 2
    writer, tallies, first = KeyWriter(sheet, _TOP), {}, 1
    for term in terms:
        tallies[term.name] = tally = _tally(writer, tables, term, cases, room, first)
        _write_figures(tables, tally)
        first += max(1, len(tally.ids))

    # The row above the first id catches every state, and holds no figures.
    for row, id in enumerate([IMPOSSIBLE, *range(1, first)], _TOP - 1):
        sheet.write(row, _ID, id)
    sheet.book.define("every_id", sheet.ref(_TOP - 1, _ID, first))
    sheet.book.define("labels", sheet.ref(_TOP, _LABEL, first))
    width = len(classes.labels)
    for block in (Figures.COUNTS, Figures.EXPECTED):
        name, column = block.name.lower(), _COUNTS + block * width
        sheet.book.define(name, sheet.ref(_TOP, column, first, width))
        sheet.book.define(f"every_{name}", sheet.ref(_TOP - 1, column, first, width))
    target = Keys(tables.settings.target, classes.labels, classes.matches, all_words=False)
    return tallies, writer.of_index(target, _numbered(width))


def key_of(tables: DerivedTables, text: str) -> str:
    """The key of a cell of the evidence, which holds its value's plain spelling."""
    return text if tables.settings.case_sensitive else lowered(text)


def _numbered(size: int, first: int = 1) -> dict[int, int]:
    return {place: first + place for place in range(size)}


def _tally(
    writer: KeyWriter,
    tables: DerivedTables,
    term: Counted,
    cases: Sequence[Case],
    room: int,
    first: int,
) -> Tally:
    ids = _numbered(len(term.n), first)
    unseen: list[str] = []
    if len(ids) > room and (isinstance(term, Words) or isinstance(term.index, Keys)):
        kept, unseen = _commonest(tables, term, cases, room)
        ids = {index: id for id, index in enumerate(kept, first)}
    if isinstance(term, Words):
        return Tally(writer.sheet, term, ids, first, [writer.of_words(term.words, ids, unseen)])
    match term.index:
        case Keys() | Edges() | DatePart():
            keys = [writer.of_index(term.index, ids, unseen)]
        case Pair(a, b):
            keys = [writer.of_index(side, _numbered(len(side.values))) for side in (a, b)]
        case _:
            assert_never(term.index)
    return Tally(writer.sheet, term, ids, first, keys)


def _commonest(
    tables: DerivedTables, term: Counted, cases: Sequence[Case], room: int
) -> tuple[list[int], list[str]]:
    """The values to keep, and the keys of the evidence that are known to be unseen.

    Whatever the evidence asks about is kept, so that its posterior is the whole model's.
    """
    cells = [str(case.cells[term.columns[0]] or "") for case in cases]
    if isinstance(term, Words):
        places = {word: index for index, word in enumerate(term.words)}
        asked = [word for text in words_of(cells, max(term.lengths)) for word in text]
    else:
        assert isinstance(term.index, Keys)
        places, asked = spelt_out(term.index), [key_of(tables, cell) for cell in cells]
    kept = set(np.argsort(-term.n.sum(axis=1), kind="stable")[:room].tolist())
    kept |= {places[key] for key in asked if key in places} | {len(term.n) - 1}
    return sorted(kept), [key for key in asked if key and key not in places]


def _write_figures(tables: DerivedTables, tally: Tally) -> None:
    term = tally.term
    for index, id in tally.ids.items():
        name = (
            term.words[index] if isinstance(term, Words) else spelling(tables, term.values, index)
        )
        tally.sheet.write(_TOP + id - 1, _LABEL, name)
    for block, figures in tally.blocks.items():
        for index, label in np.argwhere(figures).tolist():
            if index in tally.ids:
                tally.put(index, label, block, float(figures[index, label]))
