"""The ways in which tuning may count a feature or a pair: as a table, as bins, or as curves."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbsql.engine.arrays import Floats
from nbsql.engine.names import name_key
from nbsql.model.derived import Settings
from nbsql.model.likelihoods import normal_curve, poisson_curve
from nbsql.tuning import evidence
from nbsql.tuning.evidence import Axis, Tokens, WordCounts
from nbsql.tuning.features import Feature, Scope
from nbsql.tuning.powers import Candidate
from nbsql.tuning.sample import Sample

_BINS = 32
_PAIR_BINS = 10
# A category of more values is counted as texts of one token, since a fold uses few of them.
MOST_TABLE_CELLS = 400


class Candidates:
    """Makes the candidate terms of a sample's features."""

    def __init__(self, sample: Sample, features: Iterable[Feature], scope: Scope) -> None:
        self.sample, self.scope = sample, scope
        self.features = {feature.name: feature for feature in features}
        # The rates at which a kernel density narrows, in one dimension and in two.
        self.bandwidth = round(0.5 * len(sample) ** (-1 / 5), 3)
        self.pair_bandwidth = round(0.6 * len(sample) ** (-1 / 6), 3)
        self._axes: dict[tuple[str, int], Axis] = {}
        self._words = {
            name: WordCounts(sample, feature.cells, scope.settings)
            for name, feature in self.features.items()
            if isinstance(feature.cells, Tokens)
        }

    def first(self, name: str, settings: Settings) -> Candidate:
        """The form that a feature starts in."""
        feature = self.features[name]
        match feature.kind:
            case "text":
                found = self._words[name].evidence(settings)
                return Candidate(name, feature.kind, (feature.column,), found)
            case "poisson":
                found = evidence.of_curve(
                    self.sample,
                    self._cells(name),
                    lambda n, mean, _: poisson_curve(name, n, mean.clip(0), settings),
                )
                return Candidate(name, feature.kind, (name,), found)
            case "numeric" if name in self.scope.named:
                return self.curve(name)
            case "numeric" | "binned" | "categorical" | "date":
                return self.table(name, settings, self.bandwidth)
        raise NotImplementedError(f"Tuning cannot count a {feature.kind} feature by fold.")

    def curve(self, name: str) -> Candidate:
        """A number as normal curves."""
        found = evidence.of_curve(self.sample, self._cells(name), partial(normal_curve, name))
        return Candidate(name, "numeric", (name,), found)

    def is_bell_shaped(self, name: str) -> bool:
        """Whether every class has spread and no outlier. One new outlier can outweigh all else."""
        x = self._cells(name)
        classes, x = self.sample.classes[~np.isnan(x)], x[~np.isnan(x)]
        n = np.bincount(classes)
        if not (n > 1).any():
            return False
        squares = (x - (np.bincount(classes, x) / n.clip(1))[classes]) ** 2
        variance = np.bincount(classes, squares) / n.clip(1)
        # The furthest of n normal values lies about sqrt(2 ln n) standard deviations out.
        furthest = (np.sqrt(2 * np.log(len(x))) + 1) ** 2 * variance[classes]
        return bool((squares < furthest)[n[classes] > 1].all())

    def table(self, name: str, settings: Settings, bandwidth: float) -> Candidate:
        """A feature as a count table, in bins if it is a number."""
        feature = self.features[name]
        axis = self._axis(name, min(_BINS, 2 * isqrt(len(self.sample))))
        if axis.edges is not None:
            bandwidth = bandwidth if axis.is_smoothed(bandwidth) else 0
            found = evidence.of_table(axis, settings, bandwidth)
            return Candidate(
                name, "binned", (name,), found, {name: axis.edges}, bandwidth, axis.gaps
            )
        if axis.size <= MOST_TABLE_CELLS:
            found = evidence.of_table(axis, settings, 0)
        else:
            if name not in self._words:
                tokens = Tokens(
                    self.sample.rows, axis.codes, axis.size, np.ones(len(axis.codes), bool)
                )
                plain = replace(settings, text_model="multinomial", min_count=1, vocabulary=None)
                self._words[name] = WordCounts(self.sample, tokens, plain)
            found = self._words[name].evidence(settings)
        return Candidate(name, feature.kind, (feature.column,), found, gaps=axis.gaps)

    def size(self, name: str, fineness: int = 1) -> int:
        """How many rows or columns a feature would give a pair's table."""
        return self._axis(name, _PAIR_BINS * fineness).size

    def pair(self, first: str, second: str, settings: Settings, fineness: int = 1) -> Candidate:
        """Two features as a two-way table. `fineness` multiplies a number's bins."""
        name, bandwidth = pair_name(first, second), round(self.pair_bandwidth / fineness, 3)
        axes = {
            f"{name}: {column}": self._axis(column, _PAIR_BINS * fineness, f"{name}: {column}")
            for column in (first, second)
        }
        edges = {key: axis.edges for key, axis in axes.items() if axis.edges is not None}
        bandwidth = bandwidth if any(axes[key].is_smoothed(bandwidth) for key in edges) else 0
        rows, columns = axes.values()
        found = evidence.of_pair(rows, columns, settings, bandwidth)
        return Candidate(name, "pair", (first, second), found, edges, bandwidth)

    def _axis(self, name: str, bins: int, edges_name: str = "") -> Axis:
        """A feature's codes. A number has the edges given under either name, or else quantiles."""
        if (given := self.scope.edges.get(name_key(edges_name))) is not None:
            return Axis.of_numbers(self.sample, self._cells(name), given)
        if (name, bins) not in self._axes:
            cells = self._cells(name)
            if cells.dtype.kind == "i":
                axis = Axis.of_labels(self.sample, cells)
            else:
                edges = self.scope.edges.get(name_key(name))
                edges = quantile_edges(cells, bins) if edges is None else edges
                axis = Axis.of_numbers(self.sample, cells, edges)
            self._axes[name, bins] = axis
        return self._axes[name, bins]

    def _cells(self, name: str) -> NDArray[Any]:
        cells = self.features[name].cells
        assert not isinstance(cells, Tokens)
        return cells[self.sample.rows]


def pair_name(first: str, second: str) -> str:
    return f"{first} × {second}"


def quantile_edges(x: Floats, bins: int) -> tuple[float, ...]:
    """Edges for about `bins` bins of equal size. A value that would fill one has its own."""
    values, rows = np.unique(x[~np.isnan(x)], return_counts=True)
    alone = (rows * bins >= rows.sum()) | (len(values) <= bins)
    # However heavy a tied value is, it takes one bin, and leaves the others to the rest.
    share = np.where(alone, 1, rows * (bins - alone.sum()) / max(rows[~alone].sum(), 1))
    alone |= share >= 1
    share = share.clip(max=1)
    cuts = np.flatnonzero(np.diff(np.floor(share.cumsum() - share / 2)) + alone[1:] + alone[:-1])
    return tuple(map(_round_between, values[cuts].tolist(), values[cuts + 1].tolist()))


def _round_between(below: float, above: float) -> float:
    """A number of few digits that parts two values, and stays clear of the lower one."""
    gap = above - below
    middle = below + 0.6 * gap
    whole = [float(round(middle))] if abs(middle) < 1 else []
    rounded = chain(whole, (float(f"{middle:.{digits}g}") for digits in range(1, 17)))
    return next((edge for edge in rounded if below + gap / 4 < edge <= above), above)
