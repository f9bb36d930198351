import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nbsql.cli.options import Limit, ReadingFlags
from nbsql.errors import NbsqlError, plain_errors


def sql(
    query: Annotated[
        str | None,
        Argument(metavar="[QUERY]", help="Statements. With none: standard input, or a prompt."),
    ] = None,
    *,
    table: Annotated[
        list[str] | None,
        Option(metavar="NAME=FILE", help="Read a file as nbsql train does, into a table."),
    ] = None,
    categorical: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="Keep these columns' spelling.")
    ] = None,
    db: Annotated[
        str | None, Option(metavar="FILE", help="A DuckDB database, in place of one in memory.")
    ] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="Write the last query's rows to a new file."),
    ] = None,
    limit: Limit = 40,
    column_format: ReadingFlags,
) -> None:
    """Run SQL with the nbsql functions.

    A terminal gets each result as a table, and a pipe gets it as CSV.
    """
    import duckdb

    from nbsql.api.data import Data
    from nbsql.api.reading import store
    from nbsql.cli import parsing, shell, terminal
    from nbsql.cli.database import opened
    from nbsql.database.connection import register

    files = _files(table or [], query)
    try:
        if query is None or query == "-":
            query = None if sys.stdin.isatty() else sys.stdin.buffer.read().decode("utf-8-sig")
        else:
            query.encode()  # Bytes that the shell's encoding lacks arrive as lone surrogates.
    except UnicodeError:
        raise NbsqlError("The SQL is not UTF-8 text. Save it as UTF-8.") from None
    with plain_errors():
        statements = None if query is None else duckdb.extract_statements(query)
        shell.check_output(output, statements)
        access = shell.access_for(statements)
        with duckdb.connect() if db is None else opened(db, access) as con:
            register(con)
            for name, file in files:
                given = Data(file, con, column_format.options())
                for note in store(given, name, parsing.items(categorical) or ()):
                    terminal.note(f"{name}: {note}")
            if statements is None:
                shell.prompt(con, limit)
            else:
                shell.run(con, statements, limit, output)


def _files(tables: list[str], query: str | None) -> list[tuple[str, Path]]:
    files = []
    for given in tables:
        name, _, file = given.partition("=")
        if not (name and file):
            raise NbsqlError(f"--table takes NAME=FILE, such as sales=sales.xlsx, not '{given}'.")
        if file == "-" and query in (None, "-"):
            raise NbsqlError("Standard input cannot hold both a table and the SQL. Give the QUERY.")
        files.append((name, Path(file)))
    return files
