"""The tables on Classify that work out Bayes' rule for the evidence.

First comes the lecture's table of likelihoods, and then the calculation: a row for each factor and
a column for each class, down to the posteriors.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import assert_never

from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from nbsql.model.terms import Curve, Keys, Lookup, Term, Words
from nbsql.workbook import limits, styles
from nbsql.workbook.contents import Handout
from nbsql.workbook.formulas import (
    DASHED,
    IMPOSSIBLE,
    choose,
    constant,
    from_log,
    is_number,
    joined,
    pick,
    rounded,
    scientific,
    significant,
)
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.lookups import Counted
from nbsql.workbook.live.parameters import ClassNumber, Likelihood
from nbsql.workbook.live.scoring import Answer, expected_cost
from nbsql.workbook.live.training import LiveRows
from nbsql.workbook.sheets.inputs import accept_amount

_LIKELIEST, _LIKELIEST_WITH_FRACTIONS = 5, 3
# A longer name of a class makes its columns so wide that only two classes fit.
_LONG_LABEL = 24
# With a log this near 0, multiplying the factors as they stand cannot underflow on the way.
_SAFE_LOG = 100


@dataclass(frozen=True)
class FactorRow:
    """One factor of the product: a row of the calculation, with a formula per class on display."""

    label: Formula
    factors: Sequence[Formula]
    fractions: Sequence[Formula] = ()
    """Where each factor comes from."""
    term: Term | None = None
    """The term whose power it shows."""


class View:
    """What the blocks of the Classify sheet share."""

    def __init__(
        self, sheet: Sheet, answer: Answer, live: LiveRows | None, handout: Handout | None
    ) -> None:
        self.sheet, self.answer, self.live, self.handout = sheet, answer, live, handout
        self.parameters = answer.row.parameters
        self.working, self.tables = self.parameters.working, self.parameters.tables
        self.target = Formula("target", self.tables.settings.target)
        self.with_fractions = limits.has_form(self.tables) or self.parameters.powered
        """Whether the calculation has each factor's fraction beside it."""
        self.decimal = styles.DECIMAL if handout else styles.FOUR_FIGURES
        """The slides show four decimals. To check by hand, it takes four significant figures."""
        self.shown = self._classes_to_show()
        self.shows_all = len(self.shown) == len(self.parameters.classes)
        self.which_classes = f", for the {len(self.shown)} likeliest classes" * (not self.shows_all)

    def name(self, term: Term) -> Formula:
        return Formula(f"INDEX(features,{self.parameters.columns[term.name] + 1})", term.name)

    def state(self, term: Term) -> Formula:
        return self.answer.row.state(term.name)

    def if_used(self, term: Term, formula: Formula, otherwise: Formula = DASHED) -> Formula:
        return choose(self.state(term) > 0, formula, otherwise)

    def label(self, term: Term, formula: Formula) -> Formula:
        """A factor's label, or that it is dropped."""
        return self.if_used(term, formula, joined("{}: left out", self.name(term)))

    def make_room_for_any_class(self, row: int, columns: range, pattern: str = "{}") -> None:
        for column in columns:
            for label in self.tables.classes.labels:
                self.sheet.sizes.make_room(row, column, pattern.format(label))

    def likelihoods(self, term: Counted, id: Formula) -> list[Likelihood]:
        """Those of the value or token with this id, in each class on display."""
        return [self.parameters.likelihood(term, id, label) for label in self.shown]

    def _classes_to_show(self) -> list[ClassNumber]:
        """All the classes, or the likeliest few for the evidence."""
        room = _LIKELIEST_WITH_FRACTIONS if self.with_fractions else limits.CLASSES_SIDE_BY_SIDE
        if self.with_fractions and max(map(len, self.tables.classes.labels)) > _LONG_LABEL:
            room = 2
        if len(self.parameters.classes) <= room:
            return self.parameters.classes
        return self.working.largest("likeliest", self.answer.logs, min(room, _LIKELIEST))


def write_table(view: View, row: int) -> int:
    """Write the lecture's table, with a column for each term. Return the next free row."""
    sheet, parameters = view.sheet, view.parameters
    terms = [term for term in parameters.factors if not isinstance(term, Words)]
    if not terms:
        return row
    sheet.heading(row, f"Likelihood of the evidence{view.which_classes}")
    top, height = row + 1, 3 if parameters.curves else 1
    rows = range(top + 1, top + 1 + height * len(view.shown), height)
    totalled = bool(parameters.lookups) and not view.tables.given
    sheet.put(top, 0, view.target, styles.CORNER)
    for at, label in zip(rows, view.shown, strict=True):
        sheet.put(at, 0, view.parameters.class_and_size(label), styles.KEY_LABEL)
        for offset, name in enumerate(("mean", "variance")[: height - 1], 1):
            sheet.put(at + offset, 0, name, styles.MINOR_LABEL)
    if totalled:
        sheet.put(rows.stop, 0, "Total", styles.KEY_LABEL)

    for column, term in enumerate(terms, 1):
        sheet.sizes.widen(column, 15)
        for at in range(rows.start, rows.stop + totalled):
            sheet.put(at, column, None, styles.CELL if at < rows.stop else styles.KEY_CELL)
        match term:
            case Lookup():
                _write_lookup(view, term, rows, column, totalled)
            case Curve():
                _write_curve(view, term, rows, column)
            case _:
                assert_never(term)
    return rows.stop + totalled + 1


