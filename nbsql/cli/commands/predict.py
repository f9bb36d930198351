import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

from nbsql.cli import terminal
from nbsql.cli.options import Adjustments, DataName, Db, Limit, ModelName, Partial, Reading


def predict(
    name: ModelName,
    data: DataName,
    *,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="A CSV, TSV, Parquet or xlsx file to write."),
    ] = None,
    limit: Limit = 20,
    partial: Partial = False,
    db: Db = None,
    adjustments: Adjustments,
    reading: Reading,
) -> None:
    """Add the predicted class and the posteriors to each row.

    Without -o, a terminal gets the first rows as a table, and a pipe gets all of them as CSV.
    """
    from nbsql.api.model import load
    from nbsql.cli import outputs
    from nbsql.cli.database import database
    from nbsql.cli.progress import working
    from nbsql.cli.views.rows import print_predictions
    from nbsql.files import check_output

    check_output(output)
    outputs.check_file(output, name, data, db)
    with database(db) as con, tempfile.TemporaryDirectory(prefix="nbsql-") as folder:
        preview = Path(folder, "scored.parquet") if not output and sys.stdout.isatty() else None
        path = output or preview
        with working("Predicting", prints=path is None):
            model = adjustments.apply(load(name, con=con))
            notes = model.predict_to(data, path, partial=partial, con=con, read=reading.options())
        for note in notes:
            terminal.note(note)
        if preview:
            print_predictions(preview, model.tables, limit)
    if output:
        terminal.note(f"Wrote {output}")
