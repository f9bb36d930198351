"""Dealing labelled rows into folds."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Self

import duckdb
import numpy as np
import pyarrow as pa

from nbsql.core.bayes import Indexes, log
from nbsql.core.derived import DerivedTables
from nbsql.core.terms import Floats
from nbsql.engine.quoting import identifier
from nbsql.errors import NbsqlError
from nbsql.scoring import Scorer

MOST_FOLDS = 1000

# Equal rows share a digest, so each copy draws its own lot.
_SAMPLE = """
WITH _nb_labelled AS NOT MATERIALIZED ({rows}),
_nb_drawn AS (
  SELECT digest
  FROM (SELECT digest, row_number() OVER (PARTITION BY digest) AS copy FROM _nb_labelled)
  ORDER BY hash(digest + copy::UHUGEINT), digest LIMIT {size})
SELECT r.* FROM _nb_drawn
JOIN (SELECT DISTINCT ON (digest) * FROM _nb_labelled SEMI JOIN _nb_drawn USING (digest)) r
  USING (digest)
"""


def check_folds(folds: int, seed: int) -> None:
    if not (isinstance(folds, Integral) and 2 <= folds <= MOST_FOLDS):
        raise NbsqlError(f"folds must be a whole number from 2 to {MOST_FOLDS:,}, not {folds!r}.")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise NbsqlError(f"seed must be a whole number, 0 or more, not {seed!r}.")


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """The rows that a model learns from, in memory."""

    tables: DerivedTables
    """The model of all the rows, which gives their roles and classes."""
    evidence: pa.Table
    """A column for each of its terms."""
    classes: Indexes
    weights: Floats
    digests: Indexes
    """A hash of each row, which orders the rows the same way however they arrive."""

    @classmethod
    def read(
        cls,
        con: duckdb.DuckDBPyConnection,
        source: str,
        tables: DerivedTables,
        sample: int | None = None,
    ) -> Self:
        """The rows of the view `source` that have a class and a weight, or `sample` of them."""
        scorer, settings = Scorer(tables), tables.settings
        target = identifier(settings.target)
        weight = f"{identifier(settings.weight) if settings.weight else 1}::DOUBLE"
        kinds = {identifier(r.feature): r.kind for r in tables.roles if r.kind != "ignored"}
        # By value and not by type, so that a file and a DataFrame of it have the same folds.
        hashed = [
            f"try_cast({name} AS DOUBLE)" if kind in ("numeric", "binned") else f"{name}::VARCHAR"
            for name, kind in kinds.items()
        ]
        query = (
            f"SELECT {target} AS class, {weight} AS weight,"
            f" (hash({', '.join([f'{target}::VARCHAR', weight, *hashed])}) >> 1)::BIGINT AS digest"
            + "".join(f", {name} AS x{place}" for place, name in enumerate(kinds))
            + f" FROM {source} _nb_row WHERE NOT _nb_is_missing({target}) AND {weight} > 0"
        )
        if sample is not None:
            query = _SAMPLE.format(rows=query, size=sample)
        rows = con.sql(query).to_arrow_table()
        evidence = rows.drop_columns(["class", "weight", "digest"])
        return cls(
            tables,
            evidence.rename_columns([term.name for term in tables.terms]),
            scorer.class_indexes(rows["class"]),
            rows["weight"].to_numpy(),
            rows["digest"].to_numpy(),
        )

    def __len__(self) -> int:
        return len(self.classes)

    def shuffled(self, seed: int) -> Indexes:
        """The rows' places, in an order that depends only on their contents and the seed."""
        return np.random.default_rng(seed).permutation(self.digests.argsort())

    def take(self, places: Indexes) -> Self:
        return replace(
            self,
            evidence=self.evidence.take(places),
            classes=self.classes[places],
            weights=self.weights[places],
            digests=self.digests[places],
        )


@dataclass(frozen=True, eq=False)
class Folds:
    rows: LabelledRows
    count: int
    of_row: Indexes

    @classmethod
    def deal(cls, rows: LabelledRows, count: int, seed: int) -> Self:
        """Shuffle each class and deal it round, so that folds differ by a row of it at most."""
        if count > len(rows):
            raise NbsqlError(
                f"{count} folds need {count} rows with a class, and there are {len(rows)}."
                " Use fewer folds."
            )
        shuffled = rows.shuffled(seed)
        by_class = shuffled[rows.classes[shuffled].astype(np.int16).argsort(kind="stable")]
        of_row = np.empty(len(rows), np.intp)
        of_row[by_class] = np.arange(len(rows)) % count
        return cls(rows, count, of_row)

    @cached_property
    def tests(self) -> list[Indexes]:
        """The places of each fold's rows."""
        return [np.flatnonzero(self.of_row == fold) for fold in range(self.count)]

    @cached_property
    def priors(self) -> Floats:
        """Folds by classes: the priors without that fold. A class with no rows left has 0."""
        classes = self.rows.tables.classes
        n = np.zeros((self.count, len(classes.labels)))
        np.add.at(n, (self.of_row, self.rows.classes), self.rows.weights)
        others = np.array([np.delete(n, fold, axis=0).sum(axis=0) for fold in range(self.count)])
        shares = classes.priors * (others > 0) if classes.priors_given else others
        return np.asarray(shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-300))

    def log_priors(self) -> Floats:
        """Rows by classes: the log priors of the model that did not see the row."""
        return log(self.priors)[self.of_row]
