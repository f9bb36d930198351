"""DuckDB connections that have the nbsql functions."""

import itertools
import tempfile
import threading
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import duckdb

from nbsql.database.udfs import MODELS, UDFS
from nbsql.engine import macros
from nbsql.errors import plain_errors

_lock = threading.RLock()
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
    if not _has(con, "_nb_connection()"):
        con.execute(macros.script()).complete()
        _add_scoring(con)
    return con


def _has(con: duckdb.DuckDBPyConnection, call: str) -> bool:
    """Whether a call binds. Asking for its plan cannot abort the user's transaction."""
    asked = "SELECT NOT (json_serialize_plan(?) -> 'error')::BOOLEAN"
    return bool(con.execute(asked, [f"SELECT {call}"]).fetchall()[0][0])


def _create_udfs(con: duckdb.DuckDBPyConnection) -> None:
    for udf in UDFS:
        udf.create(con)


def _add_scoring(con: duckdb.DuckDBPyConnection) -> None:
    # UDFs belong to the database and cannot be created twice; TEMP macros belong to the cursor.
    with _lock:
        if not _has(con, "nb_gaussian_pdf(0, 0, 1)"):
            try:
                _create_udfs(con)
            except duckdb.NotImplementedException:
                # A rollback took the UDFs away, yet this cursor still holds their names as taken.
                _create_udfs(con.cursor())
    number = next(_serial)
    weakref.finalize(con, MODELS.release, number)
    con.execute(f"CREATE OR REPLACE TEMP MACRO _nb_connection() AS {number}").complete()
    con.execute(macros.script(macros.SCORING)).complete()


@cache
def _shared_database() -> duckdb.DuckDBPyConnection:
    # A large GROUP BY spills to the system's temporary folder, not to the user's working one.
    spill = Path(tempfile.gettempdir(), f"nbsql-{uuid.uuid4().hex}")
    con = duckdb.connect(config={"temp_directory": str(spill)})
    con.execute(macros.script(stored=True)).complete()
    _add_scoring(con)
    return con


@contextmanager
def workspace(con: duckdb.DuckDBPyConnection | None = None) -> Iterator[duckdb.DuckDBPyConnection]:
    """Where the Python interface works: the caller's connection, or else a cursor of its own."""
    with plain_errors():
        if con is not None:
            yield register(con)
            return
        with _lock:
            cursor = _shared_database().cursor()
        with cursor:
            _add_scoring(cursor)
            yield cursor
