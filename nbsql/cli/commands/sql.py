"""The commands that run or write SQL: `sql`, `compile` and `macros`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import nbsql
from nbsql.cli import parsing, terminal
from nbsql.cli.options import Adjustments, Db, Limit, ModelName, ReadFlags, SqlOutput
from nbsql.engine.quoting import literal, name_parts, table_name
from nbsql.errors import NbsqlError, plain_errors

if TYPE_CHECKING:
    from nbsql.engine.private import Connection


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
    read_flags: ReadFlags,
) -> None:
    """Run SQL with the nbsql functions.

    A terminal gets each result as a table, and a pipe gets it as CSV.
    """
    import duckdb

    from nbsql.api.data import Data
    from nbsql.api.reading import store
    from nbsql.cli import shell
    from nbsql.cli.outputs import opened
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
                given = Data(file, con, read_flags.options())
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


# The comment that marks a view as one which a later run may replace.
_MARK = "Scoring view stored by nbsql compile"


def compile(
    name: ModelName,
    source: Annotated[str, Argument(metavar="SOURCE", help="The table that the SQL will score.")],
    *,
    dialect: Annotated[str, Option(metavar="NAME", help="duckdb, postgres or spark.")] = "duckdb",
    view: Annotated[
        str | None, Option(metavar="NAME", help="Store the query as this view in --db.")
    ] = None,
    db: Db = None,
    output: SqlOutput = None,
    adjustments: Adjustments,
) -> None:
    """Turn a model into a plain SELECT that needs no Python."""
    from nbsql.cli import outputs
    from nbsql.compiler import compile_model
    from nbsql.database.udfs.compiling import known_columns
    from nbsql.files.writing import write_sql

    if view is not None and db is None:
        raise NbsqlError("--view needs the database to store it in. Add --db FILE.")
    if view is not None and dialect != "duckdb":
        raise NbsqlError(f"--view is for DuckDB. Without it, the {dialect} query is printed.")
    with outputs.database(db, "read" if view is None else "write") as con:
        tables = adjustments.apply(nbsql.load(name, con=con)).tables
        known = known_columns(tables, _schema(con, source)) if con else None
        query = compile_model(tables, source, dialect, known)
        if output is not None:
            write_sql(query, output, name, db)
            terminal.note(f"Wrote the query to {output}")
        if con is not None and view is not None:
            _store_view(con, view, query)
            terminal.note(f"Stored the view {view} in {db}")
        elif output is None:
            terminal.verbatim(query)


def _schema(con: "Connection", source: str) -> list[tuple[str, str]]:
    """Return the name and type of each of the source's columns, or none if it is not there."""
    from nbsql.database.connection import register

    [(columns,)] = register(con).execute("SELECT _nb_known_columns(?)", [source]).fetchall()
    return [(column["name"], column["type"]) for column in columns]


def _store_view(con: "Connection", view: str, query: str) -> None:
    """Take the place of an older scoring view, but of no other view or table."""
    from nbsql.cli.outputs import transaction

    *qualifiers, own = name_parts(view.lower()) or [""]
    others = con.execute(
        "SELECT count(*) FROM (SELECT view_name AS name, schema_name, comment FROM duckdb_views"
        " UNION ALL SELECT table_name, schema_name, NULL FROM duckdb_tables)"
        " WHERE lower(name) = ? AND lower(schema_name) IN (?, 'main')"
        " AND comment IS DISTINCT FROM ?",
        [own, qualifiers[-1] if qualifiers else "main", _MARK],
    ).fetchall()
    if others[0][0]:
        raise NbsqlError(f"'{view}' exists and is not a scoring view. Choose another name.")
    with transaction(con):
        con.execute(f"CREATE OR REPLACE VIEW {table_name(view)} AS {query}").complete()
        con.execute(f"COMMENT ON VIEW {table_name(view)} IS {literal(_MARK)}").complete()
        con.execute(f"DESCRIBE FROM {table_name(view)}").fetchall()


def macros(
    db: Annotated[
        str | None, Option(metavar="FILE", help="Store them in this database, new or not.")
    ] = None,
    output: SqlOutput = None,
) -> None:
    """Print or install the macros for a stock DuckDB client.

    They train and inspect models with no Python. To score there too, see: nbsql compile
    """
    from nbsql.cli.outputs import opened, transaction
    from nbsql.engine.macros import script
    from nbsql.files.writing import write_sql

    if output is not None:
        write_sql(script(), output)
        terminal.note(f"Wrote the macros to {output}")
    if db is not None:
        with opened(db, "create") as con, transaction(con):
            con.execute(script(stored=True)).complete()
        terminal.note(f"Stored the macros in {db}")
    if output is None and db is None:
        terminal.verbatim(script())
