"""A trained model in Python: the SQL functions as methods, with DataFrames for tables."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from nbsql import storage
from nbsql.connection import workspace
from nbsql.derive import derive
from nbsql.errors import FileError
from nbsql.files import ReadOptions, check_output, refuse_overwrite, replacing, write_table
from nbsql.integrations.spark import is_spark, predict_in_spark
from nbsql.options import TrainOptions
from nbsql.prediction import evidence_of, scoring_query, warn_of_unseen
from nbsql.quoting import Struct, call, identifier
from nbsql.scoring import Scorer
from nbsql.sources import Data, names_table, trained_readings
from nbsql.stored import StoredModel
from nbsql.tables import Boundary, Tables

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from nbsql.evaluation import Evaluation
    from nbsql.lectures import Lecture

Connection = duckdb.DuckDBPyConnection
FilePath = str | os.PathLike[str]


class Model:
    """A Naive Bayes model. It never changes: `adjust`, `merge` and `update` return a new one.

    Methods that take `data` accept what `nbsql.train` does, or a dict for one row. `partial`
    treats an absent column as missing, and `read` settles an ambiguous file.
    """

    def __init__(self, stored: StoredModel, notes: tuple[str, ...] = ()) -> None:
        self.stored = stored
        self.notes = notes
        """What reading the training data did that its owner should hear."""

    @cached_property
    def tables(self) -> Tables:
        """The derived tables as arrays, which the scorer, compiler and workbook read."""
        return derive(self.stored.rows, self.stored.class_type, "model")

    def __repr__(self) -> str:
        classes, terms = self.tables.classes, self.tables.terms
        return (
            f"<nbsql.Model of {self.tables.settings.target!r}: {len(classes.labels)} classes,"
            f" {len(terms)} features, {classes.n.sum():,.10g} rows>"
        )

    def _repr_html_(self) -> str:
        from nbsql.integrations.notebook import as_html

        return as_html(self.tables)

    def plot(self, *features: str) -> "Figure":
        """Each class's normal curve for these numeric features, by default all of them."""
        from nbsql.integrations.plot import plot_gaussians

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
        options = TrainOptions.like(self.stored, self.tables)
        readings = trained_readings(options.roles, self.stored.readings)
        with Data(data, con, read).open(options.roles, readings=readings) as (work, table):
            batch = StoredModel.from_query(work, options.query(table.name))
            # Labels may come as text. Cast before the sum, 1 joins 1.0; after it, yes is true.
            batch = batch.with_class_type(work, self.stored.class_type)
            with self.stored.view(work) as model, batch.view(work) as more:
                added = StoredModel.from_query(work, f"FROM {call('_nb_update', model, more)}")
            return Model(added.with_class_type(work, self.stored.class_type), table.notes)

    def predict(
        self,
        data: object,
        *,
        partial: bool = False,
        con: Connection | None = None,
        read: ReadOptions | None = None,
    ) -> "pd.DataFrame":
        """The same rows, order and index, plus `predicted` and `p_<class>`."""
        import pandas as pd

        if is_spark(data, con, read):
            return predict_in_spark(self.tables, data, partial)
        if isinstance(data, str | os.PathLike) and not names_table(data, con):
            # Through Parquet, so that a CSV file's plain numbers come back as numbers.
            with tempfile.TemporaryDirectory() as folder:
                scored = Path(folder, "scored.parquet")
                self.predict_to(data, scored, partial=partial, con=con, read=read)
                return pd.read_parquet(scored)
        added = self.tables.classes.added_columns
        with (
            Data(data, con, read).open_for(self.tables, self.stored.readings) as (work, table),
            scoring_query(work, self.stored, self.tables, table, partial) as query,
        ):
            if not isinstance(data, pd.DataFrame):
                return work.sql(query).df()
            answers = work.sql(f"SELECT {', '.join(map(identifier, added))} FROM ({query})").df()
        return data.assign(**{name: answers[name].array for name in added})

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
        check_output(path)
        refuse_overwrite(path, data)
        with (
            Data(data, con, read).open_for(self.tables, self.stored.readings) as (work, table),
            scoring_query(work, self.stored, self.tables, table, partial) as query,
        ):
            write_table(work, query, path, like=table)
            return table.notes

    def evidence(
        self,
        data: object,
        *,
        partial: bool = False,
        con: Connection | None = None,
        read: ReadOptions | None = None,
    ) -> pa.Table:
        """The data's features, read as in training. An absent one is all NULL."""
        with Data(data, con, read).open_for(self.tables, self.stored.readings) as (work, table):
            found = evidence_of(self.tables, table, partial)
            warn_of_unseen(work, self.tables, table, found)
            cells = [
                f"{found.get(term.name, 'NULL::VARCHAR')} AS {identifier(term.name)}"
                for term in self.tables.terms
            ]
            return work.sql(f"SELECT {', '.join(cells) or 0} FROM {table.raw}").to_arrow_table()

    def explain(self, data: object, **how: Any) -> "pd.DataFrame":
        """`nb_explain`: each row's factors, with `row` counting from 0. Options as `predict`."""
        explained = Scorer(self.tables).explanations(self.evidence(data, **how))
        lines = pa.Table.from_struct_array(explained.flatten())
        return lines.add_column(0, "row", explained.value_parent_indices()).to_pandas()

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
        from nbsql.evaluation.measuring import evaluate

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
        from nbsql.evaluation.validation import cross_validate_like

        return cross_validate_like(self, Data(data, con, read), folds, seed)

    def compile(self, source: str, dialect: str = "duckdb") -> str:
        """`nb_compile`: a plain SELECT that scores the table `source`."""
        from nbsql.compiler import compile_model

        return compile_model(self.tables, source, dialect)

    def save(self, target: FilePath, *, con: Connection | None = None) -> None:
        """Write a Parquet file or, given a connection and a name, a table."""
        storage.save(self.stored, target, con)

    def to_excel(
        self,
        path: FilePath,
        *,
        evidence: object = None,
        evaluation: "Evaluation | None" = None,
        lecture: "Lecture | None" = None,
        **how: Any,
    ) -> None:
        """Write the workbook. The rows of `evidence` fill its inputs, read as `predict` would."""
        from nbsql.workbook import write_workbook

        if Path(path).suffix.lower() != ".xlsx":
            raise FileError(f"A workbook is saved as xlsx. End {path} in .xlsx.")
        refuse_overwrite(path, evidence)
        with workspace() as con, self.stored.view(con) as model:
            crossings = con.sql(
                f"SELECT feature, x, below::VARCHAR, above::VARCHAR FROM nb_boundaries('{model}')"
            ).fetchall()
        with replacing(path) as draft:
            write_workbook(
                self.tables,
                draft,
                boundaries=[Boundary(*row) for row in crossings],
                evidence=None if evidence is None else self.evidence(evidence, **how),
                evaluation=evaluation,
                lecture=lecture,
            )


def _cost(entry: Mapping[str, object]) -> Struct:
    return Struct({name: str(value) for name, value in entry.items()})


def load(source: FilePath, *, con: Connection | None = None) -> Model:
    """Open a model from a Parquet file or, given a connection, from a table."""
    return Model(storage.load(source, con))
