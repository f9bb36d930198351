"""Training from Python: open the data, and let the stages of nb_train do the rest."""

from functools import partial
from typing import Any

import duckdb

from nbsql.api.data import Data, with_columns
from nbsql.api.model import Model
from nbsql.api.updating import with_formats
from nbsql.files import ReadOptions
from nbsql.spark.prediction import is_spark
from nbsql.training.options import TrainOptions
from nbsql.training.progress import Progress, silent
from nbsql.tuning import tuned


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
    given = Data(data, con, read)
    with given.open(chosen.roles, chosen.used) as (work, table):
        count = partial(TrainOptions.train, con=work, source=table.name, coded=table.coded)
        stored, notes = count(chosen), table.notes
        if tune:
            stored, learnt = tuned(work, table.name, chosen, stored, progress or silent, count)
            notes += learnt
    return Model(with_formats(stored, {**table.formats, **given.noted_formats()}), notes=notes)
