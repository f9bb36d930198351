"""The commands that make a model: `train`, `given` and `update`."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from typer import Argument, Option

import nbsql
from nbsql.cli import parsing
from nbsql.cli.options import (
    Adjustments,
    DataName,
    Db,
    Excel,
    ModelName,
    ModelOutput,
    ReadFlags,
    Training,
    typed,
)
from nbsql.cli.progress import working
from nbsql.cli.terminal import quoted
from nbsql.errors import NbsqlError
from nbsql.model.figures import percent
from nbsql.training.options import TrainOptions

if TYPE_CHECKING:
    import pyarrow as pa

    from nbsql.api.model import Model
    from nbsql.evaluation.report import Evaluation


_FOLDS = 5
_SAMPLE_ROWS = 2000
_FEWEST_ROWS, _MOST_ROWS = 50, 2_000_000


def train(
    data: DataName,
    *,
    target: Annotated[str, Option("--target", "-t", metavar="COLUMN", help="What to predict.")],
    output: ModelOutput = None,
    excel: Excel = None,
    db: Db = None,
    training: Training,
    adjustments: Adjustments,
    read_flags: ReadFlags,
) -> None:
    """Train a model, and say what became of each column.

    With neither -o nor --excel, sales.csv gives sales.model.parquet, unless that file exists.
    COLUMNS are separated by commas, and an option that takes them may be repeated.
    """
    from nbsql.api.data import Data
    from nbsql.api.training import train_table
    from nbsql.cli import outputs
    from nbsql.cli.views import layout
    from nbsql.cli.views.summary import print_summary

    if output is None and excel is None:
        output = outputs.unused_name(data)
    outputs.check_workbook(excel, data, db)
    options = training.keywords() | adjustments.for_training
    tune, read = bool(options.pop("tune", False)), read_flags.options()
    with outputs.database(db, outputs.access_for(output, db, data)) as con:
        if output is not None:
            outputs.check_model(output, con, data, db)
        with working("Training") as report, training.explaining_commas():
            chosen = TrainOptions.of(target, options)
            with Data(data, con, read).open(chosen.roles, chosen.used) as (work, table):
                trained = train_table(work, table, chosen, tune, report)
                sample = table.sample(work, _SAMPLE_ROWS)
            model, review = adjustments.apply(trained), _Review.of(trained, sample)
            with outputs.saving(model, output, con):
                if excel is not None:
                    report(0, 0, "Cross-validating")
                    options |= {"tune": tune, "adjust": adjustments.apply, "con": con, "read": read}
                    judged = _judged(model, data, **options)
                    report(0, 0, "Writing the workbook")
                    source = None if data == "-" else Path(data).name
                    model.to_excel(excel, evaluation=judged, source=source)
    print_summary(model.tables)
    layout.say()
    for note in model.notes:
        layout.say(note)
    if excel is not None:
        layout.say(f"Wrote the workbook {excel}", "bold")
    if output is None:
        layout.say("To keep the model for nbsql predict too, add -o MODEL.parquet.")
    else:
        layout.say(f"Saved the model as {output}", "bold")
    again = {"target": target, "output": output, "excel": excel, "db": db}
    again |= vars(read_flags) | vars(adjustments) | vars(training) | {"powers": None}
    _print_warnings(model, review, None if tune else ["train", data, *typed(again), "--tune"])


@dataclass(frozen=True)
class _Review:
    """What a sample of the training rows shows about their model."""

    rows: float
    accuracy: float
    baseline: float
    """The accuracy of always giving the commonest class."""
    give_aways: tuple[str, ...]

    @classmethod
    def of(cls, model: "Model", sample: "pa.Table") -> Self:
        import numpy as np

        from nbsql.evaluation import leaks
        from nbsql.evaluation.measuring import weights_of

        if len(model.tables.classes.labels) < 2:
            return cls(len(sample), 1, 1, ())
        tables, scorer = model.tables, model.scorer
        actual = scorer.class_indexes(sample[tables.settings.target].combine_chunks())
        weights = weights_of(tables, sample) * (actual >= 0)
        chosen = scorer.predict(scorer.encode(sample)).chosen
        by_class = np.bincount(actual.clip(0), weights, minlength=1)
        rows = by_class.sum() or 1
        filled = leaks.filled_counts(tables, sample, actual, weights)
        give_aways = leaks.find(tables, filled)
        return cls(rows, weights[chosen == actual].sum() / rows, by_class.max() / rows, give_aways)

    @property
    def is_below_the_baseline(self) -> bool:
        """Whether it is so by five points and by three standard errors."""
        return self.baseline - self.accuracy > max(0.05, 3 * 0.5 / self.rows**0.5)


def _print_warnings(model: "Model", review: _Review, tuning: list[str] | None) -> None:
    """Last, where they will be read. `tuning` is the command that would tune the model."""
    from nbsql.cli.views import layout
    from nbsql.evaluation.findings import give_away_warning

    if not model.tables.terms:
        layout.say("No column counts as evidence, so every row will get the priors.", "yellow")
    if len(model.tables.classes.labels) < 2:
        layout.say(
            "With one class the model cannot predict, until an update adds another.", "yellow"
        )
    if tuning and review.is_below_the_baseline:
        layout.say(
            f"On a sample of its own rows, the model is right {percent(review.accuracy)} of the"
            f" time. Always giving the commonest class is right {percent(review.baseline)} of the"
            " time. Tuning usually mends that:",
            "yellow",
        )
        layout.code(quoted("nbsql", *tuning))
    for name in review.give_aways:
        layout.say(f"{give_away_warning(name)} Use --exclude.", "yellow")


def _judged(model: "Model", data: str, **options: Any) -> "Evaluation | None":
    """The workbook's evaluation, where the rows can be read again and are enough to tell."""

    classes = model.tables.classes
    is_pipe = data == "-" or Path(data).is_fifo()
    if is_pipe or len(classes.n) < 2 or not _FEWEST_ROWS <= classes.n.sum() <= _MOST_ROWS:
        return None
    # A few rows of large weight make too few folds.
    with suppress(NbsqlError):
        return nbsql.cross_validate(data, model.tables.settings.target, _FOLDS, **options)
    return None


