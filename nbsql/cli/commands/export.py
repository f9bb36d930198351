from typing import Annotated

from typer import Argument, Option

from nbsql.cli.options import Adjustments, Db, ModelName, Partial, ReadingFlags


def export(
    name: ModelName,
    book: Annotated[str, Argument(metavar="BOOK.xlsx", help="The workbook to write.")],
    *,
    evidence: Annotated[
        str | None,
        Option(metavar="DATA", help="Rows for the Batch sheet. The first one fills Classify."),
    ] = None,
    data: Annotated[
        str | None,
        Option(
            "--data", metavar="DATA", help="The training rows, for a sheet that the counts follow."
        ),
    ] = None,
    partial: Partial = False,
    db: Db = None,
    adjustments: Adjustments,
    column_format: ReadingFlags,
) -> None:
    """Write a model as an Excel workbook that classifies."""
    from nbsql.api.model import load
    from nbsql.cli import outputs
    from nbsql.cli.database import database
    from nbsql.cli.progress import working
    from nbsql.cli.views import layout

    outputs.check_workbook(book, name, evidence, data, db)
    with database(db) as con, working("Writing the workbook"):
        model = adjustments.apply(load(name, con=con))
        model.to_excel(
            book,
            evidence=evidence,
            data=data,
            partial=partial,
            con=con,
            read=column_format.options(),
        )
    layout.say(f"Wrote the workbook {book}")
