"""The Gaussians sheet: each numeric feature's normal curves, their chart and their boundaries."""

import math
from collections.abc import Sequence

import numpy as np

from nbsql.core.bayes import log_density
from nbsql.core.derived import Boundary, DerivedTables
from nbsql.core.terms import Curve
from nbsql.workbook import limits, styles
from nbsql.workbook.formulas import choose, constant, density
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.parameters import ShownCurves
from nbsql.workbook.live.strip import Down
from nbsql.workbook.sheets.charts import CHART_ROWS, place

# A curve is drawn at these many standard deviations from its mean.
_REACH = [step / 8 for step in range(-28, 29)]


def write_gaussians(
    sheet: Sheet, working: Down, tables: DerivedTables, boundaries: Sequence[Boundary]
) -> ShownCurves:
    row = sheet.open_with(
        "Gaussians",
        "Each class has a normal curve with its own mean and sample variance. The likelihood of a "
        "number is the height of that curve.",
    )
    terms = [term for term in tables.terms if isinstance(term, Curve)]
    if len(terms) > limits.CHARTS:
        sheet.note(2, f"The first {limits.CHARTS} features have a chart.")
    curves: ShownCurves = {}
    pages = []
    for position, term in enumerate(terms):
        sheet.heading(row, term.name)
        top = row + 2
        row = _write_curves(sheet, row + 1, tables, term, curves)
        crossings = [each for each in boundaries if each.feature == term.name]
        row = _write_boundaries(sheet, row, tables, term, crossings, curves)
        if position < limits.CHARTS:
            _draw(sheet, working, row, top, tables, term, curves)
            row += CHART_ROWS + 1
            pages += [row] * (position % 2 == 1 and position + 1 < len(terms))
    sheet.xlsx.set_h_pagebreaks(pages)
    for column in range(5):
        sheet.widen(column, 18)
    return curves


def _write_curves(
    sheet: Sheet, row: int, tables: DerivedTables, term: Curve, curves: ShownCurves
) -> int:
    noted = any(term.notes)
    headings = ("n", "Mean", "Variance", "Standard deviation", *["Note"] * noted)
    sheet.put_header(row, (tables.settings.target, *headings))
    for c, label in enumerate(tables.classes.labels):
        row += 1
        sheet.put(row, 0, label, styles.KEY_LABEL)
        sheet.put(row, 1, term.n[c], styles.CELL)
        mean = sheet.put(row, 2, term.mean[c], styles.amount(term.mean[c]))
        variance = sheet.put(row, 3, term.variance[c], styles.amount(term.variance[c]))
        deviation = math.sqrt(term.variance[c])
        sheet.put(row, 4, Formula(f"SQRT({variance})", deviation), styles.amount(deviation))
        if noted:
            sheet.put(row, 5, term.notes[c], styles.LABEL)
        curves[term.name, c] = mean, variance
    return row + 2


def _write_boundaries(
    sheet: Sheet,
    row: int,
    tables: DerivedTables,
    term: Curve,
    boundaries: Sequence[Boundary],
    curves: ShownCurves,
) -> int:
    if not boundaries:
        return row
    sheet.put_header(row, ("Decision boundary", "Likelier below", "Likelier above"))
    for at, boundary in enumerate(boundaries, row + 1):
        x = _crossing(tables, term, boundary, curves)
        sheet.put(at, 0, x, styles.amount(boundary.x, styles.key(styles.CELL)))
        sheet.put_row(at, 1, (boundary.below, boundary.above), styles.TEXT)
    return row + len(boundaries) + 2


def _crossing(
    tables: DerivedTables, term: Curve, boundary: Boundary, curves: ShownCurves
) -> Formula:
    """Where prior × density of the class above overtakes that of the class below.

    With u = x − the lower class's mean, the log of their ratio is a u² + b u + c, and the crossing
    is the root at which it rises. Of that root's two forms, each is used where it does not cancel.
    """
    below, above = (tables.classes.labels.index(each) for each in (boundary.below, boundary.above))
    (m1, v1), (m2, v2) = curves[term.name, below], curves[term.name, above]
    odds = f"INDEX(priors,{above + 1})/INDEX(priors,{below + 1})"
    a, b = f"((1/{v1}-1/{v2})/2)", f"(({m2}-{m1})/{v2})"
    c = f"(LN({odds})+LN({v1}/{v2})/2-({m2}-{m1})^2/{v2}/2)"
    root = f"SQRT({b}^2-4*{a}*{c})"
    x = Formula(
        f'IFERROR({m1}+IF({b}>0,-2*{c}/({b}+{root}),({root}-{b})/(2*{a})),"none")', boundary.x
    )
    if len(tables.classes.labels) == 2:
        return x
    # Under other priors, a third class could be likelier than both.
    exported = "SUMPRODUCT(ABS(priors-exported_priors))<1E-12"
    return choose(exported, True, x, constant("priors changed"))


def _draw(
    sheet: Sheet,
    working: Down,
    row: int,
    top: int,
    tables: DerivedTables,
    term: Curve,
    curves: ShownCurves,
) -> None:
    chart = sheet.book.xlsx.add_chart({"type": "scatter", "subtype": "smooth"})
    drawn = sorted(np.argsort(-term.n, kind="stable")[: len(styles.CURVE_COLOURS)].tolist())
    for c, colour in zip(drawn, styles.CURVE_COLOURS, strict=False):
        mean, variance = curves[term.name, c]
        points = term.mean[c] + np.array(_REACH) * math.sqrt(term.variance[c])
        heights = np.exp(log_density(points, term.mean[c], term.variance[c]))
        x = working.take(f"{term.name}: x", len(points)).fill(
            Formula(f"{mean}+({z})*SQRT({variance})", point)
            for z, point in zip(_REACH, points, strict=True)
        )
        y = working.take(f"{term.name}: density", len(points)).fill(
            Formula(density(x[i], mean, variance), height) for i, height in enumerate(heights)
        )
        series = {"name": [sheet.name, top + c, 0], "categories": f"={x}", "values": f"={y}"}
        chart.add_series(series | {"line": {"color": colour, "width": 2}})

    spread = _REACH[-1] * np.sqrt(term.variance[drawn])
    low, high = (term.mean[drawn] - spread).min(), (term.mean[drawn] + spread).max()
    unit = 10.0 ** math.floor(math.log10((high - low) / 2))
    ends = {"min": math.floor(low / unit) * unit, "max": math.ceil(high / unit) * unit}
    largest = f"The {len(drawn)} largest classes" if len(drawn) < len(term.n) else None
    title = [sheet.name, top - 2, 0]
    place(sheet, row, chart, largest, ends | {"name": title}, {"name": "density", "min": 0})
