"""The commands that judge a model by rows: `evaluate` and `check`."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import nbsql
from nbsql.cli import parsing, terminal
from nbsql.cli.options import (
    Adjustments,
    DataName,
    Db,
    Everything,
    Excel,
    ModelName,
    Partial,
    ReadFlags,
    Training,
    typed,
)
from nbsql.cli.progress import working
from nbsql.cli.terminal import quoted
from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError
from nbsql.model.figures import count, percent
from nbsql.training.options import KIND_OPTIONS

if TYPE_CHECKING:
    from nbsql.evaluation.report import Evaluation


Command = tuple[list[str], dict[str, Any]]
"""A command's first words, and its options by name."""

_FOLDS = 10
_CLEARLY_BETTER = 0.03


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
    read_flags: ReadFlags,
) -> None:
    """Measure how well a model predicts.

    \b
    nbsql evaluate MODEL DATA             on rows that training did not see
    nbsql evaluate MODEL DATA --folds 10  cross-validate the model's roles and settings
    nbsql evaluate DATA --target COLUMN   cross-validate train, with any of its options
    """
    from nbsql.cli import outputs
    from nbsql.cli.views import layout
    from nbsql.cli.views.scores import print_evaluation, print_json

    _check_form(names, target, training)
    outputs.check_workbook(excel, *names, db)
    data, read, model = names[-1], read_flags.options(), None
    parts = _FOLDS if folds is None else folds
    dealing: dict[str, Any] = {"group_by": training.group_by, "order_by": order_by}
    with outputs.database(db) as con, working("Evaluating") as report, training.explaining_commas():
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
        elif model and (folds, training.group_by, order_by) == (None, None, None):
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
    if excel:
        layout.heading(f"Wrote the workbook {excel}")

    given = {"db": db} | vars(read_flags) | vars(adjustments)
    learn = {"target": evaluation.target} | given | vars(training)
    if target is None:
        new_model = "NEW_MODEL" if db else "NEW_MODEL.parquet"
        retry = ["train", "TRAINING_DATA"], learn | {"output": new_model}
        use = ["predict", names[0], "NEW_DATA"], given | {"partial": partial or None}
    else:
        again = {"folds": folds, "seed": seed or None, "order_by": order_by}
        retry, use = (["evaluate", data], learn | again), (["train", data], learn)
    _print_next_step(evaluation, None if model and model.tables.given else retry, use)


def _print_next_step(evaluation: "Evaluation", retry: Command | None, use: Command) -> None:
    """The one command to type next: `retry` with better options, or else `use`."""
    from nbsql.cli.views import layout
    from nbsql.evaluation.findings import give_away_warning

    layout.heading("Next")
    is_poor = evaluation.worst_band or not (evaluation.beats_the_baseline or evaluation.by_costs)
    if retry and evaluation.give_aways:
        for name in evaluation.give_aways:
            layout.say(give_away_warning(name), "yellow")
        command, changes = retry, _without(evaluation.give_aways, retry[1])
    elif retry and is_poor and not evaluation.tuned:
        layout.say("Tuning keeps the model from counting evidence twice:")
        command, changes = retry, {"powers": None, "tune": True}
    elif better := _better_threshold(evaluation):
        aim, threshold = better
        layout.say(f"To {aim}, move the threshold:")
        # Costs and a threshold both choose the class, so only one may be given.
        command, changes = use, {"costs": None, "threshold": f"{threshold:g}"}
    else:
        layout.say("Use the model:")
        command, changes = use, {}
    words, options = command
    kept = {name: value for name, value in options.items() if name not in changes}
    layout.code(quoted("nbsql", *words, *typed(kept | changes)))


def _better_threshold(evaluation: "Evaluation") -> tuple[str, float] | None:
    """An aim and a threshold that clearly beats the model's: in cost if it has costs, or in F1."""
    from nbsql.evaluation.findings import rounded_down

    if evaluation.roc_auc is None or evaluation.unpredicted:
        return None
    if (cut := evaluation.cheapest) and evaluation.cost is not None:
        is_cheaper = cut.cost < (1 - _CLEARLY_BETTER) * evaluation.cost
        aim = f"bring the cost down to {count(cut.cost)}"
        return (aim, rounded_down(cut.threshold)) if is_cheaper else None
    [own] = [score.f1 or 0 for score in evaluation.classes if score.label == evaluation.positive]
    cut = max(evaluation.round_cuts, key=lambda cut: cut.f1, default=None)
    if cut and cut.f1 > own + _CLEARLY_BETTER:
        return f"find {percent(cut.recall)} of '{evaluation.positive}'", cut.threshold
    return None


def _without(columns: tuple[str, ...], options: dict[str, Any]) -> dict[str, Any]:
    """The changes to the options that exclude these columns, and leave none that uses them."""

    dropped = set(map(name_key, columns))

    def kept(names: list[str] | None) -> list[str]:
        return [name for name in names or () if name_key(name) not in dropped]

    changed: dict[str, Any] = {"powers": None}
    for option in ("features", *KIND_OPTIONS):
        names = kept(parsing.items(options[option]))
        changed[option] = _as_list(names) if names else None
    changed["pairs"] = [p for p in options["pairs"] or () if len(kept(parsing.items([p]))) == 2]
    changed["edges"] = [e for e in options["edges"] or () if kept([e.rpartition("=")[0]])]
    return changed | {"exclude": [*(options["exclude"] or ()), _as_list(columns)]}


def _as_list(names: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()


def _check_form(names: list[str], target: str | None, training: Training) -> None:
    if len(names) != (2 if target is None else 1):
        raise NbsqlError("Give MODEL and DATA, or else DATA alone with --target COLUMN.")
    if target is None and (given := [name for name in training.keywords() if name != "group_by"]):
        options = ", ".join(f"--{name.replace('_', '-')}" for name in given)
        raise NbsqlError(f"MODEL is trained already. For {options}, give DATA and --target.")


def _refuse_a_pipe(data: str) -> None:
    if data == "-" or Path(data).is_fifo():
        raise NbsqlError("With --excel DATA is read twice. Give a file, not a pipe.")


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
    read_flags: ReadFlags,
) -> None:
    """Check that new rows are like those of training.

    Prints each column's gaps, unseen and outside values, and each feature's drift. The exit status
    is 0 if the rows fit, 3 if a feature has drifted or has too many unseen and outside values, and
    1 if the rows cannot be scored at all.
    """
    from nbsql.api.checking import fit
    from nbsql.api.data import Data
    from nbsql.cli import outputs
    from nbsql.cli.views.scores import print_fit

    share = parsing.number("--tolerate", tolerate)
    if not 0 <= share <= 1:
        raise NbsqlError(f"--tolerate is a share from 0 to 1, such as 5%, not {tolerate}.")
    with outputs.database(db) as con, working("Checking"):
        model, rows = nbsql.load(name, con=con), Data(data, con, read_flags.options())
        found = fit(model, rows, partial, share, parsing.items(exclude) or ())
    for note in found.notes:
        terminal.note(note)
    if as_json:
        print(json.dumps(asdict(found), indent=2))
    else:
        print_fit(found)
    if not found.fits:
        raise Exit(_MISFIT)
