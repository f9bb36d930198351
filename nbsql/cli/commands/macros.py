from typing import Annotated

from typer import Option

from nbsql.cli import terminal
from nbsql.cli.options import SqlOutput


def macros(
    db: Annotated[
        str | None, Option(metavar="FILE", help="Store them in this database, new or not.")
    ] = None,
    output: SqlOutput = None,
) -> None:
    """Print or install the macros for a stock DuckDB client.

    They train and inspect models with no Python. To score there too, see: nbsql compile
    """
    from nbsql.engine.macros import script

    if output is not None:
        from nbsql.files import write_sql

        write_sql(script(), output)
        terminal.note(f"Wrote the macros to {output}")
    elif db is None:
        terminal.verbatim(script())
    if db is None:
        return

    from nbsql.cli.database import opened, transaction

    with opened(db, "create") as con, transaction(con):
        con.execute(script(stored=True)).complete()
    terminal.note(f"Stored the macros in {db}")
