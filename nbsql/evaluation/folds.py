"""Dealing rows into folds: by class, by group, or in order of time."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.engine import private
from nbsql.engine.arrays import Flags, flags, to_numpy
from nbsql.errors import NbsqlError
from nbsql.model.bayes import Indexes
from nbsql.scoring.cells import distinct_cells, is_string
from nbsql.training.digests import Digests, digests, shuffled

MOST_FOLDS = 1000


@dataclass(frozen=True)
class Folds:
    """How to deal. The rows go into blocks, and fold `i`, from 1, is tested on block `i`."""

    count: int = 10
    seed: int = 0
    group_by: str | None = None
    """A column whose rows with one value stay in one block."""
    order_by: str | None = None
    """A column that orders the blocks. Block 0 is the earliest, and is only trained on."""

    def __post_init__(self) -> None:
        if not (isinstance(self.count, Integral) and 2 <= self.count <= MOST_FOLDS):
            raise NbsqlError(
                f"folds must be a whole number from 2 to {MOST_FOLDS:,}, not {self.count!r}."
            )
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise NbsqlError(f"seed must be a whole number, 0 or more, not {self.seed!r}.")
        if self.group_by is not None and self.order_by is not None:
            raise NbsqlError(
                "Give group_by or order_by, not both: a group's rows may be both early and late."
            )
        if not isinstance(self.column, str | None):
            raise NbsqlError("group_by and order_by take the name of one column.")

    @property
    def column(self) -> str | None:
        return self.order_by if self.group_by is None else self.group_by

    def trains_on(self, fold: int, blocks: Indexes) -> Flags:
        return np.asarray(blocks != fold if self.order_by is None else blocks < fold)

    def deal(self, classes: Indexes, contents: Digests, cells: pa.Array | None) -> Indexes:
        """Each row's block, from its class, its digest and its cell of `column`."""
        if cells is None:
            self._require(self.count, len(classes), "rows with a class")
            return self._deal_round(shuffled(contents, self.seed), classes)
        if self.order_by is not None:
            return self._cut(_ranks(cells, self.order_by))
        keys = private.evaluate("if(_nb_is_missing(cell), NULL, _nb_key(cell, false))", cells)
        # A row of no group is a group of its own.
        return self._deal_groups(
            np.where(flags(keys.is_null()), contents, digests([keys])), classes
        )

    def _deal_round(self, order: Indexes, strata: Indexes) -> Indexes:
        """Deal each stratum round, so that blocks differ by one of it at most."""
        small = strata[order].astype(np.min_scalar_type(strata.max()))
        blocks = np.empty(len(order), np.intp)
        blocks[order[small.argsort(kind="stable")]] = np.arange(len(order)) % self.count + 1
        return blocks

    def _deal_groups(self, groups: Digests, classes: Indexes) -> Indexes:
        """A group counts as of its rarest class, and the largest are dealt first."""
        distinct, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self._require(self.count, len(distinct), f"values of '{self.group_by}'")
        rarity = np.bincount(classes).argsort(kind="stable").argsort()
        strata = np.full(len(distinct), len(rarity))
        np.minimum.at(strata, group_of, rarity[classes])
        order = shuffled(distinct, self.seed)
        by_size = order[np.argsort(-np.log2(sizes[order]).astype(int), kind="stable")]
        return self._deal_round(by_size, strata)[group_of]

    def _cut(self, ranks: Indexes) -> Indexes:
        """Blocks of about one size, none empty, that never part the rows of one rank."""
        sizes, steps = np.bincount(ranks), np.arange(1, self.count + 1)
        self._require(self.count + 1, len(sizes), f"values of '{self.order_by}'")
        middles = np.cumsum(sizes) - sizes / 2
        wanted = np.searchsorted(middles, len(ranks) * steps / (self.count + 1))
        slack = np.maximum.accumulate(wanted - steps).clip(0, len(sizes) - 1 - self.count)
        return np.searchsorted(steps + slack, ranks, side="right")

    def _require(self, needed: int, found: int, what: str) -> None:
        if found < needed:
            raise NbsqlError(
                f"{self.count} folds need {needed} {what}, and there are {found}. Use fewer folds."
            )


def _ranks(cells: pa.Array, name: str) -> Indexes:
    """Each cell's place in time, from 0. Text must give one order, however it can be read."""
    distinct, places = distinct_cells(cells)
    if private.evaluate("_nb_is_missing(cell)", distinct).true_count:
        raise NbsqlError(
            f"order_by needs a value of '{name}' in every row. Leave out the rows that have none."
        )
    if not (is_string(cells.type) or pa.types.is_dictionary(cells.type)):
        return _dense_ranks(cells)
    ways = private.evaluate("_nb_ways_to_order(_nb_text(cell))", distinct).flatten()
    orders = [_dense_ranks(way) for way in ways if not way.null_count]
    if not orders or any((order != orders[0]).any() for order in orders):
        raise NbsqlError(
            f"order_by needs dates or numbers, but '{name}' holds text such as '{distinct[0]}',"
            " whose order is not certain. Write it as numbers, or as dates such as 2024-03-31."
        )
    return orders[0][places]


def _dense_ranks(cells: pa.Array) -> Indexes:
    return to_numpy(pc.rank(cells, tiebreaker="dense")).astype(np.intp) - 1
