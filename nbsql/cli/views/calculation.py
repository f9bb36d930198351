"""The lecture's worked calculation for one row, from fractions to a prediction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nbsql.cli.views import layout
from nbsql.cli.views.factors import Factors, Line, factors_of, lean
from nbsql.cli.views.layout import Cell, Column, Styled
from nbsql.core.derived import DerivedTables
from nbsql.core.figures import counted, from_log, measure, percent
from nbsql.core.terms import Curve, Floats
from nbsql.scoring import Scorer

_MOST_LINES = 15
_MOST_CLASSES = 3
_MOST_RUNNERS_UP = 5


@dataclass(frozen=True, eq=False)
class Calculation:
    tables: DerivedTables
    factors: Factors
    lines: list[Line]
    """The evidence to show: all of it, or the most telling lines and one for the rest."""
    products: Floats
    """The log of each class's numerator."""
    posteriors: Floats
    decision: int
    ranked: list[int]
    """The predicted class, then the others from the likeliest down."""
    shown: list[int]
    """The classes that get a column."""


def calculate(tables: DerivedTables, row: pa.Table, everything: bool = False) -> Calculation:
    scorer = Scorer(tables)
    factors, [products] = factors_of(scorer, row), scorer.joint_logs(row)
    posteriors = scorer.posteriors(row)
    decision = int(scorer.decide(posteriors)[0])
    ranked = sorted(tables.classes.preference, key=lambda at: (at != decision, -products[at]))
    few = everything or len(ranked) <= _MOST_CLASSES
    lines = factors.used if everything else _most_telling(factors.used, *ranked[:2])
    shown = sorted(ranked) if few else ranked[:2]
    return Calculation(tables, factors, lines, products, posteriors[0], decision, ranked, shown)


def _most_telling(lines: list[Line], winner: int, rival: int) -> list[Line]:
    if len(lines) <= _MOST_LINES + 1:
        return lines
    kept = set(sorted(lines, key=lambda line: -abs(lean(line, winner, rival)))[:_MOST_LINES])
    rest = [line.logs for line in lines if line not in kept]
    others = Line(f"{len(rest):,} weaker factors", np.sum(rest, axis=0))
    return [*(line for line in lines if line in kept), others]


def print_calculation(worked: Calculation) -> None:
    tables, lines = worked.tables, [*worked.lines, worked.factors.prior]
    labels = [*(line.label for line in lines), "Product", "Posterior"]
    if tables.classes.costs is not None:
        labels.append("Expected cost")
    names = Column(tables.settings.target, labels)
    columns = [_class_column(worked, lines, index, True) for index in worked.shown]
    if not layout.fits([names, *columns]):
        # Comparing classes matters most, so they stay side by side and the workings move out.
        _print_workings(worked, [line for line in lines if line.workings])
        columns = [_class_column(worked, lines, index, False) for index in worked.shown]
    layout.table([names, *columns], rules=[len(lines)])
    layout.say()
    for remark in _remarks(worked):
        layout.say(remark)
    layout.say(_verdict(worked), "bold")


def _print_workings(worked: Calculation, lines: Sequence[Line]) -> None:
    labels = worked.tables.classes.labels
    columns = [
        Column(labels[index], [line.workings[index] for line in lines], right=True)
        for index in worked.shown
    ]
    layout.table([Column(worked.tables.settings.target, [line.label for line in lines]), *columns])
    layout.say()


def _class_column(worked: Calculation, lines: Sequence[Line], index: int, workings: bool) -> Column:
    values = [from_log(line.logs[index]) for line in lines]
    widest = max(map(len, values))
    cells: list[Cell] = [
        f"{line.workings[index]} = {value:>{widest}}" if workings and line.workings else value
        for line, value in zip(lines, values, strict=True)
    ]
    classes = worked.tables.classes
    style = "bold green" if index == worked.decision else ""
    cells += [from_log(worked.products[index]), Styled(percent(worked.posteriors[index]), style)]
    if classes.costs is not None:
        cost = float(worked.posteriors @ classes.costs[:, index])
        cells.append("-" if math.isnan(cost) else measure(cost))
    return Column(classes.labels[index], cells, right=True)


def _remarks(worked: Calculation) -> list[str]:
    tables, remarks = worked.tables, list(worked.factors.skipped)
    if any(isinstance(term, Curve) for term in tables.terms):
        remarks.append("N(mean, variance) is the height of the class's normal curve at the value.")
    if (evidence := float(np.logaddexp.reduce(worked.products))) > -math.inf:
        remarks.append(
            f"Posterior = product / P(E), where P(E) = {from_log(evidence)} is the products' sum."
        )
    if hidden := [index for index in worked.ranked if index not in worked.shown]:
        named, rest = hidden[:_MOST_RUNNERS_UP], hidden[_MOST_RUNNERS_UP:]
        shares = [f"{tables.classes.labels[at]} {percent(worked.posteriors[at])}" for at in named]
        if rest:
            together = percent(worked.posteriors[rest].sum())
            shares.append(f"and {together} for {counted(len(rest), 'other')}")
        remarks.append(f"Other classes: {', '.join(shares)}.")
    if hidden or worked.lines is not worked.factors.used:
        remarks.append("--all shows every factor and class.")
    return remarks


def _verdict(worked: Calculation) -> str:
    tables, first = worked.tables, worked.ranked[0]
    label, share = tables.classes.labels[first], percent(worked.posteriors[first])
    if np.isnan(worked.posteriors).all():
        return "No prediction: every product is 0. An alpha above 0 rules no class out."
    if worked.decision < 0:
        least = percent(tables.settings.min_confidence)
        return f"No prediction: {label} has {share}, below the minimum confidence of {least}."
    why = "" if tables.classes.costs is None else ", which has the least expected cost"
    return f"Prediction: {label} ({share}){why}"
