"""What count tables say of each tested row, with the row taken out of its own class's counts.

This restates `sql/kinds`, since deriving a model for each row would take far too long.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nbsql.engine.arrays import Flags
from nbsql.model.bayes import Indexes
from nbsql.model.terms import Floats
from nbsql.tuning.bins import sharing
from nbsql.tuning.sample import Evidence, Sample


@dataclass(frozen=True, eq=False)
class Axis:
    """A column as one side of a count table. A missing cell has the last place."""

    sample: Sample
    places: Indexes
    size: int
    gaps: bool
    edges: tuple[float, ...] | None = None

    @classmethod
    def of_labels(cls, sample: Sample, codes: Indexes) -> Self:
        """From codes that count from 0, with -1 for a missing cell."""
        values, gaps = int(codes.max()) + 1, bool((codes < 0).any())
        return cls(sample, np.where(codes < 0, values, codes), values + gaps, gaps)

    @classmethod
    def of_numbers(cls, sample: Sample, x: Floats, edges: tuple[float, ...]) -> Self:
        missing = np.isnan(x)
        places = np.where(missing, len(edges) + 1, np.searchsorted(edges, x, side="right"))
        gaps = bool(missing.any())
        return cls(sample, places, len(edges) + 1 + gaps, gaps, edges)

    @cached_property
    def counts(self) -> Floats:
        return self.sample.count(self.places, self.size)

    @cached_property
    def tests(self) -> Indexes:
        return self.places[: self.sample.tested]

    @cached_property
    def seen(self) -> Flags:
        """Whether each tested row still has a place once it is left out. A bin always has."""
        stays: Flags = np.bincount(self.places, minlength=self.size) > 1
        stays[: 0 if self.edges is None else len(self.edges) + 1] = True
        return stays[self.tests]

    def is_smoothed(self, bandwidth: float) -> bool:
        """Whether any two bins are near enough to share their rows."""
        rows = self.counts.sum(axis=0)[: 0 if self.edges is None else len(self.edges) + 1]
        return bool((rows[1:] + rows[:-1] < 2 * bandwidth * rows.sum()).any())

    def smooth(self, counts: Floats, bandwidth: float) -> tuple[Floats, Floats]:
        """`counts` shared along their last axis, and the share of a tested row that stays put."""
        if self.edges is None:
            return counts, np.ones(len(self.tests))
        bins, shares = len(self.edges) + 1, np.eye(self.size)
        shares[:bins, :bins] = sharing(self.counts.sum(axis=0)[:bins], bandwidth)
        return counts @ shares.T, shares.diagonal()[self.tests]


def single(axis: Axis, alpha: float, bandwidth: float) -> Evidence:
    """`(n + alpha) / (total + alpha k)`."""
    tests = axis.sample.tests
    counts, stays = axis.smooth(axis.counts, bandwidth)
    totals = counts.sum(axis=1)
    logs = np.log((counts + alpha) / (totals[:, None] + alpha * axis.size))
    n = (counts[tests.classes, axis.tests] - tests.weights * stays).clip(0)
    total = (totals[tests.classes] - tests.weights).clip(0)
    own = np.log((n + alpha) / (total + alpha * axis.size))
    return axis.sample.evidence(_at(logs, axis.tests), own, axis.seen)


def joint(first: Axis, second: Axis, alpha: float, bandwidth: float) -> Evidence:
    """`(n + alpha) / (expected + alpha)`."""
    sample, tests = first.sample, first.sample.tests
    places = first.places * second.size + second.places
    counts = sample.count(places, first.size * second.size).reshape(-1, first.size, second.size)
    counts, stays_second = second.smooth(counts, bandwidth)
    counts, stays_first = first.smooth(counts.swapaxes(1, 2), bandwidth)
    counts = counts.swapaxes(1, 2)
    across, down, totals = counts.sum(axis=2), counts.sum(axis=1), counts.sum(axis=(1, 2))
    expected = across[:, :, None] * down[:, None, :] / totals[:, None, None]
    logs = np.log((counts + alpha) / (expected + alpha)).reshape(sample.width, -1)

    c, w, cells = tests.classes, tests.weights, places[: sample.tested]
    n = (counts[c, first.tests, second.tests] - w * stays_first * stays_second).clip(0)
    margins = (across[c, first.tests] - w * stays_first) * (
        down[c, second.tests] - w * stays_second
    )
    own = np.log((n + alpha) / (margins.clip(0) / (totals[c] - w).clip(1e-9) + alpha))
    return sample.evidence(_at(logs, cells), own, first.seen & second.seen)


def _at(logs: Floats, places: Indexes) -> Floats:
    return logs.astype(np.float32).take(places, axis=1)  # type: ignore[return-value]
