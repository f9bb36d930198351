"""Training from Python: open the data, and let nb_train do the rest."""

from typing import Any

import duckdb

from nbsql.api.model import Model
from nbsql.core.options import TrainOptions
from nbsql.core.progress import Progress, silent
from nbsql.database.sources import Data
from nbsql.evaluation.tuning import tuned
from nbsql.files import ReadOptions
from nbsql.spark.prediction import is_spark


def train(
    data: object,
    target: str,
    *,
    tune: bool = False,
    progress: Progress | None = None,
    con: duckdb.DuckDBPyConnection | None = None,
    read: ReadOptions | None = None,
    **options: Any,
) -> Model:
    """Train on a DataFrame, Arrow table, relation, file, or a table of `con`.

    The options are those of nb_train. `read` settles an ambiguous file. `tune` chooses what the
    options leave open by cross-validation, calling `progress(done, total, what)` as it goes.
    """
    chosen = TrainOptions.of(target, options)
    if is_spark(data, con, read, tune):
        from nbsql.spark.training import train_in_spark

        return Model(train_in_spark(data, chosen))
    with Data(data, con, read).open(chosen.roles, chosen.features) as (work, table):
        stored = chosen.train(work, table.name, table.coded)
        notes = table.notes
        if tune:
            stored, chosen_notes = tuned(work, table.name, chosen, stored, progress or silent)
            notes += chosen_notes
        ignored = {
            r["feature"] for r in stored.section("feature").to_pylist() if r["value"] == "ignored"
        }
        readings = {name: each for name, each in table.readings.items() if name not in ignored}
        return Model(stored.with_readings(work, readings), notes=notes)