def _write_lookup(view: View, term: Lookup, rows: range, column: int, totalled: bool) -> None:
    sheet, id = view.sheet, view.state(term)
    value = view.if_used(term, view.answer.row.value(term), constant("?"))
    sheet.put(rows.start - 1, column, value, styles.HEADER)
    likelihoods = view.likelihoods(term, id)
    for at, likelihood in zip(rows, likelihoods, strict=True):
        sheet.put(at, column, view.if_used(term, likelihood.worked()), view.decimal)
    if totalled:
        total = Formula(f"SUM(INDEX(counts,{id},0))", term.counted[likelihoods[0].value].sum())
        total = Formula(rounded(total).text, round(total.number, 4))
        sheet.put(rows.stop, column, view.if_used(term, total), styles.KEY_CELL)


def _write_curve(view: View, term: Curve, rows: range, column: int) -> None:
    sheet, x = view.sheet, view.answer.row.quantities[term.name].x
    sheet.put(rows.start - 1, column, view.if_used(term, x, constant("?")), styles.HEADER)
    for at, label in zip(rows, view.shown, strict=True):
        density = view.if_used(term, likelihood_from_log(view, term, label))
        sheet.put(at, column, density, view.decimal)
        for offset, figure in enumerate(view.parameters.curve(term, label), 1):
            sheet.put(at + offset, column, figure, styles.amount(figure.number))


def factor_row(view: View, term: Lookup | Curve) -> FactorRow:
    """A table's or a curve's row of the calculation."""
    name = view.name(term)
    match term:
        case Lookup():
            likelihoods = view.likelihoods(term, view.state(term))
            fractions = [likelihood.worked() for likelihood in likelihoods]
            factors = [_raised(view, term, likelihood.decimal()) for likelihood in likelihoods]
            pattern = "P({} = {} | {})" if isinstance(term.index, Keys) else "P({}: {} | {})"
            if term.expected is not None:
                pattern = "Pair({}: {} | {})"
            label = joined(pattern, name, view.answer.row.value(term), view.target)
        case Curve():
            fractions = [_origin(view, term, label) for label in view.shown]
            factors = [factor_from_log(view, term, label) for label in view.shown]
            x = significant(view.answer.row.quantities[term.name].x, 8)
            label = joined("f({} = {} | {})", name, x, view.target)
        case _:
            assert_never(term)
    return FactorRow(
        view.label(term, label),
        [view.if_used(term, factor) for factor in factors],
        [view.if_used(term, fraction) for fraction in fractions],
        term,
    )


def likelihood_from_log(view: View, term: Term, label: ClassNumber) -> Formula:
    return from_log(_log(view, term, label))


def factor_from_log(view: View, term: Term, label: ClassNumber) -> Formula:
    """A likelihood that may be too small for a cell, raised to its power."""
    log, power = _log(view, term, label), view.parameters.power(term)
    if view.parameters.powered:
        ruled_out = f"AND({power}>0,{log}<={IMPOSSIBLE:G})"
        scaled = Formula(f"{power}*{log}", power.number * log.number)
        log = choose(Formula(ruled_out, power.number and log.number <= IMPOSSIBLE), log, scaled)
        log = view.working.step(f"{term.name}: times its power", log)
    return from_log(log)


def _log(view: View, term: Term, label: ClassNumber) -> Formula:
    return view.working.step(
        f"{term.name}: log on display", view.answer.term_logs.of_term(term, label)
    )


def _raised(view: View, term: Lookup, p: Formula) -> Formula:
    if not view.parameters.powered:
        return p
    power = view.parameters.power(term)
    return Formula(f"IF({power}=0,1,({p})^{power})", p.number**power.number)


def _origin(view: View, term: Curve, label: ClassNumber) -> Formula:
    """What stands beside a curve's factor: with powers its density, and otherwise its notation."""
    if view.parameters.powered:
        return likelihood_from_log(view, term, label)
    mean, variance = (significant(each, 4) for each in view.parameters.curve(term, label))
    return joined(term.family.notation.format(mean="{0}", variance="{1}"), mean, variance)


def write_calculation(view: View, row: int, factors: Sequence[FactorRow]) -> int:
    """Write the factors, their product and the posteriors. Return the next free row."""
    sheet, count, powered = view.sheet, len(view.shown), view.parameters.powered
    left = 1 + count * view.with_fractions + powered
    sheet.heading(row, f"Calculation{view.which_classes}")
    first = _write_headings(view, row + 1, left)
    for row, line in enumerate([*factors, *_starts(view)], first):
        sheet.put(row, 0, line.label, styles.LABEL)
        if view.with_fractions:
            sheet.put_row(row, 1, line.fractions or [None] * count, view.decimal)
        if powered and line.term:
            sheet.put(row, left - 1, line.term.power, styles.POWER_INPUT)
        elif powered:
            sheet.put(row, left - 1, None, styles.CELL)
        sheet.put_row(row, left, line.factors, view.decimal)
    if powered and factors:
        sheet.book.define("powers", sheet.ref(first, left - 1, rows=len(factors)))
        accept_amount(sheet, first, left - 1, rows=len(factors))
    sheet.sizes.widen(0, 50)
    for column in range(1, left + count):
        sheet.sizes.widen(column, 15)
    return _write_results(view, first, row + 1, left)


