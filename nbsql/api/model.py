"""A trained model in Python: the SQL functions as methods, with DataFrames for tables."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import numpy as np

from nbsql.api import checking, predicting, updating
from nbsql.api.data import Data, with_classes, with_columns
from nbsql.cells.source import ReadOptions
from nbsql.database import saving
from nbsql.engine.private import Connection
from nbsql.engine.quoting import call
from nbsql.errors import NbsqlError, listed
from nbsql.files.guard import FilePath
from nbsql.model.formats import ColumnFormat
from nbsql.model.stored import StoredModel
from nbsql.model.terms import Smoothing
from nbsql.scoring.answers import PredictOptions
from nbsql.scoring.scorer import LoadedModel
from nbsql.training import Progress, silent
from nbsql.training.options import TrainOptions

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from nbsql.evaluation.report import Evaluation

Costs = Mapping[tuple[Any, Any], float] | Iterable[Mapping[str, object]]
"""By `(actual, predicted)`, or as entries with the keys actual, predicted and cost."""


class Opening(TypedDict, total=False):
    """How a method is to open its data."""

    partial: bool
    con: Connection | None
    read: ReadOptions | None


def _opened(data: object, how: Opening) -> tuple[Data, bool]:
    if unknown := sorted(how.keys() - Opening.__annotations__.keys()):
        raise TypeError(f"There is no argument {listed(unknown)}. There are partial, con and read.")
    return Data(data, how.get("con"), how.get("read")), how.get("partial", False)


class Model(LoadedModel):
    """A Naive Bayes model. It never changes: `adjust`, `merge` and `update` return a new one.

    Methods that take `data` accept what `nbsql.train` does, or a dict for one row. `partial`
    treats an absent column as missing, and `read` settles an ambiguous file. `classes` are
    those of rows in memory that lack the target column.
    """

    def __init__(self, stored: StoredModel, notes: tuple[str, ...] = ()) -> None:
        super().__init__(stored)
        self.notes = notes
        """Sentences on how the training data was read, and on what tuning chose."""

    def __repr__(self) -> str:
        classes, terms = self.tables.classes, self.tables.terms
        rows = "given" if self.tables.given else f"{classes.n.sum():,.10g} rows"
        return (
            f"<nbsql.Model of {self.tables.settings.target!r}: {len(classes.labels)} classes,"
            f" {len(terms)} features, {rows}>"
        )

    def _repr_html_(self) -> str:
        from nbsql.display.notebook import as_html

        return as_html(self.tables)

    def plot(self, *features: str, toward: object = None) -> "Figure":
        """A nomogram of the evidence for the class `toward`, and the numbers' curves."""
        from nbsql.display.plot import plot_model

        return plot_model(self.tables, features, toward)

    def _table(self, function: str) -> "pd.DataFrame":
        return self.stored.fetch(f"FROM {function}('model')").to_pandas()

    @property
    def features(self) -> "pd.DataFrame":
        """`nb_features`: each column's role, with the reason."""
        return self._table("nb_features")

    @property
    def priors(self) -> "pd.DataFrame":
        """`nb_priors`: each class's rows and prior."""
        return self._table("nb_priors")

    @property
    def counts(self) -> "pd.DataFrame":
        """`nb_counts`: each value's count and likelihood in each class."""
        return self._table("nb_counts")

    @property
    def gaussians(self) -> "pd.DataFrame":
        """`nb_gaussians`: each numeric feature's curve in each class."""
        return self._table("nb_gaussians")

    @property
    def words(self) -> "pd.DataFrame":
        """`nb_words`: each word's count and likelihood in each class."""
        return self._table("nb_words")

    @property
    def boundaries(self) -> "pd.DataFrame":
        """`nb_boundaries`: where the likeliest class changes along each numeric feature."""
        return self._table("nb_boundaries")

    @property
    def importance(self) -> "pd.DataFrame":
        """`nb_importance`: each feature's bits about the class, largest first."""
        return self._table("nb_importance")

    @property
    def evidence(self) -> "pd.DataFrame":
        """`nb_evidence`: each class's rate among the rows with each value, and its lift."""
        return self._table("nb_evidence")

    def adjust(
        self,
        *,
        alpha: float | None = None,
        priors: Mapping[Any, float] | Literal["equal"] | None = None,
        costs: Costs | None = None,
        min_confidence: float | None = None,
        min_count: float | None = None,
        powers: Mapping[str, float] | None = None,
        positive: object = None,
        threshold: float | None = None,
        smoothing: Smoothing | None = None,
    ) -> "Model":
        """`nb_adjust`: this model with other settings. None keeps a setting."""
        settings = {
            "alpha": _setting(alpha),
            "priors": _setting(priors),
            "costs": None if costs is None else _cost_entries(costs),
            "min_confidence": _setting(min_confidence),
            "min_count": _setting(min_count),
            "powers": _setting(powers),
            "positive": _setting(positive),
            "threshold": _setting(threshold),
            "smoothing": smoothing,
        }
        return Model(self.stored.changed_by("nb_adjust", **settings), self.notes)

    def merge(self, other: "Model") -> "Model":
        """`nb_merge`: the model of both training sets together."""
        if not isinstance(other, Model):
            raise NbsqlError(
                "merge takes a Model, such as nbsql.load gives. To add rows, use update."
            )
        with self.stored.cursor() as con, other.stored.view(con) as added:
            merged = StoredModel.from_query(con, f"FROM {call('nb_merge', 'model', added)}")
        return Model(merged, other.notes)

    def update(
        self,
        data: object,
        classes: object = None,
        *,
        con: Connection | None = None,
        read: ReadOptions | None = None,
    ) -> "Model":
        """The model of its own rows and these, with the same roles, settings and bin edges."""
        rows = with_classes(data, classes, self.tables.settings.target)
        return Model(*updating.update(self, Data(rows, con, read)))

    def predict(
        self,
        data: object,
        *,
        reasons: int = 0,
        alternatives: int | None = None,
        rank: object = None,
        top: int | None = None,
        partial: bool = False,
        con: Connection | None = None,
        read: ReadOptions | None = None,
    ) -> Any:
        """The same rows, order and index, plus `predicted`, `p_<class>` and so many reasons.

        `alternatives` gives `confidence` and so many runners-up in place of the `p_` columns.
        `rank` names a class: the rows are sorted by its log odds, the reasons are for it, and
        `top` keeps the first rows.

        A Polars or Spark frame comes back as one, and any other data as a pandas DataFrame.
        """
        asked = PredictOptions(reasons, alternatives, rank, top)
        return predicting.predict(self, Data(data, con, read), partial, asked)

    def predict_to(
        self,
        data: object,
        path: FilePath | None,
        *,
        reasons: int = 0,
        alternatives: int | None = None,
        rank: object = None,
        top: int | None = None,
        partial: bool = False,
        con: Connection | None = None,
        read: ReadOptions | None = None,
    ) -> tuple[str, ...]:
        """Stream what `predict` gives to a file, a table of `con`, or standard output.

        Returns any notes on how the data was read.
        """
        asked = PredictOptions(reasons, alternatives, rank, top)
        return predicting.predict_to(self, Data(data, con, read), path, partial, asked)

    def explain(self, data: object, **how: Unpack[Opening]) -> "pd.DataFrame":
        """`nb_explain`: each row's factors, under its index."""
        return predicting.explain(self, *_opened(data, how))

    def reasons(
        self, data: object, k: int = 3, label: object = None, **how: Unpack[Opening]
    ) -> "pd.DataFrame":
        """`nb_reasons`: what most favours the class `label`, or else the prediction."""
        return predicting.reasons(self, *_opened(data, how), k, label)

    def log_odds(self, data: object, label: object, **how: Unpack[Opening]) -> "pd.Series":
        """`nb_log_odds`: the class `label` against all the rest."""
        return predicting.log_odds(self, *_opened(data, how), label)

    def check(self, data: object, **how: Unpack[Opening]) -> "pd.DataFrame":
        """`nb_check`: how many of the rows each feature cannot use, or finds far outside."""
        return checking.table("nb_check", self, *_opened(data, how))

    def drift(self, data: object, **how: Unpack[Opening]) -> "pd.DataFrame":
        """`nb_drift`: how far each feature has moved since training."""
        return checking.table("nb_drift", self, *_opened(data, how))

    def evaluate(
        self, data: object, classes: object = None, **how: Unpack[Opening]
    ) -> "Evaluation":
        """`nb_evaluate` and its siblings: how well this model does on rows with a known class."""
        from nbsql.api.evaluating import evaluate

        rows = with_classes(data, classes, self.tables.settings.target)
        return evaluate(self, *_opened(rows, how))

    def cross_validate(
        self,
        data: object,
        folds: int = 10,
        seed: int = 0,
        *,
        group_by: str | None = None,
        order_by: str | None = None,
        con: Connection | None = None,
        read: ReadOptions | None = None,
    ) -> "Evaluation":
        """`nbsql.cross_validate` with this model's roles, settings, priors and costs."""
        from nbsql.api.evaluating import cross_validate_like

        return cross_validate_like(self, Data(data, con, read), folds, seed, group_by, order_by)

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


