"""An evaluation as people read it: named figures, tables and charts."""

import textwrap
from dataclasses import replace
from typing import TYPE_CHECKING

from nbsql.display.plot_figure import new_figure, plain
from nbsql.evaluation.findings import Findings, RocPoint, Threshold

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

UNPREDICTED = "(unpredicted)"
_SHARES = (-0.02, 1.02)


class Evaluation(Findings):
    """How good a model is."""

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
            "Coverage": self.answered if self.unpredicted else None,
            "Accuracy where answered": self.answered_accuracy if self.unpredicted else None,
            "Baseline accuracy": self.baseline_accuracy,
            "Balanced accuracy": self.balanced_accuracy,
            "Macro F1": self.macro_f1,
            "Log loss": self.log_loss,
            "ROC AUC": self.roc_auc,
            "PR AUC": self.pr_auc,
            "Brier score": self.brier,
            "Calibration error": self.calibration_error,
            "Cost per row": None if self.cost is None else self.cost / self.n,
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

    def plot(self) -> "Figure":
        """The ROC, precision and recall, lift and calibration. Past two classes, the last alone."""
        if self.roc_auc is None:
            figure = new_figure(5, 4.5)
            _calibration(figure.add_subplot(), self)
        else:
            figure = new_figure(9, 8)
            for number, draw in enumerate((_roc, _precision_and_recall, _lift, _calibration), 1):
                draw(figure.add_subplot(2, 2, number), self)
        about = "the likeliest class" if self.positive is None else plain(self.positive)
        figure.suptitle(f"{plain(self.target)}: {about}")
        return figure

    def __repr__(self) -> str:
        lines = [f"Evaluation of {self.target!r}: {self.method}"]
        lines += [f"  {name:<25}{value:.4f}" for name, value in self.figures]
        lines += [f"  {name:<25}{count:,.10g}" for name, count in self.left_over]
        scores = self.class_scores[["n", "precision", "recall", "f1"]].astype(float)
        table = scores.rename_axis(None).to_string(
            max_rows=20, na_rep="-", float_format="{:.3f}".format, formatters={"n": "{:,g}".format}
        )
        return "\n".join([*lines, "", table, "", textwrap.fill(" ".join(self.verdict), 88)])


def _roc(panel: "Axes", found: Evaluation) -> None:
    points = [(point.false_positive_rate, point.true_positive_rate) for point in found.roc]
    panel.plot(*zip(*points, strict=True))
    _frame(panel, f"ROC (area {found.roc_auc:.3f})", "false positive rate", "recall")


def _precision_and_recall(panel: "Axes", found: Evaluation) -> None:
    points = [(cut.recall, cut.precision) for cut in found.thresholds]
    panel.plot(*zip((0, points[0][1]), *points, strict=True), drawstyle="steps-pre")
    title = f"Precision and recall (area {found.pr_auc:.3f})"
    _frame(panel, title, "recall", "precision", chance=found.thresholds[-1].precision)


def _lift(panel: "Axes", found: Evaluation) -> None:
    rows = found.thresholds[-1].flagged
    panel.plot(*zip(*((cut.flagged / rows, cut.lift) for cut in found.thresholds), strict=True))
    _frame(panel, "Lift", "share of the rows flagged", "times the average rate", chance=1)
    panel.set_ylim(0, 1.05 * max(cut.lift or 1 for cut in found.thresholds))


def _calibration(panel: "Axes", found: Evaluation) -> None:
    """A point's area shows how many rows its band has."""
    predicted, observed = [r.predicted for r in found.rates], [r.observed for r in found.rates]
    panel.plot(predicted, observed)
    panel.scatter(predicted, observed, [10 + 300 * rate.n / found.n for rate in found.rates])
    error = "" if found.calibration_error is None else f" (error {found.calibration_error:.3f})"
    _frame(panel, f"Calibration{error}", "predicted rate", "observed rate")


def _frame(panel: "Axes", title: str, x: str, y: str, chance: float | None = None) -> None:
    """The titles, and a dashed line to compare with: the level of `chance`, or the diagonal."""
    line = [0, 1] if chance is None else [chance, chance]
    panel.plot([0, 1], line, color="0.6", linestyle="--", linewidth=1)
    panel.set(title=title, xlabel=x, ylabel=y, xlim=_SHARES, ylim=_SHARES)
