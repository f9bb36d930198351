from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nbsql.cli.options import Adjustments, Db, Everything, Excel, Partial, Reading
from nbsql.cli.training import Training
from nbsql.errors import NbsqlError

_FOLDS = 10


def evaluate(
    names: Annotated[
        list[str], Argument(metavar="[MODEL] DATA", help="A model, and rows with a known class.")
    ],
    *,
    target: Annotated[
        str | None,
        Option("--target", "-t", metavar="COLUMN", help="With no MODEL: what to predict."),
    ] = None,
    folds: Annotated[
        int | None, Option(metavar="N", help="Cross-validate in N folds (10 with --target).")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Another way to deal the folds.")] = 0,
    excel: Excel = None,
    everything: Everything = False,
    partial: Partial = False,
    db: Db = None,
    adjustments: Adjustments,
    training: Training,
    reading: Reading,
) -> None:
    """Measure how well a model predicts.

    \b
    nbsql evaluate MODEL DATA             on rows that training did not see
    nbsql evaluate MODEL DATA --folds 10  cross-validate the model's roles and settings
    nbsql evaluate DATA --target COLUMN   cross-validate train, with any of its options
    """
    import nbsql
    from nbsql.cli import outputs
    from nbsql.cli.database import database
    from nbsql.cli.progress import working
    from nbsql.cli.views import layout
    from nbsql.cli.views.scores import print_evaluation

    _check_form(names, target, training, adjustments)
    outputs.check_workbook(excel, *names, db)
    data, read, model = names[-1], reading.options(), None
    parts = _FOLDS if folds is None else folds
    with database(db) as con, working("Evaluating") as report, training.explaining_commas():
        options = training.keywords() | adjustments.smoothing
        if target is None:
            model = adjustments.apply(nbsql.load(names[0], con=con))
        elif excel or adjustments.decides:
            _refuse_a_pipe(data)
            trained = nbsql.train(data, target, progress=report, con=con, read=read, **options)
            model = adjustments.apply(trained)
        if target is not None and not adjustments.decides:
            evaluation = nbsql.cross_validate(
                data, target, parts, seed, progress=report, con=con, read=read, **options
            )
        elif model and target is None and folds is None:
            evaluation = model.evaluate(data, partial=partial, con=con, read=read)
        elif model:
            evaluation = model.cross_validate(data, parts, seed, con=con, read=read)
        if excel and model:
            report(0, 0, "Writing the workbook")
            model.to_excel(excel, evaluation=evaluation)
    print_evaluation(evaluation, everything)
    if excel:
        layout.heading(f"Wrote the workbook {excel}")


def _check_form(
    names: list[str], target: str | None, training: Training, adjustments: Adjustments
) -> None:
    if len(names) != (2 if target is None else 1):
        raise NbsqlError("Give MODEL and DATA, or else DATA alone with --target COLUMN.")
    if target is None and (given := training.keywords()):
        options = ", ".join(f"--{name.replace('_', '-')}" for name in given)
        raise NbsqlError(f"MODEL is trained already. For {options}, give DATA and --target.")
    if adjustments.decides and (training.tune or training.edges):
        raise NbsqlError(
            "--priors, --costs and --min-confidence cannot be cross-validated with --tune or"
            " --edges. Train a model with them, and evaluate it on other rows."
        )


def _refuse_a_pipe(data: str) -> None:
    if data == "-" or Path(data).is_fifo():
        raise NbsqlError("With these options DATA is read twice. Give a file, not a pipe.")
