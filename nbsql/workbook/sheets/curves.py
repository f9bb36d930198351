"""The sheet of curves: each number's means and variances, their chart and their boundaries."""

import math
from collections.abc import Sequence

from nbsql.model.derived import Boundary
from nbsql.model.terms import Curve
from nbsql.workbook import limits, styles
from nbsql.workbook.formulas import choose, constant, top_indexes
from nbsql.workbook.grid import CHART_ROWS, Content, Formula, Sheet
from nbsql.workbook.live.parameters import Parameters, log_density
from nbsql.workbook.live.training import LiveRows, Moments
from nbsql.workbook.sheets.inputs import accept_amount

# A curve is drawn at these many standard deviations from its mean.
_REACH = [step / 4 for step in range(-14, 15)]


def curves_sheet_name(terms: Sequence[Curve]) -> str:
    return "Curves" if any(term.family.of_counts for term in terms) else "Gaussians"


def write_curves(
    sheet: Sheet, parameters: Parameters, boundaries: Sequence[Boundary], live: LiveRows | None
) -> None:
    """Write each number's means and variances, its decision boundaries and its chart."""
    terms = parameters.tables.curves
    titles = " or a ".join(dict.fromkeys(term.family.title for term in terms))
    row = sheet.open_with(
        sheet.name,
        f"Each class has a {titles} with its own mean and variance. The likelihood of a number is "
        "the height of that curve.",
    )
    if len(terms) > limits.CHARTS:
        sheet.note(2, f"The first {limits.CHARTS} features have a chart.")
    for position, term in enumerate(terms):
        sheet.heading(row, term.name)
        top = row + 2
        moments = live.moments(parameters.working, term) if live else None
        row = _write_figures(sheet, row + 1, parameters, term, moments)
        if crossings := [each for each in boundaries if each.feature == term.name]:
            row = _write_boundaries(sheet, row, parameters, term, crossings)
        if position < limits.CHARTS:
            _draw(sheet, row, top, parameters, term)
            row += CHART_ROWS + 1
    for column in range(5):
        sheet.sizes.widen(column, 18)


def _write_figures(
    sheet: Sheet, row: int, parameters: Parameters, term: Curve, live: Moments | None
) -> int:
    """Write a row for each class. Its mean and variance are inputs, unless they are formulas."""
    tables, family, column = parameters.tables, term.family, parameters.columns[term.name]
    estimated, noted = family.cell_mean != "{average}", any(term.notes) and not live
    headings = [*["n"] * (not tables.given), *["Average"] * estimated, "Mean", "Variance"]
    last = ["Standard deviation", *["Note"] * noted]
    sheet.put_header(row, [tables.settings.target, *headings, *last])
    for c, label in enumerate(tables.classes.labels):
        row += 1
        sheet.put(row, 0, label, styles.KEY_LABEL)

        def put(heading: str, content: Content, row: int = row) -> str:
            at = headings.index(heading) + 1
            if isinstance(content, Formula):
                return sheet.put(row, at, content, styles.amount(content.number))
            assert isinstance(content, float)
            if heading == "Variance":
                accept_amount(sheet, row, at)
            return sheet.put(row, at, content, styles.amount(content, styles.INPUT))

        size = live.n[c] if live else term.n[c]
        n = "0" if tables.given else sheet.put(row, 1, size, styles.CELL)
        mean = put("Average" if estimated else "Mean", live.average[c] if live else term.average[c])
        if live:
            parameters.totals[c].put(column, live.n[c])
        if estimated:
            alpha = parameters.alpha(term, parameters.classes[c])
            text = family.cell_mean.format(average=mean, n=n, alpha=alpha)
            mean = put("Mean", Formula(text, term.mean[c]))
        spread = live.variance[c] if live else term.variance[c]
        if family.cell_variance:
            spread = Formula(family.cell_variance.format(mean=mean), term.variance[c])
        variance = put("Variance", spread)
        deviation = Formula(f"SQRT({variance})", math.sqrt(term.variance[c]))
        sheet.put(row, len(headings) + 1, deviation, styles.amount(deviation.number))
        if noted:
            sheet.put(row, len(headings) + 2, term.notes[c], styles.LABEL)
        for cells, cell, stored in (
            (parameters.means, mean, term.mean),
            (parameters.variances, variance, term.variance),
        ):
            cells[c].put(column, Formula(f'IF(ISNUMBER({cell}),{cell},"")', stored[c]))
    return row + 2


def _write_boundaries(
    sheet: Sheet, row: int, parameters: Parameters, term: Curve, boundaries: Sequence[Boundary]
) -> int:
    sheet.put_header(row, ("Decision boundary", "Likelier below", "Likelier above"))
    for at, boundary in enumerate(boundaries, row + 1):
        x, swapped = _crossing(parameters, term, boundary)
        sheet.put(at, 0, x, styles.amount(boundary.x, styles.KEY_CELL))
        below, above = (
            parameters.class_name(constant(parameters.tables.classes.labels.index(label) + 1))
            for label in (boundary.below, boundary.above)
        )
        sides = choose(swapped, above, below), choose(swapped, below, above)
        sheet.put_row(at, 1, sides, styles.TEXT)
    return row + len(boundaries) + 2


