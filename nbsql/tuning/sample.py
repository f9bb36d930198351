"""The rows that tuning learns from, as arrays, in an order that their contents alone decide."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nbsql.model.bayes import Indexes
from nbsql.model.terms import Floats
from nbsql.training.digests import Digests, digests, shuffled
from nbsql.tuning.drawing import rates

Evidence = NDArray[np.float32]
"""Classes by tested rows: a term's log likelihoods, from counts that leave the row out."""

_MOST_TESTED = 20_000
# Tested rows times classes times terms: the log likelihoods that are held at once.
_MOST_LIKELIHOODS = 12_000_000


@dataclass(frozen=True, eq=False)
class Sample:
    """Every row is counted, and the first `tested` are each predicted from the others."""

    places: Indexes
    """Where each row lies among those that were read."""
    classes: Indexes
    weights: Floats
    tested: int

    @classmethod
    def arrange(cls, classes: Indexes, weights: Floats, cells: Digests, terms: int) -> Self:
        """From each row's class, its weight and a digest of its other cells."""
        whole = cells + classes.astype(np.uint64)
        places = shuffled(whole + digests([weights]), seed=0)
        if _is_table_of_counts(cells, whole, weights):
            copies = np.ceil(weights * min(1, _MOST_TESTED / weights.sum())).astype(np.intp)
            places = np.random.default_rng(0).permutation(places.repeat(copies[places]))
            weights = weights / copies
        sizes = np.bincount(classes[places])
        room = min(_MOST_TESTED, _MOST_LIKELIHOODS / (len(sizes) * terms))
        quotas = sizes * rates(sizes, room)
        ranks = np.empty(len(places))
        ranks[classes[places].argsort(kind="stable")] = np.concatenate([*map(np.arange, sizes)])
        untested = ranks >= quotas[classes[places]]
        places = places[untested.argsort(kind="stable")]
        # Weights that average below 1 are shares, as they are when a model is derived.
        scaled = weights[places] / min(weights[places].mean(), 1)
        return cls(places, classes[places], scaled, int((~untested).sum()))

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def width(self) -> int:
        """The number of classes."""
        return int(self.classes.max()) + 1

    @cached_property
    def tests(self) -> Self:
        """The tested rows."""
        first = slice(self.tested)
        return replace(
            self,
            places=self.places[first],
            classes=self.classes[first],
            weights=self.weights[first],
        )

    @cached_property
    def own(self) -> Indexes:
        """The flat place of each tested row's own class in an Evidence."""
        return self.tests.classes * self.tested + np.arange(self.tested)

    @cached_property
    def shares(self) -> NDArray[np.float32]:
        """Each tested row's weight in the loss. Uneven weights are worth fewer rows (Kish)."""
        weights = self.tests.weights
        return np.asarray(weights * weights.sum() / (weights @ weights), np.float32)

    @cached_property
    def priors(self) -> Floats:
        """Of the tested rows."""
        return np.asarray(
            np.bincount(self.tests.classes, self.tests.weights) / self.tests.weights.sum()
        )

    def sums(self, cells: Floats) -> Floats:
        """Per class, the weighted sum of the rows' cells."""
        return np.asarray(np.bincount(self.classes, self.weights * cells), float)

    def count(self, places: Indexes, size: int) -> Floats:
        """Classes by places: the rows' weight in each. A row at place -1 is not counted."""
        cells = self.classes * (size + 1) + places + 1
        counts = np.bincount(cells, self.weights, self.width * (size + 1))
        return np.asarray(counts, float).reshape(self.width, -1)[:, 1:]

    def evidence(self, logs: Floats, own: Floats, known: NDArray[np.bool_]) -> Evidence:
        """From classes by tested rows of `logs`, which take `own` in each row's own class."""
        logs.put(self.own, own)
        return np.asarray((logs - logs.max(axis=0)).clip(-1e4) * known, np.float32, order="C")


def _is_table_of_counts(cells: Digests, whole: Digests, weights: Floats) -> bool:
    """Whether each row stands for `weight` cases, of which one at a time can be left out.

    Such a table has no row twice, and lists most of its cases beside others that differ only in
    class. Any other weighted row is one case, and is left out whole.
    """
    if (weights % 1).any() or len(np.unique(whole)) < len(whole):
        return False
    _, kinds, listed = np.unique(cells, return_inverse=True, return_counts=True)
    return bool(weights[listed[kinds] > 1].sum() > weights.sum() / 2)
