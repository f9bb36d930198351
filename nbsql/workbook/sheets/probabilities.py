"""The Probabilities sheet: the lecture's table for every value, as fractions and as decimals."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np

from nbsql.workbook import styles
from nbsql.workbook.evidence import spelling
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.likelihood import Likelihood
from nbsql.workbook.live.logs import every_class
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.tallies import Figures
from nbsql.workbook.sheets.classes import class_and_size, prior, prior_fraction
from nbsql.workbook.sheets.classify_view import has_many_classes, is_slide_sized
from nbsql.workbook.sheets.counts import CountTable, omission
from nbsql.workbook.sheets.inputs import accept_share

_ACROSS = 10
Band = list[tuple[CountTable, list[int]]]
Put = Callable[[int, int, Likelihood], object]


def write_probabilities(sheet: Sheet, parameters: Parameters, shown: Sequence[CountTable]) -> None:
    tables = parameters.tables
    how = "worked out from the Counts sheet and from alpha on the Classify sheet."
    row = sheet.open_with(
        "Probabilities",
        "P(value | class) for every value, "
        + ("as it was given. A fraction can be typed as =2/9." if tables.given else how),
    )
    if note := omission(tables, shown):
        sheet.note(2, note)
    forms: dict[str, Put] = {
        "As fractions": lambda row, column, p: sheet.put(row, column, p.worked(), styles.CELL),
        "As decimals": lambda row, column, p: sheet.put(row, column, p.decimal(), styles.DECIMAL),
    }
    if tables.given:
        forms = {"Given": lambda row, column, p: _put_given(sheet, row, column, parameters, p)}
    elif has_many_classes(tables):
        del forms["As fractions"]
    if is_slide_sized(tables):
        for heading, put in forms.items():
            sheet.heading(row, heading)
            row += 1
            for band in _bands(shown):
                row = _write_band(sheet, row, parameters, band, put)
    else:
        for table in shown:
            row = _write_turned(sheet, row, parameters, table, list(forms.values()))

    sheet.heading(row, "Priors")
    sheet.put_header(row + 1, (tables.settings.target, "Fraction", "Prior"))
    for at, label in enumerate(every_class(parameters), row + 2):
        sheet.put(at, 0, tables.classes.labels[label.index], styles.KEY_LABEL)
        sheet.put(at, 1, prior_fraction(tables, label), styles.CELL)
        sheet.put(at, 2, prior(tables, label), styles.DECIMAL)
    sheet.mark_near_certainty(sheet.area(row + 2, 2, len(tables.classes.labels)), "0.00000")


def _put_given(sheet: Sheet, row: int, column: int, parameters: Parameters, p: Likelihood) -> None:
    """Of two values that add up to 1, the first takes what the second leaves."""
    tally = parameters.tallies[p.term.name]
    if p.value == 0 and len(p.term.n) == 2 and np.allclose(p.term.n.sum(axis=0), 1):
        rest = Formula(f"1-{tally.cell(1, p.label).text}", p.decimal().result)
        cell = sheet.put(row, column, rest, styles.DECIMAL)
        tally.put(0, p.label, Figures.COUNTS, Formula(cell, rest.result))
    else:
        tally.move(p.value, p.label, sheet, (row, column), styles.DECIMAL_INPUT)
        accept_share(sheet, row, column)


def _write_turned(
    sheet: Sheet, row: int, parameters: Parameters, table: CountTable, forms: Sequence[Put]
) -> int:
    """A row for each value, and each form of its likelihood in every class."""
    tables, term = parameters.tables, table.term
    labels = tables.classes.labels
    sheet.heading(row, table.caption)
    sheet.put_header(row + 1, ["Value", *labels * len(forms)])
    for at, (value, likelihoods) in enumerate(table.likelihoods.items(), row + 2):
        sheet.put(at, 0, spelling(tables, term.values, value), styles.LABEL)
        for column, (put, likelihood) in enumerate(product(forms, likelihoods), 1):
            put(at, column, likelihood)
    if has_many_classes(tables):
        sheet.sizes.even_out(range(1, len(labels) + 1), 8.5)
    return row + len(table.likelihoods) + 3


def _bands(shown: Sequence[CountTable]) -> Iterator[Band]:
    """Features side by side, in bands as wide as a page. Only a wide feature is broken."""
    band: Band = []
    for table in shown:
        values = list(table.likelihoods)
        for start in range(0, len(values), _ACROSS):
            part = values[start : start + _ACROSS]
            if sum(len(each) for _, each in band) + len(part) > _ACROSS:
                yield band
                band = []
            band.append((table, part))
    yield band


def _write_band(sheet: Sheet, row: int, parameters: Parameters, band: Band, put: Put) -> int:
    tables, classes = parameters.tables, every_class(parameters)
    last = row + 2 + len(classes)
    sheet.put(row, 0, None, styles.CORNER)
    sheet.put(row + 1, 0, tables.settings.target, styles.KEY_LABEL)
    for at, label in enumerate(classes, row + 2):
        sheet.put(at, 0, class_and_size(tables, label), styles.KEY_LABEL)
    if not tables.given:
        sheet.put(last, 0, "Total", styles.KEY_LABEL)

    column = 1
    for table, values in band:
        term, ids = table.term, parameters.tallies[table.term.name].ids
        sheet.put_across(row, column, len(values), term.name, styles.GROUP)
        for value in values:
            sheet.sizes.widen(column, min(24, (len(term.name) + 4) / len(values)))
            sheet.write(row + 1, column, spelling(tables, term.values, value), styles.SUBHEADER)
            for at, likelihood in enumerate(table.likelihoods[value], row + 2):
                put(at, column, likelihood)
            if not tables.given:
                total = Formula(f"SUM(INDEX(counts,{ids[value]},0))", term.counted[value].sum())
                look = styles.CELL if term.smoothed is None else styles.SHARED
                sheet.put(last, column, total, styles.key(look))
            column += 1
    return last + 2 - tables.given
