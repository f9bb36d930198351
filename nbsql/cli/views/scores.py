"""A model's quality: its evaluation, and how well new rows fit it."""

import json
from dataclasses import asdict

from nbsql.api.checking import Fit
from nbsql.cli.views import layout
from nbsql.cli.views.layout import Styled, TextColumn
from nbsql.errors import listed
from nbsql.evaluation import ClassScore, Evaluation
from nbsql.evaluation.report import UNPREDICTED
from nbsql.model import figures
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
    layout.table(
        [TextColumn("figure", list(figures)), TextColumn("value", list(figures.values()), True)]
    )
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
        layout.table(
            [
                TextColumn("probability", [f"{rate.low:.0%} to {rate.high:.0%}" for rate in rates]),
                TextColumn("rows", [count(rate.n) for rate in rates], right=True),
                TextColumn("predicted", [percent(rate.predicted) for rate in rates], right=True),
                TextColumn("observed", [percent(rate.observed) for rate in rates], right=True),
            ]
        )


def _print_cuts(evaluation: Evaluation) -> None:
    if evaluation.roc_auc is not None and (cuts := evaluation.round_cuts):
        layout.heading(f"Flagging a row as {evaluation.positive} from each threshold up")
        costs = [TextColumn("cost", [count(cut.cost) for cut in cuts], right=True)]
        layout.table(
            [
                TextColumn("threshold", [f"{cut.threshold:.0%}" for cut in cuts]),
                TextColumn("flagged", [count(cut.flagged) for cut in cuts], right=True),
                TextColumn("precision", [percent(cut.precision) for cut in cuts], right=True),
                TextColumn("recall", [percent(cut.recall) for cut in cuts], right=True),
                TextColumn("lift", [f"{cut.lift:.2f}" for cut in cuts], right=True),
                TextColumn("F1", [f"{cut.f1:.3f}" for cut in cuts], right=True),
                *(() if evaluation.cost is None else costs),
            ]
        )


def _print_coverage(evaluation: Evaluation) -> None:
    if evaluation.positive is None:
        cuts = evaluation.coverage
        layout.heading("Answering only from each confidence up (--min-confidence)")
        layout.table(
            [
                TextColumn("confidence", [f"{cut.min_confidence:.0%}" for cut in cuts]),
                TextColumn("coverage", [percent(cut.coverage) for cut in cuts], right=True),
                TextColumn("accuracy", [percent(cut.accuracy) for cut in cuts], right=True),
            ]
        )


def _print_classes(title: str, scores: list[ClassScore]) -> None:
    layout.heading(title)
    layout.table(
        [
            TextColumn("class", [s.label if s.known else f"{s.label} (unknown)" for s in scores]),
            TextColumn("rows", [count(s.n) for s in scores], right=True),
            TextColumn("precision", [percent(s.precision) for s in scores], right=True),
            TextColumn("recall", [percent(s.recall) for s in scores], right=True),
            TextColumn("F1", ["-" if s.f1 is None else f"{s.f1:.3f}" for s in scores], right=True),
        ]
    )


def _print_confusion(evaluation: Evaluation) -> None:
    layout.heading("Actual classes down, predicted ones across")
    columns = [TextColumn("actual", evaluation.labels)]
    for at, predicted in enumerate(evaluation.predictions):
        cells = [
            Styled(count(row[at]), "bold" if actual == predicted else "")
            for actual, row in zip(evaluation.labels, evaluation.confusion, strict=True)
        ]
        columns.append(TextColumn(predicted, cells, right=True))
    layout.table(columns)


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
    layout.say(f"Cells of {figures.counted(fit.rows, 'row')}", "bold")
    counts = (
        TextColumn(name.title(), [figures.count(row[name]) for row in fit.columns], right=True)
        for name in ("missing", "unseen", "outside", "allowed")
    )
    layout.table([TextColumn("Column", [row["feature"] for row in fit.columns]), *counts])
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
