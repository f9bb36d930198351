from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nbsql.cli import terminal
from nbsql.cli.options import Adjustments, Db, ModelName, SqlOutput
from nbsql.errors import NbsqlError

if TYPE_CHECKING:
    from nbsql.cli.database import Connection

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
    from nbsql.api.model import load
    from nbsql.cli.database import database
    from nbsql.compiler import compile_model
    from nbsql.database.udfs.compiling import known_columns
    from nbsql.files import write_sql

    if view is not None and db is None:
        raise NbsqlError("--view needs the database to store it in. Add --db FILE.")
    if view is not None and dialect != "duckdb":
        raise NbsqlError(f"--view is for DuckDB. Without it, the {dialect} query is printed.")
    with database(db, "read" if view is None else "write") as con:
        tables = adjustments.apply(load(name, con=con)).tables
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
    from nbsql.cli.database import transaction
    from nbsql.engine.quoting import literal, name_parts, table_name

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
