"""How good a model is, in plain sentences that name no command."""

import math
from collections.abc import Iterator

from nbsql.evaluation.findings import Findings, Rate
from nbsql.model.derived import TIE
from nbsql.model.figures import percent

# A posterior this near the observed rate is good enough to act on.
_NEAR = 0.05


def verdict(found: Findings) -> Iterator[str]:
    yield _against_the_baseline(found)
    if found.by_costs and not beats_the_baseline(found):
        yield "It is set to avoid the worse kind of mistake, so accuracy is not its aim."
    yield from _about_the_positive(found)
    if found.calibration_error is not None:
        yield _about_the_posteriors(found, found.calibration_error)
    for name in found.give_aways:
        yield (
            f"'{name}' gives the class away by itself. If it is only known afterwards, these"
            " figures are too good to be true."
        )


def beats_the_baseline(found: Findings) -> bool:
    return found.accuracy > found.baseline_accuracy + TIE


def _against_the_baseline(found: Findings) -> str:
    commonest = max(found.classes, key=lambda score: score.n).label
    right = f"The model is right {percent(found.accuracy)} of the time"
    always = f"always answering '{commonest}'"
    baseline = percent(found.baseline_accuracy)
    if abs(found.accuracy - found.baseline_accuracy) <= TIE:
        return f"{right}, which is no better than the baseline of {always}."
    side = "above" if beats_the_baseline(found) else "below"
    return f"{right}, which is {side} the baseline: {always} gets {baseline}."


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


def _about_the_posteriors(found: Findings, error: float) -> str:
    if (band := worst_band(found)) is None:
        off = f"Its probabilities are off by {100 * error:.1f} points on average"
        return f"{off}." if error <= _NEAR else f"{off}, which on so few rows may be chance."
    about = "its answer" if found.positive is None else f"'{found.positive}'"
    return (
        f"It is too {'sure of itself' if _is_too_sure(found, band) else 'cautious'}: where it gives"
        f" {about} about {percent(band.predicted)}, that comes true {percent(band.observed)} of"
        " the time."
    )


def worst_band(found: Findings) -> Rate | None:
    """The band that does most to make the posteriors mislead, if they do, beyond chance."""
    if (found.calibration_error or 0) <= _NEAR / 2:
        return None
    misleading = [band for band in found.rates if _gap(band) > _NEAR + 2 * _noise(band)]
    return max(misleading, key=lambda band: band.n * _gap(band), default=None)


def _is_too_sure(found: Findings, band: Rate) -> bool:
    """Of two classes, a posterior is sure as far as it is from the positive class's share."""
    if found.positive is None:
        return band.predicted > band.observed
    share = sum(each.n * each.observed for each in found.rates) / sum(e.n for e in found.rates)
    return (band.predicted > band.observed) == (band.predicted > share)


def _gap(band: Rate) -> float:
    return abs(band.predicted - band.observed)


def _noise(band: Rate) -> float:
    return math.sqrt(max(p * (1 - p) for p in (band.predicted, band.observed)) / band.n)
