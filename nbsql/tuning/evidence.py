"""Each tested row's log likelihoods under a term that was trained on the other folds.

The arithmetic is that of `nbsql.model.likelihoods`, worked for all the folds at once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nbsql.engine.arrays import Flags, Floats, Indexes
from nbsql.model.derived import Settings
from nbsql.model.likelihoods import sharing, smooth
from nbsql.model.terms import Curve, pseudo_counts
from nbsql.tuning.sample import Evidence, Sample

# An alpha of 0 may be given, but the powers can only be fitted to finite logs.
_LEAST_LIKELIHOOD = 1e-15


@dataclass(frozen=True, eq=False)
class Axis:
    """A column as one axis of a count table. A missing cell has the last code."""

    sample: Sample
    codes: Indexes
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
        codes = np.where(missing, len(edges) + 1, np.searchsorted(edges, x, side="right"))
        gaps = bool(missing.any())
        return cls(sample, codes, len(edges) + 1 + gaps, gaps, edges)

    @cached_property
    def counts(self) -> Floats:
        """Classes by folds by codes: the training rows' weight."""
        return self.sample.training_sums(self.sample.weights, self.codes, self.size)

    @cached_property
    def known(self) -> Flags:
        """Folds by codes: whether the table has the value. It always has every bin."""
        return np.asarray((self.counts.sum(axis=0) > 1e-9) | (self.edges is not None))

    @cached_property
    def _bins(self) -> Floats:
        bins = 0 if self.edges is None else len(self.edges) + 1
        return np.asarray(self.counts.sum(axis=(0, 1))[:bins])

    def is_smoothed(self, bandwidth: float) -> bool:
        """Whether any two bins are near enough to share their rows."""
        return bool((self._bins[1:] + self._bins[:-1] < 2 * bandwidth * self._bins.sum()).any())

    def shares(self, bandwidth: float) -> Floats:
        """`[i, j]`: the share of code j's rows that is counted under code i."""
        bins, shares = len(self._bins), np.eye(self.size)
        shares[:bins, :bins] = sharing(self._bins, bandwidth)
        return shares


def of_table(axis: Axis, settings: Settings, bandwidth: float) -> Evidence:
    """The evidence of a category, a binned number or a part of a date."""
    counts = axis.counts @ axis.shares(bandwidth).T if bandwidth else axis.counts
    totals, k = counts.sum(axis=2).T, axis.known.sum(axis=1, keepdims=True).clip(1)
    alpha = pseudo_counts(settings.alpha, settings.smoothing, totals)
    return _look_up(axis.sample, smooth(counts.T, totals, k, alpha).T, axis.known, axis.codes)


def of_pair(first: Axis, second: Axis, settings: Settings, bandwidth: float) -> Evidence:
    """The evidence of a pair: its count over the count to expect of independent columns."""
    sample, codes = first.sample, first.codes * second.size + second.codes
    counts = sample.training_sums(sample.weights, codes, first.size * second.size)
    counts = counts.reshape(*sample.shape, first.size, second.size)
    if bandwidth:
        counts = first.shares(bandwidth) @ counts @ second.shares(bandwidth).T
    across, down = counts @ np.ones((second.size, 1)), np.ones((1, first.size)) @ counts
    totals = down.sum(axis=(2, 3))
    expected = across @ (down / totals.clip(1e-30)[:, :, None, None])
    alpha = pseudo_counts(settings.alpha, settings.smoothing, totals.T)
    known = first.known[:, :, None] & second.known[:, None, :]
    return _look_up(sample, smooth(counts.T, expected.T, 1, alpha).T, known, codes)


def _look_up(sample: Sample, likelihoods: Floats, known: Flags, codes: Indexes) -> Evidence:
    """Each tested row's entry in a table of classes by folds by codes."""
    logs = _log(likelihoods)
    logs = ((logs - logs.max(axis=0)) * known).reshape(len(logs), -1)
    tested = slice(sample.tested)
    return np.asarray(logs.take(sample.folds[tested] * known[0].size + codes[tested], axis=1))


def _log(likelihoods: Floats) -> Evidence:
    return np.asarray(np.log(np.maximum(likelihoods, _LEAST_LIKELIHOOD, dtype=np.float32)))


def of_curve(sample: Sample, x: Floats, fit: Callable[[Floats, Floats, Floats], Curve]) -> Evidence:
    """The evidence of the curves that `fit` makes from each class's n, mean and squares."""
    known = ~np.isnan(x)
    # Sums of squares lose no precision around the middle of the numbers.
    middle = x[known].mean() if known.any() else 0
    away, weights = np.where(known, x - middle, 0), sample.weights * known
    n, total, squares = (
        sample.training_sums(each)[:, :, 0].T
        for each in (weights, weights * away, weights * away**2)
    )
    mean = total / n.clip(1e-300)
    spread = squares - total * mean
    spread *= spread > 1e-12 * squares
    # A constant is no evidence.
    varies = squares.sum(axis=1) * n.sum(axis=1) > total.sum(axis=1) ** 2 * (1 + 1e-9) + 1e-300
    curves = np.zeros((4, *sample.shape))
    for fold in np.flatnonzero(varies):
        curve = fit(n[fold], middle + mean[fold], spread[fold]).quadratic
        curves[:, :, fold] = curve.centre, curve.constant, curve.linear.clip(-1e30), curve.square
    centre, constant, linear, square = curves.take(sample.folds[: sample.tested], axis=2)
    d = x[: sample.tested] - centre
    return _relative(np.where(known[: sample.tested], constant + d * (linear + d * square), 0))


