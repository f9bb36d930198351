"""The cell named `problem`: why the settings on the sheets allow no answer, or no text."""

from nbsql.workbook.formulas import choose, constant, number_text
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.calculation import has_costs
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.strip import Down


def write_problem(strip: Down, parameters: Parameters) -> None:
    tables = parameters.tables
    checks = {
        "OR(NOT(ISNUMBER(alpha)),N(alpha)<0)": "Alpha must be a number, 0 or more.",
        "OR(COUNT(given_priors)<COUNTA(given_priors),MIN(given_priors)<0)": (
            "A given prior must be a number from 0 to 1."
        ),
        "ABS(SUM(priors)-1)>0.000001": (
            "The priors must add up to 1. Clear one of the given priors, and it takes the rest."
        ),
    }
    if parameters.powered and tables.terms:
        checks["OR(COUNT(powers)<ROWS(powers),MIN(powers)<0)"] = "A power must be 0 or more."
    if size := len(parameters.curves) * len(tables.classes.labels):
        checks[f"COUNT(means,variances)<{2 * size}"] = "Every mean and variance must be a number."
    if any(term.family.cell_variance is None for term in parameters.curves):
        checks["MIN(variances)<=0"] = "Every variance must be above 0."
    if tables.given and parameters.lookups:
        checks[f"OR(MIN(counts)<0,{_largest_sum(strip, parameters)}>1.000001)"] = (
            "A feature's probabilities must be 0 or more, and add up to 1 at most in each class."
        )
    if has_costs(tables):
        checks["COUNT(costs)<ROWS(costs)^2"] = "Every cost on the Costs sheet must be a number."
    if tables.classes.threshold is not None:
        checks["NOT(ISNUMBER(threshold))"] = "The threshold must be a number from 0 to 1."
    if tables.settings.min_confidence:
        checks["ISTEXT(min_confidence)"] = "The minimum confidence must be a number from 0 to 1."
    if any(not parameters.tallies[name].complete for name in parameters.absences):
        alpha = tables.settings.alpha
        checks[f"alpha<>{alpha!r}"] = (
            f"The vocabulary is too large to keep here, so alpha must stay {number_text(alpha)}."
        )
    problem = constant("")
    for condition, message in reversed(checks.items()):
        problem = choose(condition, False, constant(message), problem)
    strip.name("problem")[0].put(0, problem)


def _largest_sum(strip: Down, parameters: Parameters) -> str:
    block = strip.name("given_sums", len(parameters.lookups), len(parameters.totals))
    for label, cells in enumerate(block):
        cells.fill(
            Formula(f"SUM({parameters.tallies[term.name].column(label)})", term.n[:, label].sum())
            for term in parameters.lookups
        )
    return "MAX(given_sums)"
