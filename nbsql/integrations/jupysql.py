"""JupySQL's `%sql` and `%%sql`, on a connection that has the nbsql functions."""

import itertools
from os import PathLike
from typing import Any

from duckdb_engine import ConnectionWrapper
from IPython.core.getipython import get_ipython
from sqlalchemy import StaticPool, create_engine

from nbsql.database import connection
from nbsql.engine.private import Connection
from nbsql.errors import NbsqlError

# JupySQL tells its connections apart by alias.
_serial = itertools.count()


class _Autocommit(ConnectionWrapper):
    """Leaves transactions to the user's own BEGIN and COMMIT.

    SQLAlchemy would open one per cell. A failed cell would then block all the later ones, and what
    Python wrote after a SELECT would be rolled back on exit.
    """

    def begin(self) -> None:
        pass

    commit = rollback = begin


def connect(
    database: str | PathLike[str] = ":memory:",
    read_only: bool = False,
    config: dict[str, Any] | None = None,
) -> Connection:
    """`nbsql.connect`, with JupySQL loaded and running its cells on the same database."""
    shell = get_ipython()
    if shell is None:
        raise NbsqlError("JupySQL runs in a notebook or IPython. Elsewhere, use nbsql.connect.")
    con = connection.connect(database, read_only, config)
    # JupySQL leaves long results half read, which would block `con`, so it gets its own cursor.
    cursor = _Autocommit(connection.register(con.cursor()))
    # Given that directly, it would open another cursor per query, which sees no TEMP macro.
    engine = create_engine("duckdb://", creator=lambda: cursor, poolclass=StaticPool)
    shell.extension_manager.load_extension("sql")
    shell.push({"_nbsql_engine": engine})
    shell.run_line_magic("sql", f"_nbsql_engine --alias nbsql{next(_serial) or ''}")
    return con