def load(source: FilePath, *, con: Connection | None = None) -> Model:
    """Open a model from a Parquet file or, given a connection, from a table."""
    return Model(saving.load(source, con))


def given(
    data: object,
    priors: Mapping[Any, float | str] | str | None = None,
    target: str = "class",
    *,
    con: Connection | None = None,
    read: ReadOptions | None = None,
) -> Model:
    """`nb_given`: a model from a table of given probabilities, means and spreads.

    The columns are `feature`, `class` (or the target's name), and either `value` and `probability`,
    or `mean` with `variance` or `stddev`. A figure or a prior may be written `2/9`. With no priors,
    they are equal.
    """
    # Values are taken as they are spelt, and the figures are left for nb_given to read.
    roles = {"class": "target", "value": "categorical"}
    formats = {"value": ColumnFormat("text", missing=())}
    with Data(data, con, read).open(roles, formats=formats) as (work, table):
        made = call("nb_given", table.name, priors=_setting(priors), target=target)
        return Model(StoredModel.from_query(work, f"FROM {made}"), table.notes)


def cross_validate(
    data: object,
    target: object,
    folds: int = 10,
    seed: int = 0,
    *,
    order_by: str | None = None,
    tune: bool = False,
    adjust: Callable[[Model], Model] = lambda model: model,
    progress: Progress | None = None,
    con: Connection | None = None,
    read: ReadOptions | None = None,
    **options: Any,
) -> "Evaluation":
    """How well `nbsql.train` does on rows it has not seen. It takes the same data and options.

    Rows that belong together stay in one fold: `group_by` names their column, or is '' for none.
    With `order_by`, each fold is tested on rows later than its training rows. With `tune`, each
    fold's model is tuned on its own training rows. `adjust` gives the model other settings, as in
    `lambda model: model.adjust(threshold=0.3)`.
    """
    from nbsql.api.evaluating import cross_validate_training

    def adjusted(stored: StoredModel) -> Model:
        return adjust(Model(stored))

    data, target, options = with_columns(data, target, options)
    rows, chosen = Data(data, con, read), TrainOptions.of(target, options)
    return cross_validate_training(
        rows, chosen, folds, seed, order_by, tune, adjusted, progress or silent
    )


def _setting(value: Any) -> object:
    """A setting as SQL takes it. A dict or a Series goes as text, as its keys have any type."""
    if hasattr(value, "items"):
        return {_label(name): str(number) for name, number in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def _label(value: object) -> str:
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def _cost_entries(costs: Any) -> list[dict[str, str]]:
    try:
        if isinstance(costs, Mapping):
            fields = ("actual", "predicted", "cost")
            pairs = (
                (*pair, cost) if isinstance(pair, tuple) else () for pair, cost in costs.items()
            )
            costs = [dict(zip(fields, each, strict=True)) for each in pairs]
        return [{name: _label(value) for name, value in each.items()} for each in costs]
    except (AttributeError, TypeError, ValueError):
        raise NbsqlError(
            "costs takes a cost for each (actual, predicted) pair, as in {('Yes', 'No'): 5}."
        ) from None
