from typing import Annotated

from typer import Exit, Option

from nbsql.cli import parsing, terminal
from nbsql.cli.options import DataName, Db, ModelName, Partial, ReadingFlags
from nbsql.errors import NbsqlError

_MISFIT = 3


def check(
    name: ModelName,
    data: DataName,
    *,
    tolerate: Annotated[
        str, Option(metavar="SHARE", help="The share of a column that may be unseen or outside.")
    ] = "1%",
    partial: Partial = False,
    db: Db = None,
    column_format: ReadingFlags,
) -> None:
    """Check that new rows are like those of training.

    Prints each column's gaps, unseen and outside values, and each feature's drift. The exit status
    is 3 if a feature has drifted, or has more unseen and outside values than --tolerate.
    """
    from nbsql.api.checking import inspect
    from nbsql.api.data import Data
    from nbsql.api.model import load
    from nbsql.cli.database import database
    from nbsql.cli.progress import working
    from nbsql.cli.views.fit import print_fit

    share = parsing.number("--tolerate", tolerate)
    if not 0 <= share <= 1:
        raise NbsqlError(f"--tolerate is a share from 0 to 1, such as 5%, not {tolerate}.")
    with database(db) as con, working("Checking"):
        model = load(name, con=con)
        functions = ("nb_check",) if model.tables.given else ("nb_check", "nb_drift")
        found = inspect(model, Data(data, con, column_format.options()), partial, *functions)
    for note in found.notes:
        terminal.note(note)
    if not print_fit(*found.tables, tolerated=share):
        raise Exit(_MISFIT)
