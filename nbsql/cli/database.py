"""The database that `--db` names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import duckdb

from nbsql.cli import terminal
from nbsql.errors import FileError, plain_errors
from nbsql.files import user_path

Connection = duckdb.DuckDBPyConnection
Access = Literal["read", "write", "create"]

_HOLDS_ANYTHING = """
SELECT EXISTS (FROM duckdb_tables WHERE NOT temporary)
  OR EXISTS (FROM duckdb_views WHERE NOT temporary)
  OR EXISTS (FROM duckdb_functions() WHERE database_name = current_database())
"""


@contextmanager
def database(name: str | None, access: Access = "read") -> Iterator[Connection | None]:
    """A connection, or None without `--db`. DuckDB's errors in the block become NbsqlError."""
    with plain_errors():
        if name is None:
            yield None
        else:
            with opened(name, access) as con:
                yield con


@contextmanager
def opened(name: str, access: Access) -> Iterator[Connection]:
    """Only `create` makes a new file, and takes it away if the block fails and left it empty."""
    # An absolute path, so that DuckDB reads no prefix such as `md:` into the name.
    path = user_path(name).absolute()
    new = not path.exists()
    if new and access != "create":
        raise FileError(f"There is no database {name}. Check the path after --db.")
    if not new and not _is_database(path):
        raise FileError(f"{name} is not a DuckDB database. Give a data file without --db.")
    with plain_errors(), duckdb.connect(str(path), read_only=access == "read") as con:
        try:
            yield con
        except BaseException:
            if new and not con.cursor().sql(_HOLDS_ANYTHING).fetchall()[0][0]:
                con.close()
                path.unlink()
            raise
    if new:
        terminal.note(f"Created the database {name}.")


def _is_database(path: Path) -> bool:
    # DuckDB would open a CSV or Parquet file too, as a database in memory that keeps nothing.
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


@contextmanager
def transaction(con: Connection) -> Iterator[None]:
    con.begin()
    try:
        yield
    except BaseException:
        con.rollback()
        raise
    con.commit()
