import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

from nbsql.cli import terminal
from nbsql.cli.options import Adjustments, DataName, Db, Limit, ModelName, Partial, ReadingFlags


def predict(
    name: ModelName,
    data: DataName,
    *,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A CSV, TSV, Parquet or xlsx file to write or, with --db, a table.",
        ),
    ] = None,
    reasons: Annotated[
        int, Option(min=0, metavar="N", help="Add each prediction's N strongest reasons.")
    ] = 0,
    rank: Annotated[
        str | None,
        Option(
            metavar="CLASS",
            help="Sort the rows, likeliest of this class first, and give the reasons for it.",
        ),
    ] = None,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="With --rank, keep the first N rows.")
    ] = None,
    alternatives: Annotated[
        int | None,
        Option(
            min=0,
            metavar="N",
            help="Give the confidence and the next N likeliest classes, not every posterior.",
        ),
    ] = None,
    limit: Limit = 20,
    partial: Partial = False,
    db: Db = None,
    adjustments: Adjustments,
    column_format: ReadingFlags,
) -> None:
    """Add the predicted class and the posteriors to each row.

    Without -o, a terminal gets the first rows as a table, and a pipe gets all of them as CSV.
    """
    from nbsql.api.data import Data
    from nbsql.api.model import load
    from nbsql.api.predicting import predict_to
    from nbsql.cli import outputs
    from nbsql.cli.database import database
    from nbsql.cli.progress import working
    from nbsql.files import PREDICTIONS, check_target, names_table
    from nbsql.scoring import Answers

    asked = Answers(reasons, alternatives, rank, top)
    with (
        database(db, outputs.access_for(output, db, data)) as con,
        tempfile.TemporaryDirectory(prefix="nbsql-") as folder,
    ):
        if not names_table(output, con):
            check_target(output, PREDICTIONS, name, data, db)
        preview = Path(folder, "scored.parquet") if not output and sys.stdout.isatty() else None
        target = output or preview
        with working("Predicting", prints=target is None):
            model = adjustments.apply(load(name, con=con))
            notes = predict_to(
                model, Data(data, con, column_format.options()), target, partial, asked
            )
        for note in notes:
            terminal.note(note)
        if preview:
            from nbsql.cli.views.rows import print_predictions

            print_predictions(preview, model.scorer, asked, limit)
    if output:
        terminal.note(f"Wrote {output}")
