"""Two columns at once, as a two-way count table."""

import numpy as np

from nbsql.core.indexes import Edges, Pair, Side
from nbsql.core.terms import Lookup
from nbsql.kinds.categorical import keys
from nbsql.kinds.kind import Kind
from nbsql.kinds.opened import Entry, OpenedModel


def _side(model: OpenedModel, entry: Entry, side: int) -> Side:
    column, names, edges = model.sides[entry.feature, side]
    own = model.entries[column]
    if edges is None:
        return keys(model, own)
    return Edges(column, tuple(names), np.array(edges, float), own.gaps)


def _term(model: OpenedModel, entry: Entry) -> Lookup:
    index = Pair(_side(model, entry, 1), _side(model, entry, 2))
    n, expected, probability, smoothed = model.pairs[entry.feature]
    shared = None if np.isnan(smoothed[0, 0]) else smoothed
    return Lookup(
        entry.feature,
        index,
        n,
        n.sum(axis=0),
        1,
        probability,
        entry.power,
        shared,
        expected,
        entry.bandwidth,
    )


KIND = Kind("pair", "pairs", None, "joint", _term)
