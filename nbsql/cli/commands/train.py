from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from typer import Option

from nbsql.cli.naming import unused_name
from nbsql.cli.options import Adjustments, DataName, Db, Excel, ModelOutput, ReadingFlags
from nbsql.cli.terminal import quoted
from nbsql.cli.training import Training, typed
from nbsql.errors import NbsqlError

if TYPE_CHECKING:
    import pyarrow as pa

    from nbsql.api.model import Model
    from nbsql.evaluation import Evaluation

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
    from nbsql.api.data import Data
    from nbsql.api.training import train_and_sample
    from nbsql.cli import outputs
    from nbsql.cli.database import database
    from nbsql.cli.progress import working
    from nbsql.cli.views import layout
    from nbsql.cli.views.summary import print_summary
    from nbsql.training.options import TrainOptions

    if output is None and excel is None:
        output = unused_name(data)
    outputs.check_workbook(excel, data, db)
    options = training.keywords() | adjustments.for_training | {"group_by": group_by}
    tune, read = bool(options.pop("tune", False)), column_format.options()
    with database(db, outputs.access_for(output, db, data)) as con:
        if output is not None:
            outputs.check_model(output, con, data, db)
        with working("Training") as report, training.explaining_commas():
            chosen = TrainOptions.of(target, options)
            trained, sample = train_and_sample(Data(data, con, read), chosen, tune, report)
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
    again = {"target": target, "output": output, "excel": excel, "db": db, "group_by": group_by}
    again |= vars(column_format) | vars(adjustments) | vars(training) | {"powers": None}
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
    from nbsql.evaluation import give_away_warning
    from nbsql.model.figures import percent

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
    from nbsql import cross_validate

    classes = model.tables.classes
    is_pipe = data == "-" or Path(data).is_fifo()
    if is_pipe or len(classes.n) < 2 or not _FEWEST_ROWS <= classes.n.sum() <= _MOST_ROWS:
        return None
    # A few rows of large weight make too few folds.
    with suppress(NbsqlError):
        return cross_validate(data, model.tables.settings.target, _FOLDS, **options)
    return None
