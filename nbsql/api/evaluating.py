"""Opening a caller's data to judge a model on it: as held-out rows, or by cross-validation."""

from collections.abc import Callable
from dataclasses import replace

from nbsql.api.data import Data
from nbsql.errors import NbsqlError
from nbsql.evaluation import measuring
from nbsql.evaluation.folds import Folds
from nbsql.evaluation.report import Evaluation
from nbsql.evaluation.validation import Validation
from nbsql.model.stored import StoredModel
from nbsql.scoring.scorer import LoadedModel
from nbsql.training import Progress
from nbsql.training.options import TrainOptions

_CELLS_A_BATCH = 2**20


def evaluate(model: LoadedModel, data: Data, partial: bool = False) -> Evaluation:
    """Judge a model on rows whose class is known."""
    tables, scorer = model.tables, model.scorer
    size = _CELLS_A_BATCH // max(len(tables.terms), len(tables.classes.labels), 16)
    with data.open_for(tables, labelled=True) as (con, table):
        batches = con.sql(f"FROM {table.name}").to_arrow_reader(size)
        return replace(measuring.evaluate(scorer, batches, partial), notes=table.notes)


def cross_validate_training(
    data: Data,
    options: TrainOptions,
    folds: int,
    seed: int,
    order_by: str | None,
    tune: bool,
    adjust: Callable[[StoredModel], LoadedModel],
    progress: Progress,
) -> Evaluation:
    """Cross-validate training with these options. `adjust` gives the model its other settings."""
    dealing, options = (
        Folds(folds, seed, options.group_by, order_by),
        replace(options, formats_applied=True),
    )
    with data.open(options.roles, options.used) as (con, table):
        validation = Validation.of_options(
            con, table.name, options, dealing, tune, table.coded, adjust
        )
    found = validation.report(progress)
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
    with data.open_for(model.tables, labelled=True) as (con, table):
        validation = Validation.of_model(con, table.name, model, dealing)
    found = validation.report()
    return replace(found, notes=table.notes + found.notes)
