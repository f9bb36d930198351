"""The Evaluation sheet: how good the exported model is."""

import math
from collections.abc import Sequence

from nbsql.evaluation.report import Evaluation
from nbsql.workbook import limits, styles
from nbsql.workbook.formulas import DASH, WorkingSheet
from nbsql.workbook.grid import CHART_ROWS, Sheet


def write_evaluation(sheet: Sheet, working: WorkingSheet, evaluation: Evaluation) -> None:
    row = sheet.open_with(
        "Evaluation",
        f"From {evaluation.method}, with the settings at export. These figures do not follow "
        "changes made in the workbook.",
    )
    for note in evaluation.notes:
        sheet.note(row, note, styles.NOTICE)
        row += 1
    row += bool(evaluation.notes)
    for figures, style in (
        (evaluation.figures, styles.DECIMAL),
        (evaluation.left_over, styles.CELL),
    ):
        for name, value in figures:
            sheet.put(row, 0, name, styles.KEY_LABEL)
            sheet.put(row, 1, value if math.isfinite(value) else "infinite", style)
            row += 1
    row = _write_scores(sheet, row + 1, evaluation)
    many = len(evaluation.classes) > limits.CLASSES_SIDE_BY_SIDE
    if not many:
        row = _write_confusion(sheet, row, evaluation, many)
    row = _write_curves(sheet, working, row, evaluation)
    if many:
        sheet.printed_rows = row
        _write_confusion(sheet, row, evaluation, many)


def _write_scores(sheet: Sheet, row: int, evaluation: Evaluation) -> int:
    sheet.heading(row, "By class")
    headings = ("Rows", "Precision", "Recall", "F1", "Most often taken for")
    sheet.put_header(row + 1, (evaluation.target, *headings))
    scores = zip(evaluation.classes, evaluation.confusion, strict=True)
    for at, (score, counts) in enumerate(scores, row + 2):
        sheet.put(at, 0, score.label, styles.KEY_LABEL)
        sheet.put(at, 1, score.n, styles.CELL)
        shares = (score.precision, score.recall, score.f1)
        sheet.put_row(at, 2, (DASH if share is None else share for share in shares), styles.DECIMAL)
        mistakes = dict(zip(evaluation.predictions, counts, strict=True)) | {score.label: 0}
        worst = max(mistakes, key=mistakes.__getitem__)
        sheet.put(at, 5, worst if mistakes[worst] else DASH, styles.TEXT)
    return row + len(evaluation.classes) + 3


def _write_confusion(sheet: Sheet, row: int, evaluation: Evaluation, many: bool) -> int:
    """Write the matrix. Among many classes, zeros are left blank so that mistakes stand out."""
    sheet.heading(row, "Confusion matrix")
    sheet.put(row + 1, 0, "Actual (down), predicted (across)", styles.CORNER)
    for column, label in enumerate(evaluation.predictions, 1):
        (sheet.write if many else sheet.put)(row + 1, column, label, styles.HEADER)
    for at, (label, counts) in enumerate(zip(evaluation.labels, evaluation.confusion, strict=True)):
        sheet.put(row + 2 + at, 0, label, styles.KEY_LABEL)
        for column, count in enumerate(counts):
            if count or not many:
                right = evaluation.predictions[column] == label
                sheet.put(row + 2 + at, 1 + column, count, styles.CORRECT if right else styles.CELL)
    for column in range(1, len(evaluation.predictions) + 1):
        sheet.sizes.widen(column, 0)
    return row + len(evaluation.classes) + 3


def _write_curves(sheet: Sheet, working: WorkingSheet, row: int, evaluation: Evaluation) -> int:
    about = "the likeliest class" if evaluation.positive is None else evaluation.positive
    diagonal = str(working.steps("diagonal", [0, 1]))
    if roc := evaluation.roc:
        sheet.heading(row, f"ROC curve, for {about}")
        x = working.steps("ROC: x", (point.false_positive_rate for point in roc))
        y = working.steps("ROC: y", (point.true_positive_rate for point in roc))
        axes = "false positive rate", "true positive rate"
        _draw(sheet, row + 1, (str(x), str(y)), diagonal, axes, marker="none")
        row += CHART_ROWS + 2
    if rates := evaluation.rates:
        sheet.heading(row, f"Predicted against observed rates, for {about}")
        sheet.put_header(row + 1, ("Posterior", "Rows", "Predicted", "Observed"))
        for at, rate in enumerate(rates, row + 2):
            sheet.put(at, 0, f"{rate.low:.0%} to {rate.high:.0%}", styles.KEY_LABEL)
            sheet.put(at, 1, rate.n, styles.CELL)
            sheet.put_row(at, 2, (rate.predicted, rate.observed), styles.PERCENT)
        columns = [sheet.ref(row + 2, column, rows=len(rates)) for column in (2, 3)]
        row += len(rates) + 3
        _draw(sheet, row, columns, diagonal, ("predicted", "observed"), marker="circle")
        row += CHART_ROWS + 1
    return row


def _draw(
    sheet: Sheet, row: int, points: Sequence[str], diagonal: str, axes: Sequence[str], marker: str
) -> None:
    chart = sheet.book.xlsx.add_chart({"type": "scatter", "subtype": "straight"})
    colour = {"color": styles.CURVE_COLOURS[0]}
    dashed = {"color": styles.GREY, "width": 1, "dash_type": "dash"}
    chart.add_series({"categories": f"={diagonal}", "values": f"={diagonal}", "line": dashed})
    chart.add_series(
        {
            "categories": f"={points[0]}",
            "values": f"={points[1]}",
            "line": colour | {"width": 2},
            "marker": {"type": marker, "size": 6, "fill": colour, "border": colour},
        }
    )
    chart.set_legend({"none": True})
    x_axis, y_axis = ({"name": name, "min": 0, "max": 1, "major_unit": 0.2} for name in axes)
    sheet.put_chart(row, chart, None, x_axis, y_axis)
