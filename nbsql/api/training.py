"""`nbsql.train`: opens the caller's data, and hands it to training, to tuning or to Spark."""

from dataclasses import replace
from typing import Any

from nbsql.api.data import Data, with_columns, without_weight_column
from nbsql.api.model import Model
from nbsql.cells.source import ReadOptions
from nbsql.engine.private import Connection
from nbsql.files.table import Table
from nbsql.spark.prediction import is_spark
from nbsql.training import Progress, silent
from nbsql.training.options import TrainOptions
from nbsql.training.train import train as train_view


def train(
    data: object,
    target: object,
    *,
    tune: bool = False,
    progress: Progress | None = None,
    con: Connection | None = None,
    read: ReadOptions | None = None,
    **options: Any,
) -> Model:
    """Train on a DataFrame, Arrow table, relation, file, or a table or query of `con`.

    The options are those of nb_train. `target` and `weight` name columns or, beside rows in memory,
    hold their values. `read` settles an ambiguous file. `tune` learns what the options leave open,
    calling `progress(done, total, what)` as it goes.
    """
    data, target, options = with_columns(data, target, options)
    chosen, progress = TrainOptions.of(target, options), progress or silent
    if is_spark(data, con, read):
        from nbsql.spark.training import train_in_spark
        from nbsql.spark.tuning import tune_in_spark

        if tune:
            return Model(*tune_in_spark(data, chosen, progress))
        return Model(train_in_spark(data, chosen))
    with Data(data, con, read).open(chosen.roles, chosen.used) as (work, table):
        return train_table(work, table, chosen, tune, progress)


def train_table(
    con: Connection, table: Table, options: TrainOptions, tune: bool, progress: Progress
) -> Model:
    """The model of an open table, with the formats by which new rows are to be read."""
    options = replace(options, formats_applied=True)
    if tune:
        from nbsql.tuning import tuner

        stored, notes = tuner.tune(con, table.name, options, progress, table.coded)
    else:
        stored, notes = train_view(con, table.name, options, table.coded, needs_features=True), ()
    return Model(without_weight_column(stored).with_formats(table.formats), table.notes + notes)
