"""A caller's rows as evidence for a model's scorer."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import pyarrow as pa

from nbsql.core.derived import DerivedTables
from nbsql.database.prediction import evidence_of, in_order
from nbsql.database.sources import Data
from nbsql.engine.names import name_key
from nbsql.engine.quoting import identifier
from nbsql.files.frames import _as_array as as_array
from nbsql.scoring import Scorer, cells, find_columns
from nbsql.scoring.loaded import LoadedModel
from nbsql.scoring.observing import Observed
from nbsql.scoring.surprises import Surprises

Result = TypeVar("Result")


def is_a(rows: object, library: str, name: str) -> bool:
    """Whether the rows are of a library's class. If they are, it has been imported."""
    return isinstance(rows, getattr(sys.modules.get(library), name, ()))


def as_frame(rows: Any, tables: DerivedTables) -> Any:
    """Rows that are in memory as a pandas, Polars or Arrow table. None for any others."""
    if is_a(rows, "pandas", "DataFrame") or is_a(rows, "polars", "DataFrame"):
        return rows
    if is_a(rows, "polars", "LazyFrame"):
        return rows.collect()
    if isinstance(rows, pa.Table | pa.RecordBatch):
        return pa.table(rows)
    if is_a(rows, "pandas", "Series"):
        is_column = name_key(str(rows.name)) in (name_key(each.name) for each in tables.inputs)
        return rows.to_frame() if is_column else rows.to_frame().T.infer_objects()
    if isinstance(rows, dict | list):
        import pandas as pd

        return pd.DataFrame([rows] if is_one_row(rows) else rows)
    return None


def is_one_row(rows: object) -> bool:
    return isinstance(rows, dict) and not any(isinstance(cell, list) for cell in rows.values())


def headers(frame: Any) -> list[str]:
    return list(map(str, frame.column_names if isinstance(frame, pa.Table) else frame.columns))


def _own_cells(frame: Any, tables: DerivedTables, partial: bool) -> dict[str, pa.Array]:
    found = find_columns(tables, headers(frame), partial)
    if is_a(frame, "pandas", "DataFrame"):
        columns = [column for _, column in frame.items()]
        return {name: as_array(columns[place]) for name, place in found.items()}
    if is_a(frame, "polars", "DataFrame"):
        return {name: frame.to_series(place).to_arrow() for name, place in found.items()}
    return {name: frame.column(place) for name, place in found.items()}


def _is_typed(columns: Mapping[str, pa.Array], tables: DerivedTables) -> bool:
    """Whether no number or date is text. It takes a whole column to show a decimal mark."""
    kinds = (
        columns[each.name].type
        for each in tables.inputs
        if each.read_as in ("number", "date") and each.name in columns
    )
    return all(
        cells.is_number(kind) or pa.types.is_temporal(kind) or pa.types.is_null(kind)
        for kind in kinds
    )


def _cleaned(model: LoadedModel, given: Data, partial: bool) -> pa.Table:
    with given.open_for(model.tables, model.stored.readings) as (con, table):
        found = evidence_of(model.tables, table, partial)
        columns = ", ".join(f"{cell} AS {identifier(name)}" for name, cell in found.items())
        query = f"SELECT {columns or 0} FROM {table.raw}"
        rows = con.sql(query) if given.con is None else in_order(con, query)
        return rows.to_arrow_table().select(list(found))


def _evidence(model: LoadedModel, given: Data, partial: bool) -> tuple[Scorer, pa.Table]:
    """The model's columns, and the scorer to read them with."""
    frame = as_frame(given.rows, model.tables)
    if frame is None:
        return model.scorer, _cleaned(model, given, partial)
    columns = _own_cells(frame, model.tables, partial)
    if given.read is None and _is_typed(columns, model.tables):
        return model.raw_scorer, pa.table(columns or {"_nb_none": pa.nulls(len(frame))})
    return model.scorer, _cleaned(model, replace(given, rows=frame, con=None), partial)


def _in_batches(
    scorer: Scorer, rows: pa.Table, partial: bool, work: Callable[[Scorer, Observed], Result]
) -> list[Result]:
    surprises = Surprises(scorer.observe)

    def noting(seen: Observed) -> Result:
        surprises.add(seen)
        return work(scorer, seen)

    results = scorer.in_batches(noting, rows, partial)
    surprises.warn()
    return results


def scored(
    model: LoadedModel, given: Data, partial: bool, work: Callable[[Scorer, Observed], Result]
) -> list[Result]:
    """The work's result for each batch of the rows, in order. Warns of what training never saw."""
    return _in_batches(*_evidence(model, given, partial), partial, work)


def read_inputs(model: LoadedModel, given: Data, partial: bool) -> pa.Table:
    """The model's columns, read as in training, for `model.scorer`. An absent one is left out."""
    if (frame := as_frame(given.rows, model.tables)) is not None:
        given = replace(given, rows=frame, con=None)
    rows = _cleaned(model, given, partial)
    _in_batches(model.scorer, rows, partial, lambda scorer, seen: None)
    return rows
