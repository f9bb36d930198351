"""The terms that several kinds derive alike: count tables and curves."""

from collections.abc import Iterator

import numpy as np

from nbsql.core.indexes import Index
from nbsql.core.terms import Curve, Family, Lookup
from nbsql.kinds.opened import Entry, OpenedModel


def lookup(model: OpenedModel, entry: Entry, index: Index) -> Lookup:
    n, total, smoothed, probability = model.counts()[entry.feature]
    return Lookup(
        entry.feature,
        index,
        n,
        total[0],
        len(n),
        probability,
        entry.power,
        smoothed if entry.bandwidth else None,
        bandwidth=entry.bandwidth,
    )


def curves(family: Family, model: OpenedModel, entries: list[Entry]) -> Iterator[Curve]:
    rows = model.rows(
        "SELECT feature, list((class_index, n, average, mean, variance, note))"
        " FROM _nb_curves('opened', 'classes', 'terms') GROUP BY feature"
    )
    by_feature = dict(rows)
    for entry in entries:
        _, *figures, notes = zip(*sorted(by_feature[entry.feature]), strict=True)
        n, average, mean, variance = np.array(figures)
        yield Curve(entry.feature, family, n, average, mean, variance, notes, entry.power)
