"""A private DuckDB, through which Python asks `sql/` what a model, a value or a text means.

A UDF cannot use the connection that runs it, and nothing here may be defined a second time in
Python, so these questions go to an in-memory database of their own.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import duckdb
import pyarrow as pa

from nbsql.engine import macros
from nbsql.engine.quoting import literal
from nbsql.errors import plain_errors

_lock = threading.Lock()


@cache
def _database(for_cells: bool) -> duckdb.DuckDBPyConnection:
    # Questions about cells come from inside UDFs, where DuckDB's threads are all busy already.
    con = duckdb.connect(config={"threads": 1} if for_cells else {})
    con.execute(macros.script(macros.CELLS if for_cells else macros.PLAIN, stored=True)).complete()
    return con


@contextmanager
def session(given: pa.Table, for_cells: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    """A cursor on a private database, with `given` as a table of that name."""
    with _lock:
        con = _database(for_cells).cursor()
    with con, plain_errors():
        con.execute("SET enable_progress_bar = false").complete()
        con.register("given", given)
        yield con


def evaluate(expression: str, cells: pa.Array) -> pa.Array:
    """A SQL expression over `cell`, for each of the cells."""
    with session(pa.table({"cell": cells}), for_cells=True) as con:
        return con.sql(f"SELECT {expression} FROM given").to_arrow_table()[0].combine_chunks()


def keys(cells: pa.Array, case_sensitive: bool) -> list[str]:
    """The text that each cell is matched by: '' for a blank, '?' for any other gap."""
    return list(evaluate(f"_nb_key(cell, {literal(case_sensitive)})", cells).to_pylist())


def tokens(texts: pa.Array, ngrams: int = 1) -> list[list[str] | None]:
    """Each text's words, as `nb_tokens` gives them."""
    return list(evaluate(f"nb_tokens(cell, ngrams := {ngrams})", texts).to_pylist())


@cache
def constant(macro: str) -> str:
    """The text of a macro that takes no argument, such as the word pattern."""
    return str(evaluate(f"{macro}()", pa.nulls(1))[0].as_py())
