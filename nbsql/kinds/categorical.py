"""Categories, as a count table with a place for each value."""

from collections.abc import Iterator

from nbsql.core.terms import Lookup
from nbsql.kinds.kind import Kind
from nbsql.kinds.opened import Entry, OpenedModel
from nbsql.kinds.shapes import lookup


def _terms(model: OpenedModel, entries: list[Entry]) -> Iterator[Lookup]:
    for entry in entries:
        yield lookup(model, entry, model.keys()[entry.feature])


KIND = Kind("categorical", "categorical", "label", "counts", _terms)