def _relative(logs: Floats | Evidence) -> Evidence:
    """Logs less each row's largest, which keeps them precise as floats of 32 bits."""
    return np.asarray((logs - logs.max(axis=0)).clip(-1e4), np.float32, order="C")


@dataclass(frozen=True, eq=False)
class Tokens:
    """A column of texts, with an entry in `rows` and `codes` for each token that counts."""

    rows: Indexes
    codes: Indexes
    size: int
    """How many distinct tokens there are, with any that are listed and never used."""
    present: Flags
    """The rows that have a text."""


@dataclass(frozen=True, eq=False)
class _WordFold:
    """The training counts of the tokens that one fold uses, and its tested rows' known tokens."""

    counts: Floats
    """Tokens by classes."""
    totals: Floats
    k: int
    rows: Indexes
    """In order, with an entry for each token."""
    tokens: Indexes


class WordCounts:
    """A table of tokens in each fold. Alpha can be varied without counting again."""

    def __init__(self, sample: Sample, tokens: Tokens, settings: Settings) -> None:
        self._sample, self._rule = sample, settings.text_model
        self._present = tokens.present[sample.rows]
        self._folds = list(self._count(tokens, settings))

    def _count(self, tokens: Tokens, settings: Settings) -> Iterator[_WordFold]:
        sample, width = self._sample, self._sample.shape[0]
        uses = np.sort(sample.rows.argsort()[tokens.rows] * tokens.size + tokens.codes)
        if self._rule not in ("multinomial", "complement"):
            uses = uses[np.diff(uses, prepend=-1) != 0]
        rows, codes = np.divmod(uses, max(tokens.size, 1))

        def count(rows: Indexes, codes: Indexes, size: int) -> Floats:
            n = np.bincount(
                codes * width + sample.classes[rows], sample.weights[rows], size * width
            )
            return np.asarray(n, float).reshape(size, width)

        least = 1e-6 if settings.min_count <= 1 else settings.min_count - 1e-6
        least = -1 if settings.vocabulary else least
        every = count(rows, codes, tokens.size)
        kept = every.sum(axis=1) >= least
        totals, folds = kept @ every, sample.folds[rows]
        documents = sample.training_sums(sample.weights * self._present)[:, :, 0].T
        for fold in range(sample.shape[1]):
            own = np.flatnonzero(folds == fold)
            # Under bernoulli, the tokens that a text lacks count too.
            used = np.bincount(codes[own], minlength=tokens.size) + (self._rule == "bernoulli") > 0
            own_rows, own_codes = rows[own], used.cumsum()[codes[own]] - 1
            counts = (every[used] - count(own_rows, own_codes, used.sum())).clip(0)
            known = counts.sum(axis=1) >= least
            counts = counts[known]
            if self._rule in ("bernoulli", "presence"):
                total, k = documents[fold], 2
            else:
                total = (totals - (used & kept) @ every).clip(0) + counts.sum(axis=0)
                k = (kept & ~used).sum() + len(counts)
            if self._rule == "complement":
                counts, total = counts.sum(axis=1, keepdims=True) - counts, total.sum() - total
            scored = known[own_codes] & (own_rows < sample.tested)
            renumbered = known.cumsum()[own_codes[scored]] - 1
            counts, total = counts.astype(np.float32), total.astype(np.float32)
            yield _WordFold(counts, total, max(int(k), 1), own_rows[scored], renumbered)

    def evidence(self, settings: Settings) -> Evidence:
        """The table's evidence with the alpha and smoothing of these settings."""
        sample = self._sample
        logs = np.zeros((sample.tested, sample.shape[0]), np.float32)
        for number, fold in enumerate(self._folds):
            alpha = pseudo_counts(settings.alpha, settings.smoothing, fold.totals)
            likelihoods = smooth(fold.counts, fold.totals, fold.k, alpha)
            each = -_log(likelihoods) if self._rule == "complement" else _log(likelihoods)
            if self._rule == "bernoulli":
                absent = _log(1 - likelihoods)
                texts = self._present & (sample.folds == number)
                logs[texts[: sample.tested]] = absent.sum(axis=0, dtype=float)
                each -= absent
            rows, starts, sizes = np.unique(fold.rows, return_index=True, return_counts=True)
            sums = np.add.reduceat(each.take(fold.tokens, axis=0), starts)
            logs[rows] += sums / np.sqrt(sizes)[:, None] if self._rule == "damped" else sums
        return _relative(logs.T)
