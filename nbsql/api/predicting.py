"""Scoring rows from Python: as a DataFrame, or into a file or a table."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from nbsql.api import frames
from nbsql.api.inputs import scored
from nbsql.database.prediction import in_order, scoring_query
from nbsql.database.sources import Data, names_table
from nbsql.files import PREDICTIONS, check_table, check_target, write_table
from nbsql.files.frames import is_instance
from nbsql.scoring.answers import added_columns, answer, refuse_clashes
from nbsql.scoring.loaded import LoadedModel
from nbsql.spark.prediction import is_spark, predict_in_spark

FilePath = str | os.PathLike[str]


def predict(model: LoadedModel, given: Data, partial: bool, reasons: int = 0) -> Any:
    """The rows with their answers: in Spark or Polars if they came so, and otherwise in pandas."""
    rows = given.rows
    if is_spark(rows, given.con, given.read, reasons):
        return predict_in_spark(model.tables, rows, partial)
    if (frame := frames.in_memory(rows)) is not None:
        answered = _with_answers(model, replace(given, rows=frame), partial, reasons)
        return answered.lazy() if is_instance(rows, "polars", "LazyFrame") else answered
    if isinstance(rows, str | os.PathLike) and not names_table(rows, given.con):
        from pyarrow.parquet import ParquetFile

        # Through Parquet, so that a CSV file's plain numbers come back as numbers.
        with tempfile.TemporaryDirectory(prefix="nbsql-") as folder:
            predict_to(model, given, path := Path(folder, "scored.parquet"), partial, reasons)
            with ParquetFile(path) as file:
                written = file.read()
        return frames.to_pandas(written.column_names, written.columns)
    with (
        given.open_for(model.tables, model.stored.formats) as (con, table),
        scoring_query(con, model.scorer, table, partial, reasons) as query,
    ):
        return frames.fetched(in_order(con, query)).iloc[:, :-1]


def predict_to(
    model: LoadedModel, given: Data, target: FilePath | None, partial: bool, reasons: int = 0
) -> tuple[str, ...]:
    """Stream the same to a file, a table of the connection or standard output. Returns notes."""
    is_table = names_table(target, given.con)
    if not is_table:
        check_target(target, PREDICTIONS, given.rows)
    with (
        given.open_for(model.tables, model.stored.formats) as (con, table),
        scoring_query(con, model.scorer, table, partial, reasons) as query,
    ):
        if is_table:
            name = check_table(con, str(target), PREDICTIONS, con.sql(f"FROM {table.raw}"))
            con.execute(f"CREATE OR REPLACE TABLE {name} AS {query}").complete()
        else:
            write_table(con, query, target, like=table)
        return table.notes


def _with_answers(model: LoadedModel, given: Data, partial: bool, reasons: int) -> Any:
    added = added_columns(model.tables, reasons)
    refuse_clashes(added, frames.headers(given.rows))
    batches = scored(model, given, partial, lambda scorer, seen: answer(scorer, seen, reasons))
    columns = map(pa.chunked_array, zip(*batches, strict=True))
    return frames.beside(given.rows, dict(zip(added, columns, strict=True)))
