"""Where cells fall in an index: by keys, edges or a part of a date.

Each gives sides by rows: a place, or MISSING or UNSEEN.
"""

from collections.abc import Mapping, Sequence
from typing import assert_never

import numpy as np
import pyarrow as pa

from nbsql.core.bayes import Indexes
from nbsql.core.indexes import DatePart, Edges, Keys
from nbsql.core.readings import Reading
from nbsql.core.terms import Floats
from nbsql.engine.arrays import strings, to_arrow
from nbsql.errors import NbsqlError
from nbsql.scoring import cells
from nbsql.scoring.cells import MISSING, UNSEEN
from nbsql.scoring.fingerprints import ABSENT, PrintIndex, of_strings

# Up to here, a batch has so few distinct cells that Python can look each one up.
_FEW_VALUES = 500
# Up to here, counting the edges below a number is quicker than a binary search.
_FEW_EDGES = 128


def _gap(side: Keys | Edges | DatePart) -> int:
    return len(side.values) - 1 if side.counts_gaps else MISSING


class ByKeys:
    """Categories whose columns have one type and are read alike."""

    def __init__(
        self, sides: Sequence[Keys], case_sensitive: bool, reading: Reading | None
    ) -> None:
        self._sides, self._rules = sides, (case_sensitive, reading)
        self._columns = {name: at for at, name in enumerate({side.column: 0 for side in sides})}
        self._column_of = np.array([self._columns[side.column] for side in sides])
        known = dict.fromkeys(["", "?", *(key for side in sides for key in side.matches)])
        self._codes = {key: code for code, key in enumerate(known, 1)}
        # Sides by the codes of keys. Code 0 is for a key that no side knows.
        self._places = np.full((len(sides), len(known) + 1), UNSEEN, np.int32)
        for places, side in zip(self._places, sides, strict=True):
            places[1:3] = _gap(side)
            places[[self._codes[key] for key in side.matches]] = list(side.matches.values())
        self._starts = np.arange(len(sides))[:, None] * (len(known) + 1)
        self._spellings: tuple[PrintIndex, Indexes] | None = None
        if len(known) > _FEW_VALUES:
            spellings = strings({value: 0 for side in sides for value in side.values})
            self._spellings = PrintIndex(of_strings(spellings)), self._code_each(spellings)

    def __call__(self, given: Mapping[str, pa.Array]) -> Indexes:
        columns = [given[name] for name in self._columns]
        kind = columns[0].type
        if pa.types.is_dictionary(kind):
            codes = np.array([self._code_each(column) for column in columns])
        else:
            codes = self._code_many(pa.concat_arrays(columns)).reshape(len(columns), -1)
        if len(columns) < len(self._sides):
            codes = codes[self._column_of]
        codes += self._starts
        places = self._places.take(codes)
        if cells.is_number(kind):
            for side, unseen in zip(self._sides, (places == UNSEEN).any(axis=1), strict=True):
                if unseen and side.all_words:
                    raise NbsqlError(side.numbers_for_words)
        return places

    def _code_many(self, column: pa.Array) -> Indexes:
        """`_code_each`, which among many values is left the spellings that the model lacks."""
        if self._spellings is None or not cells.is_string(column.type):
            return self._code_each(column)
        index, known = self._spellings
        found = index.find(of_strings(column))
        codes, others = known.take(found), np.flatnonzero(found == ABSENT)
        if len(others):
            codes[others] = self._code_each(column.take(to_arrow(others)))
        return codes

    def _code_each(self, column: pa.Array) -> Indexes:
        distinct, places = cells.distinct_cells(column)
        code = self._codes.get
        return np.array([code(k, 0) for k in cells.keys(distinct, *self._rules)], int).take(places)


class ByEdges:
    """Binned numbers. A `single` is a FLOAT, which counts as the decimal that it prints as."""

    def __init__(self, sides: Sequence[Edges], single: bool) -> None:
        # No number reaches NaN, which fills up the shorter lists.
        self._edges = np.full((len(sides), max(len(side.edges) for side in sides), 1), np.nan)
        for edges, side in zip(self._edges, sides, strict=True):
            edges[: len(side.edges), 0] = _for_singles(side.edges) if single else side.edges
        self._gaps = np.array([[_gap(side)] for side in sides])

    def __call__(self, x: Floats) -> Indexes:
        if self._edges.shape[1] <= _FEW_EDGES:
            bins = (x[:, None] >= self._edges).view(np.uint8).sum(axis=1, dtype=np.uint8)
        else:
            each = zip(self._edges, x, strict=True)
            bins = np.array([edges[:, 0].searchsorted(own, "right") for edges, own in each])
        missing = np.isnan(x)
        return np.where(missing, self._gaps, bins) if missing.any() else bins


def _for_singles(edges: Floats) -> Floats:
    """The first FLOAT that prints as each edge or more."""
    with np.errstate(over="ignore"):
        nearest = edges.astype(np.float32)
    below = nearest.astype(str).astype(float) < edges
    return np.where(below, np.nextafter(nearest, np.float32("inf")), nearest).astype(float)


def by_date(side: DatePart, hours: Floats) -> Indexes:
    """One side's places, from hours since 1970, which began on a Thursday."""
    missing = np.isnan(hours)
    days, hour = np.divmod(np.where(missing, 0, hours).astype(int), 24)
    match side.part:
        case "month":
            numbers = days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12 + 1
        case "weekday":
            numbers = (days + 3) % 7 + 1
        case "hour":
            numbers = hour
        case _:
            assert_never(side.part)
    places = np.full(24, UNSEEN)
    places[list(side.numbers)] = np.arange(len(side.numbers))
    return np.where(missing, _gap(side), places.take(numbers))
