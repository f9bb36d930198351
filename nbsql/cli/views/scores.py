"""A model's quality: its evaluation, and how well new rows fit it."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from nbsql.api.checking import Fit
from nbsql.cli.views import layout
from nbsql.cli.views.layout import Cell, Styled, TextColumn
from nbsql.errors import listed
from nbsql.evaluation.findings import ClassScore, Threshold
from nbsql.evaluation.report import UNPREDICTED, Evaluation
from nbsql.model.figures import count, counted, percent

_MOST_CLASSES = 10
_MOST_MISTAKES = 10


def print_evaluation(evaluation: Evaluation, everything: bool) -> None:
    layout.say(f"Predicting {evaluation.target}: {evaluation.method}", "bold")
    layout.say()
    figures = {
        name: percent(value)
        if "accuracy" in name.lower() or name == "Coverage"
        else f"{value:,.4f}"
        for name, value in evaluation.figures
    } | {name: count(n) for name, n in evaluation.left_over}
    layout.figures(("figure", "value"), figures.items())
    if evaluation.unpredicted or evaluation.unknown:
        layout.say("Unpredicted rows, and rows of an unknown class, count as wrong.", "dim")
    if everything or len(evaluation.classes) <= _MOST_CLASSES:
        _print_classes("Each class", list(evaluation.classes))
        _print_confusion(evaluation)
    else:
        present = [score for score in evaluation.classes if score.n]
        weakest = sorted(present, key=lambda score: score.f1 or 0)[:_MOST_CLASSES]
        classes = counted(len(present), "class", "classes")
        _print_classes(f"The weakest of {classes} (--all shows each)", weakest)
        _print_mistakes(evaluation)
    _print_calibration(evaluation)
    _print_cuts(evaluation)
    _print_coverage(evaluation)
    layout.heading("In words")
    for sentence in dict.fromkeys((*evaluation.verdict, *evaluation.notes)):
        layout.say(sentence, "yellow" if sentence in evaluation.warnings else "")


def print_json(evaluation: Evaluation) -> None:
    sentences = {"verdict": evaluation.verdict, "warnings": evaluation.warnings}
    print(json.dumps(asdict(evaluation) | sentences, indent=2))


def _print_calibration(evaluation: Evaluation) -> None:
    if rates := evaluation.rates:
        about = evaluation.positive or "the likeliest class"
        layout.heading(f"Calibration: the probability of {about}, and how often it came true")
        rows = (
            (f"{r.low:.0%} to {r.high:.0%}", count(r.n), percent(r.predicted), percent(r.observed))
            for r in rates
        )
        layout.figures(("probability", "rows", "predicted", "observed"), rows)


def _print_cuts(evaluation: Evaluation) -> None:
    def row(cut: Threshold) -> tuple[str, ...]:
        shares = percent(cut.precision), percent(cut.recall), f"{cut.lift:.2f}", f"{cut.f1:.3f}"
        return f"{cut.threshold:.0%}", count(cut.flagged), *shares, count(cut.cost)

    if evaluation.roc_auc is not None and (cuts := evaluation.round_cuts):
        layout.heading(f"Flagging a row as {evaluation.positive} from each threshold up")
        headings = ["threshold", "flagged", "precision", "recall", "lift", "F1"]
        layout.figures(headings + ["cost"] * (evaluation.cost is not None), map(row, cuts))


def _print_coverage(evaluation: Evaluation) -> None:
    if evaluation.positive is None:
        layout.heading("Answering only from each confidence up (--min-confidence)")
        rows = (
            (f"{cut.min_confidence:.0%}", percent(cut.coverage), percent(cut.accuracy))
            for cut in evaluation.coverage
        )
        layout.figures(("confidence", "coverage", "accuracy"), rows)


def _print_classes(title: str, scores: list[ClassScore]) -> None:
    def row(score: ClassScore) -> tuple[str, ...]:
        label = score.label if score.known else f"{score.label} (unknown)"
        f1 = "-" if score.f1 is None else f"{score.f1:.3f}"
        return label, count(score.n), percent(score.precision), percent(score.recall), f1

    layout.heading(title)
    layout.figures(("class", "rows", "precision", "recall", "F1"), map(row, scores))


def _print_confusion(evaluation: Evaluation) -> None:
    def row(actual: str, counts: Sequence[float]) -> list[Cell]:
        cells = zip(evaluation.predictions, counts, strict=True)
        return [actual, *(Styled(count(n), "bold" * (label == actual)) for label, n in cells)]

    layout.heading("Actual classes down, predicted ones across")
    rows = map(row, evaluation.labels, evaluation.confusion)
    layout.figures(("actual", *evaluation.predictions), rows)


def _print_mistakes(evaluation: Evaluation) -> None:
    mistakes = [
        (n, actual, predicted)
        for actual, row in zip(evaluation.labels, evaluation.confusion, strict=True)
        for predicted, n in zip(evaluation.predictions, row, strict=True)
        if n and predicted not in (actual, UNPREDICTED)
    ]
    if commonest := sorted(mistakes, key=lambda mistake: -mistake[0])[:_MOST_MISTAKES]:
        layout.heading("The commonest mistakes")
        sizes = TextColumn("rows", [count(n) for n, _, _ in commonest], right=True)
        pairs = [f"{actual} taken for {predicted}" for _, actual, predicted in commonest]
        layout.table([sizes, TextColumn("mistake", pairs)])


def print_fit(fit: Fit) -> None:
    """Print each column's cells and each feature's drift, and then the verdict."""
    layout.say(f"Cells of {counted(fit.rows, 'row')}", "bold")
    counts = ("missing", "unseen", "outside", "allowed")
    rows = ((row["feature"], *(count(row[name]) for name in counts)) for row in fit.columns)
    layout.figures(("Column", *map(str.title, counts)), rows)
    if fit.drift:
        _print_drift(fit)
    layout.say()
    if fit.unfamiliar:
        layout.say(
            "More cells than allowed are unseen or far outside the training range"
            f" in {listed(fit.unfamiliar)}. Check their spelling and unit."
        )
    if fit.drifted:
        layout.say(
            f"Drifted: {listed(fit.drifted)}. Check that the values are as they were: not zero,"
            " constant or in another unit. If the change is real, train on recent rows."
        )
    if not fit.rows:
        layout.say("There are no rows to check.")
    if fit.fits:
        layout.say("The rows fit the model.")


def _print_drift(fit: Fit) -> None:
    def written(name: str, form: str) -> list[str]:
        return ["" if row[name] is None else format(row[name], form) for row in fit.drift]

    verdicts = [Styled("yes", "bold red") if row["drifted"] else "no" for row in fit.drift]
    layout.heading("Drift")
    layout.table(
        [
            TextColumn("Feature", [row["feature"] for row in fit.drift]),
            TextColumn("PSI", written("psi", ".3f"), right=True),
            TextColumn("Shift, in SDs", written("shift", "+z.2f"), right=True),
            TextColumn("Drifted", verdicts),
        ]
    )
