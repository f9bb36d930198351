"""Bayes' rule for the evidence: a row per factor, a column per class."""

import math
from collections.abc import Sequence

from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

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
from nbsql.workbook.live.calculation import has_costs
from nbsql.workbook.live.parameters import ClassNumber
from nbsql.workbook.sheets.classes import class_and_size, class_name, prior, prior_fraction
from nbsql.workbook.sheets.classify_view import FactorRow, View
from nbsql.workbook.sheets.inputs import accept_amount

# With a log this near 0, multiplying the factors as they stand cannot underflow on the way.
_SAFE_LOG = 100


def write_calculation(view: View, row: int, factors: Sequence[FactorRow]) -> int:
    sheet, count, powered = view.sheet, len(view.shown), view.parameters.powered
    left = 1 + count * view.with_fractions + powered
    sheet.heading(row, f"Calculation{view.which_classes}")
    first = _write_headings(view, row + 1, left)
    for row, line in enumerate([*factors, *_starts(view)], first):
        sheet.put(row, 0, line.label, styles.LABEL)
        if view.with_fractions:
            sheet.put_row(row, 1, line.fractions or [None] * count, styles.DECIMAL)
        if powered and line.term:
            sheet.put(row, left - 1, line.term.power, styles.POWER_INPUT)
        elif powered:
            sheet.put(row, left - 1, None, styles.CELL)
        sheet.put_row(row, left, line.factors, styles.DECIMAL)
    if powered and factors:
        sheet.book.define("powers", sheet.ref(first, left - 1, rows=len(factors)))
        accept_amount(sheet, first, left - 1, rows=len(factors))
    sheet.sizes.widen(0, 50)
    for column in range(1, left + count):
        sheet.sizes.widen(column, 15)
    return _write_results(view, first, row + 1, left)


def posterior(view: View, label: ClassNumber) -> Formula:
    share = view.answer.posteriors[label.index].result
    cell = f"INDEX({view.answer.posterior_cells},{label.text})"
    return choose(f"ISNUMBER({cell})", share != "", Formula(cell, share), constant(DASH))


def _write_headings(view: View, row: int, left: int) -> int:
    sheet, count, powered = view.sheet, len(view.shown), view.parameters.powered
    names = [class_name(view.tables, label) for label in view.shown]
    if view.with_fractions:
        sheet.put_header(row, [None] * left)
        sheet.put_across(row, 1, count, "Likelihood", styles.GROUP)
        sheet.put_across(
            row, left, count, "Likelihood ^ power" if powered else "Factor", styles.GROUP
        )
        row += 1
        sizes = [class_and_size(view.tables, label) for label in view.shown]
        names = [*sizes, *[constant("Power")] * powered, *names]
    sheet.put_header(row, [None, *names])
    view.make_room_for_any_class(row, range(1, count + 1), "{}: 1000" if left > 1 else "{}")
    return row + 1


def _starts(view: View) -> list[FactorRow]:
    """The factors that hold before any evidence."""
    tables, offsets = view.tables, view.tables.classes.offsets
    priors, fractions = ([form(tables, c) for c in view.shown] for form in (prior, prior_fraction))
    rows = [FactorRow(joined("P({})", view.target), priors, fractions)]
    if offsets is not None:
        each = [Formula(f"INDEX(offsets,{c.text})", offsets[c.index]) for c in view.shown]
        rows.append(FactorRow(constant("Offset, learnt with the powers"), each))
    return rows


def _write_results(view: View, first: int, row: int, left: int) -> int:
    sheet, choice, columns = view.sheet, view.answer.choice, range(left, left + len(view.shown))
    labels = [
        constant("Product"),
        joined("Posterior = product / P(E), where P(E) = {}", _evidence_probability(view)),
        *[constant("Expected cost of predicting it")] * has_costs(view.tables),
        constant("Prediction"),
    ]
    for last, heading in enumerate(labels, row):
        sheet.put_row(last, 0, [heading, *[None] * (left - 1)], styles.KEY_LABEL)
    for column, label in zip(columns, view.shown, strict=True):
        factors = xl_range(first, column, row - 1, column)
        sheet.put(row, column, _product(view, label, factors), styles.key(styles.DECIMAL))
        sheet.put(row + 1, column, posterior(view, label), styles.key(styles.PERCENT))
        if has_costs(view.tables):
            sheet.put(row + 2, column, _expected_cost(view, label), styles.key(styles.DECIMAL))
        chosen = f"{choice.text}={label.text}", choice.whole == label.index + 1
        name = choose(*chosen, class_name(view.tables, label), constant(""))
        sheet.put(last, column, name, styles.key(styles.TEXT))

    view.make_room_for_any_class(last, columns)
    sheet.mark_near_certainty(xl_range(row - 1, left, row - 1, columns[-1]), "0.00000")
    sheet.mark_near_certainty(xl_range(row + 1, left, row + 1, columns[-1]))
    wins = f'={xl_rowcol_to_cell(last, left, row_abs=True)}<>""'
    sheet.highlight(xl_range(row + 1, left, last, columns[-1]), wins, bg_color=styles.GREEN)
    if view.shows_all:
        sheet.book.define("posteriors", sheet.ref(row + 1, left, columns=len(columns)))
    return last + 2


def _product(view: View, label: ClassNumber, factors: str) -> Formula:
    stored = view.answer.logs[label.index].result
    stored = stored if isinstance(stored, float) else 0.0
    log = Formula(f"N(INDEX({view.answer.log_cells},{label.text}))", stored)
    log = view.aside("log of a product on display", log)
    exact = from_log(log)
    multiplied = Formula(f"PRODUCT({factors})", exact.result)
    product = choose(f"ABS({log.text})<{_SAFE_LOG}", abs(stored) < _SAFE_LOG, multiplied, exact)
    return choose(view.answer.ready.text, view.answer.ready.result, product, constant(DASH))


def _evidence_probability(view: View) -> Formula:
    """P(E) as text, with at least two significant digits."""
    log = view.aside("log of P(E)", view.answer.log_evidence)
    readable, places = -9 < log.number < 10, 4 if log.number > -6 else 6
    plain = Formula(
        f'ROUND(EXP({log.text}),IF({log.text}>-6,4,6))&""',
        number_text(round(math.exp(log.number), places)) if readable else None,
    )
    text = choose(f"AND({log.text}>-9,{log.text}<10)", readable, plain, scientific(log))
    text = choose(f"{log.text}>{IMPOSSIBLE:G}", log.number > IMPOSSIBLE, text, constant("0"))
    return choose(view.answer.ready.text, view.answer.ready.result, text, constant("?"))


def _expected_cost(view: View, label: ClassNumber) -> Formula:
    costs, shares = view.tables.classes.costs, view.answer.posterior_cells
    assert costs is not None
    known = view.answer.posteriors[0].result != ""
    cost = Formula(
        f"SUMPRODUCT({shares},INDEX(costs,{label.text},0))",
        float(view.case.posteriors @ costs[:, label.index]),
    )
    return choose(f"ISNUMBER({shares[0]})", known, cost, constant(DASH))
