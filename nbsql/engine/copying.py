"""Stream a query's rows to a file, in order and in bounded memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from nbsql.engine.quoting import literal

# Rows that are ready before their turn wait in memory, by default up to a share of the machine's.
_WAITING_ROOM = "1GB"


def copy_in_order(con: duckdb.DuckDBPyConnection, query: str, path: Path, options: str) -> None:
    """`COPY` with these options."""
    with bounded_memory(con):
        con.execute(
            f"COPY ({query}) TO {literal(path)} ({options}, PRESERVE_ORDER true)"
        ).complete()


@contextmanager
def bounded_memory(con: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """Set `operator_memory_limit` for the block, unless it is set or could not be put back."""
    asked = """SELECT current_transaction_id(), current_setting('operator_memory_limit') IS NULL
        AND NOT current_setting('lock_configuration')"""
    [(first, is_free)], [(second, _)] = (con.sql(asked).fetchall() for _ in range(2))
    # Inside a transaction, an error would make the RESET fail too.
    if not is_free or first == second:
        yield
        return
    con.execute(f"SET operator_memory_limit = '{_WAITING_ROOM}'").complete()
    try:
        yield
    finally:
        con.execute("RESET operator_memory_limit").complete()
