"""A trained model in Python: the SQL functions as methods, with DataFrames for tables."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from nbsql.api import predicting, updating
from nbsql.core.stored import StoredModel
from nbsql.database import saving
from nbsql.database.connection import workspace
from nbsql.database.sources import Data
from nbsql.engine.quoting import Struct, call
from nbsql.files import ReadOptions
from nbsql.scoring.loaded import LoadedModel

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from nbsql.evaluation import Evaluation

Connection = duckdb.DuckDBPyConnection
FilePath = str | os.PathLike[str]


class Model(LoadedModel):
    """A Naive Bayes model. It never changes: `adjust`, `merge` and `update` return a new one.

    Methods that take `data` accept what `nbsql.train` does, or a dict for one row. `partial`
    treats an absent column as missing, and `read` settles an ambiguous file.
    """

    def __init__(self, stored: StoredModel, notes: tuple[str, ...] = ()) -> None:
        super().__init__(stored)
        self.notes = notes
        """What reading the training data did that its owner should hear."""

    def __repr__(self) -> str:
        classes, terms = self.tables.classes, self.tables.terms
        return (
            f"<nbsql.Model of {self.tables.settings.target!r}: {len(classes.labels)} classes,"
            f" {len(terms)} features, {classes.n.sum():,.10g} rows>"
        )

    def _repr_html_(self) -> str:
        from nbsql.display.notebook import as_html

        return as_html(self.tables)

    def plot(self, *features: str) -> "Figure":
        """Each class's normal curve for these numeric features, by default all of them."""
        from nbsql.display.plot import plot_gaussians

        return plot_gaussians(self.tables, features)

    def _table(self, function: str) -> pa.Table:
        with workspace() as con, self.stored.view(con) as model:
            return con.sql(f"FROM {call(function, model)}").to_arrow_table()

    @property
    def features(self) -> "pd.DataFrame":
        """`nb_features`: each column's role, with the reason."""
        return self._table("nb_features").to_pandas()

    @property
    def priors(self) -> "pd.DataFrame":
        """`nb_priors`: each class's rows and prior."""
        return self._table("nb_priors").to_pandas()

    @property
    def counts(self) -> "pd.DataFrame":
        """`nb_counts`: each value's count and likelihood in each class."""
        return self._table("nb_counts").to_pandas()

    @property
    def gaussians(self) -> "pd.DataFrame":
        """`nb_gaussians`: each numeric feature's curve in each class."""
        return self._table("nb_gaussians").to_pandas()

    @property
    def words(self) -> "pd.DataFrame":
        """`nb_words`: each word's count and likelihood in each class."""
        return self._table("nb_words").to_pandas()

    @property
    def boundaries(self) -> "pd.DataFrame":
        """`nb_boundaries`: where the likeliest class changes along each numeric feature."""
        return self._table("nb_boundaries").to_pandas()

    @property
    def importance(self) -> "pd.DataFrame":
        """`nb_importance`: each feature's bits about the class, largest first."""
        return self._table("nb_importance").to_pandas()

    def adjust(
        self,
        *,
        alpha: float | None = None,
        priors: Mapping[Any, float] | None = None,
        costs: Iterable[Mapping[str, object]] | None = None,
        min_confidence: float | None = None,
        min_count: float | None = None,
    ) -> "Model":
        """`nb_adjust`: this model with other settings. None keeps a setting."""
        with workspace() as con, self.stored.view(con) as model:
            adjusted = call(
                "nb_adjust",
                model,
                alpha=alpha,
                priors=None if priors is None else {str(k): str(p) for k, p in priors.items()},
                costs=None if costs is None else [_cost(entry) for entry in costs],
                min_confidence=min_confidence,
                min_count=min_count,
            )
            return Model(StoredModel.from_query(con, f"FROM {adjusted}"), self.notes)

    def merge(self, other: "Model") -> "Model":
        """`nb_merge`: the model of both training sets together."""
        with workspace() as con, self.stored.view(con) as a, other.stored.view(con) as b:
            return Model(StoredModel.from_query(con, f"FROM {call('nb_merge', a, b)}"), other.notes)

    def update(
        self, data: object, *, con: Connection | None = None, read: ReadOptions | None = None
    ) -> "Model":
        """The model of its own rows and these, with the same roles, settings and bin edges."""
        return Model(*updating.update(self, Data(data, con, read)))

    def predict(
        self,
        data: object,
        *,
        partial: bool = False,
        con: Connection | None = None,
        read: ReadOptions | None = None,
    ) -> "pd.DataFrame":
        """The same rows, order and index, plus `predicted` and `p_<class>`."""
        return predicting.predict(self, Data(data, con, read), partial)

    def predict_to(
        self,
        data: object,
        path: FilePath | None,
        *,
        partial: bool = False,
        con: Connection | None = None,
        read: ReadOptions | None = None,
    ) -> tuple[str, ...]:
        """Stream what `predict` gives to a CSV, Parquet or xlsx file, or to standard output.

        Returns what reading the data did that its owner should hear.
        """
        return predicting.predict_to(self, Data(data, con, read), path, partial)

    def explain(
        self,
        data: object,
        *,
        partial: bool = False,
        con: Connection | None = None,
        read: ReadOptions | None = None,
    ) -> "pd.DataFrame":
        """`nb_explain`: each row's factors."""
        return predicting.explain(self, Data(data, con, read), partial)

    def check(
        self,
        data: object,
        *,
        partial: bool = False,
        con: Connection | None = None,
        read: ReadOptions | None = None,
    ) -> "pd.DataFrame":
        """`nb_check`: how many of the rows each feature cannot use."""
        with (
            Data(data, con, read).open_for(self.tables, self.stored.readings) as (work, table),
            self.stored.view(work) as model,
        ):
            return work.sql(f"FROM {call('nb_check', model, table.name, partial=partial)}").df()

    def evaluate(
        self,
        data: object,
        *,
        partial: bool = False,
        con: Connection | None = None,
        read: ReadOptions | None = None,
    ) -> "Evaluation":
        """`nb_evaluate` and its siblings: how well this model does on rows with a known class."""
        from nbsql.api.evaluating import evaluate

        return evaluate(self, Data(data, con, read), partial)

    def cross_validate(
        self,
        data: object,
        folds: int = 10,
        seed: int = 0,
        *,
        con: Connection | None = None,
        read: ReadOptions | None = None,
    ) -> "Evaluation":
        """`nbsql.cross_validate` with this model's roles, settings, priors and costs."""
        from nbsql.api.evaluating import cross_validate_like

        return cross_validate_like(self, Data(data, con, read), folds, seed)

    def compile(self, source: str, dialect: str = "duckdb") -> str:
        """`nb_compile`: a plain SELECT that scores the table `source`."""
        from nbsql.compiler import compile_model

        return compile_model(self.tables, source, dialect)

    def save(self, target: FilePath, *, con: Connection | None = None) -> None:
        """Write a Parquet file or, given a connection and a name, a table."""
        saving.save(self.stored, target, con)

    def to_excel(self, path: FilePath, **options: Any) -> None:
        """Write the workbook. The rows of `evidence` fill its inputs, read as `predict` would."""
        from nbsql.api.exporting import to_excel

        to_excel(self, path, **options)


def _cost(entry: Mapping[str, object]) -> Struct:
    return Struct({name: str(value) for name, value in entry.items()})


def load(source: FilePath, *, con: Connection | None = None) -> Model:
    """Open a model from a Parquet file or, given a connection, from a table."""
    return Model(saving.load(source, con))
