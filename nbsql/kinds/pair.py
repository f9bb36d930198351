"""Two columns at once, as a two-way count table."""

from collections.abc import Iterator

import numpy as np

from nbsql.core.indexes import Edges, Pair, Side
from nbsql.core.terms import Lookup
from nbsql.kinds.kind import Kind
from nbsql.kinds.opened import Entry, OpenedModel

_SIDES = "SELECT feature, side, source, names, edges, gaps FROM query_table('sides')"
_TABLES = "_nb_pair_likelihoods('opened', 'classes', 'categories', 'sides')"


def _terms(model: OpenedModel, entries: list[Entry]) -> Iterator[Lookup]:
    sides: dict[tuple[str, int], Side] = {
        (feature, side): model.keys()[column]
        if edges is None
        else Edges(column, tuple(names), np.array(edges, float), gaps)
        for feature, side, column, names, edges, gaps in model.rows(_SIDES)
    }
    grids = model.grids(_TABLES, "n", "total", "smoothed", "probability")
    for entry in entries:
        n, expected, smoothed, probability = grids[entry.feature]
        is_smoothed = not np.isnan(smoothed).any()
        yield Lookup(
            entry.feature,
            Pair(sides[entry.feature, 1], sides[entry.feature, 2]),
            n,
            n.sum(axis=0),
            1,
            probability,
            entry.power,
            smoothed if is_smoothed else None,
            expected,
            entry.bandwidth if is_smoothed else None,
        )


KIND = Kind("pair", "pairs", None, "joint", _terms)
