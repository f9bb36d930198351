"""The hidden Tallies sheet: every count that formulas look up, and the keys that lead to them.

Each value or word has a row and an id. A count that a visible sheet shows is a reference to that
cell; a zero is left blank, which keeps a large vocabulary small.
"""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbsql.core.derived import DerivedTables
from nbsql.core.terms import Curve, Lookup, Words
from nbsql.workbook import limits
from nbsql.workbook.evidence import Evidence, spellings, words_of
from nbsql.workbook.formulas import IMPOSSIBLE
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.matching import State, lowered, squeezed

ShownCounts = dict[tuple[str, int, int], str]
"""The cell that holds a count, by feature, value index and class index."""

_KEY, _SQUEEZED, _KEY_ID, _ID, _LABEL, _COUNTS = range(6)
_TOP = 2


@dataclass(frozen=True, eq=False)
class Tally:
    """One feature's part of the sheet."""

    sheet: Sheet
    term: Lookup | Words
    ids: Mapping[int, int]
    """The id of each value that is kept, by its index in the term."""
    keys: Mapping[str, int]
    """The id that each key stands for."""
    first_id: int
    first_key: int

    @property
    def complete(self) -> bool:
        return len(self.ids) == len(self.term.n)

    @property
    def unknown(self) -> State:
        """The state of a value that has no key."""
        return State.UNSEEN if self.complete else State.LEFT_OUT

    @cached_property
    def has_integers(self) -> bool:
        return any(key.lstrip("-").isdigit() for key in self.keys)

    @cached_property
    def has_spaces(self) -> bool:
        return any(" " in squeezed(key) for key in self.keys)

    @property
    def labels(self) -> str:
        return self._by_value(_LABEL)

    @property
    def exact_keys(self) -> str:
        """The keys, or a binned feature's edges."""
        return self._by_key(_KEY)

    @property
    def squeezed_keys(self) -> str:
        return self._by_key(_SQUEEZED)

    @property
    def key_ids(self) -> str:
        return self._by_key(_KEY_ID)

    @property
    def names(self) -> tuple[str, str]:
        """Short names for a vocabulary's `exact_keys` and `key_ids`, which many cells use."""
        return f"words_{self.first_id}", f"ids_{self.first_id}"

    @property
    def key_rows(self) -> int:
        binned = isinstance(self.term, Lookup) and self.term.edges is not None
        return max(1, len(self.ids) - 1 if binned else len(self.keys))

    def counts(self, label: int) -> str:
        return self._by_value(_COUNTS + label)

    def index(self, id: int) -> int:
        """The index in the term of the value with this id."""
        return self._indexes[id - self.first_id]

    @cached_property
    def _indexes(self) -> list[int]:
        return list(self.ids)

    def _by_value(self, column: int) -> str:
        return self.sheet.ref(_TOP + self.first_id - 1, column, rows=max(1, len(self.ids)))

    def _by_key(self, column: int) -> str:
        return self.sheet.ref(self.first_key, column, rows=self.key_rows)


@dataclass(frozen=True, eq=False)
class Tallies:
    sheet: Sheet
    features: Mapping[str, Tally]
    size: int

    def gather(self, ids: str, label: int) -> str:
        """One class's counts for a range of ids, and 0 for a state that is not an id."""
        found = (self.sheet.ref(_TOP - 1, c, rows=self.size + 1) for c in (_ID, _COUNTS + label))
        return f"LOOKUP({ids},{','.join(found)})"


def counted(tables: DerivedTables) -> list[Lookup | Words]:
    """The features that have counts, in the order of the names `totals` and `outcomes`."""
    terms = [term for term in tables.terms if not isinstance(term, Curve)]
    return sorted(terms, key=lambda term: isinstance(term, Words))


