"""`nbsql.train`: hands the caller's data and options to training, to tuning or to Spark."""

from typing import Any

import duckdb

from nbsql import tuning
from nbsql.api.data import Data, with_columns, without_weight_column
from nbsql.api.model import Model
from nbsql.files import ReadOptions, Table
from nbsql.spark.prediction import is_spark
from nbsql.training import Progress, silent
from nbsql.training import train as training
from nbsql.training.options import TrainOptions


def train(
    data: object,
    target: object,
    *,
    tune: bool = False,
    progress: Progress | None = None,
    con: duckdb.DuckDBPyConnection | None = None,
    read: ReadOptions | None = None,
    **options: Any,
) -> Model:
    """Train on a DataFrame, Arrow table, relation, file, or a table or query of `con`.

    The options are those of nb_train. `target` and `weight` name columns or, beside rows in memory,
    hold their values. `read` settles an ambiguous file. `tune` learns what the options leave open,
    calling `progress(done, total, what)` as it goes.
    """
    data, target, options = with_columns(data, target, options)
    chosen = TrainOptions.of(target, options)
    if is_spark(data, con, read):
        from nbsql.spark.training import train_in_spark
        from nbsql.spark.tuning import tune_in_spark

        if tune:
            return Model(*tune_in_spark(data, chosen, progress or silent))
        return Model(train_in_spark(data, chosen))

    def tuned(work: training.Connection, table: Table, options: TrainOptions) -> training.Trained:
        return tuning.tune(work, table.name, options, progress or silent, table.coded)

    stored, notes = training.train(Data(data, con, read).open, chosen, tuned if tune else None)
    return Model(without_weight_column(stored), notes=notes)
