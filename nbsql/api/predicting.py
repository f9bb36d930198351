"""Scoring rows from Python: predictions as a frame, a file or a table, and their explanations."""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.api.data import Data
from nbsql.cells.apply import is_number
from nbsql.database.prediction import in_order, read_evidence, scoring_query
from nbsql.engine.arrays import Floats, to_numpy, whole
from nbsql.errors import NbsqlError
from nbsql.files import frames
from nbsql.files.guard import PREDICTIONS, FilePath, check_table, check_target
from nbsql.files.table import names_table
from nbsql.files.writing import write_table
from nbsql.model import bayes
from nbsql.model.derived import DerivedTables
from nbsql.scoring.answers import SORT_KEY, PredictOptions, UnseenValues, refuse_clashes
from nbsql.scoring.encoding import Encoded, find_columns
from nbsql.scoring.reasons import check_count, find_reasons
from nbsql.scoring.scorer import LoadedModel
from nbsql.spark.prediction import is_spark, predict_in_spark

if TYPE_CHECKING:
    import pandas as pd

Result = TypeVar("Result")


def predict(model: LoadedModel, data: Data, partial: bool, asked: PredictOptions) -> Any:
    """The rows with their answers: in Spark or Polars if they came so, and otherwise in pandas."""
    rows = data.rows
    if is_spark(rows, data.con, data.read, asked.reasons):
        if asked != PredictOptions():
            raise NbsqlError(
                "A Spark DataFrame takes neither rank nor alternatives. Sort by a p_ column."
            )
        return predict_in_spark(model.tables, rows, partial)
    if (frame := frames.in_memory(rows)) is not None:
        answered = _with_answers(model, replace(data, rows=frame), partial, asked)
        return answered.lazy() if frames.is_a(rows, "polars.LazyFrame") else answered
    if isinstance(rows, str | os.PathLike) and not names_table(rows, data.con):
        from pyarrow.parquet import ParquetFile

        # Through Parquet, so that a CSV file's plain numbers come back as numbers.
        with tempfile.TemporaryDirectory(prefix="nbsql-") as folder:
            predict_to(model, data, path := Path(folder, "scored.parquet"), partial, asked)
            with ParquetFile(path) as file:
                written = file.read()
        return frames.to_pandas(written.column_names, written.columns)
    with (
        data.open_for(model.tables) as (con, table),
        scoring_query(con, model.scorer, table, partial, asked) as query,
    ):
        return frames.fetched(in_order(con, query)).iloc[:, :-1]


def predict_to(
    model: LoadedModel, data: Data, target: FilePath | None, partial: bool, asked: PredictOptions
) -> tuple[str, ...]:
    """Stream the same to a file, a table of the connection or standard output. Returns notes."""
    is_table = names_table(target, data.con)
    if not is_table:
        check_target(target, PREDICTIONS, data.rows)
    with (
        data.open_for(model.tables) as (con, table),
        scoring_query(con, model.scorer, table, partial, asked) as query,
    ):
        if is_table:
            name = check_table(con, str(target), PREDICTIONS, con.sql(f"FROM {table.raw}"))
            con.execute(f"CREATE OR REPLACE TABLE {name} AS {query}").complete()
        else:
            write_table(con, query, target, like=table)
        return table.notes


def _with_answers(model: LoadedModel, data: Data, partial: bool, asked: PredictOptions) -> Any:
    """A frame beside its answers. Ranked rows keep their index."""
    frame: Any = data.rows
    scorer = model.scorer
    names = asked.columns(scorer)
    refuse_clashes(names, frames.headers(frame))
    batches = scored(model, data, partial, lambda encoded: asked.answer(scorer, encoded))
    added = dict(zip(names, map(pa.chunked_array, zip(*batches, strict=True)), strict=True))
    if asked.rank is not None:
        order = pc.sort_indices(added.pop(SORT_KEY))[: asked.top]
        added = {name: column.take(order) for name, column in added.items()}
        rows = to_numpy(whole(order)).astype(int)
        frame = frame[rows] if frames.is_a(frame, "polars.DataFrame") else frame.take(rows)
    return frames.beside(frame, added)


