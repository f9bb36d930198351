"""Bayes' rule for the evidence: a row per factor, a column per class."""

import math
from collections.abc import Sequence

from xlsxwriter.utility import xl_range

from nbsql.workbook import styles
from nbsql.workbook.formulas import (
    DASH,
    IMPOSSIBLE,
    choose,
    constant,
    from_log,
    joined,
    number_text,
    scientific,
)
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.calculation import whole
from nbsql.workbook.sheets.classify_view import LIKELIEST, Line, Shown, View, has_many_classes

# With a log this near 0, multiplying the factors as they stand cannot underflow on the way.
_SAFE_LOG = 100


def write_calculation(view: View, row: int, lines: Sequence[Line]) -> int:
    sheet, answer, classes = view.sheet, view.answer, view.tables.classes
    many = has_many_classes(view.tables)
    sheet.heading(row, "Calculation" + (f", for the {LIKELIEST} likeliest classes" if many else ""))
    sheet.put_header(row + 1, [None, *(shown.name for shown in view.shown)])
    view.make_room_for_any_class(row + 1, 1)
    first = row + 2
    priors = [Formula(f"INDEX(priors,{s.number})", classes.priors[s.index]) for s in view.shown]
    for row, line in enumerate([*lines, Line(joined("P({})", view.target), priors)], first):
        sheet.put(row, 0, line.label, styles.LABEL)
        sheet.put_row(row, 1, line.factors, styles.DECIMAL)

    row += 1
    sheet.put(row, 0, "Product", styles.KEY_LABEL)
    label = joined("Posterior = product / P(E), where P(E) = {}", _evidence_probability(view))
    sheet.put(row + 1, 0, label, styles.KEY_LABEL)
    sheet.widen(0, 50)
    if classes.costs is not None:
        sheet.put(row + 2, 0, "Expected cost of predicting it", styles.KEY_LABEL)
    last = row + 2 + (classes.costs is not None)
    sheet.put(last, 0, "Prediction", styles.KEY_LABEL)
    for column, shown in enumerate(view.shown, 1):
        factors = xl_range(first, column, row - 1, column)
        sheet.put(row, column, _product(view, shown, factors), styles.key(styles.DECIMAL))
        sheet.put(row + 1, column, posterior(view, shown), styles.key(styles.PERCENT))
        if classes.costs is not None:
            sheet.put(row + 2, column, _expected_cost(view, shown), styles.key(styles.DECIMAL))
        chosen = f"{answer.choice.text}={shown.number}", whole(answer.choice) == shown.index + 1
        sheet.put(last, column, choose(*chosen, shown.name, constant("")), styles.key(styles.TEXT))

    view.make_room_for_any_class(last, 1)
    count = len(view.shown)
    sheet.mark_near_certainty(xl_range(row - 1, 1, row - 1, count), "0.00000")
    sheet.mark_near_certainty(xl_range(row + 1, 1, row + 1, count))
    winner = xl_range(row + 1, 1, last, count)
    sheet.highlight(winner, f'=B${last + 1}<>""', bg_color=styles.GREEN)
    if not many:
        sheet.book.define("posteriors", sheet.ref(row + 1, 1, columns=count))
    return last + 2


def posterior(view: View, shown: Shown) -> Formula:
    share = view.answer.posteriors[shown.index].result
    cell = f"INDEX({view.answer.posterior_cells},{shown.number})"
    return choose(f"ISNUMBER({cell})", share != "", Formula(cell, share), constant(DASH))


def _product(view: View, shown: Shown, factors: str) -> Formula:
    stored = view.answer.logs[shown.index].result
    stored = stored if isinstance(stored, float) else 0.0
    log = Formula(f"N(INDEX({view.answer.log_cells},{shown.number}))", stored)
    log = view.aside("log of a product on display", log)
    exact = from_log(log)
    multiplied = Formula(f"PRODUCT({factors})", exact.result)
    product = choose(f"ABS({log.text})<{_SAFE_LOG}", abs(stored) < _SAFE_LOG, multiplied, exact)
    return choose(view.answer.ready.text, view.answer.ready.result, product, constant(DASH))


def _evidence_probability(view: View) -> Formula:
    """P(E) as text, with at least two significant digits."""
    log = view.aside("log of P(E)", view.answer.log_evidence)
    assert isinstance(log.result, float)
    readable, places = -9 < log.result < 10, 4 if log.result > -6 else 6
    plain = Formula(
        f'ROUND(EXP({log.text}),IF({log.text}>-6,4,6))&""',
        number_text(round(math.exp(log.result), places)) if readable else None,
    )
    text = choose(f"AND({log.text}>-9,{log.text}<10)", readable, plain, scientific(log))
    text = choose(f"{log.text}>{IMPOSSIBLE:G}", log.result > IMPOSSIBLE, text, constant("0"))
    return choose(view.answer.ready.text, view.answer.ready.result, text, constant("?"))


def _expected_cost(view: View, shown: Shown) -> Formula:
    costs, shares = view.tables.classes.costs, view.answer.posterior_cells
    assert costs is not None
    known = view.answer.posteriors[0].result != ""
    cost = Formula(
        f"SUMPRODUCT({shares},INDEX(costs,{shown.number},0))",
        float(view.evidence.first.posteriors @ costs[:, shown.index]),
    )
    return choose(f"ISNUMBER({shares[0]})", known, cost, constant(DASH))
