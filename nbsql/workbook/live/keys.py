"""The first columns of the hidden Tallies sheet: the keys, edges and numbers that lead to ids."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import assert_never

from nbsql.model.terms import GAP, DatePart, Edges, Keys
from nbsql.workbook.grid import Sheet
from nbsql.workbook.live.matching import State, squeezed

_KEY, _SQUEEZED, _ID = range(3)
KEY_HEADINGS = ("key", "squeezed key", "id")


@dataclass(frozen=True, eq=False)
class KeyList:
    sheet: Sheet
    row: int
    size: int
    ids: Mapping[str, int]
    """The id that each key stands for. Edges and the numbers of a date's part have none."""
    first: int
    """The id of the first place."""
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

    @cached_property
    def exact_cells(self) -> str:
        return self._cells(_KEY)

    @cached_property
    def squeezed_cells(self) -> str:
        return self._cells(_SQUEEZED)

    @cached_property
    def id_cells(self) -> str:
        return self._cells(_ID)

    @property
    def names(self) -> tuple[str, str]:
        """Short names for a vocabulary's `exact_cells` and `id_cells`, which many cells use."""
        return f"words_{self.first}", f"ids_{self.first}"

    def _cells(self, column: int) -> str:
        return self.sheet.ref(self.row, column, rows=self.size)


@dataclass
class KeyWriter:
    """Writes lists of keys one below the other."""

    sheet: Sheet
    row: int

    def of_index(
        self, index: Keys | Edges | DatePart, ids: Mapping[int, int], unseen: Sequence[str] = ()
    ) -> KeyList:
        """`ids` has the id of each place that is kept, and `unseen` keys known to have no place."""
        last = len(index.values) - 1
        gap = ids[last] if index.counts_gaps else State.MISSING
        match index:
            case Keys():
                keys = self._of_keys(spelt_out(index), ids, unseen, gap, len(ids) > last)
                for row, key in enumerate(keys.ids, keys.row):
                    self.sheet.write(row, _SQUEEZED, squeezed(key))
                return keys
            case Edges():
                return self._of_numbers(index.edges.tolist(), ids, gap)
            case DatePart():
                return self._of_numbers(index.numbers, ids, gap)
            case _:
                assert_never(index)

    def of_words(
        self, words: Sequence[str], ids: Mapping[int, int], unseen: Sequence[str]
    ) -> KeyList:
        places = {word: place for place, word in enumerate(words)}
        keys = self._of_keys(places, ids, unseen, State.MISSING, len(ids) == len(words))
        for name, cells in zip(keys.names, (keys.exact_cells, keys.id_cells), strict=True):
            self.sheet.book.define(name, cells)
        return keys

    def _of_keys(
        self,
        places: Mapping[str, int],
        ids: Mapping[int, int],
        unseen: Sequence[str],
        gap: int,
        complete: bool,
    ) -> KeyList:
        keys = {key: ids[place] for key, place in places.items() if place in ids}
        keys |= dict.fromkeys(unseen, int(State.UNSEEN))
        for row, (key, id) in enumerate(keys.items(), self.row):
            self.sheet.write(row, _KEY, key)
            self.sheet.write(row, _ID, id)
        return self._list(len(keys), keys, ids, gap, State.UNSEEN if complete else State.LEFT_OUT)

    def _of_numbers(self, numbers: Sequence[float], ids: Mapping[int, int], gap: int) -> KeyList:
        for row, number in enumerate(numbers, self.row):
            self.sheet.write(row, _KEY, number)
        return self._list(len(numbers), {}, ids, gap, State.UNSEEN)

    def _list(
        self, size: int, keys: Mapping[str, int], ids: Mapping[int, int], gap: int, unknown: State
    ) -> KeyList:
        size, first = max(1, size), min(ids.values(), default=self.row)
        self.row += size
        return KeyList(self.sheet, self.row - size, size, keys, first, int(gap), unknown)


def spelt_out(index: Keys) -> dict[str, int]:
    """Every key, and the names by which a dropdown offers a blank and a gap."""
    # Formulas cannot normalise Unicode, so a key is listed with its accents apart as well.
    places = {unicodedata.normalize("NFD", key): place for key, place in index.matches.items()}
    if "" in places:
        places[index.values[places[""]]] = places[""]
    if index.counts_gaps:
        places[GAP] = len(index.values) - 1
    return places | dict(index.matches)
