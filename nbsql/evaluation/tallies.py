"""A block of rows' statistics, counted by the places that a model's scorer finds for them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import assert_never

import numpy as np
import pyarrow as pa

from nbsql.engine.arrays import to_arrow
from nbsql.model.bayes import Indexes
from nbsql.model.terms import (
    Axis,
    Curve,
    DatePart,
    Edges,
    Floats,
    Index,
    Keys,
    Lookup,
    Pair,
    Term,
    Words,
)
from nbsql.scoring import Scorer
from nbsql.scoring.vocabulary import Vocabulary

_BYTES_A_BATCH = 2**23


@dataclass(frozen=True, slots=True)
class Slot:
    """What a statistic is of, in the columns of a model's row. A gap has none: it is derived."""

    section: str | None
    feature: str | None = None
    value: str | None = None
    detail: str | None = None
    position: int | None = None


_SLOT = pa.schema(
    (field.name, pa.int64() if field.name == "position" else pa.string()) for field in fields(Slot)
)


class Tallier:
    """Counts rows for a model that has counted them all, and so has a place for every cell."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self._width = scorer, len(scorer.labels)
        terms = scorer.tables.terms
        slots = [[Slot("class")], *map(_slots, terms)]
        self._starts = np.cumsum([0, *map(len, slots)])
        listed = [slot for own in slots for slot in own]
        columns = {name: [getattr(slot, name) for slot in listed] for name in _SLOT.names}
        self._slots = pa.table(columns, _SLOT)
        self._vocabularies = {t: Vocabulary(t) for t in terms if isinstance(t, Words)}

    def __call__(self, rows: pa.Table, classes: Indexes, weights: Floats) -> pa.Table:
        """A model's statistics rows. There may be several for the same thing."""
        step = max(1, _BYTES_A_BATCH * len(rows) // (rows.nbytes + 1))
        batches = (slice(start, start + step) for start in range(0, len(rows), step))
        found = [self._batch(rows[at], classes[at], weights[at]) for at in batches]
        size = pa.table({"section": ["rows"], "n": [float(len(rows))]})
        return pa.concat_tables([*found, size], promote_options="default")

    def _batch(self, rows: pa.Table, classes: Indexes, weights: Floats) -> pa.Table:
        cells, figures = [], []
        for start, grid in zip(self._starts, self._grids(rows, classes, weights), strict=False):
            held = np.flatnonzero(grid[0])
            cells.append(start * self._width + held)
            figures.append(np.full((3, len(held)), np.nan))
            figures[-1][: len(grid)] = grid[:, held]
        slot, label = np.divmod(np.concatenate(cells), self._width)
        table = self._slots.take(to_arrow(slot))
        for name, values in zip(("n", "mean", "squares"), np.hstack(figures), strict=True):
            table = table.append_column(name, to_arrow(values, np.isnan(values)))
        return table.append_column("class", self._scorer.labels.take(to_arrow(label)))

    def _grids(self, cells: pa.Table, classes: Indexes, weights: Floats) -> Iterator[Floats]:
        """For the classes and then each term: `n`, and any mean and squares, by slot and class."""

        def counts(slots: Indexes, rows: Indexes) -> Floats:
            return np.array(
                [np.bincount(slots * self._width + classes[rows], weights[rows])], float
            )

        yield np.array([np.bincount(classes, weights)], float)
        seen = self._scorer.encode(cells, False)
        places = self._scorer.places_of(seen)
        for term in self._scorer.tables.terms:
            match term:
                case Lookup():
                    placed = np.flatnonzero(places[term.name] >= 0)
                    yield counts(places[term.name][placed], placed)
                case Curve():
                    x = seen.numbers[self._scorer.encode.numbers[term.name]]
                    known = ~np.isnan(x)
                    yield _moments(x[known], classes[known], weights[known], self._width)
                case Words():
                    documents = seen.documents[term.column]
                    rows, words = self._vocabularies[term].find(documents)
                    written = np.flatnonzero(~documents.missing)
                    last = np.full(len(written), len(term.words))
                    yield counts(np.append(words, last), np.append(rows, written))
                case _:
                    assert_never(term)


def _moments(x: Floats, classes: Indexes, weights: Floats, width: int) -> Floats:
    """Measured from one of each class's own numbers, so that equal ones have exactly no spread."""
    origin, n = np.zeros(width), np.bincount(classes, weights, width)
    origin[classes] = x
    away = x - origin[classes]
    shift = np.bincount(classes, weights * away, width) / np.where(n > 0, n, 1)
    squares = np.bincount(classes, weights * (away - shift[classes]) ** 2, width)
    return np.array([n, origin + shift, squares])


def _slots(term: Term) -> list[Slot]:
    match term:
        case Lookup():
            return _place_slots(term.name, term.index)
        case Curve():
            return [Slot("moments", term.name)]
        case Words():
            words = [Slot("word", term.name, word) for word in term.words]
            return [*words, Slot("documents", term.name)]
        case _:
            assert_never(term)


def _place_slots(name: str, index: Index) -> list[Slot]:
    match index:
        case Pair(first, second):
            return [Slot("joint", name, a, b) for a in _stored(first) for b in _stored(second)]
        case Keys():
            return [Slot(value and "count", name, value) for value in _stored(index)]
        case Edges():
            slots = [Slot("bin", name, position=at) for at in range(len(index.edges) + 1)]
        case DatePart():
            slots = [Slot("count", name, str(number)) for number in index.numbers]
        case _:
            assert_never(index)
    return slots + [Slot(None)] * index.counts_gaps


def _stored(side: Axis) -> list[str | None]:
    """Each place of a pair's side, as a model's rows write it."""
    size = len(side.values) - side.counts_gaps
    own = side.values[:size] if isinstance(side, Keys) else map(str, range(size))
    return [*own, *[None] * side.counts_gaps]
