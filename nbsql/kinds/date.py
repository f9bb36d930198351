"""A date's month, weekday or hour, as a count table."""

from collections.abc import Iterator
from typing import cast

from nbsql.core.indexes import DatePart, Part
from nbsql.core.terms import Lookup
from nbsql.kinds.kind import Kind
from nbsql.kinds.opened import Entry, OpenedModel
from nbsql.kinds.shapes import lookup


def _terms(model: OpenedModel, entries: list[Entry]) -> Iterator[Lookup]:
    for entry in entries:
        keys, part = model.keys()[entry.feature], cast(Part, entry.part)
        numbers = tuple(sorted(int(key) for key in keys.matches if key.isdecimal()))
        yield lookup(model, entry, DatePart(entry.source, keys.values, part, numbers, entry.gaps))


KIND = Kind("date", "dates", "date", "counts", _terms)