def _draw(sheet: Sheet, row: int, top: int, parameters: Parameters, term: Curve) -> None:
    counts, column = term.family.of_counts, parameters.columns[term.name]
    subtype = "straight" if counts else "smooth"
    chart = sheet.book.xlsx.add_chart({"type": "scatter", "subtype": subtype})
    drawn = sorted(top_indexes(term.n, len(styles.CURVE_COLOURS)))
    reached = []
    for c, colour in zip(drawn, styles.CURVE_COLOURS, strict=False):
        mean, variance = parameters.means[c][column], parameters.variances[c][column]
        deviation = math.sqrt(variance.number)
        points = [
            Formula(f"{mean}+({z})*SQRT({variance})", mean.number + z * deviation) for z in _REACH
        ]
        if counts:
            points = [Formula(f"MAX(0,INT({x}))", max(0, math.floor(x.number))) for x in points]
        xs = parameters.working.steps(f"{term.name}: x", points)
        logs = (log_density(term, c, x, mean, variance) for x in xs)
        heights = (Formula(f"IFERROR(EXP({log}),0)", math.exp(log.number)) for log in logs)
        ys = parameters.working.steps(f"{term.name}: density", heights)
        series = {"name": [sheet.name, top + c, 0], "categories": f"={xs}", "values": f"={ys}"}
        chart.add_series(series | {"line": {"color": colour, "width": 2}})
        reached += [points[0].number, points[-1].number]

    low, high = min(reached), max(reached)
    trained = next(each for each in parameters.numbers if each.name == term.name)
    if trained.low is not None and trained.high is not None:
        low, high = max(low, trained.low), min(high, trained.high)
    unit = 10.0 ** math.floor(math.log10((high - low) / 2 or 1))
    ends = {"min": math.floor(low / unit) * unit, "max": math.ceil(high / unit) * unit}
    title = f"The {len(drawn)} largest classes" if len(drawn) < len(term.n) else None
    x_name = [sheet.name, top - 2, 0]
    sheet.put_chart(row, chart, title, ends | {"name": x_name}, {"name": "density", "min": 0})


def _crossing(parameters: Parameters, term: Curve, boundary: Boundary) -> tuple[Formula, Formula]:
    """Where the class above overtakes the class below, on this feature and the priors alone.

    The log of their ratio is a u² + b u + c, with u in steps from a point near the boundary, so
    three values give it. The crossing is the root at which it rises; of that root's two forms,
    each is used where it does not cancel.

    Also returns the condition under which the two have changed sides, as curves of one shape can.
    """
    classes, column = parameters.tables.classes, parameters.columns[term.name]
    below, above = (classes.labels.index(each) for each in (boundary.below, boundary.above))
    width = math.sqrt(term.variance[below]) or 1.0
    start, power = boundary.x + width / 2, parameters.power(term)

    def score(label: int, x: float) -> Formula:
        mean, variance = parameters.means[label][column], parameters.variances[label][column]
        log = log_density(term, label, Formula(f"({x:.17G})", x), mean, variance)
        return Formula(
            f"(LN({parameters.start(label)})+{power}*{log})",
            math.log(classes.start[label]) + power.number * log.number,
        )

    leads = []
    for x in (start, start + width, start + 2 * width):
        ours, theirs = score(above, x), score(below, x)
        leads.append(Formula(f'IFERROR({ours}-{theirs},"")', ours.number - theirs.number))
    cells = parameters.working.steps(f"{term.name}: lead near a boundary", leads)
    a, c = f"(({cells[2]}-2*{cells[1]}+{cells[0]})/2)", cells[0]
    b = f"({cells[1]}-{cells[0]}-{a})"
    root = f"SQRT({b}^2-4*{a}*{c})"
    swapped = f"IFERROR(ABS({a})<-1E-9*{b},FALSE)"
    rising = f"IF({b}>0,-2*{c}/({b}+{root}),({root}-{b})/(2*{a}))"
    found = f"({start:.17G}+{width:.17G}*IF({swapped},-{c}/{b},{rising}))"
    if ends := parameters.ranges.get(term.name):
        found = f'IF(AND({found}>={ends[0]},{found}<={ends[1]}),{found},"beyond the data")'
    text = f'IFERROR({found},"none")'
    if len(classes.labels) > 2:
        # Under other priors, a third class could be likelier than both.
        text = f'IF(SUMPRODUCT(ABS(priors-exported_priors))<1E-12,{text},"priors changed")'
    return Formula(text, boundary.x), Formula(swapped, False)
