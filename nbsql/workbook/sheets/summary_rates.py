"""A strong feature's plain rates on Summary: of the rows with each value, how many had a class."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Curve, Edges, Lookup
from nbsql.workbook import styles
from nbsql.workbook.contents import ValueRate
from nbsql.workbook.formulas import DASH
from nbsql.workbook.grid import Sheet

_VALUES, _BINS = 12, 5
Value = list[ValueRate]
"""One value's rates, in the order of the classes."""


def write_rates(
    sheet: Sheet, row: int, tables: DerivedTables, term: Lookup | Curve, rates: Sequence[ValueRate]
) -> int:
    classes, positive = tables.classes, tables.classes.positive
    values = [list(each) for _, each in groupby(rates, lambda rate: rate.value)]
    if isinstance(term, Lookup) and isinstance(term.index, Edges):
        values = _wider_bins(tables, term.index, values)
    kept = sorted(np.argsort([-_rows(value) for value in values], kind="stable")[:_VALUES].tolist())
    aside = " (as its curves imply)" if isinstance(term, Curve) else ""
    sheet.heading(
        row, term.name + (" (the commonest values)" if len(kept) < len(values) else aside)
    )
    what = (
        ["Commonest class", "Its share"]
        if positive is None
        else [f"Share {classes.labels[positive]}"]
    )
    sheet.put(row + 1, 0, "Value", styles.CORNER)
    for column, heading in enumerate(["Rows", *what, "Against the average"], 1):
        sheet.write(row + 1, column, heading, styles.HEADER)
    for at, value in enumerate((values[place] for place in kept), row + 2):
        rate = max(value, key=lambda each: each.rate) if positive is None else value[positive]
        sheet.put(at, 0, rate.value, styles.LABEL)
        sheet.put(at, 1, _rows(value) or DASH, styles.WHOLE)
        if positive is None:
            sheet.put(at, 2, rate.label, styles.TEXT)
        sheet.put(at, len(what) + 1, rate.rate, styles.WHOLE_PERCENT)
        sheet.put(at, len(what) + 2, rate.lift, styles.LIFT)
    return row + len(kept) + 3


def _rows(value: Value) -> float:
    return sum(rate.n or 0 for rate in value)


def _wider_bins(tables: DerivedTables, index: Edges, values: list[Value]) -> list[Value]:
    """Neighbouring bins together, in a few groups with about as many rows each."""
    places = [index.values.index(value[0].value) for value in values]
    bins = [(p, value) for p, value in zip(places, values, strict=True) if p <= len(index.edges)]
    if len(bins) <= _BINS:
        return values
    rows = np.array([_rows(value) for _, value in bins])
    groups = ((rows.cumsum() - rows / 2) / rows.sum() * _BINS).astype(int)
    average, wider = tables.classes.n / tables.classes.n.sum(), []
    for group in np.unique(groups):
        members = [bins[place] for place in np.flatnonzero(groups == group)]
        n = np.sum([[rate.n or 0 for rate in value] for _, value in members], axis=0)
        name = _range(index, members[0][0], members[-1][0])
        wider.append(
            [
                replace(
                    rate, value=name, n=n[c], rate=n[c] / n.sum(), lift=n[c] / n.sum() / average[c]
                )
                for c, rate in enumerate(members[0][1])
            ]
        )
    return wider + values[len(bins) :]


def _range(index: Edges, first: int, last: int) -> str:
    """From one bin to another, in the words of a single bin."""
    if first == 0:
        return f"< {index.edges[last]:.15g}"
    if last == len(index.edges):
        return f"≥ {index.edges[first - 1]:.15g}"
    return f"{index.edges[first - 1]:.15g} to < {index.edges[last]:.15g}"
