"""The sheets of count tables: Counts, Probabilities and Pairs.

A small model gets the slides' layouts, and any other a plain table for each feature.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from nbsql.engine.arrays import Floats
from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Lookup, Pair
from nbsql.workbook import limits, styles
from nbsql.workbook.contents import spelling
from nbsql.workbook.formulas import constant, joined, top_indexes
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.lookups import Figures
from nbsql.workbook.live.parameters import ClassNumber, Likelihood, Parameters
from nbsql.workbook.sheets.inputs import accept_share
from nbsql.workbook.styles import Style

_SMOOTHING = (
    " Where there are smoothed counts, each bin has shared its rows out among its neighbours, and "
    "the fractions use those."
)
_ACROSS = 10
Band = list[tuple["CountTable", list[int]]]
Put = Callable[[int, int, Likelihood], object]
_MORE, _LESS = "#DCEBF7", "#FBE5D6"


@dataclass(frozen=True, eq=False)
class CountTable:
    """The part of one feature's table that there is room to show."""

    term: Lookup
    likelihoods: Mapping[int, list[Likelihood]]
    """For each value on display, by its index, one per class."""

    @property
    def caption(self) -> str:
        shown, k = len(self.likelihoods), len(self.term.values)
        return self.term.name + (f" (the {shown:,} commonest of {k:,} values)" if shown < k else "")


def single_lookups(tables: DerivedTables) -> list[Lookup]:
    """The count tables that are factors, apart from pairs."""
    return [term for term in tables.lookups if term.expected is None and term.power]


