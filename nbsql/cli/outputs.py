"""Where results go. A place is checked before the work, and changes only if all succeeds."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from nbsql.api.model import Model
from nbsql.cli.database import Access, Connection, transaction
from nbsql.database.connection import register
from nbsql.database.sources import names_table
from nbsql.engine.quoting import table_name
from nbsql.errors import FileError, NbsqlError
from nbsql.files import refuse_overwrite, replacing
from nbsql.files.replacing import user_path


class _OnlyChecking(Exception):
    """Leaves `replacing` once it has accepted a path."""


def check_file(path: str | None, *inputs: str | None) -> None:
    """Refuse a path that cannot be written, or is one of the inputs."""
    if path is None:
        return
    refuse_overwrite(path, *("/dev/stdin" if name == "-" else name for name in inputs))
    with suppress(_OnlyChecking), replacing(path):
        raise _OnlyChecking


def check_workbook(path: str | None, *inputs: str | None) -> None:
    """`check_file`, for a workbook. It takes the place of an older one, but not of a user's own."""
    if path is None:
        return
    if Path(path).suffix.lower() != ".xlsx":
        raise FileError(f"A workbook is saved as xlsx, so {path} must end in .xlsx.")
    check_file(path, *inputs)
    with (
        suppress(FileNotFoundError, KeyError, zipfile.BadZipFile),
        zipfile.ZipFile(user_path(path)) as book,
        book.open("xl/workbook.xml") as sheets,
    ):
        if b'name="Classify"' not in sheets.read(1_000_000):
            raise FileError(
                f"{path} is a workbook that nbsql did not write. Name another file, or delete it."
            )


def access_for(model: str | None, db: str | None, source: str) -> Access:
    """Only saving a model as a table writes to the database, and reading one needs it to exist."""
    con = None if db is None else duckdb.default_connection()
    if not names_table(model, con):
        return "read"
    return "write" if names_table(source, con) else "create"


def check_model(name: str, con: Connection | None, *inputs: str | None) -> None:
    """`check_file`, for a model's file or table."""
    if con is None or not names_table(name, con):
        if Path(name).suffix.lower() != ".parquet":
            raise FileError(f"A model is saved as Parquet, so {name} must end in .parquet.")
        check_file(name, *inputs)
        return
    with suppress(duckdb.CatalogException):
        if "section" not in con.sql(f"FROM {table_name(name)}").columns:
            raise NbsqlError(f"Table '{name}' exists and is not a model. Choose another name.")


@contextmanager
def saving(model: Model, name: str | None, con: Connection | None) -> Iterator[None]:
    """Write the model now, and let it take the place of `name` if the block succeeds."""
    if name is None:
        yield
    elif con is not None and names_table(name, con):
        with transaction(register(con)):
            model.save(name, con=con)
            yield
    else:
        with replacing(name) as draft:
            model.save(draft)
            yield
