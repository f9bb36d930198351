"""A model on the private database, and the tables that `sql/` derives from it.

Planning a query costs more than running it on a small model, so each table is asked for once, and
only if the model has a feature that needs it.
"""

from dataclasses import dataclass, fields
from functools import cache, cached_property

import duckdb
import numpy as np

from nbsql.core.derived import Settings
from nbsql.core.indexes import Index
from nbsql.core.terms import Curve, Family, Floats, Lookup
from nbsql.engine.quoting import literal

# Each is made as a temporary table, after those that it names.
_STAGES = {
    "classes": "_nb_classes('opened')",
    "terms": "_nb_terms('opened')",
    "categories": "_nb_categories('opened')",
    "vocabulary": "_nb_vocabulary('opened')",
    "places": "_nb_places('terms', 'categories')",
    "tallies": "_nb_tallies('opened', 'classes', 'categories', 'places')",
    "smoothed": "_nb_smoothed_bins('terms', 'tallies')",
    "sides": "_nb_sides('terms', 'places')",
}


@dataclass(frozen=True)
class Entry:
    """What `_nb_terms` says of one feature."""

    position: int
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
    given: bool


class OpenedModel:
    def __init__(self, con: duckdb.DuckDBPyConnection, name: str) -> None:
        self.con = con
        self._staged: set[str] = set()
        con.execute(
            f"CREATE TEMP TABLE opened AS FROM _nb_open('given', {literal(name)})"
        ).complete()

    def ask(self, query: str) -> duckdb.DuckDBPyConnection:
        """Run a query, after making the stages that it names in quotes."""
        for name, source in _STAGES.items():
            if f"'{name}'" in query and name not in self._staged:
                self._staged.add(name)
                self.ask(f"CREATE TEMP TABLE {name} AS FROM {source}").complete()
        return self.con.execute(query)

    @cached_property
    def settings(self) -> Settings:
        [(*settings, listed, confidence)] = self.ask(
            "SELECT * EXCLUDE (min_confidence, positive, threshold), (SELECT list(value) FROM opened WHERE section = 'vocabulary'), min_confidence FROM _nb_settings('opened')"
        ).fetchall()
        return Settings(*settings, listed and tuple(sorted(listed)), confidence)

    @cached_property
    def width(self) -> int:
        return self.ask("SELECT count(*) FROM query_table('classes')").fetchall()[0][0]

    @cached_property
    def entries(self) -> dict[str, Entry]:
        columns = ", ".join(field.name for field in fields(Entry))
        rows = self.ask(f"SELECT {columns} FROM query_table('terms') ORDER BY position").fetchall()
        return {row[1]: Entry(*row) for row in rows}

    @cached_property
    def places(self) -> dict[str, tuple[str, ...]]:
        rows = self.ask("SELECT feature, names FROM query_table('places')").fetchall()
        return {feature: tuple(names) for feature, names in rows}

    @cached_property
    def matches(self) -> dict[str, tuple[dict[str, int], bool]]:
        rows = self.ask(
            "SELECT feature, list(key), list(index),"
            " bool_and(NOT coalesce(isfinite(try_cast(key AS DOUBLE)), false))"
            " FROM _nb_value_matches('categories') GROUP BY feature"
        ).fetchall()
        return {f: (dict(sorted(zip(k, i, strict=True))), words) for f, k, i, words in rows}

    @cached_property
    def sides(self) -> dict[tuple[str, int], tuple[str, list[str], list[float] | None]]:
        rows = self.ask("SELECT feature, side, source, names, edges FROM query_table('sides')")
        return {row[:2]: row[2:] for row in rows.fetchall()}

    @cached_property
    def words(self) -> dict[str, tuple[str, ...]]:
        query = (
            "SELECT feature, list(word ORDER BY index) FROM query_table('vocabulary') GROUP BY 1"
        )
        return {feature: tuple(words) for feature, words in self.ask(query).fetchall()}

    @cached_property
    def counts(self) -> dict[str, Floats]:
        source = "_nb_likelihoods('opened', 'tallies', 'smoothed')"
        return self._grids(source, "n", "total", "probability", "smoothed")

    @cached_property
    def pairs(self) -> dict[str, Floats]:
        source = "_nb_pair_likelihoods('opened', 'classes', 'categories', 'sides')"
        return self._grids(source, "n", "total", "probability", "smoothed")

    @cached_property
    def word_tables(self) -> dict[str, Floats]:
        source = "_nb_word_likelihoods('opened', 'classes', 'vocabulary')"
        return self._grids(source, "n", "total", "k", "probability")

    @cached_property
    def curves(self):
        rows = self.ask(
            "SELECT feature, list(COLUMNS(['n', 'average', 'mean', 'variance', 'note']) ORDER BY class_index)"
            " FROM _nb_curves('opened', 'classes', 'terms') GROUP BY feature"
        ).fetchall()
        return {feature: rest for feature, *rest in rows}

    def lookup(self, entry: Entry, index: Index) -> Lookup:
        n, total, probability, smoothed = self.counts[entry.feature]
        shared = None if np.isnan(smoothed[0, 0]) else smoothed
        return Lookup(
            entry.feature,
            index,
            n,
            total[0],
            len(n),
            probability,
            entry.power,
            shared,
            None,
            entry.bandwidth,
        )

    def curve(self, entry: Entry, family: Family) -> Curve:
        *figures, notes = self.curves[entry.feature]
        n, average, mean, variance = np.array(figures)
        return Curve(entry.feature, family, n, average, mean, variance, tuple(notes), entry.power)

    def _grids(self, source: str, *columns: str) -> dict[str, Floats]:
        """Each feature's array of columns by places by classes, with NaN for NULL."""
        figures = ", ".join(f"coalesce(c.{name}::DOUBLE, 'nan') AS {name}" for name in columns)
        cells = self.ask(
            f"SELECT t.position, index * {self.width} + class_index AS cell, {figures}"
            f" FROM {source} c JOIN query_table('terms') t USING (feature)"
        ).fetchnumpy()
        sizes = np.bincount(cells["position"], minlength=len(self.entries) + 1)
        ends = np.cumsum(sizes)
        places = ends[cells["position"] - 1] + cells["cell"]
        flat = np.empty((len(columns), len(places)))
        for row, name in zip(flat, columns, strict=True):
            row[places] = cells.pop(name)
        parts = np.split(flat, ends[1:-1], axis=1)
        return {
            feature: part.reshape(len(columns), -1, self.width)
            for feature, part in zip(self.entries, parts, strict=True)
        }
