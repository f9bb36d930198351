import sys
from typing import Annotated

from typer import Argument, Option

from nbsql.cli.options import Limit
from nbsql.errors import NbsqlError, plain_errors


def sql(
    query: Annotated[
        str | None,
        Argument(metavar="[QUERY]", help="Statements. With none: standard input, or a prompt."),
    ] = None,
    db: Annotated[
        str | None, Option(metavar="FILE", help="A DuckDB database, in place of one in memory.")
    ] = None,
    limit: Limit = 40,
) -> None:
    """Run SQL with the nbsql functions.

    A terminal gets each result as a table, and a pipe gets it as CSV.
    """
    import duckdb

    from nbsql.cli import shell
    from nbsql.cli.database import opened
    from nbsql.database.connection import register

    try:
        if query is None or query == "-":
            query = None if sys.stdin.isatty() else sys.stdin.buffer.read().decode("utf-8-sig")
        else:
            query.encode()  # Bytes that the shell's encoding lacks arrive as lone surrogates.
    except UnicodeError:
        raise NbsqlError("The SQL is not UTF-8 text. Save it as UTF-8.") from None
    with plain_errors():
        statements = None if query is None else duckdb.extract_statements(query)
        access = shell.access_for(statements)
        with duckdb.connect() if db is None else opened(db, access) as con:
            register(con)
            if statements is None:
                shell.prompt(con, limit)
            else:
                shell.run(con, statements, limit)
