"""A private DuckDB, where Python works when it is given no connection.

A UDF cannot use the connection that runs it, so its SQL runs here too.
"""

import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, cast

import duckdb
import pyarrow as pa

from nbsql.engine import macros
from nbsql.engine.arrays import whole
from nbsql.errors import plain_errors

Connection = duckdb.DuckDBPyConnection

_lock = threading.RLock()
_stored: set[str] = set()


@cache
def _database() -> Connection:
    # A large GROUP BY spills to the system's temporary folder, not to the user's working one.
    spill = Path(tempfile.gettempdir(), f"nbsql-{uuid.uuid4().hex}")
    return duckdb.connect(config={"temp_directory": str(spill)})


class LazyCursor:
    """A cursor that creates each macro when a query first calls it.

    Creating them all would take longer than most commands do.
    """

    def __init__(self, cursor: Connection, add_udfs: Callable[[Connection], None] | None) -> None:
        self._cursor, self._add_udfs = cursor, add_udfs
        self._temporary: set[str] = set()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def sql(self, query: str, **options: Any) -> duckdb.DuckDBPyRelation:
        cursor = self._ready_for(query)
        return cursor.sql(query, **options)

    def execute(self, query: str, *parameters: Any) -> Connection:
        cursor = self._ready_for(query)
        return cursor.execute(query, *parameters)

    def _ready_for(self, query: str) -> Connection:
        needed = macros.needed(macros.calls(query))
        if _stored.issuperset(needed):
            return self._cursor
        plain = [name for name in needed if macros.catalogue()[name].folder in macros.PLAIN]
        with _lock:
            for name in plain:
                if name not in _stored:
                    _database().execute(macros.statements([name], stored=True)).complete()
                    _stored.add(name)
        # These belong to one cursor, as they tell the UDFs which connection is asking.
        if scoring := [n for n in needed if n not in _stored and n not in self._temporary]:
            if self._add_udfs and not self._temporary:
                self._add_udfs(self._cursor)
            self._cursor.execute(macros.statements(scoring)).complete()
            self._temporary.update(scoring)
        return self._cursor


@contextmanager
def cursor(
    add_udfs: Callable[[Connection], None] | None = None, **tables: pa.Table
) -> Iterator[Connection]:
    """A cursor with the macros, and the `tables` by name. Macros that call UDFs need `add_udfs`."""
    with _lock:
        con = _database().cursor()
    with con, plain_errors():
        con.execute("SET enable_progress_bar = false").complete()
        for name, table in tables.items():
            con.register(name, table)
        yield cast(Connection, LazyCursor(con, add_udfs))


def evaluate(expression: str, cells: pa.Array) -> pa.Array:
    """A SQL expression over `cell`, for each of the cells."""
    with cursor(cells=pa.table({"cell": cells})) as con:
        return whole(con.sql(f"SELECT {expression} FROM cells").to_arrow_table()[0])


@cache
def constant(macro: str) -> str:
    """The text of a macro that takes no argument, such as the word pattern."""
    return str(evaluate(f"{macro}()", pa.nulls(1))[0].as_py())
