"""Training from Python: open the data, and let nb_train do the rest."""

from typing import Any

import duckdb

from nbsql.files import ReadOptions
from nbsql.model import Model
from nbsql.options import TrainOptions
from nbsql.sources import Data
from nbsql.stored import StoredModel


def train(
    data: object,
    target: str,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    read: ReadOptions | None = None,
    **options: Any,
) -> Model:
    """Train on a DataFrame, Arrow table, relation, file, or a table of `con`.

    The options are those of nb_train. `read` settles an ambiguous file.
    """
    chosen = TrainOptions.of(target, options)
    with Data(data, con, read).open(chosen.roles, chosen.features) as (work, table):
        stored = StoredModel.from_query(work, chosen.query(table.name))
        ignored = {
            r["feature"] for r in stored.section("feature").to_pylist() if r["value"] == "ignored"
        }
        readings = {name: each for name, each in table.readings.items() if name not in ignored}
        return Model(stored.with_readings(work, readings), notes=table.notes)
