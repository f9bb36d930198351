"""Scoring rows from Python: as a DataFrame, or into a file or a table."""

import functools
import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import numpy as np
import pyarrow as pa

from nbsql.api.explaining import explain as explain  # TRANSITIONAL
from nbsql.api.inputs import as_frame, headers, is_a, scored
from nbsql.api.inputs import read_inputs as read_inputs  # TRANSITIONAL
from nbsql.core.derived import Classes
from nbsql.database.prediction import in_order, scoring_query
from nbsql.database.sources import Data, names_table
from nbsql.engine import private
from nbsql.files import PREDICTIONS, check_table, check_target, write_table
from nbsql.scoring.answers import added_columns, answer, refuse_clashes
from nbsql.scoring.loaded import LoadedModel
from nbsql.spark.prediction import is_spark, predict_in_spark

if TYPE_CHECKING:
    import pandas as pd

FilePath = str | os.PathLike[str]


def predict(model: LoadedModel, given: Data, partial: bool, reasons: int = 0) -> Any:
    """The rows with their answers: in Spark or Polars if they came so, and otherwise in pandas."""
    rows = given.rows
    if is_spark(rows, given.con, given.read, reasons):
        return predict_in_spark(model.tables, rows, partial)
    if (frame := as_frame(rows, model.tables)) is not None:
        answered = _with_answers(model, replace(given, rows=frame), partial, reasons)
        return answered.lazy() if is_a(rows, "polars", "LazyFrame") else answered
    if isinstance(rows, str | os.PathLike) and not names_table(rows, given.con):
        from pyarrow.parquet import ParquetFile

        # Through Parquet, so that a CSV file's plain numbers come back as numbers.
        with tempfile.TemporaryDirectory(prefix="nbsql-") as folder:
            predict_to(model, given, path := Path(folder, "scored.parquet"), partial, reasons)
            with ParquetFile(path) as file:
                return _to_pandas(file.read())
    with (
        given.open_for(model.tables, model.stored.readings) as (con, table),
        scoring_query(con, model.scorer, table, partial, reasons) as query,
    ):
        return in_order(con, query).df().iloc[:, :-1]


def predict_to(
    model: LoadedModel, given: Data, target: FilePath | None, partial: bool, reasons: int = 0
) -> tuple[str, ...]:
    """Stream the same to a file, a table of the connection or standard output. Returns notes."""
    is_table = names_table(target, given.con)
    if not is_table:
        check_target(target, PREDICTIONS, given.rows)
    if (frame := as_frame(given.rows, model.tables)) is not None:
        given = replace(given, rows=frame)
    with (
        given.open_for(model.tables, model.stored.readings) as (con, table),
        scoring_query(con, model.scorer, table, partial, reasons) as query,
    ):
        if is_table:
            name = check_table(con, str(target), PREDICTIONS, con.sql(f"FROM {table.raw}"))
            con.execute(f"CREATE OR REPLACE TABLE {name} AS {query}").complete()
        else:
            write_table(con, query, target, like=table)
        return table.notes


def _with_answers(model: LoadedModel, given: Data, partial: bool, reasons: int) -> Any:
    frame: Any = given.rows
    classes, added = model.tables.classes, added_columns(model.tables, reasons)
    refuse_clashes(added, headers(frame))
    batches = scored(model, given, partial, lambda scorer, seen: answer(scorer, seen, reasons))
    chosen = np.concatenate([batch.chosen for batch in batches])
    posteriors = np.concatenate([batch.posteriors.T for batch in batches], axis=1)
    phrases = [pa.chunked_array([each.phrases[k] for each in batches]) for k in range(reasons)]
    if is_a(frame, "polars", "DataFrame"):
        predicted = _labels(classes, True, duckdb.DuckDBPyRelation.pl)["class"].gather(chosen)
        shares = (pa.array(each, from_pandas=True) for each in posteriors)
        answers = type(frame)(pa.table([*shares, *phrases], added[1:]))
        return frame.with_columns(predicted.alias(added[0]), *answers)
    import pandas as pd

    labels = _labels(classes, bool(chosen.min(initial=0) < 0), duckdb.DuckDBPyRelation.df)
    columns = [labels["class"].array.take(chosen), *posteriors]
    columns += [each.to_pandas().array for each in phrases]
    if isinstance(frame, pa.Table):
        frame = _to_pandas(frame)
    answers = pd.DataFrame(dict(zip(added, columns, strict=True)), frame.index, copy=False)
    return pd.concat([frame, answers], axis=1).__finalize__(frame)


@functools.lru_cache(maxsize=32)
def _labels(classes: Classes, then_null: bool, fetch: Any) -> Any:
    """A frame of the classes in their own type. The place -1 finds the NULL after them."""
    labels = pa.array([*classes.labels, *[None] * then_null], pa.string())
    with private.session(pa.table({"label": labels})) as con:
        return fetch(con.sql(f"SELECT label::{classes.type} AS class FROM given"))


def _to_pandas(table: pa.Table) -> "pd.DataFrame":
    """Whole numbers stay whole even among gaps, where floats would round a long id."""
    import pandas as pd

    frame = table.to_pandas()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_integer(column.type) and column.null_count and name in frame:
            kind = str(column.type).capitalize().replace("Ui", "UI")
            frame[name] = pd.api.types.pandas_dtype(kind).__from_arrow__(column)
    return frame
