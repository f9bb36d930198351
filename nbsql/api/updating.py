"""Adding rows to a model."""

import os
from typing import TYPE_CHECKING

import duckdb

from nbsql.core.options import TrainOptions
from nbsql.core.stored import StoredModel
from nbsql.database.sources import Data, trained_readings
from nbsql.engine.quoting import call
from nbsql.scoring.loaded import LoadedModel

if TYPE_CHECKING:
    pass

Connection = duckdb.DuckDBPyConnection
FilePath = str | os.PathLike[str]


def update(model: LoadedModel, data: Data) -> tuple[StoredModel, tuple[str, ...]]:
    """The model of its own rows and these, and what reading them did."""
    options = TrainOptions.like(model.stored, model.tables)
    readings = trained_readings(options.roles, model.stored.readings)
    with data.open(options.roles, readings=readings) as (work, table):
        batch = StoredModel.from_query(work, options.query(table.name))
        # Labels may come as text. Cast before the sum, 1 joins 1.0; after it, yes is true.
        batch = batch.with_class_type(work, model.stored.class_type)
        with model.stored.view(work) as view, batch.view(work) as more:
            added = StoredModel.from_query(work, f"FROM {call('_nb_update', view, more)}")
        return added.with_class_type(work, model.stored.class_type), table.notes
