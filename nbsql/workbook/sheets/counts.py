"""The Counts sheet: the Laplace slides for a small model, and a table a feature for any other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Lookup
from nbsql.workbook import limits, styles
from nbsql.workbook.evidence import spelling
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.likelihood import Likelihood
from nbsql.workbook.live.logs import every_class
from nbsql.workbook.live.parameters import ClassNumber, Parameters
from nbsql.workbook.live.tallies import Figures
from nbsql.workbook.sheets.classify_view import has_many_classes, is_slide_sized
from nbsql.workbook.styles import Style

_SMOOTHING = (
    " Where there are smoothed counts, each bin has shared its rows out among its neighbours, and "
    "the fractions use those."
)


@dataclass(frozen=True, eq=False)
class CountTable:
    term: Lookup
    likelihoods: Mapping[int, list[Likelihood]]
    """For each value on display, by its index, one per class."""

    @property
    def caption(self) -> str:
        shown, k = len(self.likelihoods), len(self.term.values)
        return self.term.name + (f" (the {shown:,} commonest of {k:,} values)" if shown < k else "")


def single_lookups(tables: DerivedTables) -> list[Lookup]:
    return [term for term in tables.terms if isinstance(term, Lookup) and term.expected is None]


def tables_to_show(parameters: Parameters) -> list[CountTable]:
    """As many as there is room for, with formulas that read their counts from Tallies."""
    lookups, classes = single_lookups(parameters.tables), every_class(parameters)
    room = limits.COUNTS_SHOWN // len(classes)
    each = max(2, min(limits.VALUES_SHOWN, room // min(len(lookups), 10)))
    shown = []
    for term in lookups:
        ids = parameters.tallies[term.name].ids
        values = sorted(np.argsort(-term.n.sum(axis=1), kind="stable")[:each].tolist())
        if (room := room - len(values)) < 0:
            break
        found = {value: Formula(str(ids[value]), ids[value]) for value in values if value in ids}
        likelihoods = {
            value: [parameters.likelihood(term, id, label) for label in classes]
            for value, id in found.items()
        }
        shown.append(CountTable(term, likelihoods))
    return shown


def omission(tables: DerivedTables, shown: Sequence[CountTable]) -> str:
    """What a sheet of these tables leaves out, if anything."""
    features = len(single_lookups(tables))
    if len(shown) < features:
        return f"There is room for {len(shown)} of the {features} features. Classify uses them all."
    if any(len(table.likelihoods) < len(table.term.values) for table in shown):
        return "There is room only for the commonest values. Classify looks up the others too."
    return ""


def write_counts(sheet: Sheet, parameters: Parameters, shown: Sequence[CountTable]) -> None:
    """Each likelihood in `shown` then reads its count from this sheet."""
    tables = parameters.tables
    smoothed = any(table.term.smoothed is not None for table in shown)
    row = sheet.open_with(
        "Counts",
        "The Laplace correction adds alpha to every count, and so alpha × k to every total, where "
        "k is the number of the feature's values. Alpha is set on the Classify sheet."
        + _SMOOTHING
        * smoothed,
    )
    if note := omission(tables, shown):
        sheet.note(2, note)
    write = _write_slide if is_slide_sized(tables) else _write_grid
    for table in shown:
        sheet.heading(row, table.caption)
        row = write(sheet, row + 1, parameters, table) + 1


def _put_count(
    sheet: Sheet, at: tuple[int, int], parameters: Parameters, likelihood: Likelihood, style: Style
) -> Likelihood:
    tally, place = parameters.tallies[likelihood.term.name], (likelihood.value, likelihood.label)
    if parameters.follows_data:
        return replace(likelihood, n=sheet.put(*at, tally.cell(*place), style))
    return replace(likelihood, n=tally.move(*place, sheet, at, style))


def _total(parameters: Parameters, term: Lookup, label: ClassNumber) -> Formula:
    cell = parameters.totals[label.index][parameters.columns[term.name]]
    return Formula(cell, float(term.total[label.index]))


def _put_k(sheet: Sheet, row: int, column: int, parameters: Parameters, term: Lookup) -> str:
    sheet.put_row(row, 0, ["k", *[None] * (column - 1)], styles.KEY_LABEL)
    k = Formula(parameters.outcomes[parameters.columns[term.name]], term.k)
    return sheet.put(row, column, k, styles.key(styles.CELL))


def _write_slide(sheet: Sheet, row: int, parameters: Parameters, table: CountTable) -> int:
    tables, term = parameters.tables, table.term
    labels, alpha = tables.classes.labels, tables.settings.alpha
    headings = ("Count", "With correction", "Original", "Corrected")
    sheet.put_header(row, (term.name, tables.settings.target, *headings))
    for value, likelihoods in table.likelihoods.items():
        for c, label in enumerate(labels):
            row += 1
            sheet.put(row, 0, spelling(tables, term.values, value), styles.LABEL)
            sheet.put(row, 1, label, styles.TEXT)
            each = likelihoods[c] = _put_count(
                sheet, (row, 2), parameters, likelihoods[c], styles.CELL
            )
            added = Formula(f"{each.n}+alpha", term.n[value, c] + alpha)
            sheet.put_row(row, 3, (added, each.original(), each.corrected()), styles.CELL)
    k = _put_k(sheet, row + len(labels) + 1, 2, parameters, term)
    for at, number in enumerate(every_class(parameters), row + 1):
        sheet.put(at, 0, "Total", styles.KEY_LABEL)
        sheet.put(at, 1, labels[number.index], styles.key(styles.TEXT))
        total = _total(parameters, term, number)
        cell = sheet.put(at, 2, total, styles.key(styles.CELL))
        corrected = Formula(f"{cell}+alpha*{k}", total.number + alpha * term.k)
        sheet.put(at, 3, corrected, styles.key(styles.CELL))
    return row + len(labels) + 2


def _write_grid(sheet: Sheet, row: int, parameters: Parameters, table: CountTable) -> int:
    """A row for each value and a column for each class. Smoothed counts go beside, or below."""
    tables, term, tally = parameters.tables, table.term, parameters.tallies[table.term.name]
    labels, height = tables.classes.labels, len(table.likelihoods)
    totals = [_total(parameters, term, label) for label in every_class(parameters)]

    def frame(top: int, left: int, corner: str) -> None:
        sheet.put(top, left, corner, styles.CORNER)
        sheet.put_row(top, left + 1, labels, styles.HEADER)
        for at, value in enumerate(table.likelihoods, top + 1):
            sheet.put(at, left, spelling(tables, term.values, value), styles.LABEL)
        sheet.put(top + height + 1, left, "Total", styles.KEY_LABEL)
        sheet.put_row(top + height + 1, left + 1, totals, styles.key(styles.CELL))

    frame(row, 0, "Rows")
    top, left, style = row, 0, styles.CELL
    if term.smoothed is not None:
        for at, value in enumerate(table.likelihoods, row + 1):
            raw = (tally.cell(value, c, Figures.UNSMOOTHED) for c in range(len(labels)))
            sheet.put_row(at, 1, raw, styles.CELL)
        top, left = (row + height + 3, 0) if has_many_classes(tables) else (row, len(labels) + 2)
        frame(top, left, "Smoothed")
        style = styles.SHARED
    for at, likelihoods in enumerate(table.likelihoods.values(), top + 1):
        for c, likelihood in enumerate(likelihoods):
            likelihoods[c] = _put_count(sheet, (at, left + 1 + c), parameters, likelihood, style)
    _put_k(sheet, top + height + 2, 1, parameters, term)
    if has_many_classes(tables):
        sheet.sizes.even_out(range(1, len(labels) + 1), 8)
    return top + height + 3
