"""The database that `--db` names, and where results go.

An output is checked before the work starts, and changes only if all of it succeeds.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import duckdb

from nbsql.api.model import Model
from nbsql.cli import terminal
from nbsql.cli.terminal import quoted
from nbsql.database.connection import register
from nbsql.engine.private import Connection
from nbsql.errors import FileError, plain_errors
from nbsql.files.guard import MODEL, WORKBOOK, check_table, check_target, guarded, user_path
from nbsql.files.table import names_table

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


def unused_name(data: str) -> str:
    """A model file in the current folder. One that the user did not name is never replaced."""
    name = "model.parquet" if data == "-" else f"{Path(data).stem}.model.parquet"
    if Path(name).exists():
        raise FileError(
            f"{name} exists. Pass -o {quoted(name)} to replace it, or -o with another name."
        )
    return name


def check_workbook(path: str | None, *inputs: str | None) -> None:
    check_target(path, WORKBOOK, *inputs)


def access_for(model: str | None, db: str | None, source: str) -> Access:
    """Only saving a model as a table writes to the database, and reading one needs it to exist."""
    con = None if db is None else duckdb.default_connection()
    if not names_table(model, con):
        return "read"
    return "write" if names_table(source, con) else "create"


def check_model(name: str, con: Connection | None, *inputs: str | None) -> None:
    if con is not None and names_table(name, con):
        check_table(con, name, MODEL)
    else:
        check_target(name, MODEL, *inputs)


@contextmanager
def model_draft(name: str, con: Connection | None) -> Iterator[str]:
    """Where to save a model that takes the place of `name` only if the block succeeds."""
    if con is not None and names_table(name, con):
        with transaction(register(con)):
            yield name
    else:
        with guarded(name, MODEL) as draft:
            yield str(draft)


@contextmanager
def saving(model: Model, name: str | None, con: Connection | None) -> Iterator[None]:
    """Write the model now, and let it take the place of `name` if the block succeeds."""
    if name is None:
        yield
        return
    with model_draft(name, con) as draft:
        model.save(draft, con=con)
        yield
