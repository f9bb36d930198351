"""Numbers, as a count table with a place for each range."""

from collections.abc import Iterator

import numpy as np

from nbsql.core.indexes import Edges
from nbsql.core.terms import Lookup
from nbsql.kinds.kind import Kind
from nbsql.kinds.opened import Entry, OpenedModel
from nbsql.kinds.shapes import lookup


def _terms(model: OpenedModel, entries: list[Entry]) -> Iterator[Lookup]:
    for entry in entries:
        names, edges = model.places()[entry.feature], np.array(entry.edges, float)
        yield lookup(model, entry, Edges(entry.source, names, edges, entry.gaps))


KIND = Kind("binned", "binned", "number", "bins", _terms)
