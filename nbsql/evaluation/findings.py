"""What an evaluation finds. `sql/metrics` defines every figure; counts are sums of weights."""

from dataclasses import dataclass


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


@dataclass(frozen=True)
class Metrics:
    """The row of `nb_evaluate`."""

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


@dataclass(frozen=True)
class Findings(Metrics):
    target: str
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
    by_costs: bool = False
    """Whether a threshold or costs chose the predictions, rather than the largest posterior."""
    give_aways: tuple[str, ...] = ()
    """The columns that decide the class by themselves."""
    folds: int | None = None
    """None for held-out rows."""
    notes: tuple[str, ...] = ()
    """What the data's owner should hear."""
