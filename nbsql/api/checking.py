"""How well new rows fit a model: `nb_check` and `nb_drift`, on rows read as in training."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from nbsql.api.data import Data
from nbsql.engine.quoting import call
from nbsql.scoring import LoadedModel

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Inspection:
    tables: tuple[pa.Table, ...]
    """The result of each function that was asked for."""
    notes: tuple[str, ...]
    """What reading the rows did that their owner should hear."""


def inspect(model: LoadedModel, given: Data, partial: bool, *functions: str) -> Inspection:
    """Run these SQL functions on the rows, which are opened once, since a pipe allows no more."""
    labelled = "nb_drift" in functions
    with given.open_for(model.tables, model.stored.formats, labelled) as (con, table):
        # The cells have been read already, and must not be read a second time.
        with model.stored.with_formats({}).view(con) as view:
            queries = (call(function, view, table.name, partial=partial) for function in functions)
            found = tuple(con.sql(f"FROM {query}").to_arrow_table() for query in queries)
        return Inspection(found, table.notes)


def check(model: LoadedModel, given: Data, partial: bool) -> "pd.DataFrame":
    return inspect(model, given, partial, "nb_check").tables[0].to_pandas()


def drift(model: LoadedModel, given: Data, partial: bool) -> "pd.DataFrame":
    return inspect(model, given, partial, "nb_drift").tables[0].to_pandas()
