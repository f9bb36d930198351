"""DuckDB connections that have the nbsql functions."""

import itertools
import threading
import weakref
from os import PathLike
from typing import Any

import duckdb

from nbsql import macros
from nbsql.scoring.udfs import MODELS, UDFS

_lock = threading.Lock()
_serial = itertools.count()


def connect(
    database: str | PathLike[str] = ":memory:",
    read_only: bool = False,
    config: dict[str, Any] | None = None,
) -> duckdb.DuckDBPyConnection:
    """`duckdb.connect`, plus the nbsql functions."""
    return register(duckdb.connect(str(database), read_only, config or {}))


def register(con: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """Add the nbsql functions to a connection or cursor, and return it.

    This can be repeated, and writes nothing to the database, so it works read-only.
    """
    # UDFs belong to the database and cannot be created twice; TEMP macros belong to the cursor.
    with _lock:
        listed = "SELECT function_name FROM duckdb_functions() WHERE function_type = 'scalar'"
        present = {name for (name,) in con.execute(listed).fetchall()}
        for udf in UDFS:
            if udf.name not in present:
                con.create_function(
                    udf.name,
                    udf.function,
                    udf.parameters,
                    udf.returns,
                    type="arrow",
                    null_handling="special",
                )
    number = next(_serial)
    weakref.finalize(con, MODELS.release, number)
    con.execute(f"CREATE OR REPLACE TEMP MACRO _nb_connection() AS {number}").fetchall()
    con.execute(macros.script(macros.PLAIN + macros.SCORING)).fetchall()
    return con
