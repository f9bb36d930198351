from typing import Annotated

from typer import Option

from nbsql.cli.options import DataName, Db, ModelName, Reading


def update(
    name: ModelName,
    data: DataName,
    *,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="MODEL", help="Save here, and leave MODEL as it is."),
    ] = None,
    db: Db = None,
    reading: Reading,
) -> None:
    """Add new rows to a model.

    The roles, settings and bin edges stay. MODEL is replaced only once the update has succeeded.
    """
    from nbsql.api.model import load
    from nbsql.cli import outputs
    from nbsql.cli.database import database
    from nbsql.cli.progress import working
    from nbsql.cli.views import layout
    from nbsql.cli.views.summary import print_changes

    destination = output or name
    with database(db, outputs.access_for(destination, db, name)) as con:
        before = load(name, con=con)
        outputs.check_model(destination, con, data, db)
        with working("Updating"):
            after = before.update(data, con=con, read=reading.options())
            old, new = before.tables, after.tables
            after.save(destination, con=con)
    for note in after.notes:
        layout.say(note)
    print_changes(old, new)
    layout.say(f"Saved the model as {destination}", "bold")