def explain(model: LoadedModel, data: Data, partial: bool) -> "pd.DataFrame":
    """`nb_explain`'s lines, each under its row's index, and with its position as `row`."""
    return _lines(scored(model, data, partial, model.scorer.explanations), data)


def reasons(model: LoadedModel, data: Data, partial: bool, k: int, label: object) -> "pd.DataFrame":
    """`nb_reasons` in the same form, for the class `label` or else each row's prediction."""
    scorer, k = model.scorer, check_count(k)
    asked = None if label is None else scorer.class_index(label)

    def lists(encoded: Encoded) -> pa.Array:
        prediction = scorer.predict(encoded)
        chosen = prediction.chosen if asked is None else np.full(encoded.size, asked)
        return find_reasons(scorer, encoded, prediction.joint, chosen, k).as_lists()

    return _lines(scored(model, data, partial, lists), data)


def log_odds(model: LoadedModel, data: Data, partial: bool, label: object) -> "pd.Series":
    """`nb_log_odds` for each row, under its index."""
    import pandas as pd

    scorer, asked = model.scorer, model.scorer.class_index(label)

    def odds(encoded: Encoded) -> Floats:
        return bayes.log_odds(scorer.joint_log_likelihood(encoded), np.full(encoded.size, asked))

    found = np.concatenate(scored(model, data, partial, odds))
    return pd.Series(found, _index(data.rows), name="log_odds")


def _lines(batches: list[pa.ListArray], data: Data) -> "pd.DataFrame":
    """Each row's list of structs as lines of a DataFrame."""
    lengths = np.concatenate([np.diff(batch.offsets) for batch in batches])
    rows = np.repeat(np.arange(len(lengths)), lengths)
    lines = pa.Table.from_struct_array(pa.chunked_array([batch.flatten() for batch in batches]))
    frame = lines.add_column(0, "row", pa.array(rows)).to_pandas()
    if (index := _index(data.rows)) is not None:
        frame.index = index.take(rows)
    return frame


def _index(rows: Any) -> Any:
    """The index of rows that have one, or None."""
    if frames.is_a(rows, "pandas.Series"):
        return frames.as_frame(rows).index
    return rows.index if frames.is_a(rows, "pandas.DataFrame") else None


def scored(
    model: LoadedModel, data: Data, partial: bool, work: Callable[[Encoded], Result]
) -> list[Result]:
    """The work's result for each batch of the rows, in order. Warns of what training never saw."""
    if (frame := frames.in_memory(data.rows)) is not None:
        found = find_columns(model.tables, frames.headers(frame), partial)
        columns = frames.columns_at(frame, found)
        if data.read is None and _is_typed(columns, model.tables):
            rows = pa.table(columns or {"_nb_none": pa.nulls(len(frame))})
            return _in_batches(model, rows, partial, work, raw_cells=True)
        data = replace(data, rows=frame)
    return _in_batches(model, _read(model, data, partial), partial, work)


def read_inputs(model: LoadedModel, data: Data, partial: bool) -> pa.Table:
    """Those of the model's columns that the rows have, read as in training, with warnings."""
    rows = _read(model, data, partial)
    _in_batches(model, rows, partial, lambda encoded: None)
    return rows


def _read(model: LoadedModel, data: Data, partial: bool) -> pa.Table:
    with data.open_for(model.tables) as (con, table):
        return read_evidence(con, model.tables, table, partial)


def _is_typed(columns: Mapping[str, pa.Array], tables: DerivedTables) -> bool:
    """Whether every number and date column is typed already.

    If not, `open_table` reads the frame, since one batch may not show a column's decimal mark.
    """
    types = (
        columns[each.name].type
        for each in tables.inputs
        if each.read_as in ("number", "date") and each.name in columns
    )
    return all(is_number(k) or pa.types.is_temporal(k) or pa.types.is_null(k) for k in types)


def _in_batches(
    model: LoadedModel,
    rows: pa.Table,
    partial: bool,
    work: Callable[[Encoded], Result],
    raw_cells: bool = False,
) -> list[Result]:
    unseen = UnseenValues(model.tables)

    def counting_unseen(encoded: Encoded) -> Result:
        unseen.add(encoded)
        return work(encoded)

    results = model.scorer.in_batches(counting_unseen, rows, partial, raw_cells)
    unseen.warn()
    return results
