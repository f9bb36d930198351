"""What an evaluation finds: its figures, and its verdict on them in plain sentences.

`sql/metrics` defines every figure. Counts are sums of weights.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from nbsql.model.derived import TIE
from nbsql.model.figures import count, percent

# A posterior this near the observed rate is good enough to act on.
_NEAR = 0.05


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
class Coverage:
    """One row of `nb_coverage`: the share of rows that reach a confidence, and their accuracy."""

    min_confidence: float
    coverage: float
    accuracy: float | None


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
    """Notes on reading the data, and then the `method_notes`."""
    coverage: tuple[Coverage, ...] = ()
    cost: float | None = None
    """The total cost of the predictions. None unless the model has costs."""
    tuned: bool = False
    groups: float | None = None
    """How many separate groups of rows were dealt among the folds."""
    method_notes: tuple[str, ...] = ()
    """What was kept together, and anything else about the folds that bears on the figures."""

    @property
    def verdict(self) -> tuple[str, ...]:
        """How good the model is, in plain sentences, with the `warnings` first."""
        sentences = (
            *self.warnings,
            _against_the_baseline(self),
            *_about_the_costs(self),
            *_about_the_positive(self),
            *_about_the_posteriors(self),
            *self.method_notes,
        )
        return tuple(dict.fromkeys(sentences))

    @property
    def warnings(self) -> tuple[str, ...]:
        """The sentences of the verdict that call for action."""
        found = [give_away_warning(name) for name in self.give_aways]
        is_below = self.answered_accuracy < self.baseline_accuracy - TIE
        if is_below and self.answered and not self.by_costs:
            found += [_against_the_baseline(self), _remedy(self)]
        return tuple(found)

    @property
    def answered(self) -> float:
        """The share of the rows that got a prediction."""
        return 1 - self.unpredicted / self.n

    @property
    def answered_accuracy(self) -> float:
        """The accuracy on those rows."""
        return self.accuracy / self.answered if self.accuracy else 0.0

    @property
    def beats_the_baseline(self) -> bool:
        return self.answered_accuracy > self.baseline_accuracy + TIE

    @property
    def cheapest(self) -> Threshold | None:
        """The threshold of least cost, for a model that has costs and two classes."""
        if self.cost is None:
            return None
        return min(self.thresholds, key=lambda cut: cut.cost, default=None)

    @property
    def worst_band(self) -> Rate | None:
        """The band whose posteriors mislead most, if any do by more than chance explains."""
        if (self.calibration_error or 0) <= _NEAR / 2:
            return None
        # The rows of a group rise and fall together, so they count as one.
        groups_a_row = (self.groups or self.n) / self.n

        def gap(band: Rate) -> float:
            return abs(band.predicted - band.observed)

        def standard_error(band: Rate) -> float:
            variance = max(p * (1 - p) for p in (band.predicted, band.observed))
            return math.sqrt(variance / (band.n * groups_a_row))

        misleading = [band for band in self.rates if gap(band) > _NEAR + 2 * standard_error(band)]
        return max(misleading, key=lambda band: band.n * gap(band), default=None)


def give_away_warning(column: str) -> str:
    """What to say of a column that gives the class away."""
    return (
        f"'{column}' gives the class away by itself. If it is only known afterwards, leave it out:"
        " a model that uses it looks better than it is."
    )


def rounded_down(threshold: float) -> float:
    """A threshold to three significant figures, which still flags the rows that have it."""
    scale = 10.0 ** (2 - math.floor(math.log10(max(threshold, 1e-100))))
    return float(f"{math.floor(threshold * scale + TIE) / scale:.3g}")


def _against_the_baseline(found: Findings) -> str:
    if found.unpredicted == found.n:
        return "The model answers none of the rows."
    right = f"The model is right {percent(found.accuracy)} of the time"
    if found.unpredicted:
        right = (
            f"The model answers {percent(found.answered)} of the rows, and is right about"
            f" {percent(found.answered_accuracy)} of those"
        )
    always = f"always answering '{max(found.classes, key=lambda score: score.n).label}'"
    if abs(found.answered_accuracy - found.baseline_accuracy) <= TIE:
        return f"{right}, which is no better than the baseline of {always}."
    side = "above" if found.beats_the_baseline else "below"
    return (
        f"{right}, which is {side} the baseline: {always} gets {percent(found.baseline_accuracy)}."
    )


def _remedy(found: Findings) -> str:
    """The next step for a model that is below the baseline."""
    if not found.tuned:
        return "Tuning usually mends that: train again with --tune, or tune=True in Python."
    if (found.roc_auc or 0) > 0.5 + _NEAR:
        return (
            f"Use it to rank the rows by their probability of '{found.positive}', or choose a"
            " threshold, rather than taking its likeliest class."
        )
    return "It is tuned already, so it needs more rows, or columns that say more about the class."


def _about_the_costs(found: Findings) -> Iterator[str]:
    if found.by_costs and not found.beats_the_baseline:
        yield "It is set to avoid the worse kind of mistake, so accuracy is not its aim."
    if found.cost is not None:
        each = found.cost / found.n
        yield f"Its predictions cost {count(found.cost)} in all, or {each:,.4g} a row."
    if cut := found.cheapest:
        yield (
            f"The cheapest threshold for '{found.positive}' on these rows is"
            f" {100 * rounded_down(cut.threshold):.3g}%, which costs {count(cut.cost)}."
        )


def _about_the_positive(found: Findings) -> Iterator[str]:
    if found.roc_auc is None:
        return
    [score] = [score for score in found.classes if score.label == found.positive]
    if score.predicted:
        yield (
            f"It finds {percent(score.recall)} of the '{score.label}' rows. Of the rows that it"
            f" calls '{score.label}', {percent(score.precision)} are, against"
            f" {percent(score.n / found.n)} of all rows."
        )
    else:
        yield f"It never answers '{score.label}'."
    yield (
        f"It ranks a '{score.label}' row above another row {percent(found.roc_auc)} of the time,"
        " where chance would get 50%."
    )


def _about_the_posteriors(found: Findings) -> Iterator[str]:
    if band := found.worst_band:
        about = "its answer" if found.positive is None else f"'{found.positive}'"
        yield (
            f"It is too {'sure of itself' if _is_too_sure(found, band) else 'cautious'}: where it"
            f" gives {about} about {percent(band.predicted)}, that comes true"
            f" {percent(band.observed)} of the time."
        )
    elif (error := found.calibration_error) is not None:
        off = f"Its probabilities are off by {100 * error:.1f} points on average"
        yield f"{off}." if error <= _NEAR else f"{off}, which on so few rows may be chance."


def _is_too_sure(found: Findings, band: Rate) -> bool:
    """Of two classes, a posterior is the surer the further it is from the class's share."""
    if found.positive is None:
        return band.predicted > band.observed
    share = sum(each.n * each.observed for each in found.rates) / sum(e.n for e in found.rates)
    return (band.predicted > band.observed) == (band.predicted > share)
