"""A caller's rows as evidence for a model's scorer."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

import pyarrow as pa

from nbsql.api.frames import columns_at, headers, in_memory
from nbsql.database.prediction import read_evidence
from nbsql.database.sources import Data
from nbsql.model.derived import DerivedTables
from nbsql.scoring import Scorer, cells, find_columns
from nbsql.scoring.encoding import Encoded
from nbsql.scoring.loaded import LoadedModel
from nbsql.scoring.unseen import UnseenValues

Result = TypeVar("Result")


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
    with given.open_for(model.tables, model.stored.formats) as (con, table):
        return read_evidence(con, model.tables, table, partial)


def _evidence(model: LoadedModel, given: Data, partial: bool) -> tuple[Scorer, pa.Table]:
    """The model's columns, and the scorer to read them with."""
    frame = in_memory(given.rows)
    if frame is None:
        return model.scorer, _cleaned(model, given, partial)
    columns = columns_at(frame, find_columns(model.tables, headers(frame), partial))
    if given.read is None and _is_typed(columns, model.tables):
        return model.raw_scorer, pa.table(columns or {"_nb_none": pa.nulls(len(frame))})
    return model.scorer, _cleaned(model, replace(given, rows=frame), partial)


def _in_batches(
    scorer: Scorer, rows: pa.Table, partial: bool, work: Callable[[Scorer, Encoded], Result]
) -> list[Result]:
    unseen_values = UnseenValues(scorer.encode)

    def noting(seen: Encoded) -> Result:
        unseen_values.add(seen)
        return work(scorer, seen)

    results = scorer.in_batches(noting, rows, partial)
    unseen_values.warn()
    return results


def scored(
    model: LoadedModel, given: Data, partial: bool, work: Callable[[Scorer, Encoded], Result]
) -> list[Result]:
    """The work's result for each batch of the rows, in order. Warns of what training never saw."""
    return _in_batches(*_evidence(model, given, partial), partial, work)


def read_inputs(model: LoadedModel, given: Data, partial: bool) -> pa.Table:
    """The model's columns, read as in training, for `model.scorer`. An absent one is left out."""
    rows = _cleaned(model, given, partial)
    _in_batches(model.scorer, rows, partial, lambda scorer, seen: None)
    return rows
