"""The hidden Lookups sheet: every key and count that formulas look up.

Its first columns list the keys, edges and date parts that lead to ids. In the others, each value or
token has a row, numbered by its id. A zero is left blank, which keeps a large vocabulary small.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from nbsql.engine.arrays import Floats
from nbsql.model.derived import DerivedTables
from nbsql.model.terms import GAP, Curve, DatePart, Edges, Keys, Lookup, Pair, Term, Words
from nbsql.workbook import limits
from nbsql.workbook.contents import Case, runs_of, spelling, tokens_of
from nbsql.workbook.formulas import IMPOSSIBLE, top_indexes
from nbsql.workbook.grid import Content, Formula, Sheet, Value
from nbsql.workbook.live.cells import State, lowered, squeezed
from nbsql.workbook.styles import Style

Counted = Lookup | Words

_HEADINGS = ("key", "squeezed key", "id of the key", "id", "value", "all classes")
_ID, _LABEL, _SUM, _COUNTS = range(3, len(_HEADINGS) + 1)
_TOP = 2


@dataclass(frozen=True, eq=False)
class KeyList:
    """The cells by which one column's values are found."""

    exact_cells: str
    squeezed_cells: str
    id_cells: str
    ids: Mapping[str, int]
    """The id that each key stands for. Edges and the numbers of a date's part have none."""
    first: int
    """The id of the first value."""
    gap: int
    """The id of a missing cell, or MISSING."""
    unknown: State
    """The state of a value that has no key."""

    @cached_property
    def has_integers(self) -> bool:
        return any(key.lstrip("-").isdigit() for key in self.ids)

    @cached_property
    def has_spaces(self) -> bool:
        return any(" " in squeezed(key) for key in self.ids)


@dataclass
class KeyWriter:
    """Writes lists of keys one below the other."""

    sheet: Sheet
    row: int

    def write(
        self,
        index: Keys | Edges | DatePart | Words,
        ids: Mapping[int, int],
        unseen: Sequence[str] = (),
    ) -> KeyList:
        """`ids` has the id of each value that is kept, and `unseen` keys that training lacked."""
        size = len(index.words if isinstance(index, Words) else index.values)
        keys: dict[str, int] = {}
        rows: Sequence[Sequence[Value]]
        if isinstance(index, Keys | Words):
            keys = {key: ids[code] for key, code in _codes(index).items() if code in ids}
            keys |= dict.fromkeys(unseen, int(State.UNSEEN))
            rows = [
                (key, None if isinstance(index, Words) else squeezed(key), id)
                for key, id in keys.items()
            ]
        else:
            numbers = index.edges.tolist() if isinstance(index, Edges) else index.numbers
            rows = [(number, None, None) for number in numbers]
        top, self.row = self.row, self.row + max(1, len(rows))
        for row, cells in enumerate(rows, top):
            for column, cell in enumerate(cells):
                self.sheet.write(row, column, cell)
        exact, short, found = (self.sheet.ref(top, column, self.row - top) for column in range(3))
        if isinstance(index, Words):
            # Thousands of cells refer to a vocabulary, so it gets short names.
            self.sheet.book.define(f"words_{top}", exact)
            self.sheet.book.define(f"ids_{top}", found)
            exact, found = f"words_{top}", f"ids_{top}"
        gap = ids[size - 1] if not isinstance(index, Words) and index.counts_gaps else 0
        unknown = State.UNSEEN if len(ids) == size else State.LEFT_OUT
        return KeyList(exact, short, found, keys, min(ids.values(), default=1), gap, unknown)


def _codes(index: Keys | Words) -> dict[str, int]:
    """The code of every token or key, and of the names that a dropdown gives a blank and a gap."""
    if isinstance(index, Words):
        return {word: code for code, word in enumerate(index.words)}
    # Formulas cannot normalise Unicode, so a key is listed with its accents apart as well.
    codes = {unicodedata.normalize("NFD", key): code for key, code in index.matches.items()}
    if "" in codes:
        codes[index.values[codes[""]]] = codes[""]
    if index.counts_gaps:
        codes[GAP] = len(index.values) - 1
    return codes | dict(index.matches)


