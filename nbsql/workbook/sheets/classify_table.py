"""The lecture's table for the evidence: a column per category or number, a row per class."""

from typing import assert_never

from nbsql.model.terms import Curve, Lookup, Words
from nbsql.workbook import styles
from nbsql.workbook.formulas import constant, rounded
from nbsql.workbook.grid import Formula
from nbsql.workbook.sheets.classes import class_and_size
from nbsql.workbook.sheets.classify_factors import found_value, likelihood_from_log
from nbsql.workbook.sheets.classify_view import View


def write_table(view: View, row: int) -> int:
    sheet, parameters = view.sheet, view.parameters
    if not (parameters.lookups or parameters.curves):
        return row
    sheet.heading(row, f"Likelihood of the evidence{view.which_classes}")
    top, height = row + 1, 3 if parameters.curves else 1
    rows = range(top + 1, top + 1 + height * len(view.shown), height)
    totalled = bool(parameters.lookups) and not view.tables.given
    sheet.put(top, 0, view.target, styles.CORNER)
    for at, label in zip(rows, view.shown, strict=True):
        sheet.put(at, 0, class_and_size(view.tables, label), styles.KEY_LABEL)
        for offset, name in enumerate(("mean", "variance")[: height - 1], 1):
            sheet.put(at + offset, 0, name, styles.MINOR_LABEL)
    if totalled:
        sheet.put(rows.stop, 0, "Total", styles.KEY_LABEL)

    for column, term in enumerate(view.tables.terms, 1):
        sheet.sizes.widen(column, 15)
        for at in range(rows.start, rows.stop + totalled):
            sheet.put(at, column, None, styles.CELL if at < rows.stop else styles.key(styles.CELL))
        match term:
            case Lookup():
                _write_lookup(view, term, rows, column, totalled)
            case Curve():
                _write_curve(view, term, rows, column)
            case Words():
                sheet.put(top, column, "(words below)", styles.HEADER)
            case _:
                assert_never(term)
    return rows.stop + totalled + 1


def _write_lookup(view: View, term: Lookup, rows: range, column: int, totalled: bool) -> None:
    sheet, id = view.sheet, view.state(term)
    value = view.if_used(term, found_value(view, term), constant("?"))
    sheet.put(rows.start - 1, column, value, styles.HEADER)
    likelihoods = [view.parameters.likelihood(term, id, label) for label in view.shown]
    for at, likelihood in zip(rows, likelihoods, strict=True):
        sheet.put(at, column, view.if_used(term, likelihood.worked()), styles.DECIMAL)
    if totalled:
        total = Formula(f"SUM(INDEX(counts,{id.text},0))", term.counted[likelihoods[0].value].sum())
        total = Formula(rounded(total).text, round(total.number, 4))
        sheet.put(rows.stop, column, view.if_used(term, total), styles.key(styles.CELL))


def _write_curve(view: View, term: Curve, rows: range, column: int) -> None:
    sheet, x = view.sheet, view.answer.row.quantities[term.name].x
    sheet.put(rows.start - 1, column, view.if_used(term, x, constant("?")), styles.HEADER)
    for at, label in zip(rows, view.shown, strict=True):
        density = view.if_used(term, likelihood_from_log(view, term, label))
        sheet.put(at, column, density, styles.DECIMAL)
        for offset, figure in enumerate(view.parameters.curve(term, label), 1):
            sheet.put(at + offset, column, figure, styles.amount(figure.number))