def write_tallies(
    sheet: Sheet, tables: DerivedTables, evidence: Evidence, shown: ShownCounts
) -> Tallies:
    labels = tables.classes.labels
    for column, heading in enumerate(("key", "squeezed key", "id", "id", "value", *labels)):
        sheet.write(0, column, heading)
    sheet.write(_TOP - 1, _ID, IMPOSSIBLE)

    terms = counted(tables)
    room = limits.VALUES_KEPT
    while sum(min(len(term.n), room) for term in terms) > limits.VALUES_KEPT_IN_ALL:
        room //= 2
    features: dict[str, Tally] = {}
    first_id, first_key = 1, _TOP
    for term in terms:
        ids, keys = _keep(tables, term, evidence, shown, room, first_id)
        tally = features[term.name] = Tally(sheet, term, ids, keys, first_id, first_key)
        _write_counts(tables, tally, shown)
        _write_keys(tally)
        first_id += max(1, len(ids))
        first_key += tally.key_rows
    for id in range(1, first_id):
        sheet.write(_TOP + id - 1, _ID, id)
    sheet.book.define("labels", sheet.ref(_TOP, _LABEL, first_id))
    sheet.book.define("counts", sheet.ref(_TOP, _COUNTS, first_id, len(labels)))
    return Tallies(sheet, features, first_id - 1)


def key_of(tables: DerivedTables, text: str) -> str:
    """The key of a cell of the evidence, which holds its value's plain spelling."""
    return text if tables.settings.case_sensitive else lowered(text)


def _keep(
    tables: DerivedTables,
    term: Lookup | Words,
    evidence: Evidence,
    shown: ShownCounts,
    room: int,
    first_id: int,
) -> tuple[dict[int, int], dict[str, int]]:
    """The ids of the values to keep, and of their keys."""
    matches = _matches(tables, term)
    kept = set(range(len(term.n)))
    asked: list[str] = []
    if len(kept) > room:
        # Whatever the evidence asks about is kept, so that its posterior is the whole model's.
        cells = [str(case.cells[term.name] or "") for case in (evidence.first, *evidence.batch)]
        if isinstance(term, Words):
            asked = [word for text in words_of(cells, tables.settings.ngrams) for word in text]
        else:
            asked = [key_of(tables, cell) for cell in cells]
        kept = set(np.argsort(-term.n.sum(axis=1), kind="stable")[:room].tolist())
        kept |= {matches[key] for key in asked if key in matches}
        kept |= {value for name, value, _ in shown if name == term.name}
    ids = {index: id for id, index in enumerate(sorted(kept), first_id)}
    keys = {key: ids[index] for key, index in matches.items() if index in ids}
    return ids, keys | {key: int(State.UNSEEN) for key in asked if key and key not in matches}


def _matches(tables: DerivedTables, term: Lookup | Words) -> dict[str, int]:
    if isinstance(term, Words):
        return {word: index for index, word in enumerate(term.words)}
    # Formulas cannot normalise Unicode, so a key is listed with its accents apart as well.
    matches = {unicodedata.normalize("NFD", key): index for key, index in term.matches.items()}
    if "" in matches:
        matches[term.values[matches[""]]] = matches[""]
    return matches | dict(term.matches)


def _write_counts(tables: DerivedTables, tally: Tally, shown: ShownCounts) -> None:
    term, sheet = tally.term, tally.sheet
    labels = term.words if isinstance(term, Words) else spellings(tables, term)
    for index, id in tally.ids.items():
        sheet.write(_TOP + id - 1, _LABEL, labels[index])
    for index, label in np.argwhere(term.n).tolist():
        if index in tally.ids:
            sheet.write(_TOP + tally.ids[index] - 1, _COUNTS + label, term.n[index, label])
    for (name, index, label), cell in shown.items():
        if name == term.name:
            count = Formula(cell, term.n[index, label])
            sheet.write(_TOP + tally.ids[index] - 1, _COUNTS + label, count)


def _write_keys(tally: Tally) -> None:
    term, sheet = tally.term, tally.sheet
    if isinstance(term, Lookup) and term.edges is not None:
        for row, edge in enumerate(term.edges, tally.first_key):
            sheet.write(row, _KEY, edge)
    for row, (key, id) in enumerate(tally.keys.items(), tally.first_key):
        sheet.write(row, _KEY, key)
        sheet.write(row, _KEY_ID, id)
        if isinstance(term, Lookup):
            sheet.write(row, _SQUEEZED, squeezed(key))
    if isinstance(term, Words):
        for name, cells in zip(tally.names, (tally.exact_keys, tally.key_ids), strict=True):
            sheet.book.define(name, cells)
