import json
from dataclasses import asdict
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
    exclude: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="Leave these columns out of the check.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    partial: Partial = False,
    db: Db = None,
    reading: ReadingFlags,
) -> None:
    """Check that new rows are like those of training.

    Prints each column's gaps, unseen and outside values, and each feature's drift. The exit status
    is 0 if the rows fit, 3 if a feature has drifted or has too many unseen and outside values, and
    1 if the rows cannot be scored at all.
    """
    from nbsql.api.checking import fit
    from nbsql.api.data import Data
    from nbsql.api.model import load
    from nbsql.cli.database import database
    from nbsql.cli.progress import working
    from nbsql.cli.views.fit import print_fit

    share = parsing.number("--tolerate", tolerate)
    if not 0 <= share <= 1:
        raise NbsqlError(f"--tolerate is a share from 0 to 1, such as 5%, not {tolerate}.")
    with database(db) as con, working("Checking"):
        model, rows = load(name, con=con), Data(data, con, reading.options())
        found = fit(model, rows, partial, share, parsing.items(exclude) or ())
    for note in found.notes:
        terminal.note(note)
    if as_json:
        print(json.dumps(asdict(found), indent=2))
    else:
        print_fit(found)
    if not found.fits:
        raise Exit(_MISFIT)
