"""The ways in which tuning may count a feature, or a pair of them."""

from collections.abc import Iterable
from math import isqrt
from typing import Any

from numpy.typing import NDArray

from nbsql.engine.names import name_key
from nbsql.tuning import curves, lookups
from nbsql.tuning.bins import quantile_edges
from nbsql.tuning.columns import Feature
from nbsql.tuning.lookups import Axis
from nbsql.tuning.powers import Candidate
from nbsql.tuning.sample import Sample
from nbsql.tuning.scope import Scope
from nbsql.tuning.words import Tokens, WordCounts

_BINS = 32
_PAIR_BINS = 10
# An alpha of 0 may be given, but the optimiser needs finite logs.
_LEAST_ALPHA = 1e-9


class Candidates:
    def __init__(self, sample: Sample, features: Iterable[Feature], scope: Scope) -> None:
        self.sample, self.scope = sample, scope
        self.features = {feature.name: feature for feature in features}
        # The rates at which a kernel density narrows, in one dimension and in two.
        self.bandwidth = round(0.5 * len(sample) ** (-1 / 5), 3)
        self.pair_bandwidth = round(0.6 * len(sample) ** (-1 / 6), 3)
        self._axes: dict[tuple[str, int], Axis] = {}
        self._words = {
            name: WordCounts.of(sample, feature.cells, scope.text_model, scope.min_count)
            for name, feature in self.features.items()
            if isinstance(feature.cells, Tokens)
        }

    def may_be_curve(self, name: str) -> bool:
        """Whether a binned number is free to be normal curves instead, and looks the part."""
        return name not in self.scope.named and curves.is_bell_shaped(
            self.sample, self._cells(name)
        )

    def first(self, name: str, alpha: float) -> Candidate:
        """The form that a feature starts in."""
        feature = self.features[name]
        match feature.kind:
            case "text":
                evidence = self._words[name].evidence(max(alpha, _LEAST_ALPHA))
                return Candidate(name, feature.kind, (feature.column,), evidence)
            case "poisson":
                evidence = curves.poisson(self.sample, self._cells(name), max(alpha, _LEAST_ALPHA))
                return Candidate(name, feature.kind, (name,), evidence)
            case "numeric" if name in self.scope.named:
                return self.curve(name)
            case "numeric" | "binned" | "categorical" | "date":
                return self.table(name, alpha, self.bandwidth)
        raise NotImplementedError(f"Tuning cannot leave a row out of a {feature.kind} feature.")

    def curve(self, name: str) -> Candidate:
        return Candidate(name, "numeric", (name,), curves.normal(self.sample, self._cells(name)))

    def table(self, name: str, alpha: float, bandwidth: float) -> Candidate:
        feature = self.features[name]
        axis = self._axis(name, min(_BINS, 2 * isqrt(len(self.sample))))
        bandwidth = bandwidth if axis.is_smoothed(bandwidth) else 0
        evidence = lookups.single(axis, max(alpha, _LEAST_ALPHA), bandwidth)
        if axis.edges is None:
            return Candidate(name, feature.kind, (feature.column,), evidence, gaps=axis.gaps)
        return Candidate(
            name, "binned", (name,), evidence, {name: axis.edges}, bandwidth, axis.gaps
        )

    def places(self, name: str) -> int:
        """How many rows or columns a feature would give a pair's table."""
        return self._axis(name, _PAIR_BINS).size

    def pair(self, first: str, second: str, alpha: float) -> Candidate:
        name = pair_name(first, second)
        axes = {f"{name}: {side}": self._side(f"{name}: {side}", side) for side in (first, second)}
        edges = {key: axis.edges for key, axis in axes.items() if axis.edges is not None}
        rows, columns = axes.values()
        smoothed = any(axis.is_smoothed(self.pair_bandwidth) for axis in axes.values())
        bandwidth = self.pair_bandwidth if smoothed else 0
        evidence = lookups.joint(rows, columns, max(alpha, _LEAST_ALPHA), bandwidth)
        return Candidate(name, "pair", (first, second), evidence, edges, bandwidth)

    def _side(self, key: str, name: str) -> Axis:
        if (given := self.scope.edges.get(name_key(key))) is not None:
            return Axis.of_numbers(self.sample, self._cells(name), given)
        return self._axis(name, _PAIR_BINS)

    def _axis(self, name: str, bins: int) -> Axis:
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
        return cells[self.sample.places]


def pair_name(first: str, second: str) -> str:
    return f"{first} × {second}"
