"""Where results go. A place is checked before the work, and changes only if all succeeds."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from nbsql.api.model import Model
from nbsql.cli.database import Access, Connection, transaction
from nbsql.database.connection import register
from nbsql.files import MODEL, WORKBOOK, check_table, check_target, guarded, names_table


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