def _write_headings(view: View, row: int, left: int) -> int:
    sheet, count, powered = view.sheet, len(view.shown), view.parameters.powered
    names = [view.parameters.class_name(label) for label in view.shown]
    if view.with_fractions:
        sheet.put_header(row, [None] * left)
        sheet.put_across(row, 1, count, "Likelihood", styles.GROUP)
        raised = "Likelihood ^ power" if powered else "Factor"
        sheet.put_across(row, left, count, raised, styles.GROUP)
        row += 1
        sizes = [view.parameters.class_and_size(label) for label in view.shown]
        names = [*sizes, *[constant("Power")] * powered, *names]
    sheet.put_header(row, [None, *names])
    view.make_room_for_any_class(row, range(1, count + 1), "{}: 1000" if left > 1 else "{}")
    return row + 1


def _starts(view: View) -> list[FactorRow]:
    """The rows of the prior and the offset."""
    parameters, offsets = view.parameters, view.tables.classes.offsets
    priors = [parameters.prior(label) for label in view.shown]
    fractions = [parameters.prior_fraction(label) for label in view.shown]
    rows = [FactorRow(joined("P({})", view.target), priors, fractions)]
    if offsets is not None:
        each = [pick("offsets", label, offsets) for label in view.shown]
        rows.append(FactorRow(constant("Offset, learnt with the powers"), each))
    return rows


def _write_results(view: View, first: int, row: int, left: int) -> int:
    sheet, choice, columns = view.sheet, view.answer.choice, range(left, left + len(view.shown))
    labels = [
        constant("Product"),
        joined("Posterior = product / P(E), where P(E) = {}", _evidence_probability(view)),
        *[constant("Expected cost of predicting it")] * view.tables.classes.has_costs,
        constant("Prediction"),
    ]
    for last, heading in enumerate(labels, row):
        sheet.put_row(last, 0, [heading, *[None] * (left - 1)], styles.KEY_LABEL)
    for column, label in zip(columns, view.shown, strict=True):
        factors = xl_range(first, column, row - 1, column)
        sheet.put(row, column, _product(view, label, factors), styles.key(view.decimal))
        sheet.put(row + 1, column, view.answer.posterior(label), styles.key(styles.PERCENT))
        if view.tables.classes.has_costs:
            cost = expected_cost(view.tables, view.answer.posteriors, label)
            cost = choose(is_number(view.answer.posteriors[0]), cost, DASHED)
            sheet.put(row + 2, column, cost, styles.key(view.decimal))
        chosen = Formula(f"{choice}={label}", choice.result == label.result)
        name = choose(chosen, view.parameters.class_name(label))
        sheet.put(last, column, name, styles.key(styles.TEXT))

    view.make_room_for_any_class(last, columns)
    sheet.mark_near_certainty(sheet.area(row - 1, left, 1, len(columns)), "0.00000")
    sheet.mark_near_certainty(sheet.area(row + 1, left, 1, len(columns)))
    wins = f'={xl_rowcol_to_cell(last, left, row_abs=True)}<>""'
    sheet.highlight(xl_range(row + 1, left, last, columns[-1]), wins, bg_color=styles.GREEN)
    if view.shows_all:
        sheet.book.define("posteriors", sheet.ref(row + 1, left, columns=len(columns)))
    return last + 2


def _product(view: View, label: ClassNumber, factors: str) -> Formula:
    log = view.answer.logs.at(label)
    log = view.working.step("log of a product on display", Formula(f"N({log})", log.result or 0))
    safe = Formula(f"ABS({log})<{_SAFE_LOG}", abs(log.number) < _SAFE_LOG)
    product = choose(safe, Formula(f"PRODUCT({factors})", from_log(log).result), from_log(log))
    return choose(view.answer.ready, product, DASHED)


def _evidence_probability(view: View) -> Formula:
    """P(E) as text, with as many digits as the products."""
    log = view.working.step("log of P(E)", view.answer.log_evidence)
    readable = -9 < log.number < 10
    number = Formula(f"EXP({log})", math.exp(log.number) if readable else 1)
    plain = significant(number, 4)
    if view.handout:
        plain = choose(log > -6, rounded(number), rounded(number, 6))
    plain = Formula(f'{plain}&""', plain.result)
    text = choose(Formula(f"AND({log}>-9,{log}<10)", readable), plain, scientific(log))
    text = choose(log > IMPOSSIBLE, text, constant("0"))
    return choose(view.answer.ready, text, constant("?"))
