from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from nbsql.cli.naming import unused_name
from nbsql.cli.options import Adjustments, DataName, Db, Excel, ModelOutput, ReadingFlags
from nbsql.cli.training import Training
from nbsql.errors import NbsqlError

if TYPE_CHECKING:
    from nbsql.api.model import Model
    from nbsql.evaluation import Evaluation
    from nbsql.model.derived import DerivedTables

_FOLDS = 5
_FEWEST_ROWS, _MOST_ROWS = 50, 2_000_000


def train(
    data: DataName,
    *,
    target: Annotated[str, Option("--target", "-t", metavar="COLUMN", help="What to predict.")],
    output: ModelOutput = None,
    excel: Excel = None,
    db: Db = None,
    group_by: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Keep this column's rows together in tuning and cross-validation. '' for none.",
        ),
    ] = None,
    training: Training,
    adjustments: Adjustments,
    column_format: ReadingFlags,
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
        output = unused_name(data)
    outputs.check_workbook(excel, data, db)
    with database(db, outputs.access_for(output, db, data)) as con:
        if output is not None:
            outputs.check_model(output, con, data, db)
        with working("Training") as report, training.explaining_commas():
            options, read = training.keywords() | adjustments.for_training, column_format.options()
            options["group_by"] = group_by
            trained = nbsql.train(data, target, progress=report, con=con, read=read, **options)
            model = adjustments.apply(trained)
            suspects = give_aways(model)
            with outputs.saving(model, output, con):
                if excel is not None:
                    report(0, 0, "Cross-validating")
                    judged = _judged(
                        model, data, adjust=adjustments.apply, con=con, read=read, **options
                    )
                    report(0, 0, "Writing the workbook")
                    source = None if data == "-" else Path(data).name
                    model.to_excel(excel, evaluation=judged, source=source)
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


def _judged(model: "Model", data: str, **options: Any) -> "Evaluation | None":
    """The workbook's evaluation, where the rows can be read again and are enough to tell."""
    from nbsql import cross_validate

    classes = model.tables.classes
    is_pipe = data == "-" or Path(data).is_fifo()
    if is_pipe or len(classes.n) < 2 or not _FEWEST_ROWS <= classes.n.sum() <= _MOST_ROWS:
        return None
    # A few rows of large weight make too few folds.
    with suppress(NbsqlError):
        return cross_validate(data, model.tables.settings.target, _FOLDS, **options)
    return None
