"""The rows that tuning learns from: a stratified sample, dealt into folds by group."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nbsql.engine.arrays import Floats, Indexes, to_arrow, to_numpy, whole
from nbsql.engine.hashing import Hashes
from nbsql.engine.private import Connection
from nbsql.engine.quoting import call, identifier
from nbsql.training.digests import digests
from nbsql.training.groups import Groups, Key
from nbsql.training.options import TrainOptions

Evidence = NDArray[np.float32]
"""Classes by tested rows: a term's log likelihoods, from the counts of the other folds."""

# With no more groups than this, each is a fold, which is leave-one-out.
_FOLDS = 20
_MOST_TESTED = 20_000
# Tested rows times classes times terms: the log likelihoods that are held at once.
_MOST_LIKELIHOODS = 12_000_000
_BATCH_CELLS = 3_000_000
# A table of more batches than this is read twice, and not held in memory.
_MOST_HELD = 10


def draw(
    con: Connection,
    source: str,
    options: TrainOptions,
    columns: Sequence[str],
    size: float,
    key: Key | None,
) -> pa.Table:
    """A stratified sample of about `size` rows, chosen by the hash of each row or of its group.

    It has `_nb_class`, `_nb_weight`, the columns and the key's, in the order of the rows' hashes.
    """
    labelled = call("_nb_training_rows", identifier(source), options.target, options.weight)
    names = dict.fromkeys([*columns, *([key.column] if key else [])])
    cells = "".join(f", {identifier(name)}" for name in names)
    query = (
        f"SELECT _nb_class, _nb_weight::DOUBLE AS _nb_weight {cells}"
        f" FROM {labelled} WHERE _nb_weight > 0 AND NOT _nb_is_missing(_nb_class)"
    )

    def batches() -> Iterator[tuple[pa.RecordBatch, Hashes]]:
        for batch in con.sql(query).to_arrow_reader(_BATCH_CELLS // (len(names) + 2)):
            yield batch, digests(batch.columns)

    held: list[tuple[pa.RecordBatch, Hashes]] = []
    seen = []
    for batch, hashes in batches():
        by_group = key.sampling_digests(batch[key.column], hashes) if key else hashes
        seen.append((hashes, by_group, digests([batch["_nb_class"]])))
        held = [*held, (batch, hashes)] if len(seen) <= _MOST_HELD else []
    hashes, by_group, labels = map(np.concatenate, zip(*seen, strict=True))
    distinct, rows, equal = _distinct(hashes)
    classes = np.unique(labels).searchsorted(labels[rows])
    drawn = distinct.repeat(_thinned(equal, classes, by_group[rows], size))

    kept = []
    for batch, hashes in held or batches():
        distinct, rows, _ = _distinct(hashes)
        wanted = np.isin(distinct, drawn, kind="sort")
        kept.append((batch.take(to_arrow(rows[wanted])), distinct[wanted]))
    distinct, rows, _ = _distinct(np.concatenate([hashes for _, hashes in kept]))
    found = pa.Table.from_batches(batch for batch, _ in kept)
    return found.take(to_arrow(rows[distinct.searchsorted(drawn)]))


def _distinct(hashes: Hashes) -> tuple[Hashes, Indexes, Indexes]:
    """The distinct hashes in order, a row that has each, and how many rows have it."""
    # np.unique would sort stably, which takes three times as long.
    order = hashes.argsort()
    starts = np.flatnonzero(np.append(True, np.diff(hashes[order]) != 0)[: len(order)])
    return hashes[order[starts]], order[starts], np.diff(starts, append=len(order))


def sampling_rates(sizes: Floats | Indexes, size: float) -> Floats:
    """The share of each class's rows to keep, so that about `size` are kept in all.

    A rare class keeps more than its share. Offsets multiply the priors, so they hold all the same.
    """
    return np.asarray(size / np.minimum(sizes.sum(), 4 * sizes * len(sizes))).clip(max=1)


def cases_of(counts: pa.Table, classes: Indexes, groups: Groups, size: float) -> pa.Table:
    """The rows that a drawn table of counts stands for, or a sample of about `size` of them."""
    cases = _thinned(to_numpy(whole(counts["_nb_weight"])), classes, digests([groups.ids]), size)
    rows = counts.drop_columns("_nb_weight").take(to_arrow(np.arange(len(counts)).repeat(cases)))
    return rows.append_column("_nb_weight", to_arrow(np.ones(len(rows))))


def _thinned(cases: Floats | Indexes, classes: Indexes, hashes: Hashes, size: float) -> Indexes:
    """How many of each row's cases to sample: its expected number, rounded up or down by hash."""
    rates = sampling_rates(np.bincount(classes, cases), size)
    return np.asarray(cases * rates[classes] + (hashes >> np.uint64(40)) / 2**24).astype(np.intp)


@dataclass(frozen=True, eq=False)
class Sample:
    """Every row is counted, and the first `tested` are predicted from the other folds' counts."""

    rows: Indexes
    """Each row's position among those that were drawn."""
    classes: Indexes
    weights: Floats
    groups: Indexes
    folds: Indexes
    tested: int

    @classmethod
    def of(cls, classes: Indexes, weights: Floats, groups: Groups, terms: int) -> Self:
        """Shuffle the rows, and put first as many of each class as can be tested."""
        rows = np.random.default_rng(0).permutation(groups.ids.argsort(kind="stable"))
        sizes = np.bincount(classes)
        most = min(_MOST_TESTED, _MOST_LIKELIHOODS / (len(sizes) * terms))
        ranks = np.empty(len(rows))
        ranks[classes[rows].argsort(kind="stable")] = np.concatenate([*map(np.arange, sizes)])
        untested = ranks >= (sizes * sampling_rates(sizes, most))[classes[rows]]
        rows = np.concatenate([rows[~untested], rows[untested]])
        # Weights that average below 1 are shares, as they are when a model is derived.
        weights = weights[rows] / min(weights[rows].mean(), 1)
        folds = groups.deal(classes, _FOLDS)[rows]
        return cls(rows, classes[rows], weights, groups.ids[rows], folds, int((~untested).sum()))

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The number of classes, and of folds."""
        return int(self.classes.max()) + 1, int(self.folds.max()) + 1

    @cached_property
    def _strata(self) -> Indexes:
        """Each row's class and fold, as one number."""
        return self.classes * self.shape[1] + self.folds

    def training_sums(self, amounts: Floats, codes: Indexes | int = 0, size: int = 1) -> Floats:
        """Classes by folds by codes: the sum of the amounts over the rows of the other folds."""
        cells = np.bincount(self._strata * size + codes, amounts, math.prod(self.shape) * size)
        by_fold = cells.reshape(*self.shape, size)
        return np.asarray(by_fold.sum(axis=1, keepdims=True) - by_fold)

    @cached_property
    def actual(self) -> Indexes:
        """The flat index of each tested row's own class in an Evidence."""
        return self.classes[: self.tested] * self.tested + np.arange(self.tested)

    @cached_property
    def priors(self) -> Floats:
        """Each class's share of the tested rows."""
        sizes = np.bincount(self.classes[: self.tested], self.weights[: self.tested])
        return np.asarray(sizes / sizes.sum())

    @cached_property
    def design_effect(self) -> float:
        """How many tested rows tell as much as one independent row, since groups agree in class."""
        classes, weights = self.classes[: self.tested], self.weights[: self.tested]
        residuals = (weights * ((classes == c) - prior) for c, prior in enumerate(self.priors))
        squares = [(self._group_squares(each), each @ each) for each in residuals]
        together, apart = np.sum(squares, axis=0)
        return max(float(together / apart), 1)

    @cached_property
    def loss_weights(self) -> NDArray[np.float32]:
        """Each tested row's weight in the loss. They add up to the effective sample size (Kish)."""
        weights = self.weights[: self.tested]
        scale = weights.sum() / (weights @ weights) / self.design_effect
        return np.asarray(weights * scale, np.float32)

    def standard_error(self, amounts: NDArray[np.float32]) -> float:
        """The standard error of the sum of an amount for each tested row, clustered by group."""
        expected = self.loss_weights * amounts.sum() / self.loss_weights.sum()
        return float(np.sqrt(self._group_squares(amounts - expected)))

    def _group_squares(self, amounts: Floats) -> float:
        sums = np.bincount(self.groups[: self.tested], amounts)
        return float(sums @ sums)