class Figures(IntEnum):
    """The sheet's groups of columns, one column a class. Formulas know them by these names."""

    COUNTS = 0
    """Each fraction's numerator."""
    EXPECTED = 1
    """A pair's denominator."""
    UNSMOOTHED = 2
    """The rows themselves, where the numerator is smoothed."""


@dataclass(frozen=True, eq=False)
class Block:
    """One term's rows of the sheet."""

    sheet: Sheet
    term: Counted
    ids: Mapping[int, int]
    """The id of each value that is kept, by its index in the term."""
    first: int
    keys: Sequence[KeyList]
    """A pair has one for each axis, whose ids number that axis's values from 1."""

    @property
    def complete(self) -> bool:
        return len(self.ids) == len(self.term.n)

    @cached_property
    def figures(self) -> dict[Figures, Floats]:
        figures = {Figures.COUNTS: self.term.n}
        if isinstance(self.term, Lookup):
            if self.term.expected is not None:
                figures[Figures.EXPECTED] = self.term.expected
            if self.term.smoothed is not None:
                figures |= {Figures.COUNTS: self.term.smoothed, Figures.UNSMOOTHED: self.term.n}
        return figures

    @property
    def raw(self) -> Figures:
        """The figures that hold the rows as they were counted."""
        return Figures.UNSMOOTHED if Figures.UNSMOOTHED in self.figures else Figures.COUNTS

    @property
    def labels(self) -> str:
        return self._column(_LABEL)

    @property
    def id_cells(self) -> str:
        return self._column(_ID)

    def cells(self, which: Figures) -> str:
        return self._column(self._position(0, 0, which)[1], len(self.term.total))

    def index(self, id: int) -> int:
        """The index in the term of the value with this id, or 0 for a state."""
        return self._indexes[id - self.first] if id > 0 else 0

    def column(self, label: int, which: Figures = Figures.COUNTS) -> str:
        return self._column(self._position(0, label, which)[1])

    def cell(self, value: int, label: int, which: Figures = Figures.COUNTS) -> Formula:
        at = self._position(self.ids[value], label, which)
        return Formula(self.sheet.ref(*at), float(self.figures[which][value, label]))

    def put(self, value: int, label: int, which: Figures, content: Content) -> None:
        self.sheet.write(*self._position(self.ids[value], label, which), content)

    def move(self, value: int, label: int, to: Sheet, at: tuple[int, int], style: Style) -> str:
        """Let a visible cell hold a numerator, for this sheet to refer to."""
        n = float(self.figures[Figures.COUNTS][value, label])
        cell = to.put(*at, n, style)
        if value in self.ids:
            self.put(value, label, Figures.COUNTS, Formula(cell, n))
        return cell

    @cached_property
    def _indexes(self) -> list[int]:
        return list(self.ids)

    def _position(self, id: int, label: int, which: Figures) -> tuple[int, int]:
        return _TOP + id - 1, _COUNTS + which * len(self.term.total) + label

    def _column(self, column: int, columns: int = 1) -> str:
        return self.sheet.ref(_TOP + self.first - 1, column, max(1, len(self.ids)), columns)


