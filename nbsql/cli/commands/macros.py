from typing import Annotated

from typer import Option

from nbsql.cli import terminal


def macros(
    db: Annotated[
        str | None, Option(metavar="FILE", help="Store them in this database, new or not.")
    ] = None,
) -> None:
    """Print or install the macros for a stock DuckDB client.

    They train and inspect models with no Python. To score there too, see: nbsql compile
    """
    from nbsql.engine.macros import script

    if db is None:
        terminal.verbatim(script())
        return

    from nbsql.cli.database import opened, transaction

    with opened(db, "create") as con, transaction(con):
        con.execute(script(stored=True)).complete()
    terminal.note(f"Stored the macros in {db}")
