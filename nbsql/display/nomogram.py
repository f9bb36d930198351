"""A nomogram: a line for each feature, with each value where it moves the odds of one class."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from nbsql.display.plot_figure import plain
from nbsql.engine.arrays import Floats
from nbsql.model.bayes import log
from nbsql.model.terms import Lookup, Words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_WORDS = 30
_MOST_POINTS = 200
_LONGEST_LABEL = 36
# About this many of a label's characters fit across the panel.
_CHARACTERS_ACROSS = 125


@dataclass(frozen=True, eq=False)
class Scale:
    """One feature's line."""

    title: str
    values: tuple[str, ...]
    log_odds: Floats
    shares: Floats
    """How common each value is."""

    @classmethod
    def of(cls, term: Lookup | Words, priors: Floats, toward: int) -> Self:
        """The evidence for the class `toward` against the rest, with the term's power."""
        rest = np.where(np.arange(len(priors)) == toward, 0, priors)
        others = term.probability @ (rest / (rest.sum() or 1))
        with np.errstate(invalid="ignore"):
            log_odds = term.power * (log(term.probability[:, toward]) - log(others))
            log_odds[np.isnan(log_odds)] = 0
        shares = term.n.sum(axis=1) / (term.n.sum() or 1)
        if isinstance(term, Words):
            values, worth, most = term.words, np.abs(log_odds) * np.sqrt(shares), _MOST_WORDS
        else:
            values, worth, most = term.values, shares, _MOST_POINTS
        shown = [at for at in np.argsort(-worth, kind="stable")[:most] if shares[at]]
        title = plain(term.name) + (f"\npower {term.power:.2g}" if term.power != 1 else "")
        return cls(title, tuple(values[at] for at in shown), log_odds[shown], shares[shown])

    @property
    def strength(self) -> float:
        """How far it moves the odds of a usual row."""
        return float(self.shares @ np.abs(self.log_odds))


def draw_nomogram(panel: "Axes", scales: list[Scale], label: str, colour: str) -> None:
    """Values that favour the class have its colour. One that rules a class out is at the edge."""
    every = np.concatenate([scale.log_odds for scale in scales])
    reach = np.abs(every[np.isfinite(every)]).max(initial=0) or 1
    ends = np.nan_to_num(every, neginf=-1.2 * reach, posinf=1.2 * reach)
    low, high = ends.min(initial=-reach / 10), ends.max(initial=reach / 10)
    margin = (high - low) / 10
    panel.axvline(0, color="0.6", linewidth=0.8, linestyle=":")
    for row, scale in enumerate(scales):
        x = scale.log_odds.clip(low, high)
        panel.plot(np.sort(x), np.full(len(x), row), color="0.7", linewidth=1, zorder=1)
        colours = [colour if each > 0 else "0.45" for each in x]
        panel.scatter(x, np.full(len(x), row), s=10 + 120 * scale.shares, c=colours, zorder=2)
        _label(panel, scale, x, row, (high - low + 2 * margin) / _CHARACTERS_ACROSS)
    panel.set_yticks(range(len(scales)), [scale.title for scale in scales], fontsize=9)
    panel.set(xlim=(low - margin, high + margin), ylim=(len(scales) - 0.4, -0.6))
    panel.set_xlabel(f"evidence for {plain(label)} (log odds)")
    panel.tick_params(left=False)
    panel.spines[["left", "right", "top"]].set_visible(False)


def _label(panel: "Axes", scale: Scale, x: Floats, row: int, character: float) -> None:
    """Name the two ends and then the rest in turn, above or below the line, while there is room."""
    taken: dict[int, list[tuple[float, float]]] = {1: [], -1: []}
    for at in dict.fromkeys([x.argmax(), x.argmin(), *range(len(x))]):
        text = plain(scale.values[at], _LONGEST_LABEL)
        if np.isinf(scale.log_odds[at]):
            text += " (always)" if x[at] > 0 else " (never)"
        half = character * (len(text) + 1) / 2
        for direction, labels in taken.items():
            if all(abs(x[at] - centre) > half + other for centre, other in labels):
                labels.append((x[at], half))
                panel.annotate(
                    text,
                    (x[at], row),
                    (0, 10 * direction - 1),
                    textcoords="offset points",
                    ha="center",
                    va="center",
                    size=8,
                )
                break
