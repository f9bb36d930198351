"""Where cells fall in an index: by keys, edges or a part of a date.

Each gives sides by rows: a place, or MISSING or UNSEEN.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import assert_never

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.engine.arrays import strings, to_arrow, to_numpy
from nbsql.errors import NbsqlError
from nbsql.model.bayes import Indexes
from nbsql.model.formats import ColumnFormat
from nbsql.model.terms import DatePart, Edges, Floats, Keys
from nbsql.scoring import cells
from nbsql.scoring.cells import MISSING, UNSEEN
from nbsql.scoring.fingerprints import ABSENT, PrintIndex, of_strings

# Up to here, Arrow can afford to build its table of a column's values anew for each batch.
_FEW_VALUES = 500
# Up to here, counting the edges below a number is quicker than a binary search.
_FEW_EDGES = 128


def _gap(side: Keys | Edges | DatePart) -> int:
    return len(side.values) - 1 if side.counts_gaps else MISSING


class ByKeys:
    """Categories whose columns have one type and are read alike.

    Each cell becomes a code. Most strings are spelt as the model spells them, and are found
    at once. Any other cell is found by its key.
    """

    def __init__(
        self, sides: Sequence[Keys], case_sensitive: bool, column_format: ColumnFormat | None
    ) -> None:
        self._sides, self._rules = sides, (case_sensitive, column_format)
        self._columns = {name: at for at, name in enumerate({side.column: 0 for side in sides})}
        self._column_of = np.array([self._columns[side.column] for side in sides])
        known = dict.fromkeys(["", "?", *(key for side in sides for key in side.matches)])
        # Code 0 is for a key that no side knows.
        self._codes = {key: code for code, key in enumerate(known, 1)}
        self._places = np.full((len(sides), len(known) + 1), UNSEEN, np.int32)
        for places, side in zip(self._places, sides, strict=True):
            places[1:3] = _gap(side)
            places[[self._codes[key] for key in side.matches]] = list(side.matches.values())

    def __call__(self, given: Mapping[str, pa.Array]) -> Indexes:
        columns = [given[name] for name in self._columns]
        kind, table = columns[0].type, self._places
        if pa.types.is_dictionary(kind):
            codes = np.array([self._by_key(column) for column in columns])
        elif cells.is_string(kind):
            find, table = self._spellings
            together = pa.concat_arrays(columns)
            codes = find(together)
            if codes.min(initial=0) == ABSENT:
                others = np.flatnonzero(codes == ABSENT)
                found = self._by_key(together.take(to_arrow(others)))
                codes[others] = found + table.shape[1] - self._places.shape[1]
        else:
            codes = self._by_key(pa.concat_arrays(columns))
        codes = codes.reshape(len(columns), -1)
        if len(columns) < len(self._sides):
            codes = codes[self._column_of]
        places = table.take(codes + np.arange(0, table.size, table.shape[1])[:, None])
        if cells.is_number(kind):
            for side in itertools.compress(self._sides, (places == UNSEEN).any(axis=1)):
                if side.all_words:
                    raise NbsqlError(side.numbers_for_words)
        return places

    def _by_key(self, column: pa.Array) -> Indexes:
        distinct, places = cells.distinct_cells(column)
        code = self._codes.get
        return np.array([code(k, 0) for k in cells.keys(distinct, *self._rules)], int).take(places)

    @cached_property
    def _spellings(self) -> tuple[Callable[[pa.Array], Indexes], Indexes]:
        """What finds a string among the model's, and the places with their codes put first."""
        values = strings({value: 0 for side in self._sides for value in side.values})
        spellings = pa.concat_arrays([values, pa.nulls(1, values.type)])
        table = np.hstack([self._places.take(self._by_key(spellings), axis=1), self._places])
        if len(values) > _FEW_VALUES * len(self._columns):
            index = PrintIndex(of_strings(values))
            return lambda texts: index.find(of_strings(texts)), table
        options = pc.SetLookupOptions(spellings)
        return lambda texts: to_numpy(pc.call_function("index_in", [texts], options), ABSENT), table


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
