"""The Pairs sheet: each pair of features as a two-way table of counts, and one of factors."""

from collections.abc import Callable, Sequence

import numpy as np

from nbsql.model.terms import Floats, Lookup, Pair
from nbsql.workbook import limits, styles
from nbsql.workbook.evidence import spelling
from nbsql.workbook.formulas import joined
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.likelihood import Likelihood
from nbsql.workbook.live.parameters import ClassNumber, Parameters
from nbsql.workbook.sheets.classes import class_name
from nbsql.workbook.styles import Style

_MORE, _LESS = "#DCEBF7", "#FBE5D6"


def write_pairs(sheet: Sheet, parameters: Parameters, classes: Sequence[ClassNumber]) -> None:
    everyone = len(classes) == len(parameters.tables.classes.labels)
    row = sheet.open_with(
        "Pairs",
        "Two features can say more together than apart. A pair's likelihood is (rows + alpha) / "
        "(expected rows + alpha), where expected rows = row total × column total / total. Blue is "
        "more often than expected, and orange less."
        + " The tables follow the likeliest class on Classify."
        * (not everyone),
    )
    for term in parameters.lookups:
        if isinstance(term.index, Pair):
            sheet.heading(row, term.name)
            row += 1
            for label in classes if everyone else classes[:1]:
                row = _write_class(sheet, row, parameters, term, term.index, label)
    sheet.xlsx.repeat_columns(0)


def _write_class(
    sheet: Sheet, row: int, parameters: Parameters, term: Lookup, pair: Pair, label: ClassNumber
) -> int:
    tables, ids, across = (
        parameters.tables,
        parameters.tallies[term.name].ids,
        len(pair.second.values),
    )
    sizes = term.n.sum(axis=1).reshape(-1, across)
    downs, acrosses = (
        sorted(np.argsort(-sizes.sum(axis=axis), kind="stable")[: limits.PAIR_VALUES].tolist())
        for axis in (1, 0)
    )
    whole = len(downs) * len(acrosses) == len(term.n)

    def grid(top: int, what: str, form: Callable[[Likelihood], Formula], style: Style) -> None:
        corner = joined(
            f"{{}}: {what}" + ", commonest values" * (not whole), class_name(tables, label)
        )
        sheet.put_header(
            top, [corner, *(spelling(tables, pair.second.values, j) for j in acrosses)]
        )
        for at, i in enumerate(downs, top + 1):
            sheet.put(at, 0, spelling(tables, pair.first.values, i), styles.KEY_LABEL)
            found = (ids[i * across + j] for j in acrosses)
            cells = (parameters.likelihood(term, Formula(str(id), id), label) for id in found)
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
