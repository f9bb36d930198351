"""Scoring an open table: at once if it is in memory, and otherwise as its rows stream by."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

import duckdb
import pyarrow as pa

from nbsql.database.udfs import Udf
from nbsql.engine.arrays import whole
from nbsql.engine.private import Connection, LazyCursor
from nbsql.engine.quoting import identifier, literal, select
from nbsql.engine.scratch import Scratch
from nbsql.files.table import Table
from nbsql.model.derived import DerivedTables
from nbsql.scoring.answers import SORT_KEY, PredictOptions, UnseenValues, refuse_clashes
from nbsql.scoring.encoding import Encoded, find_columns
from nbsql.scoring.scorer import Scorer

# So many cells of answers may be held in memory, where a reason counts as six.
_MOST_HELD, _REASON = 30_000_000, 6


def in_order(con: Connection, query: str) -> duckdb.DuckDBPyRelation:
    """The query's rows and a last column that numbers them, which keeps them in their order."""
    return con.sql(f"SELECT *, row_number() OVER () AS nbsql_row FROM ({query})")


def read_evidence(con: Connection, tables: DerivedTables, table: Table, partial: bool) -> pa.Table:
    """The model's columns, as read. An absent one is left out."""
    found = _evidence_names(tables, table, partial)
    query = select({name: identifier(own) for name, own in found.items()}, table.coded)
    rows = con.sql(query) if isinstance(con, LazyCursor) else in_order(con, query)
    return rows.to_arrow_table().select(list(found))


def _evidence_names(tables: DerivedTables, table: Table, partial: bool) -> dict[str, str]:
    """Each of the model's columns that the table has, and the table's name for it."""
    names = list(table.cleaned)
    return {name: names[at] for name, at in find_columns(tables, names, partial).items()}


@contextmanager
def scoring_query(
    con: Connection, scorer: Scorer, table: Table, partial: bool, asked: PredictOptions
) -> Iterator[str]:
    """A query for the table's own columns and the added ones. Warns once it has been run."""
    tables, unseen, arrays = scorer.tables, UnseenValues(scorer.tables), table.source.arrays
    added = asked.columns(scorer)
    refuse_clashes(added, table.source.headers)

    def answers(encoded: Encoded) -> list[pa.Array]:
        unseen.add(encoded)
        return asked.answer(scorer, encoded)

    with Scratch(con) as scratch:
        if arrays is None or len(arrays) * (len(added) + _REASON * asked.reasons) > _MOST_HELD:
            found = _evidence_names(tables, table, partial)
            query = _streamed(
                scratch, table, found, added, lambda rows: answers(scorer.encode(rows, partial))
            )
        else:
            evidence = read_evidence(con, tables, table, partial)
            query = _held(scratch, arrays, added, scorer.in_batches(answers, evidence, partial))
        yield query if asked.rank is None else _ranked(query, asked.top)
    unseen.warn()


def _ranked(query: str, top: int | None) -> str:
    """The query's rows by their sort key, with ties in their own order. A large sort spills."""
    return (
        f"SELECT * EXCLUDE ({SORT_KEY}, _nb_position)"
        f" FROM (SELECT *, row_number() OVER () AS _nb_position FROM ({query}))"
        f" ORDER BY {SORT_KEY} ASC NULLS LAST, _nb_position ASC"
    ) + (f" LIMIT {top}" if top else "")


def _held(
    scratch: Scratch, arrays: pa.Table, added: Mapping[str, str], batches: list[list[pa.Array]]
) -> str:
    """The query for rows in memory beside their answers. `added` has those columns' types."""
    columns = [*arrays.columns, *map(pa.concat_arrays, zip(*batches, strict=True))]
    view = scratch.register(pa.table(columns, [*arrays.column_names, *added]))
    typed = (
        f"{name}::{kind} AS {name}" for name, kind in added.items() if name.startswith("predicted")
    )
    return f"SELECT * REPLACE ({', '.join(typed)}) FROM {view}"


def _streamed(
    scratch: Scratch,
    table: Table,
    found: Mapping[str, str],
    added: Mapping[str, str],
    answers: Callable[[pa.StructArray], list[pa.Array]],
) -> str:
    """The query that scores the rows as they pass, by a UDF that lasts as long as `scratch`."""

    def score(rows: pa.ChunkedArray) -> pa.Array:
        return pa.StructArray.from_arrays(answers(whole(rows)), list(added))

    def remove() -> None:
        # In a failed transaction this fails too, and the rollback drops the function.
        with suppress(duckdb.Error):
            scratch.con.remove_function(udf.name)

    fields = ", ".join(f"{identifier(name)} {kind}" for name, kind in added.items())
    udf = Udf(f"nbsql_{uuid.uuid4().hex}", score, None, f"STRUCT({fields})", once=True)
    udf.create(scratch.con)
    scratch.callback(remove)
    row = ", ".join(f"{literal(name)}: {table.cleaned[own]}" for name, own in found.items())
    return (
        "SELECT * EXCLUDE (_nb_scored), _nb_scored.*"
        f" FROM (SELECT *, {udf.name}({{{row or '_nb_none: 0'}}}) AS _nb_scored FROM {table.raw})"
    )
