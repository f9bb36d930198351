import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from nbsql.cli.options import Adjustments, DataName, Db, Excel, ReadingFlags
from nbsql.cli.training import Training
from nbsql.errors import FileError

if TYPE_CHECKING:
    from nbsql.core.derived import DerivedTables


def train(
    data: DataName,
    *,
    target: Annotated[str, Option("--target", "-t", metavar="COLUMN", help="What to predict.")],
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="MODEL", help="A Parquet file, or a --db table."),
    ] = None,
    excel: Excel = None,
    db: Db = None,
    training: Training,
    adjustments: Adjustments,
    reading: ReadingFlags,
) -> None:
    """Train a model, and say what became of each column.

    With neither -o nor --excel, sales.csv gives sales.model.parquet, unless that file exists.
    COLUMNS are separated by commas, and an option that takes them may be repeated.
    """
    import nbsql
    from nbsql.cli import outputs
    from nbsql.cli.database import database
    from nbsql.cli.progress import working
    from nbsql.cli.views import layout
    from nbsql.cli.views.summary import print_summary
    from nbsql.evaluation import give_aways

    if output is None and excel is None:
        output = _unused_name(data)
    outputs.check_workbook(excel, data, db)
    with database(db, outputs.access_for(output, db, data)) as con:
        if output is not None:
            outputs.check_model(output, con, data, db)
        with working("Training") as report, training.explaining_commas():
            options = training.keywords() | adjustments.smoothing
            trained = nbsql.train(
                data, target, progress=report, con=con, read=reading.options(), **options
            )
            model = adjustments.apply(trained)
            suspects = give_aways(model)
            with outputs.saving(model, output, con):
                if excel is not None:
                    report(0, 0, "Writing the workbook")
                    model.to_excel(excel)
    print_summary(model.tables)
    layout.say()
    for note in model.notes:
        layout.say(note)
    for advice in _advice(model.tables, suspects):
        layout.say(advice, "yellow")
    if excel is not None:
        layout.say(f"Wrote the workbook {excel}", "bold")
    if output is None:
        layout.say("To keep the model for nbsql predict too, add -o MODEL.parquet.")
    else:
        layout.say(f"Saved the model as {output}", "bold")


def _advice(tables: "DerivedTables", suspects: tuple[str, ...]) -> Iterator[str]:
    for name in suspects:
        yield (
            f"'{name}' gives the class away by itself. If it is only known afterwards, leave it"
            " out with --exclude."
        )
    if not tables.terms:
        yield "No column counts as evidence, so every row will get the priors."
    if len(tables.classes.labels) < 2:
        yield "With one class the model cannot predict, until nbsql update adds another."


def _unused_name(data: str) -> str:
    """A model file in the current folder. One that the user did not name is never replaced."""
    name = "model.parquet" if data == "-" else f"{Path(data).stem}.model.parquet"
    if Path(name).exists():
        raise FileError(
            f"{name} exists. Pass -o {shlex.quote(name)} to replace it, or -o with another name."
        )
    return name