def tables_to_show(parameters: Parameters) -> list[CountTable]:
    """As many tables as there is room for, with formulas that read their counts from Lookups."""
    lookups, classes = single_lookups(parameters.tables), parameters.classes
    room = limits.COUNTS_SHOWN // len(classes)
    each = max(2, min(limits.VALUES_SHOWN, room // min(len(lookups), 10)))
    shown = []
    for term in lookups:
        ids = parameters.blocks[term.name].ids
        values = sorted(top_indexes(term.n.sum(axis=1), each))
        if (room := room - len(values)) < 0:
            break
        likelihoods = {
            value: [parameters.likelihood(term, constant(ids[value]), label) for label in classes]
            for value in values
            if value in ids
        }
        shown.append(CountTable(term, likelihoods))
    return shown


def _omission(tables: DerivedTables, shown: Sequence[CountTable]) -> str:
    """What a sheet of these tables leaves out, if anything."""
    features = len(single_lookups(tables))
    if len(shown) < features:
        return f"There is room for {len(shown)} of the {features} features. Classify uses them all."
    if any(len(table.likelihoods) < len(table.term.values) for table in shown):
        return "There is room only for the commonest values. Classify looks up the others too."
    return ""


def write_counts(sheet: Sheet, parameters: Parameters, shown: Sequence[CountTable]) -> None:
    """Write the Counts sheet. Each likelihood in `shown` then reads its count from there."""
    tables = parameters.tables
    smoothed = any(table.term.smoothed is not None for table in shown)
    row = sheet.open_with(
        "Counts",
        ("Smoothing" if parameters.alphas else "The Laplace correction")
        + " adds alpha to every count, and so alpha × k to every total, where "
        "k is the number of the feature's values. Alpha is set on the Classify sheet."
        + parameters.smoothing_note
        + _SMOOTHING * smoothed,
    )
    if note := _omission(tables, shown):
        sheet.note(2, note)
    write = _write_slide if limits.is_slide_sized(tables) else _write_grid
    for table in shown:
        sheet.heading(row, table.caption)
        row = write(sheet, row + 1, parameters, table) + 1


def _put_count(
    sheet: Sheet, at: tuple[int, int], parameters: Parameters, likelihood: Likelihood, style: Style
) -> None:
    """Put a count in a cell, from which the likelihood then reads it."""
    block, index = parameters.blocks[likelihood.term.name], (likelihood.value, likelihood.label)
    if parameters.follows_data:
        likelihood.n = sheet.put(*at, block.cell(*index), style)
    else:
        likelihood.n = block.move(*index, sheet, at, style)


def _put_k(sheet: Sheet, row: int, column: int, parameters: Parameters, term: Lookup) -> None:
    sheet.put_row(row, 0, ["k", *[None] * (column - 1)], styles.KEY_LABEL)
    sheet.put(row, column, parameters.k(term), styles.KEY_CELL)


def _write_slide(sheet: Sheet, row: int, parameters: Parameters, table: CountTable) -> int:
    tables, term = parameters.tables, table.term
    labels = tables.classes.labels
    headings = ("Count", "With correction", "Original", "Corrected")
    sheet.put_header(row, (term.name, tables.settings.target, *headings))
    for value, likelihoods in table.likelihoods.items():
        for label, each in zip(labels, likelihoods, strict=True):
            row += 1
            sheet.put(row, 0, spelling(tables, term.values, value), styles.LABEL)
            sheet.put(row, 1, label, styles.TEXT)
            _put_count(sheet, (row, 2), parameters, each, styles.CELL)
            sheet.put(row, 3, each.added(), styles.amount(each.added().number))
            sheet.put_row(row, 4, (each.original(), each.corrected()), styles.CELL)
    _put_k(sheet, row + len(labels) + 1, 2, parameters, term)
    for at, each in enumerate(next(iter(table.likelihoods.values())), row + 1):
        sheet.put(at, 0, "Total", styles.KEY_LABEL)
        sheet.put(at, 1, labels[each.label], styles.key(styles.TEXT))
        for column, total in enumerate((each.total, each.denominator()), 2):
            sheet.put(at, column, total, styles.amount(total.number, styles.KEY_CELL))
    return row + len(labels) + 2


def _write_grid(sheet: Sheet, row: int, parameters: Parameters, table: CountTable) -> int:
    """A row for each value and a column for each class. Smoothed counts go beside, or below."""
    tables, term, block = parameters.tables, table.term, parameters.blocks[table.term.name]
    labels, height = tables.classes.labels, len(table.likelihoods)
    totals = [parameters.total(term, label) for label in parameters.classes]

    def frame(top: int, left: int, corner: str) -> None:
        sheet.put(top, left, corner, styles.CORNER)
        sheet.put_row(top, left + 1, labels, styles.HEADER)
        for at, value in enumerate(table.likelihoods, top + 1):
            sheet.put(at, left, spelling(tables, term.values, value), styles.LABEL)
        sheet.put(top + height + 1, left, "Total", styles.KEY_LABEL)
        sheet.put_row(top + height + 1, left + 1, totals, styles.KEY_CELL)

    frame(row, 0, "Rows")
    top, left, style = row, 0, styles.CELL
    if term.smoothed is not None:
        for at, value in enumerate(table.likelihoods, row + 1):
            raw = (block.cell(value, c, Figures.UNSMOOTHED) for c in range(len(labels)))
            sheet.put_row(at, 1, raw, styles.CELL)
        below = limits.has_many_classes(tables)
        top, left = (row + height + 3, 0) if below else (row, len(labels) + 2)
        frame(top, left, "Smoothed")
        style = styles.SHARED
    for at, likelihoods in enumerate(table.likelihoods.values(), top + 1):
        for c, likelihood in enumerate(likelihoods):
            _put_count(sheet, (at, left + 1 + c), parameters, likelihood, style)
    _put_k(sheet, top + height + 2, 1, parameters, term)
    if limits.has_many_classes(tables):
        sheet.sizes.even_out(range(1, len(labels) + 1), 8)
    return top + height + 3


def write_probabilities(sheet: Sheet, parameters: Parameters, shown: Sequence[CountTable]) -> None:
    """Write P(value | class) for every value, as fractions and as decimals, and the priors."""
    tables = parameters.tables
    how = "worked out from the Counts sheet and from alpha on the Classify sheet."
    row = sheet.open_with(
        "Probabilities",
        "P(value | class) for every value, "
        + ("as it was given. A fraction can be typed as =2/9." if tables.given else how),
    )
    if note := _omission(tables, shown):
        sheet.note(2, note)
    forms: dict[str, Put] = {
        "As fractions": lambda row, column, p: sheet.put(row, column, p.worked(), styles.CELL),
        "As decimals": lambda row, column, p: sheet.put(row, column, p.decimal(), styles.DECIMAL),
    }
    if tables.given:
        forms = {"Given": lambda row, column, p: _put_given(sheet, row, column, parameters, p)}
    elif limits.has_many_classes(tables):
        del forms["As fractions"]
    if limits.is_slide_sized(tables):
        for heading, put in forms.items():
            sheet.heading(row, heading)
            row += 1
            for band in _bands(shown):
                row = _write_band(sheet, row, parameters, band, put)
    else:
        for table in shown:
            row = _write_by_value(sheet, row, parameters, table, list(forms.values()))

    sheet.heading(row, "Priors")
    sheet.put_header(row + 1, (tables.settings.target, "Fraction", "Prior"))
    for at, label in enumerate(parameters.classes, row + 2):
        sheet.put(at, 0, tables.classes.labels[label.index], styles.KEY_LABEL)
        sheet.put(at, 1, parameters.prior_fraction(label), styles.CELL)
        sheet.put(at, 2, parameters.prior(label), styles.DECIMAL)
    sheet.mark_near_certainty(sheet.area(row + 2, 2, len(tables.classes.labels)), "0.00000")


def _put_given(sheet: Sheet, row: int, column: int, parameters: Parameters, p: Likelihood) -> None:
    """Put a given probability as an input. Of two that add up to 1, the first is a formula."""
    block = parameters.blocks[p.term.name]
    if p.value == 0 and len(p.term.n) == 2 and np.allclose(p.term.n.sum(axis=0), 1):
        rest = Formula(f"1-{block.cell(1, p.label)}", p.decimal().result)
        cell = sheet.put(row, column, rest, styles.DECIMAL)
        block.put(0, p.label, Figures.COUNTS, Formula(cell, rest.result))
    else:
        block.move(p.value, p.label, sheet, (row, column), styles.DECIMAL_INPUT)
        accept_share(sheet, row, column)


def _write_by_value(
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
    if limits.has_many_classes(tables):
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
    tables, classes = parameters.tables, parameters.classes
    last = row + 2 + len(classes)
    sheet.put(row, 0, None, styles.CORNER)
    sheet.put(row + 1, 0, tables.settings.target, styles.KEY_LABEL)
    for at, label in enumerate(classes, row + 2):
        sheet.put(at, 0, parameters.class_and_size(label), styles.KEY_LABEL)
    if not tables.given:
        sheet.put(last, 0, "Total", styles.KEY_LABEL)

    column = 1
    for table, values in band:
        term, ids = table.term, parameters.blocks[table.term.name].ids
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


def write_pairs(sheet: Sheet, parameters: Parameters, classes: Sequence[ClassNumber]) -> None:
    """Write each pair as a two-way table of rows, and one of likelihoods."""
    everyone = len(classes) == len(parameters.tables.classes.labels)
    row = sheet.open_with(
        "Pairs",
        "Two features can say more together than apart. A pair's likelihood is (rows + alpha) / "
        "(expected rows + alpha), where expected rows = row total × column total / total. Blue is "
        "more often than expected, and orange less."
        + parameters.smoothing_note
        + " The tables follow the likeliest class on Classify." * (not everyone),
    )
    for term in parameters.lookups:
        if isinstance(term.index, Pair):
            sheet.heading(row, term.name)
            row += 1
            for label in classes if everyone else classes[:1]:
                row = _write_pair(sheet, row, parameters, term, term.index, label)
    sheet.xlsx.repeat_columns(0)


def _write_pair(
    sheet: Sheet, row: int, parameters: Parameters, term: Lookup, pair: Pair, label: ClassNumber
) -> int:
    tables, ids = parameters.tables, parameters.blocks[term.name].ids
    across = len(pair.second.values)
    sizes = term.n.sum(axis=1).reshape(-1, across)
    downs, acrosses = (
        sorted(top_indexes(sizes.sum(axis=axis), limits.PAIR_VALUES)) for axis in (1, 0)
    )
    whole = len(downs) * len(acrosses) == len(term.n)
    which = "" if whole else ", commonest values"
    headings = [spelling(tables, pair.second.values, j) for j in acrosses]

    def grid(top: int, what: str, form: Callable[[Likelihood], Formula], style: Style) -> None:
        corner = joined(f"{{}}: {what}{which}", parameters.class_name(label))
        sheet.put_header(top, [corner, *headings])
        for at, i in enumerate(downs, top + 1):
            sheet.put(at, 0, spelling(tables, pair.first.values, i), styles.KEY_LABEL)
            found = (ids[i * across + j] for j in acrosses)
            cells = (parameters.likelihood(term, constant(id), label) for id in found)
            sheet.put_row(at, 1, map(form, cells), style)

    smoothed = term.smoothed is not None
    style = styles.SHARED if smoothed else styles.CELL
    grid(row, "smoothed rows" if smoothed else "rows", Likelihood.count, style)
    if whole:
        _write_margins(sheet, row, term.counted[:, label.index].reshape(-1, across), style)
    row += len(downs) + 2 + whole
    grid(row, "likelihood", Likelihood.decimal, styles.SHARED)
    cells, first = sheet.area(row + 1, 1, len(downs), len(acrosses)), f"B{row + 2}"
    sheet.highlight(cells, f"={first}>1.25", bg_color=_MORE)
    sheet.highlight(cells, f"={first}<0.8", bg_color=_LESS)
    return row + len(downs) + 2


def _write_margins(sheet: Sheet, top: int, counts: Floats, style: Style) -> None:
    (down, across), look = counts.shape, styles.key(style)
    sheet.put(top, across + 1, "Total", styles.HEADER)
    sheet.put(top + down + 1, 0, "Total", styles.KEY_LABEL)
    for i, total in enumerate(counts.sum(axis=1).tolist(), top + 1):
        sheet.put(i, across + 1, Formula(f"SUM({sheet.area(i, 1, 1, across)})", total), look)
    for j, total in enumerate([*counts.sum(axis=0).tolist(), float(counts.sum())], 1):
        sheet.put(top + down + 1, j, Formula(f"SUM({sheet.area(top + 1, j, down)})", total), look)