def given(
    problem: Annotated[str, Argument(metavar="FILE", help="The figures, or a --db table of them.")],
    *,
    priors: Annotated[
        list[str] | None,
        Option(metavar="CLASS=P,...", help="Priors for all classes. Without them, all are equal."),
    ] = None,
    target: Annotated[
        str, Option("--target", "-t", metavar="NAME", help="What the class is called.")
    ] = "class",
    output: ModelOutput = None,
    excel: Excel = None,
    db: Db = None,
    read_flags: ReadFlags,
) -> None:
    """Make a model from given probabilities or means, with no rows.

    FILE has the columns feature and class, then value and probability, or mean with variance or
    stddev. A figure may be written 0.25, 25% or 1/4.
    """
    from nbsql.cli import outputs
    from nbsql.cli.views import layout
    from nbsql.cli.views.summary import print_summary

    shares = None if priors == ["equal"] else parsing.numbered("--priors", priors, "CLASS=PRIOR")
    if output is None and excel is None:
        output = outputs.unused_name(problem)
    outputs.check_workbook(excel, problem, db)
    with outputs.database(db, outputs.access_for(output, db, problem)) as con:
        if output is not None:
            outputs.check_model(output, con, problem, db)
        model = nbsql.given(problem, shares, target, con=con, read=read_flags.options())
        with outputs.saving(model, output, con):
            if excel is not None:
                model.to_excel(excel)
    print_summary(model.tables)
    layout.say()
    if priors is None:
        layout.say("The classes count as equally likely. If they are not, add --priors.", "yellow")
    if excel is not None:
        layout.say(f"Wrote the workbook {excel}", "bold")
    if output is not None:
        layout.say(f"Saved the model as {output}", "bold")


def update(
    name: ModelName,
    data: DataName,
    *,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="MODEL", help="Save here, and leave MODEL as it is."),
    ] = None,
    db: Db = None,
    read_flags: ReadFlags,
) -> None:
    """Add new rows to a model.

    The roles, settings and bin edges stay. MODEL is replaced only once the update has succeeded.
    """
    from nbsql.cli import outputs
    from nbsql.cli.views import layout
    from nbsql.cli.views.summary import print_changes
    from nbsql.files.guard import ChangedMeanwhile, user_path

    destination = output or name
    with outputs.database(db, outputs.access_for(destination, db, name)) as con:
        outputs.check_model(destination, con, data, db)
        while True:
            try:
                # Loaded inside the block, which fails if another update is saved first.
                with working("Updating"), outputs.model_draft(destination, con) as draft:
                    before = nbsql.load(name, con=con)
                    after = before.update(data, con=con, read=read_flags.options())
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
