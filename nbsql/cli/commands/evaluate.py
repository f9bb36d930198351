from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from nbsql.cli.options import Adjustments, Db, Everything, Excel, Partial, ReadingFlags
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
    group_by: Annotated[
        str | None, Option(metavar="COLUMN", help="Keep the rows of each value in one fold.")
    ] = None,
    order_by: Annotated[
        str | None, Option(metavar="COLUMN", help="Test each fold on later rows than it learnt.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    excel: Excel = None,
    everything: Everything = False,
    partial: Partial = False,
    db: Db = None,
    adjustments: Adjustments,
    training: Training,
    column_format: ReadingFlags,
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
    from nbsql.cli.views.scores import print_evaluation, print_json, print_next_steps

    _check_form(names, target, training)
    outputs.check_workbook(excel, *names, db)
    data, read, model = names[-1], column_format.options(), None
    parts = _FOLDS if folds is None else folds
    dealing: dict[str, Any] = {"group_by": group_by, "order_by": order_by}
    with database(db) as con, working("Evaluating") as report, training.explaining_commas():
        options = training.keywords() | adjustments.for_training
        if target is None:
            model = adjustments.apply(nbsql.load(names[0], con=con))
        elif excel:
            _refuse_a_pipe(data)
            trained = nbsql.train(data, target, progress=report, con=con, read=read, **options)
            model = adjustments.apply(trained)
        if target is not None:
            options |= dealing | {"adjust": adjustments.apply, "progress": report}
            evaluation = nbsql.cross_validate(
                data, target, parts, seed, con=con, read=read, **options
            )
        elif model and (folds, group_by, order_by) == (None, None, None):
            evaluation = model.evaluate(data, partial=partial, con=con, read=read)
        elif model:
            evaluation = model.cross_validate(data, parts, seed, con=con, read=read, **dealing)
        if excel and model:
            report(0, 0, "Writing the workbook")
            model.to_excel(excel, evaluation=evaluation)
    if as_json:
        print_json(evaluation)
        return
    print_evaluation(evaluation, everything)
    common = _typed({"db": db} | vars(column_format) | vars(adjustments))
    learn = [data if target else "TRAINING_DATA", "--target", evaluation.target, *common]
    learn += _typed(vars(training))
    again = _typed({"folds": folds} | dealing)
    print_next_steps(
        evaluation,
        tuned=bool(training.tune or (model and model.tables.classes.offsets is not None)),
        retry=["evaluate", *learn, *again] if target else ["train", *learn, "-o", "NEW_MODEL"],
        go_on=["train", *learn] if target else ["predict", names[0], "NEW_DATA", *common],
    )
    if excel:
        layout.heading(f"Wrote the workbook {excel}")


def _typed(options: Mapping[str, Any]) -> list[str]:
    """The words that give these options again."""
    words = []
    for name, given in options.items():
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            words += [flag] if value is True else [flag, str(value)]
    return words


def _check_form(names: list[str], target: str | None, training: Training) -> None:
    if len(names) != (2 if target is None else 1):
        raise NbsqlError("Give MODEL and DATA, or else DATA alone with --target COLUMN.")
    if target is None and (given := training.keywords()):
        options = ", ".join(f"--{name.replace('_', '-')}" for name in given)
        raise NbsqlError(f"MODEL is trained already. For {options}, give DATA and --target.")


def _refuse_a_pipe(data: str) -> None:
    if data == "-" or Path(data).is_fifo():
        raise NbsqlError("With --excel DATA is read twice. Give a file, not a pipe.")
