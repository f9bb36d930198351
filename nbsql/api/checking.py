"""How well new rows fit a model: `nb_check` and `nb_drift`, on rows read as in training."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from nbsql.api.data import Data
from nbsql.engine.names import name_key
from nbsql.engine.quoting import call
from nbsql.errors import NbsqlError, listed
from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Keys
from nbsql.scoring.scorer import LoadedModel

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Fit:
    """What `nbsql check` found. These are the fields of its JSON."""

    fits: bool
    rows: int
    unfamiliar: list[str]
    """The columns that have more unseen and outside cells than they may."""
    drifted: list[str]
    columns: list[dict[str, Any]]
    """The rows of `nb_check`, each with how many unseen and outside cells are `allowed`."""
    drift: list[dict[str, Any]]
    """The rows of `nb_drift`."""
    notes: tuple[str, ...]


def fit(
    model: LoadedModel, data: Data, partial: bool, tolerated: float, exclude: Collection[str]
) -> Fit:
    """Return whether the rows fit the model, leaving the excluded columns or features aside."""
    left_out = _with_their_features(model.tables, exclude)
    functions = ("nb_check",) if model.tables.given else ("nb_check", "nb_drift")
    found, notes = _run(model, data, partial, *functions)
    rows = max(found[0]["n"].to_pylist(), default=0)
    columns, *rest = (
        [row for row in table.to_pylist() if name_key(row["feature"]) not in left_out]
        for table in found
    )
    drift, expected = rest[0] if rest else [], _expected_unseen(model.tables)
    for row in columns:
        share = min(tolerated + 2 * expected.get(row["feature"], 0), 1)
        row["allowed"] = int(round(share * rows, 6))
    unfamiliar = [c["feature"] for c in columns if c["unseen"] + c["outside"] > c["allowed"]]
    drifted = [row["feature"] for row in drift if row["drifted"]]
    fits = rows > 0 and not unfamiliar and not drifted
    return Fit(fits, rows, unfamiliar, drifted, columns, drift, notes)


def _with_their_features(tables: DerivedTables, names: Collection[str]) -> set[str]:
    """Return the keys of these names, and of the features that read a column among them."""
    keys = set(map(name_key, names))
    known = [role.feature for role in tables.roles] + [column.name for column in tables.inputs]
    if unknown := [name for name in names if name_key(name) not in map(name_key, known)]:
        columns = listed([column.name for column in tables.inputs])
        raise NbsqlError(f"Cannot exclude {listed(unknown)}. The model reads {columns}.")
    reading = (term for term in tables.terms if keys & set(map(name_key, term.columns)))
    return keys | {name_key(term.name) for term in reading}


def _expected_unseen(tables: DerivedTables) -> dict[str, float]:
    """Return each category's Good-Turing estimate: the share of rows whose value occurred once."""
    return {
        term.index.column: (term.n.sum(axis=1) == 1).sum() / term.n.sum()
        for term in tables.lookups
        if isinstance(term.index, Keys) and not tables.given
    }


def table(function: str, model: LoadedModel, data: Data, partial: bool) -> "pd.DataFrame":
    """Return the result of `nb_check` or `nb_drift`."""
    [found], _ = _run(model, data, partial, function)
    return found.to_pandas()


def _run(
    model: LoadedModel, data: Data, partial: bool, *functions: str
) -> tuple[list[pa.Table], tuple[str, ...]]:
    """Return these SQL functions' results, and the notes on reading the rows.

    The rows are opened only once, since a pipe allows no more.
    """
    with (
        data.open_for(model.tables, "nb_drift" in functions) as (con, table),
        # The cells have been read already, so a 4 among percentages was written as 400%.
        model.stored.with_formats({}).view(con) as view,
    ):
        queries = (call(function, view, table.name, partial=partial) for function in functions)
        return [con.sql(f"FROM {query}").to_arrow_table() for query in queries], table.notes
