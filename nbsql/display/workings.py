"""A likelihood as the slides write it: an unreduced fraction, or a curve and its parameters."""

from typing import assert_never

from nbsql.model.derived import DerivedTables
from nbsql.model.figures import fraction, measure
from nbsql.model.terms import Curve, Lookup, Term, Words


def workings(tables: DerivedTables, term: Term, place: int | None) -> list[str]:
    """Per class, what gives the likelihood of the value or word in that place of the term."""
    alpha = tables.settings.alpha
    match term:
        case Lookup() if tables.given:
            return ["given"] * len(term.total)
        case Lookup():
            counted, out_of = term.counted[place], term.out_of[place]
            if term.smoothed is not None or term.expected is not None:
                counted, out_of = counted.round(2), out_of.round(2)
            return [fraction(*each, term.k, alpha) for each in zip(counted, out_of, strict=True)]
        case Words():
            cells = zip(term.n[place], term.total, strict=True)
            return [fraction(*each, term.k, alpha) for each in cells]
        case Curve():
            return [
                term.family.notation.format(mean=measure(mean), variance=measure(variance))
                for mean, variance in zip(term.mean, term.variance, strict=True)
            ]
        case _:
            assert_never(term)


def is_tuned(tables: DerivedTables) -> bool:
    """Whether any factor is other than its plain likelihood."""
    return any(term.power != 1 for term in tables.terms)
