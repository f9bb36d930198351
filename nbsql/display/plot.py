"""A model's Gaussians, drawn with Matplotlib."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from nbsql.core.bayes import log_density
from nbsql.core.derived import DerivedTables
from nbsql.core.terms import Curve
from nbsql.errors import NbsqlError, listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 12
_PANELS_ACROSS = 3
# Matplotlib has ten colours, so a longer legend could not tell the classes apart.
_LONGEST_LEGEND = 10
_STANDARD_UNITS = np.linspace(-4, 4, 161)


def plot_gaussians(tables: DerivedTables, features: Sequence[str]) -> "Figure":
    """A panel for each of the numeric features, by default all, with one curve per class."""
    chosen = _choose(tables, features)
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise NbsqlError("Plotting needs Matplotlib. Install nbsql's notebook extra.") from error
    across = min(len(chosen), _PANELS_ACROSS)
    down = math.ceil(len(chosen) / across)
    figure = pyplot.figure(figsize=(4 * across + 1.5, 3 * down), layout="constrained")
    # Left open, a notebook would show it twice: as a new figure, and as the cell's value.
    pyplot.close(figure)
    for place, gaussian in enumerate(chosen, 1):
        _draw(figure.add_subplot(down, across, place), gaussian)
    if len(tables.classes.labels) <= _LONGEST_LEGEND:
        figure.legend(
            figure.axes[0].lines,
            [_plain(label) for label in tables.classes.labels],
            title=_plain(tables.settings.target),
            loc="outside right upper",
        )
    return figure


def _choose(tables: DerivedTables, features: Sequence[str]) -> list[Curve]:
    numeric = {term.name.lower(): term for term in tables.terms if isinstance(term, Curve)}
    names = listed([term.name for term in numeric.values()])
    if not numeric:
        raise NbsqlError("The model has no numeric feature to plot. Its tables are in counts.")
    if unknown := [name for name in features if name.lower() not in numeric]:
        raise NbsqlError(f"There is no numeric feature {listed(unknown)}. Choose from {names}.")
    if not features and len(numeric) > MOST_PANELS:
        raise NbsqlError(f"The model has over {MOST_PANELS} numeric features. Name some: {names}.")
    return [numeric[name.lower()] for name in features or numeric]


def _draw(panel: "Axes", gaussian: Curve) -> None:
    # Points around every class's own mean, so that a narrow curve beside a wide one keeps its peak.
    x = np.unique(gaussian.mean + np.outer(_STANDARD_UNITS, np.sqrt(gaussian.variance)))
    panel.plot(x, np.exp(log_density(x[:, None], gaussian.mean, gaussian.variance)))
    panel.set(xlabel=_plain(gaussian.name), ylabel="density", ylim=(0, None))


def _plain(text: str) -> str:
    """Matplotlib reads the text between two dollar signs as a formula."""
    return text.replace("$", r"\$")
