"""Scoring a whole table: the query that does it, and the warning about values it skips."""

import inspect
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import duckdb
import numpy as np

from nbsql.compiler.duckdb import LONGEST_INLINE_LIST, DuckDB
from nbsql.compiler.select import write_select
from nbsql.core.derived import DerivedTables
from nbsql.core.stored import StoredModel
from nbsql.core.terms import Lookup, Words
from nbsql.engine.quoting import identifier, literal
from nbsql.errors import NbsqlError, UnseenValueWarning, listed
from nbsql.files import Table
from nbsql.scoring.cells import UNSEEN
from nbsql.scoring.scorer import find_columns, whole
from nbsql.scoring.terms import LookupScorer

_ROWS_A_CLASS = 50_000
_MOST_CLASSES = 8
_MOST_ROWS_HELD = 1_000_000


def evidence_of(tables: DerivedTables, table: Table, partial: bool) -> dict[str, str]:
    """Each feature that the table has, and the SQL over its raw view that gives it."""
    cells = list(table.cleaned.values())
    found = find_columns(tables, list(table.cleaned), partial)
    return {feature: cells[place] for feature, place in found.items()}


def refuse_clashes(tables: DerivedTables, headers: Iterable[str]) -> None:
    """Refuse rows that have a column named like one of the predictions."""
    taken = {header.strip().lower() for header in headers}
    if clashes := [name for name in tables.classes.added_columns if name.lower() in taken]:
        raise NbsqlError(
            f"The rows already have a column {listed(clashes)}, which the predictions would"
            " overwrite. Rename or remove it."
        )


@contextmanager
def scoring_query(
    con: duckdb.DuckDBPyConnection,
    stored: StoredModel,
    tables: DerivedTables,
    table: Table,
    partial: bool,
) -> Iterator[str]:
    """A query for the table's own columns, `predicted` and `p_<class>`, in the table's order."""
    tables.require_two_classes()
    refuse_clashes(tables, table.source.headers)
    evidence = evidence_of(tables, table, partial)
    warn_of_unseen(con, tables, table, evidence)
    enough = f"FROM {table.raw} LIMIT {_MOST_ROWS_HELD + 1}"
    [(rows,)] = con.sql(f"SELECT count(*) FROM ({enough})").fetchall()
    if _compiling_pays(tables, rows):
        yield _compiled_query(tables, con.sql(f"FROM {table.raw}").columns, table.raw, evidence)
        return
    with stored.view(con) as model:
        yield _udf_query(tables, model, table.raw, evidence)


def _compiling_pays(tables: DerivedTables, rows: int) -> bool:
    """With few classes compiled SQL is the faster per row, but it takes a moment to plan."""
    width = len(tables.classes.labels)
    for term in tables.terms:
        # A long list is joined in, which loses the rows' order.
        if isinstance(term, Lookup) and max(len(term.n), len(term.matches)) > LONGEST_INLINE_LIST:
            return False
        # With text, the compiled query holds all the rows, where the UDF streams them.
        if isinstance(term, Words) and not term.n.size <= rows <= _MOST_ROWS_HELD:
            return False
    return width <= _MOST_CLASSES and rows >= _ROWS_A_CLASS * width


def _compiled_query(
    tables: DerivedTables, own: list[str], raw: str, evidence: dict[str, str]
) -> str:
    # The table's own columns travel under other names, since a feature's cleaned cell takes its.
    aside = {f"nbsql_own_{place}": identifier(name) for place, name in enumerate(own)}
    cells = [f"{name} AS {alias}" for alias, name in aside.items()]
    cells += [
        f"{evidence.get(term.name, 'NULL::VARCHAR')} AS {identifier(term.name)}"
        for term in tables.terms
    ]
    select = write_select(tables, f"(SELECT {', '.join(cells)} FROM {raw})", DuckDB())
    columns = [f"{alias} AS {name}" for alias, name in aside.items()]
    columns += map(identifier, tables.classes.added_columns)
    return f"SELECT {', '.join(columns)} FROM ({select})"


def _udf_query(tables: DerivedTables, model: str, raw: str, evidence: dict[str, str]) -> str:
    row = ", ".join(f"{literal(name)}: {cell}" for name, cell in evidence.items()) or "_nb_none: 0"
    posteriors = ", ".join(
        f"_nb_scored.p[{place}] AS {identifier(name)}"
        for place, name in enumerate(tables.classes.posterior_columns, 1)
    )
    return (
        f"SELECT * EXCLUDE (_nb_scored), _nb_scored.class::{tables.classes.type} AS predicted,"
        f" {posteriors} FROM (SELECT *, _nb_score(_nb_handle('{model}'), {{{row}}}, true)"
        f" AS _nb_scored FROM {raw})"
    )


def warn_of_unseen(
    con: duckdb.DuckDBPyConnection, tables: DerivedTables, table: Table, evidence: dict[str, str]
) -> None:
    """Warn once per categorical feature that has values which training never saw."""
    for term in tables.terms:
        if not (isinstance(term, Lookup) and term.edges is None and term.name in evidence):
            continue
        counted = f"SELECT {evidence[term.name]}, count(*) FROM {table.raw} GROUP BY 1"
        values, rows = con.sql(f"{counted} ORDER BY 2 DESC, 1").to_arrow_table().columns
        unseen = np.flatnonzero(
            LookupScorer(term, tables.settings).indexes(whole(values)) == UNSEEN
        )
        if len(unseen):
            examples = listed(values.take(unseen[:5]).to_pylist())
            more = f" and {len(unseen) - 5:,} more" if len(unseen) > 5 else ""
            warnings.warn(
                f"Column '{term.name}' has values that training never saw, skipped in"
                f" {rows.to_numpy()[unseen].sum():,} row(s): {examples}{more}.",
                UnseenValueWarning,
                stacklevel=_levels_to_the_caller(),
            )


def _levels_to_the_caller() -> int:
    """The stacklevel at which a warning points at the user's own line."""
    inside = (str(frame.frame.f_globals.get("__name__")) for frame in inspect.stack(0))
    return next(n for n, name in enumerate(inside) if not name.startswith(("nbsql.", "contextlib")))
