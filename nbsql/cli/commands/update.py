from typing import Annotated

from typer import Option

from nbsql.cli.options import DataName, Db, ModelName, ReadingFlags


def update(
    name: ModelName,
    data: DataName,
    *,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="MODEL", help="Save here, and leave MODEL as it is."),
    ] = None,
    db: Db = None,
    column_format: ReadingFlags,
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
    from nbsql.files import ChangedMeanwhile, user_path

    destination = output or name
    with database(db, outputs.access_for(destination, db, name)) as con:
        outputs.check_model(destination, con, data, db)
        while True:
            try:
                # Loaded inside the block, which fails if another update is saved first.
                with working("Updating"), outputs.model_draft(destination, con) as draft:
                    before = load(name, con=con)
                    after = before.update(data, con=con, read=column_format.options())
                    old, new = before.tables, after.tables
                    after.save(draft, con=con)
                break
            except ChangedMeanwhile:
                if not user_path(data).is_file():  # A pipe cannot be read again.
                    raise
    print_changes(old, new)
    for note in after.notes:
        layout.say(note)
    layout.say(f"Saved the model as {destination}", "bold")
