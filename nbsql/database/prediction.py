"""Scoring an open table inside its query, so that its rows stream and keep their answers."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb
import pyarrow as pa

from nbsql.core.derived import DerivedTables
from nbsql.database.udfs.udf import Udf
from nbsql.engine.arrays import whole
from nbsql.engine.quoting import identifier, literal
from nbsql.files import Table
from nbsql.scoring import Scorer, find_columns
from nbsql.scoring.answers import added_columns, answer, refuse_clashes
from nbsql.scoring.surprises import Surprises


def evidence_of(tables: DerivedTables, table: Table, partial: bool) -> dict[str, str]:
    """Each of the model's columns that the table has, and the SQL over `raw` that reads it."""
    cells = list(table.cleaned.values())
    found = find_columns(tables, list(table.cleaned), partial)
    return {column: cells[place] for column, place in found.items()}


def in_order(con: duckdb.DuckDBPyConnection, query: str) -> duckdb.DuckDBPyRelation:
    """The query's rows and a last column that numbers them, which keeps them in their order."""
    return con.sql(f"SELECT *, row_number() OVER () AS nbsql_row FROM ({query})")


@contextmanager
def scoring_query(
    con: duckdb.DuckDBPyConnection, scorer: Scorer, table: Table, partial: bool, reasons: int
) -> Iterator[str]:
    """A query for the table's own columns and the added ones. Warns once it has been run."""
    tables, surprises = scorer.tables, Surprises(scorer.observe)
    added = added_columns(tables, reasons)
    refuse_clashes(added, table.source.headers)
    evidence = evidence_of(tables, table, partial)

    def score(rows: pa.ChunkedArray) -> pa.Array:
        seen = scorer.observe(whole(rows), partial)
        surprises.add(seen)
        return pa.StructArray.from_arrays(answer(scorer, seen, reasons), added)

    kinds = [tables.classes.type, *["DOUBLE"] * len(scorer.labels), *["VARCHAR"] * reasons]
    fields = ", ".join(f"{identifier(name)} {k}" for name, k in zip(added, kinds, strict=True))
    udf = Udf(f"nbsql_{uuid.uuid4().hex}", score, None, f"STRUCT({fields})", once=True)
    row = ", ".join(f"{literal(name)}: {cell}" for name, cell in evidence.items()) or "_nb_none: 0"
    udf.create(con)
    try:
        yield (
            "SELECT * EXCLUDE (_nb_scored), _nb_scored.*"
            f" FROM (SELECT *, {udf.name}({{{row}}}) AS _nb_scored FROM {table.raw})"
        )
    finally:
        # In a failed transaction this fails too, and the rollback drops the function.
        with suppress(duckdb.Error):
            con.remove_function(udf.name)
    surprises.warn()
