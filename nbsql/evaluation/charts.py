"""The curves of an evaluation. A dashed line shows chance, or perfect calibration."""

from typing import TYPE_CHECKING

from nbsql.display.plot_figure import new_figure, plain
from nbsql.evaluation.findings import Findings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SHARES = (-0.02, 1.02)


def plot_findings(found: Findings) -> "Figure":
    if found.roc_auc is None:
        figure = new_figure(5, 4.5)
        _calibration(figure.add_subplot(), found)
    else:
        figure = new_figure(9, 8)
        for place, draw in enumerate((_roc, _precision_and_recall, _lift, _calibration), 1):
            draw(figure.add_subplot(2, 2, place), found)
    about = "the likeliest class" if found.positive is None else plain(found.positive)
    figure.suptitle(f"{plain(found.target)}: {about}")
    return figure


def _roc(panel: "Axes", found: Findings) -> None:
    points = [(0, 0), *((cut.false_positive_rate, cut.recall) for cut in found.thresholds)]
    panel.plot(*zip(*points, strict=True))
    _guide(panel, 0, 1)
    panel.set(title=f"ROC (area {found.roc_auc:.3f})", xlim=_SHARES, ylim=_SHARES)
    panel.set(xlabel="false positive rate", ylabel="recall")


def _precision_and_recall(panel: "Axes", found: Findings) -> None:
    points = [(cut.recall, cut.precision) for cut in found.thresholds]
    panel.plot(*zip((0, points[0][1]), *points, strict=True), drawstyle="steps-pre")
    _guide(panel, found.thresholds[-1].precision, found.thresholds[-1].precision)
    panel.set(title=f"Precision and recall (area {found.pr_auc:.3f})", xlim=_SHARES, ylim=_SHARES)
    panel.set(xlabel="recall", ylabel="precision")


def _lift(panel: "Axes", found: Findings) -> None:
    rows = found.thresholds[-1].flagged
    panel.plot(*zip(*((cut.flagged / rows, cut.lift) for cut in found.thresholds), strict=True))
    _guide(panel, 1, 1)
    panel.set(title="Lift", xlim=_SHARES, ylim=(0, None))
    panel.set(xlabel="share of the rows flagged", ylabel="times the average rate")


def _calibration(panel: "Axes", found: Findings) -> None:
    """A point's area shows how many rows its band has."""
    predicted, observed = [r.predicted for r in found.rates], [r.observed for r in found.rates]
    panel.plot(predicted, observed)
    panel.scatter(predicted, observed, [10 + 300 * rate.n / found.n for rate in found.rates])
    _guide(panel, 0, 1)
    error = "" if found.calibration_error is None else f" (error {found.calibration_error:.3f})"
    panel.set(title=f"Calibration{error}", xlim=_SHARES, ylim=_SHARES)
    panel.set(xlabel="predicted rate", ylabel="observed rate")


def _guide(panel: "Axes", left: float, right: float) -> None:
    panel.plot([0, 1], [left, right], color="0.6", linestyle="--", linewidth=1)
