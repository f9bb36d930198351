"""Judging a model from Python: on held-out rows, or by cross-validation."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import duckdb
import pyarrow as pa

from nbsql.api.labelling import with_columns
from nbsql.api.model import Model
from nbsql.database.sources import Data
from nbsql.errors import NbsqlError
from nbsql.evaluation.folds import Folds
from nbsql.evaluation.measuring import measure, no_rows
from nbsql.evaluation.outcomes import judge
from nbsql.evaluation.report import Evaluation
from nbsql.evaluation.validation import Validation
from nbsql.files import ReadOptions
from nbsql.scoring.loaded import LoadedModel
from nbsql.scoring.unseen import UnseenValues
from nbsql.training.options import TrainOptions
from nbsql.training.progress import Progress, silent

_CELLS_A_BATCH = 2**20
_TUNED_BEFORE = (
    "The model was tuned. If that was on these rows, the figures flatter it: cross-validate with"
    " tuning instead, which tunes within each fold."
)


def evaluate(model: LoadedModel, data: Data, partial: bool = False) -> Evaluation:
    """Judge a model on rows whose class is known."""
    tables, scorer = model.tables, model.scorer
    unseen_values, judged = UnseenValues(scorer.encode), []
    size = _CELLS_A_BATCH // max(len(tables.terms), len(tables.classes.labels), 16)
    with data.open_for(model.tables, model.stored.formats, labelled=True) as (con, table):
        for batch in con.sql(f"FROM {table.name}").to_arrow_reader(size):
            unseen_values.add(seen := scorer.encode(batch, partial))
            judged.append(judge(scorer, batch, seen))
    unseen_values.warn()
    if not judged:
        raise no_rows(tables)
    return replace(measure(pa.concat_tables(judged), tables), notes=table.notes)


def cross_validate(
    data: object,
    target: object,
    folds: int = 10,
    seed: int = 0,
    *,
    group_by: str | None = None,
    order_by: str | None = None,
    tune: bool = False,
    adjust: Callable[[Model], Model] = lambda model: model,
    progress: Progress | None = None,
    con: duckdb.DuckDBPyConnection | None = None,
    read: ReadOptions | None = None,
    **options: Any,
) -> Evaluation:
    """How well `nbsql.train` does on rows it has not seen. It takes the same data and options.

    Rows with one value of `group_by` stay in one fold. With `order_by`, each fold is tested on rows
    later than its training rows. With `tune`, each fold's model is tuned on its own training rows.
    `adjust` gives the model other settings, as in `lambda model: model.adjust(threshold=0.3)`.
    """
    data, target, options = with_columns(data, target, options)
    dealing, chosen = Folds(folds, seed, group_by, order_by), TrainOptions.of(target, options)
    with Data(data, con, read).open(chosen.roles, chosen.used) as (work, table):
        validation = Validation.of_options(
            work, table.name, chosen, dealing, tune, table.coded, lambda rows: adjust(Model(rows))
        )
    found = validation.report(progress or silent)
    return replace(found, notes=table.notes + found.notes)


def cross_validate_like(
    model: LoadedModel,
    data: Data,
    folds: int,
    seed: int,
    group_by: str | None = None,
    order_by: str | None = None,
) -> Evaluation:
    """Cross-validate what a model chose or was told, counting these rows in place of its own."""
    dealing = Folds(folds, seed, group_by, order_by)
    if model.tables.given:
        raise NbsqlError(
            "A given model cannot be cross-validated: its probabilities were given, not counted."
            " Evaluate it on rows with a class instead."
        )
    with data.open_for(model.tables, model.stored.formats, labelled=True) as (work, table):
        validation = Validation.of_model(work, table.name, model, dealing)
    found = validation.report()
    caution = () if model.tables.classes.offsets is None else (_TUNED_BEFORE,)
    return replace(found, notes=table.notes + found.notes + caution)
