"""Categories, as a count table with a place for each value."""

from nbsql.core.indexes import Keys
from nbsql.core.terms import Lookup
from nbsql.kinds.kind import Kind
from nbsql.kinds.opened import Entry, OpenedModel


def keys(model: OpenedModel, entry: Entry) -> Keys:
    matches, all_words = model.matches[entry.feature]
    return Keys(entry.source, model.places[entry.feature], matches, all_words, entry.gaps)


def _term(model: OpenedModel, entry: Entry) -> Lookup:
    return model.lookup(entry, keys(model, entry))


KIND = Kind("categorical", "categorical", "label", "counts", _term)
