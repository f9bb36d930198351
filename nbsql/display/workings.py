"""A likelihood as the slides write it: an unreduced fraction, or a curve and its parameters."""

from typing import assert_never

from nbsql.engine.arrays import Floats
from nbsql.model.derived import DerivedTables
from nbsql.model.figures import fraction, measure
from nbsql.model.terms import Curve, Lookup, Term, Words


def workings(tables: DerivedTables, term: Term, code: int | None) -> list[str]:
    """Per class, the fraction or curve behind the factor of the value or token with this code."""
    match term:
        case Lookup() if tables.given:
            return ["given"] * len(term.total)
        case Lookup():
            counted, out_of = term.counted[code], term.out_of[code]
            if term.smoothed is not None or term.expected is not None:
                counted, out_of = counted.round(2), out_of.round(2)
            return _fractions(term, counted, out_of)
        case Words():
            fractions = _fractions(term, term.counted[code], term.out_of)
            if term.rule == "complement":
                return ["/".join(reversed(each.split("/"))) for each in fractions]
            return fractions
        case Curve():
            return [
                term.family.notation.format(mean=measure(mean), variance=measure(variance))
                for mean, variance in zip(term.mean, term.variance, strict=True)
            ]
        case _:
            assert_never(term)


def _fractions(term: Lookup | Words, counted: Floats, out_of: Floats) -> list[str]:
    by_class = zip(counted, out_of, term.alpha, strict=True)
    return [fraction(n, total, term.k, alpha) for n, total, alpha in by_class]


def is_tuned(tables: DerivedTables) -> bool:
    """Whether any term has a power other than 1."""
    return any(term.power != 1 for term in tables.terms)
