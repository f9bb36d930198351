"""A model, drawn with Matplotlib: a nomogram of its tables, and a panel for each curve."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, assert_never

import numpy as np

from nbsql.display.nomogram import Scale, draw_nomogram
from nbsql.display.plot_figure import new_figure, plain
from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError, listed
from nbsql.model.bayes import log_curve
from nbsql.model.derived import Classes, DerivedTables
from nbsql.model.terms import Curve, Lookup, Term, Words

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_SCALES = 20
MOST_PANELS = 12
_PANELS_ACROSS = 3
# Matplotlib has ten colours, so a longer legend could not tell the classes apart.
_LONGEST_LEGEND = 10
_STANDARD_UNITS = np.linspace(-4, 4, 161)


def plot_model(tables: DerivedTables, features: Sequence[str], toward: object = None) -> "Figure":
    """The named features, or else the strongest. The nomogram is about the class `toward`."""
    classes, favoured = tables.classes, _favoured(tables.classes, toward)
    scales, curves = [], []
    for term in (chosen := _choose(tables, features)):
        match term:
            case Lookup() | Words():
                scales.append(Scale.of(term, classes.priors, favoured))
            case Curve():
                curves.append(term)
            case _:
                assert_never(term)
    if not features:
        scales = sorted(scales, key=lambda scale: -scale.strength)[:MOST_SCALES]
        strongest = sorted(curves, key=lambda curve: -_separation(curve))[:MOST_PANELS]
        curves = [curve for curve in curves if curve in strongest]
    across = min(len(curves), _PANELS_ACROSS) or 1
    heights = [0.8 + 0.55 * len(scales)] * bool(scales) + [2.6] * math.ceil(len(curves) / across)
    figure = new_figure(11 if scales else 3.5 * across + 1.5, sum(heights) + 0.6 * bool(curves))
    # A figure of its own for each row, so that the nomogram's long names move no other panel.
    rows = list(figure.subfigures(len(heights), squeeze=False, height_ratios=heights).flat)
    if scales:
        draw_nomogram(rows.pop(0).add_subplot(), scales, classes.labels[favoured], f"C{favoured}")
    for at, curve in enumerate(curves):
        _draw_curve(rows[at // across].add_subplot(1, across, at % across + 1), curve)
    if curves and len(classes.labels) <= _LONGEST_LEGEND:
        figure.legend(
            figure.axes[-1].lines,
            [plain(label) for label in classes.labels],
            title=plain(tables.settings.target),
            loc="outside lower center",
            ncols=_LONGEST_LEGEND // 2,
        )
    if (shown := len(scales) + len(curves)) < len(chosen):
        figure.suptitle(f"The strongest {shown} of {len(chosen):,} features")
    return figure


def _favoured(classes: Classes, toward: object) -> int:
    if toward is None:
        return classes.preference[0] if classes.positive is None else classes.positive
    if str(toward) in classes.labels:
        return classes.labels.index(str(toward))
    if (index := classes.matches.get(str(toward).lower())) is None:
        raise NbsqlError(f"There is no class '{toward}'. The classes are {listed(classes.labels)}.")
    return index


def _choose(tables: DerivedTables, features: Sequence[str]) -> list[Term]:
    """The terms with these names or, for a date, the parts of the column."""
    if not (active := [term for term in tables.terms if term.power]):
        raise NbsqlError("The model has no feature to plot. Its features table says why.")
    named: dict[str, list[Term]] = {}
    for term in tables.terms:
        for name in {term.name, *(term.columns if len(term.columns) == 1 else ())}:
            named.setdefault(name_key(name), []).append(term)
    if unknown := [name for name in features if name_key(str(name)) not in named]:
        names = listed([term.name for term in tables.terms])
        raise NbsqlError(f"There is no feature {listed(unknown)}. Choose from {names}.")
    return [term for name in features for term in named[name_key(name)]] or active


def _separation(curve: Curve) -> float:
    return float(curve.power * curve.mean.std() / math.sqrt(curve.variance.mean() or 1))


def _draw_curve(panel: "Axes", curve: Curve) -> None:
    # Points around every class's own mean, so that a narrow curve beside a wide one keeps its peak.
    x = np.unique(curve.mean + np.outer(_STANDARD_UNITS, np.sqrt(curve.variance)))
    if of_counts := curve.family.of_counts:
        x = np.unique(x.clip(0).round())
    panel.plot(x, np.exp(log_curve(x, curve)), marker="." if of_counts else "")
    power = f" (power {curve.power:.2g})" if curve.power != 1 else ""
    panel.set(xlabel=plain(curve.name) + power, ylim=(0, None))
    panel.set_ylabel("probability" if of_counts else "density")
    panel.locator_params(nbins=5)
