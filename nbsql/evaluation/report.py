"""How good a model is. Every figure is defined in `sql/metrics`; counts are sums of weights."""

import textwrap
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from nbsql.evaluation.verdict import verdict

if TYPE_CHECKING:
    import pandas as pd

UNPREDICTED = "(unpredicted)"


@dataclass(frozen=True)
class ClassScore:
    """One row of `nb_class_scores`. A share of no rows is None."""

    label: str
    n: float
    """Rows of this class."""
    predicted: float
    """Rows given this class."""
    precision: float | None
    recall: float | None
    f1: float | None
    known: bool
    """False for a class that the rows have and the model does not."""


@dataclass(frozen=True)
class RocPoint:
    false_positive_rate: float
    true_positive_rate: float


@dataclass(frozen=True)
class Threshold:
    """One row of `nb_thresholds`: the rows whose posterior of the positive class reaches a cut."""

    threshold: float
    flagged: float
    precision: float
    recall: float | None
    false_positive_rate: float | None
    lift: float | None
    f1: float
    cost: float
    """Of all the rows, by the model's costs, or else 1 for each error."""


@dataclass(frozen=True)
class Rate:
    """One row of `nb_calibration`: a band's mean posterior, and how often it came true."""

    low: float
    high: float
    n: float
    predicted: float
    observed: float


@dataclass(frozen=True, repr=False)
class Evaluation:
    target: str
    n: float
    """Rows that have a class, `unpredicted` and `unknown` ones included."""
    accuracy: float
    baseline_accuracy: float
    """The accuracy of always answering these rows' commonest class."""
    balanced_accuracy: float
    macro_f1: float
    log_loss: float
    roc_auc: float | None
    """None unless the model has two classes, and the rows have both."""
    unpredicted: float
    """Rows with no prediction. They count as wrong."""
    unknown: float
    """Rows of a class that the model does not know. They count as wrong."""
    unlabelled: float
    """Rows with no class, which cannot be judged."""
    pr_auc: float | None
    """The average precision. None where `roc_auc` is."""
    brier: float
    calibration_error: float | None
    """None if every class is impossible in every row."""
    classes: tuple[ClassScore, ...]
    """The model's classes in display order, then the unknown ones."""
    confusion: tuple[tuple[float, ...], ...]
    """A row for each of `classes`, with a count for each of `predictions`."""
    positive: str | None
    """Of two classes, the one that `thresholds`, `roc` and `rates` are about. Otherwise None."""
    thresholds: tuple[Threshold, ...]
    """About 200 at most, falling. Empty where `positive` is None."""
    rates: tuple[Rate, ...]
    """Up to ten bands of the posterior of `positive`, or else of each row's likeliest class."""
    give_aways: tuple[str, ...] = ()
    """The columns that decide the class by themselves."""
    folds: int | None = None
    """None for held-out rows."""
    notes: tuple[str, ...] = ()
    """What the data's owner should hear."""

    @property
    def verdict(self) -> tuple[str, ...]:
        """How good the model is, in plain sentences."""
        return tuple(verdict(self))

    @property
    def roc(self) -> tuple[RocPoint, ...]:
        """From (0, 0) to (1, 1). Empty where `roc_auc` is None."""
        if self.roc_auc is None:
            return ()
        cuts = (RocPoint(cut.false_positive_rate or 0, cut.recall or 0) for cut in self.thresholds)
        return (RocPoint(0, 0), *cuts)

    @property
    def round_cuts(self) -> tuple[Threshold, ...]:
        """The thresholds 90%, 80% and so on to 10%, where they flag any row."""
        lowest = {
            tenths / 10: cut
            for tenths in range(9, 0, -1)
            for cut in self.thresholds
            if cut.threshold >= tenths / 10
        }
        return tuple(replace(cut, threshold=at) for at, cut in lowest.items())

    @property
    def labels(self) -> tuple[str, ...]:
        """The headings of the confusion matrix's rows."""
        return tuple(score.label for score in self.classes)

    @property
    def predictions(self) -> tuple[str, ...]:
        """The headings of its columns: the model's classes, then UNPREDICTED if any row is."""
        known = tuple(score.label for score in self.classes if score.known)
        return (*known, UNPREDICTED) if self.unpredicted else known

    @property
    def method(self) -> str:
        """How the figures were made, for a heading."""
        rows = f"{self.n:,.10g} rows"
        return f"{self.folds}-fold cross-validation on {rows}" if self.folds else rows

    @property
    def figures(self) -> tuple[tuple[str, float], ...]:
        """The metrics that apply, by the names that people read."""
        named = {
            "Accuracy": self.accuracy,
            "Baseline accuracy": self.baseline_accuracy,
            "Balanced accuracy": self.balanced_accuracy,
            "Macro F1": self.macro_f1,
            "Log loss": self.log_loss,
            "ROC AUC": self.roc_auc,
            "PR AUC": self.pr_auc,
            "Brier score": self.brier,
            "Calibration error": self.calibration_error,
        }
        return tuple((name, value) for name, value in named.items() if value is not None)

    @property
    def left_over(self) -> tuple[tuple[str, float], ...]:
        """The counts of rows out of the ordinary, where there are any."""
        named = {
            "Unpredicted rows": self.unpredicted,
            "Rows of an unknown class": self.unknown,
            "Rows without a class": self.unlabelled,
        }
        return tuple((name, count) for name, count in named.items() if count)

    @property
    def class_scores(self) -> "pd.DataFrame":
        """`classes` as a DataFrame, indexed by class."""
        import pandas as pd

        return pd.DataFrame(self.classes).set_index("label").rename_axis("class")

    @property
    def confusion_matrix(self) -> "pd.DataFrame":
        """`confusion` as a DataFrame: actual classes down, predicted ones across."""
        import pandas as pd

        matrix = pd.DataFrame(self.confusion, list(self.labels), list(self.predictions))
        return matrix.rename_axis(index="actual", columns="predicted")

    def __repr__(self) -> str:
        lines = [f"Evaluation of {self.target!r}: {self.method}"]
        lines += [f"  {name:<25}{value:.4f}" for name, value in self.figures]
        lines += [f"  {name:<25}{count:,.10g}" for name, count in self.left_over]
        scores = self.class_scores[["n", "precision", "recall", "f1"]].astype(float)
        table = scores.rename_axis(None).to_string(
            max_rows=20, na_rep="-", float_format="{:.3f}".format, formatters={"n": "{:,g}".format}
        )
        return "\n".join([*lines, "", table, "", textwrap.fill(" ".join(self.verdict), 88)])
