"""Stream a query's rows to a file, in order and in bounded memory."""

from contextlib import suppress
from pathlib import Path

import duckdb

from nbsql.engine.quoting import literal

# Rows that are ready before their turn wait in memory, by default up to a share of the machine's.
_WAITING_ROOM = "1GB"


def copy_in_order(con: duckdb.DuckDBPyConnection, query: str, path: Path, options: str) -> None:
    """`COPY` with these options. A connection's own `operator_memory_limit` is respected."""
    copy = f"COPY ({query}) TO {literal(path)} ({options}, PRESERVE_ORDER true)"
    [(ours,)] = con.sql(
        "SELECT current_setting('operator_memory_limit') IS NULL"
        " AND NOT current_setting('lock_configuration')"
    ).fetchall()
    if not ours:
        con.execute(copy).complete()
        return
    con.execute(f"SET operator_memory_limit = '{_WAITING_ROOM}'").complete()
    try:
        con.execute(copy).complete()
    finally:
        # An aborted transaction refuses every statement, and the error to report is the first.
        with suppress(duckdb.Error):
            con.execute("RESET operator_memory_limit").complete()
