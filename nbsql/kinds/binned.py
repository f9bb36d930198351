"""Numbers, as a count table with a place for each range."""

import numpy as np

from nbsql.core.indexes import Edges
from nbsql.core.terms import Lookup
from nbsql.kinds.kind import Kind
from nbsql.kinds.opened import Entry, OpenedModel


def _term(model: OpenedModel, entry: Entry) -> Lookup:
    edges = np.array(entry.edges, float)
    return model.lookup(entry, Edges(entry.source, model.places[entry.feature], edges, entry.gaps))


KIND = Kind("binned", "binned", "number", "bins", _term)
