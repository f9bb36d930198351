"""A date's month, weekday or hour, as a count table."""

from typing import cast

from nbsql.core.indexes import DatePart, Part
from nbsql.core.terms import Lookup
from nbsql.kinds.kind import Kind
from nbsql.kinds.opened import Entry, OpenedModel


def _term(model: OpenedModel, entry: Entry) -> Lookup:
    matches, _ = model.matches[entry.feature]
    numbers = tuple(sorted(int(key) for key in matches if key.isdecimal()))
    values, part = model.places[entry.feature], cast(Part, entry.part)
    return model.lookup(entry, DatePart(entry.source, values, part, numbers, entry.gaps))


KIND = Kind("date", "dates", "date", "counts", _term)
