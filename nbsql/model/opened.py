"""A model on the private database, and the tables that `sql/` derives from it.

Planning a query costs more than running it on a small model. So each table is made once, and only
if the model has a feature that needs it.
"""

from dataclasses import dataclass, fields
from functools import cache

import numpy as np

from nbsql.engine.stack import Row, Stack
from nbsql.model.derived import Settings
from nbsql.model.terms import Floats, Keys, pseudo_counts

# Each is made as a temporary table when a query first names it in quotes.
_STAGES = {
    "classes": "_nb_classes('opened')",
    "terms": "_nb_terms('opened')",
    "categories": "_nb_categories('opened')",
    "vocabulary": "_nb_vocabulary('opened')",
    "places": "_nb_places('terms', 'categories')",
    "likelihoods": "_nb_likelihoods('opened', 'classes', 'categories', 'places')",
    "sides": "_nb_sides('terms', 'places')",
}


@dataclass(frozen=True)
class Entry:
    """What `_nb_terms` says of one feature."""

    feature: str
    kind: str
    source: str
    part: str | None
    gaps: bool
    edges: list[float]
    low: float | None
    high: float | None
    whole: bool
    power: float
    bandwidth: float | None


class OpenedModel:
    """Reads one layer of the stacked table `opened`."""

    def __init__(self, stack: Stack, layer: int, settings: Settings) -> None:
        self.settings = settings
        self._stack, self._layer = stack, layer
        columns = ", ".join(field.name for field in fields(Entry))
        listed = self.rows(f"SELECT position, {columns} FROM query_table('terms')")
        self.entries = {row[1]: Entry(*row[1:]) for row in sorted(listed)}
        # Not cached_property, whose one lock in Python 3.11 would make threads take turns.
        self.places, self.keys = cache(self._places), cache(self._keys)
        self.counts = cache(self._counts)

    def rows(self, query: str) -> list[Row]:
        return self._ready_for(query).rows(query, self._layer)

    def alpha(self, totals: Floats) -> Floats:
        return pseudo_counts(self.settings.alpha, self.settings.smoothing, totals)

    def grids(self, source: str, *columns: str) -> dict[str, Floats]:
        """From a table with a row per feature, place and class: an array for each feature.

        Its axes are the `columns`, the places and the classes. NULL is NaN.
        """
        figures = ", ".join(f"coalesce(c.{name}::DOUBLE, 'nan') AS {name}" for name in columns)
        query = (
            f"SELECT t.position, index, class_index, {figures}"
            f" FROM {source} c JOIN query_table('terms') t USING (feature)"
        )
        cells = self._ready_for(query).arrays(query, self._layer)
        width = int(cells["class_index"].max()) + 1
        starts = np.bincount(cells["position"], minlength=len(self.entries)).cumsum()
        order = starts[cells["position"] - 1] + cells["index"] * width + cells["class_index"]
        flat = np.empty((len(columns), len(order)))
        for row, name in zip(flat, columns, strict=True):
            row[order] = cells.pop(name)
        parts = np.split(flat.reshape(len(columns), -1, width), starts[1:] // width, axis=1)
        return dict(zip(self.entries, parts, strict=False))

    def _places(self) -> dict[str, tuple[str, ...]]:
        """The names of each count table's places."""
        rows = self.rows("SELECT feature, names FROM query_table('places')")
        return {feature: tuple(names) for feature, names in rows}

    def _keys(self) -> dict[str, Keys]:
        """The index of each feature whose values are counted."""
        rows = self.rows(
            "SELECT feature, list(key), list(index),"
            " bool_and(NOT coalesce(isfinite(try_cast(key AS DOUBLE)), false))"
            " FROM _nb_value_matches('categories') GROUP BY feature"
        )
        found = {}
        for feature, keys, places, all_words in rows:
            entry, matches = self.entries[feature], dict(sorted(zip(keys, places, strict=True)))
            found[feature] = Keys(
                entry.source, self.places()[feature], matches, all_words, entry.gaps
            )
        return found

    def _counts(self) -> dict[str, Floats]:
        """The grids of `n`, `total`, `smoothed` and `probability` of single features."""
        source = _STAGES["likelihoods"]
        if any(entry.bandwidth for entry in self.entries.values()):
            source = "_nb_smoothed('likelihoods', 'terms')"
        return self.grids(source, "n", "total", "smoothed", "probability")

    def _ready_for(self, query: str) -> Stack:
        for name, source in _STAGES.items():
            if f"'{name}'" in query and name not in self._stack.names:
                self._ready_for(source).store(name, f"FROM {source}")
        return self._stack
