"""Scoring rows from Python: as a DataFrame, into a file, or factor by factor."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import pyarrow as pa

from nbsql.database.prediction import evidence_of, scoring_query, warn_of_unseen
from nbsql.database.sources import Data, names_table
from nbsql.engine.quoting import identifier
from nbsql.files import check_output, refuse_overwrite, write_table
from nbsql.scoring.loaded import LoadedModel
from nbsql.spark.prediction import is_spark, predict_in_spark

if TYPE_CHECKING:
    import pandas as pd


Connection = duckdb.DuckDBPyConnection
FilePath = str | os.PathLike[str]


def predict(model: LoadedModel, given: Data, partial: bool) -> "pd.DataFrame":
    data, con, read = given.rows, given.con, given.read
    import pandas as pd

    if is_spark(data, con, read):
        return predict_in_spark(model.tables, data, partial)
    if isinstance(data, str | os.PathLike) and not names_table(data, con):
        # Through Parquet, so that a CSV file's plain numbers come back as numbers.
        with tempfile.TemporaryDirectory() as folder:
            scored = Path(folder, "scored.parquet")
            predict_to(model, given, scored, partial)
            return pd.read_parquet(scored)
    added = model.tables.classes.added_columns
    with (
        given.open_for(model.tables, model.stored.readings) as (work, table),
        scoring_query(work, model.stored, model.tables, table, partial) as query,
    ):
        if not isinstance(data, pd.DataFrame):
            return work.sql(query).df()
        answers = work.sql(f"SELECT {', '.join(map(identifier, added))} FROM ({query})").df()
    return data.assign(**{name: answers[name].array for name in added})


def predict_to(
    model: LoadedModel, given: Data, path: FilePath | None, partial: bool
) -> tuple[str, ...]:
    check_output(path)
    refuse_overwrite(path, given.rows)
    with (
        given.open_for(model.tables, model.stored.readings) as (work, table),
        scoring_query(work, model.stored, model.tables, table, partial) as query,
    ):
        write_table(work, query, path, like=table)
        return table.notes


def read_inputs(model: LoadedModel, given: Data, partial: bool) -> pa.Table:
    """The data's features, read as in training. An absent one is all NULL."""
    with given.open_for(model.tables, model.stored.readings) as (work, table):
        found = evidence_of(model.tables, table, partial)
        warn_of_unseen(work, model.tables, table, found)
        cells = [
            f"{found.get(term.name, 'NULL::VARCHAR')} AS {identifier(term.name)}"
            for term in model.tables.terms
        ]
        return work.sql(f"SELECT {', '.join(cells) or 0} FROM {table.raw}").to_arrow_table()


def explain(model: LoadedModel, given: Data, partial: bool) -> "pd.DataFrame":
    explained = model.scorer.explanations(read_inputs(model, given, partial))
    lines = pa.Table.from_struct_array(explained.flatten())
    return lines.add_column(0, "row", explained.value_parent_indices()).to_pandas()