def write_lookups(
    sheet: Sheet, tables: DerivedTables, cases: Sequence[Case]
) -> tuple[dict[str, Block], KeyList]:
    """Write the sheet. Return each counted term's block, and the keys of the classes."""
    classes = tables.classes
    for column, heading in enumerate((*_HEADINGS, *classes.labels)):
        sheet.write(0, column, heading)
    terms = [term for term in tables.terms if not isinstance(term, Curve)]
    room = limits.VALUES_KEPT
    while sum(min(len(term.n), room) for term in terms) > limits.VALUES_KEPT_IN_ALL:
        room //= 2
    writer, blocks, first = KeyWriter(sheet, _TOP), {}, 1
    for term in terms:
        blocks[term.name] = block = _block(writer, tables, term, cases, room, first)
        _write_figures(tables, block)
        first += max(1, len(block.ids))

    # The row above the first id catches every state, and holds no figures.
    for row, id in enumerate([IMPOSSIBLE, *range(1, first)], _TOP - 1):
        sheet.write(row, _ID, id)
    sheet.book.define("every_id", sheet.ref(_TOP - 1, _ID, first))
    sheet.book.define("labels", sheet.ref(_TOP, _LABEL, first))
    sheet.book.define("every_sum", sheet.ref(_TOP - 1, _SUM, first))
    width = len(classes.labels)
    for which in (Figures.COUNTS, Figures.EXPECTED):
        name, column = which.name.lower(), _COUNTS + which * width
        sheet.book.define(name, sheet.ref(_TOP, column, first, width))
        sheet.book.define(f"every_{name}", sheet.ref(_TOP - 1, column, first, width))
    target = Keys(tables.settings.target, classes.labels, classes.matches, all_words=False)
    return blocks, writer.write(target, _numbered(width))


def gather(ids: str, number: str, which: Figures = Figures.COUNTS) -> str:
    """One class's figures for a range of ids, and 0 for a state that is not an id."""
    return f"LOOKUP({ids},every_id,INDEX(every_{which.name.lower()},0,{number}))"


def is_complement(term: Term) -> bool:
    """Whether a term's fractions count the other classes, and divide the product."""
    return isinstance(term, Words) and term.rule == "complement"


def key_of(tables: DerivedTables, text: str) -> str:
    """The key of a cell of the evidence, which holds its value's plain spelling."""
    return text if tables.settings.case_sensitive else lowered(text)


def _numbered(size: int, first: int = 1) -> dict[int, int]:
    return {code: first + code for code in range(size)}


def _block(
    writer: KeyWriter,
    tables: DerivedTables,
    term: Counted,
    cases: Sequence[Case],
    room: int,
    first: int,
) -> Block:
    """Write a term's keys. With more values than `room`, only the commonest are kept."""
    ids, index = _numbered(len(term.n), first), term if isinstance(term, Words) else term.index
    unseen: list[str] = []
    if isinstance(index, Pair):
        axes = index.first, index.second
        keys = [writer.write(axis, _numbered(len(axis.values))) for axis in axes]
        return Block(writer.sheet, term, ids, first, keys)
    if len(ids) > room and isinstance(index, Keys | Words):
        # Whatever the evidence asks about is kept, so that its posterior is the whole model's.
        codes, asked = _codes(index), _asked(tables, index, cases)
        kept = set(top_indexes(term.n.sum(axis=1), room))
        kept |= {codes[key] for key in asked if key in codes} | {len(term.n) - 1}
        ids = {code: id for id, code in enumerate(sorted(kept), first)}
        unseen = [key for key in asked if key and key not in codes]
    return Block(writer.sheet, term, ids, first, [writer.write(index, ids, unseen)])


def _asked(tables: DerivedTables, index: Keys | Words, cases: Sequence[Case]) -> list[str]:
    """The keys or tokens in the evidence."""
    cells = [str(case.cells[index.column] or "") for case in cases]
    if isinstance(index, Keys):
        return [key_of(tables, cell) for cell in cells]
    words = [word for text in tokens_of(cells, max(index.lengths)) for word in text]
    if index.letters:
        return [run for word in words for run in runs_of(word, index.letters)]
    return words


def _write_figures(tables: DerivedTables, block: Block) -> None:
    term = block.term
    for index, id in block.ids.items():
        name = (
            term.words[index] if isinstance(term, Words) else spelling(tables, term.values, index)
        )
        block.sheet.write(_TOP + id - 1, _LABEL, name)
        if is_complement(term):
            block.sheet.write(_TOP + id - 1, _SUM, float(term.n[index].sum()))
    for which, figures in block.figures.items():
        for index, label in np.argwhere(figures).tolist():
            if index in block.ids:
                block.put(index, label, which, float(figures[index, label]))
