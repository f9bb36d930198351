"""A decision boundary that follows the means, variances, power and priors."""

import math

from nbsql.model.derived import Boundary
from nbsql.model.terms import Curve
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.likelihood import log_density
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.strip import Down, steps


def crossing(
    strip: Down, parameters: Parameters, term: Curve, boundary: Boundary
) -> tuple[Formula, str]:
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
            f"(LN({parameters.start(label)})+{power.text}*{log.text})",
            math.log(classes.start[label]) + power.number * log.number,
        )

    leads = []
    for x in (start, start + width, start + 2 * width):
        ours, theirs = score(above, x), score(below, x)
        leads.append(Formula(f"{ours.text}-{theirs.text}", ours.number - theirs.number))
    leads = [Formula(f'IFERROR({lead.text},"")', lead.result) for lead in leads]
    cells, _ = steps(strip, f"{term.name}: lead near a boundary", leads)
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
    return Formula(text, boundary.x), swapped
