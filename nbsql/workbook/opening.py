"""A plausible case, for a workbook that is given no evidence to open on."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import assert_never

import numpy as np

from nbsql.model.derived import DerivedTables, Input
from nbsql.model.terms import Curve, DatePart, Edges, Keys, Lookup, Term, Words
from nbsql.workbook.evidence import Case, days_of, own_terms, score, spelling
from nbsql.workbook.grid import Value

_PHRASE = 4
_YEAR = 2025


def opening_case(tables: DerivedTables) -> Case:
    terms = own_terms(tables)
    cells = {each.name: [_typical(tables, each, terms[each.name])] for each in tables.inputs}
    return score(tables, cells, 1)[0]


def _typical(tables: DerivedTables, column: Input, terms: Sequence[Term]) -> Value:
    """The commonest value, a round number in the middle, or a phrase of telling words."""
    if not terms:
        return None
    match term := terms[0]:
        case Lookup(index=Keys() as keys):
            place = _commonest(term)
            return "" if keys.matches.get("") == place else spelling(tables, keys.values, place)
        case Lookup(index=Edges() as edges):
            return _in_middle_bin(column, term, edges)
        case Lookup():
            return _usual_date(terms)
        case Curve():
            mean = float(np.average(term.average, weights=term.n if term.n.any() else None))
            if column.whole or term.family.of_counts:
                return float(round(mean))
            return round(mean, 1 - math.floor(math.log10(term.variance.min()) / 2))
        case Words():
            return _phrase(term)
        case _:
            assert_never(term)


def _rows(term: Lookup) -> list[float]:
    """How many each value has, a gap aside."""
    gaps = isinstance(term.index, Keys | Edges | DatePart) and term.index.counts_gaps
    return list(term.n[: len(term.n) - gaps].sum(axis=1))


def _commonest(term: Lookup) -> int:
    return int(np.argmax(_rows(term)))


def _in_middle_bin(column: Input, term: Lookup, index: Edges) -> float:
    """The roundest number in the bin of the median row."""
    running = np.cumsum(_rows(term))
    place, edges = int(np.searchsorted(running, running[-1] / 2)), index.edges.tolist() or [0.0]
    lowest = math.ceil(edges[0]) - 1.0 if column.low is None else column.low
    low, high = [lowest, *edges, edges[-1]][place : place + 2]
    if column.whole:
        return float(max(math.ceil(low), math.ceil((low + high) / 2) - 1))
    rounder = (round((low + high) / 2, places) for places in range(-9, 15))
    return next((x for x in rounder if low < x < high), low)


def _usual_date(terms: Sequence[Term]) -> float:
    parts = {
        term.index.part: term.index.numbers[_commonest(term)]
        for term in terms
        if isinstance(term, Lookup) and isinstance(term.index, DatePart)
    }
    day = datetime(_YEAR, parts.get("month", 6), 14, parts.get("hour", 0))
    ahead = (parts.get("weekday", day.isoweekday()) - day.isoweekday()) % 7
    return days_of(day + timedelta(days=ahead))


def _phrase(term: Words) -> str:
    """The words that point most to the class that has the most telling one."""
    if not term.words:
        return ""
    leaning = term.leaning
    scores = leaning[:, leaning.max(axis=0).argmax()]
    first, *others = np.argsort(-scores, kind="stable")[:_PHRASE]
    strong = [word for word in others if scores[word] > scores[first] / 2]
    return " ".join(term.words[word] for word in (first, *strong))
