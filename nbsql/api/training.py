"""`nbsql.train`: hands the caller's data and options to training, to tuning or to Spark."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from nbsql.api.data import Data, with_columns, without_weight_column
from nbsql.api.model import Model
from nbsql.files import ReadOptions, Table
from nbsql.spark.prediction import is_spark
from nbsql.training import Progress, silent
from nbsql.training import train as training
from nbsql.training.options import Names, TrainOptions

_SAMPLE_ROWS, _ROWS_TO_SAMPLE_FROM = 2000, 500_000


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
    return _train(Data(data, con, read).open, chosen, tune, progress or silent)


def train_and_sample(
    data: Data, options: TrainOptions, tune: bool, progress: Progress
) -> tuple[Model, pa.Table]:
    """The model, and a small sample of its rows as they were read, without opening them twice."""
    samples = []

    @contextmanager
    def open_rows(roles: Mapping[str, str], others: Names) -> Iterator[tuple[Any, Table]]:
        with data.open(roles, others) as (con, table):
            yield con, table
            arrays, counting = table.source.arrays, f"SELECT count(*) FROM {table.raw}"
            size = con.execute(counting).fetchall()[0][0] if arrays is None else len(arrays)
            # Choosing blocks first spares reading most of a large table.
            percent = min(100, 100 * _ROWS_TO_SAMPLE_FROM / size)
            blocks = f"FROM {table.name} USING SAMPLE {percent:f}% (system, 0)"
            rows = con.sql(f"FROM ({blocks}) USING SAMPLE {_SAMPLE_ROWS} ROWS (reservoir, 0)")
            samples.append(rows.to_arrow_table())

    return _train(open_rows, options, tune, progress), samples[0]


def _train(
    open_rows: training.OpenRows, options: TrainOptions, tune: bool, progress: Progress
) -> Model:
    def tuned(con: training.Connection, table: Table, options: TrainOptions) -> training.Trained:
        from nbsql import tuning

        return tuning.tune(con, table.name, options, progress, table.coded)

    stored, notes = training.train(open_rows, options, tuned if tune else None)
    return Model(without_weight_column(stored), notes=notes)
