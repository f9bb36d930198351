"""The lecture's table for the evidence: a column per category or number, a row per class."""

from nbsql.core.terms import Curve, Lookup, Term
from nbsql.workbook import styles
from nbsql.workbook.evidence import places_for, spellings
from nbsql.workbook.formulas import (
    choose,
    constant,
    density,
    from_log,
    gaussian_log,
    joined,
    log_cell,
    number_text,
)
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.calculation import whole
from nbsql.workbook.sheets.classify_view import LIKELIEST, Line, View, has_many_classes


def write_table(view: View, row: int) -> tuple[int, dict[str, list[Line]]]:
    """Return the next free row, and each feature's line of the calculation."""
    sheet, parameters = view.sheet, view.parameters
    if not (parameters.lookups or parameters.gaussians):
        return row, {}
    which = f", in the {LIKELIEST} likeliest classes" if has_many_classes(view.tables) else ""
    sheet.heading(row, f"Likelihood of the evidence{which}")
    top = row + 1
    height = 3 if parameters.gaussians else 1
    rows = range(top + 1, top + 1 + height * len(view.shown), height)
    sheet.put(top, 0, view.target, styles.CORNER)
    for at, shown in zip(rows, view.shown, strict=True):
        sheet.put(at, 0, view.class_and_size(shown), styles.KEY_LABEL)
        for offset, label in enumerate(("mean", "variance")[: height - 1], 1):
            sheet.put(at + offset, 0, label, styles.MINOR_LABEL)
    if parameters.lookups:
        sheet.put(rows.stop, 0, "Total", styles.KEY_LABEL)

    lines = {}
    for column, term in enumerate(view.tables.terms, 1):
        for at in range(rows.start, rows.stop + bool(parameters.lookups)):
            sheet.put(at, column, None, styles.CELL if at < rows.stop else styles.key(styles.CELL))
        if isinstance(term, Lookup):
            lines[term.name] = [_write_lookup(view, term, rows, column)]
        elif isinstance(term, Curve):
            lines[term.name] = [_write_gaussian(view, term, rows, column)]
        else:
            sheet.put(top, column, "(words below)", styles.HEADER)
    return rows.stop + bool(parameters.lookups) + 1, lines


def left_out(view: View, term: Term) -> Formula:
    """The label of a feature whose factor is dropped."""
    state = view.state(term)
    why = choose(f"{state.text}=0", not whole(state), constant("missing"), constant("not used"))
    return joined("{}: {}", view.headings[term.name], why)


def _write_lookup(view: View, term: Lookup, rows: range, column: int) -> Line:
    sheet, id = view.sheet, view.state(term)
    likelihoods = [view.likelihood(term, id, shown) for shown in view.shown]
    index = likelihoods[0].value
    value = Formula(f"INDEX(labels,{id.text})", spellings(view.tables, term)[index])
    sheet.put(rows.start - 1, column, view.if_used(term, value, constant("?")), styles.HEADER)
    for at, likelihood in zip(rows, likelihoods, strict=True):
        sheet.put(at, column, view.if_used(term, likelihood.worked()), styles.CELL)
    total = Formula(f"SUM(INDEX(counts,{id.text},0))", float(term.n[index].sum()))
    sheet.put(rows.stop, column, view.if_used(term, total), styles.key(styles.CELL))

    pattern = "P({} = {} | {})" if term.edges is None else "P({}: {} | {})"
    label = joined(pattern, view.headings[term.name], value, view.target)
    return Line(
        view.if_used(term, label, left_out(view, term)),
        [view.if_used(term, likelihood.decimal()) for likelihood in likelihoods],
    )


def _write_gaussian(view: View, term: Curve, rows: range, column: int) -> Line:
    sheet, x = view.sheet, view.answer.reading.numbers[term.name]
    assert isinstance(x.result, float)
    sheet.put(rows.start - 1, column, view.if_used(term, x, constant("?")), styles.HEADER)
    logs = {f.label: f.log_factor for f in view.evidence.factors if f.feature == term.name}
    densities = []
    for at, shown in zip(rows, view.shown, strict=True):
        curve = []
        for offset, (name, values) in enumerate(
            (("means", term.mean), ("variances", term.variance))
        ):
            value = float(values[shown.index])
            place = f"INDEX({name},{shown.number},{view.parameters.column(term) + 1})"
            curve.append(
                sheet.put(at + offset + 1, column, Formula(place, value), styles.amount(value))
            )
        stored = logs[view.tables.classes.labels[shown.index]] if whole(view.state(term)) else 0
        log = log_cell(gaussian_log(x.text, *curve), stored)
        log = view.aside(f"{term.name}: log density", view.if_used(term, log, Formula("0", 0.0)))
        height = view.if_used(term, from_log(log, density(x.text, *curve)))
        densities.append(Formula(sheet.put(at, column, height, styles.DECIMAL), height.result))

    places = max(0, places_for(term)) + 2
    number = Formula(f"ROUND({x.text},{places})", number_text(round(x.result, places)))
    label = joined("f({} = {} | {})", view.headings[term.name], number, view.target)
    return Line(view.if_used(term, label, left_out(view, term)), densities)
