"""DuckDB connections that have the nbsql functions."""

import itertools
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

import duckdb

from nbsql.engine import macros, private
from nbsql.engine.private import Connection
from nbsql.errors import plain_errors

_lock = threading.RLock()
_serial = itertools.count()
_parsed: dict[tuple[str, ...], list[duckdb.Statement]] = {}


def connect(
    database: str | PathLike[str] = ":memory:",
    read_only: bool = False,
    config: dict[str, Any] | None = None,
) -> Connection:
    """`duckdb.connect`, plus the nbsql functions."""
    return register(duckdb.connect(str(database), read_only, config or {}))


def register(con: Connection) -> Connection:
    """Add the nbsql functions to a connection or cursor, and return it.

    This can be repeated, and writes nothing to the database, so it works read-only.
    """
    if not isinstance(con, private.LazyCursor) and not _has(con, "_nb_connection()"):
        _create_macros(con, macros.PLAIN)
        _add_udfs(con)
        _create_macros(con, macros.SCORING)
    return con


def _create_macros(con: Connection, folders: tuple[str, ...]) -> None:
    # Parsing is over a third of the work, so it is done once for all connections.
    if folders not in _parsed:
        _parsed[folders] = con.extract_statements(macros.script(folders))
    for statement in _parsed[folders]:
        con.execute(statement).complete()


def _has(con: Connection, call: str) -> bool:
    """Whether a call binds. Asking for its plan cannot abort the user's transaction."""
    asked = "SELECT NOT (json_serialize_plan(?) -> 'error')::BOOLEAN"
    return bool(con.execute(asked, [f"SELECT {call}"]).fetchall()[0][0])


def _add_udfs(con: Connection) -> None:
    from nbsql.database.udfs import compiling, scoring, tuning, validation

    udfs = (*scoring.UDFS, *compiling.UDFS, *tuning.UDFS, *validation.UDFS)
    # UDFs belong to the database and cannot be created twice; TEMP macros belong to the cursor.
    with _lock:
        if not _has(con, "nb_gaussian_pdf(0, 0, 1)"):
            try:
                for udf in udfs:
                    udf.create(con)
            except duckdb.NotImplementedException:
                # A rollback took the UDFs away, yet this cursor still holds their names as taken.
                for udf in udfs:
                    udf.create(con.cursor())
    number = next(_serial)
    compiling.CONNECTIONS[number] = con
    weakref.finalize(con, scoring.MODELS.release, number)
    con.execute(f"CREATE OR REPLACE TEMP MACRO _nb_connection() AS {number}").complete()


@contextmanager
def workspace(con: Connection | None = None) -> Iterator[Connection]:
    """Where the Python interface works: the caller's connection, or else a cursor of its own."""
    if con is None:
        with private.cursor(_add_udfs) as cursor:
            yield cursor
    else:
        with plain_errors():
            yield register(con)
