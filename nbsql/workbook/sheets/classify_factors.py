"""A table's or a curve's row of the calculation: its fraction, and its factor."""

from typing import assert_never

from nbsql.model.terms import Curve, Keys, Lookup, Term
from nbsql.workbook.evidence import spelling
from nbsql.workbook.formulas import IMPOSSIBLE, choose, from_log, joined, significant
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.parameters import ClassNumber
from nbsql.workbook.sheets.classify_view import FactorRow, View


def factor_row(view: View, term: Lookup | Curve) -> FactorRow:
    name = view.name(term)
    match term:
        case Lookup():
            likelihoods = [
                view.parameters.likelihood(term, view.state(term), c) for c in view.shown
            ]
            fractions = [likelihood.worked() for likelihood in likelihoods]
            factors = [_raised(view, term, likelihood.decimal()) for likelihood in likelihoods]
            pattern = "P({} = {} | {})" if isinstance(term.index, Keys) else "P({}: {} | {})"
            if term.expected is not None:
                pattern = "Pair({}: {} | {})"
            label = joined(pattern, name, found_value(view, term), view.target)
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


def found_value(view: View, term: Lookup) -> Formula:
    id = view.state(term)
    index = view.parameters.tallies[term.name].index(id.whole)
    return Formula(f"INDEX(labels,{id.text})", spelling(view.tables, term.values, index))


def likelihood_from_log(view: View, term: Term, label: ClassNumber) -> Formula:
    return from_log(_log(view, term, label))


def factor_from_log(view: View, term: Term, label: ClassNumber) -> Formula:
    """A likelihood that may be too small for a cell, raised to its power."""
    log, power = _log(view, term, label), view.parameters.power(term)
    if view.parameters.powered:
        ruled_out = f"AND({power.text}>0,{log.text}<={IMPOSSIBLE:G})"
        scaled = Formula(f"{power.text}*{log.text}", power.number * log.number)
        log = choose(ruled_out, power.number and log.number <= IMPOSSIBLE, log, scaled)
        log = view.aside(f"{term.name}: times its power", log)
    return from_log(log)


def _log(view: View, term: Term, label: ClassNumber) -> Formula:
    return view.aside(f"{term.name}: log on display", view.answer.term_logs.of_term(term, label))


def _raised(view: View, term: Lookup, p: Formula) -> Formula:
    if not view.parameters.powered:
        return p
    power = view.parameters.power(term)
    return Formula(f"IF({power.text}=0,1,({p.text})^{power.text})", p.number**power.number)


def _origin(view: View, term: Curve, label: ClassNumber) -> Formula:
    """The density that a power raises; or else, since the factor is that density, its curve."""
    if view.parameters.powered:
        return likelihood_from_log(view, term, label)
    mean, variance = (significant(each, 4) for each in view.parameters.curve(term, label))
    return joined(term.family.notation.format(mean="{0}", variance="{1}"), mean, variance)
