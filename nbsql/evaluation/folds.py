"""Dealing a table's rows into folds: by group, or in order of time."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Self

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells.apply import distinct_cells, is_string
from nbsql.engine import private
from nbsql.engine.arrays import Flags, Floats, Indexes, to_arrow, to_numpy, whole
from nbsql.engine.names import name_key
from nbsql.engine.private import Connection
from nbsql.engine.quoting import identifier
from nbsql.errors import NbsqlError
from nbsql.evaluation.leaks import unused_columns
from nbsql.evaluation.measuring import no_rows, weights_of
from nbsql.model.derived import DerivedTables
from nbsql.model.figures import counted
from nbsql.scoring.scorer import Scorer
from nbsql.training.groups import Groups, Key, candidate_keys, choose_key, find_groups, spelt
from nbsql.training.options import TrainOptions

MOST_FOLDS = 1000
# How the notes begin of the columns that only tell rows apart.
_NUMBERING = ("an identifier", "it numbers the rows", "row labels")


@dataclass(frozen=True)
class Folds:
    """How to deal. The rows go into blocks, and fold `i`, from 1, is tested on block `i`."""

    count: int = 10
    seed: int = 0
    group_by: str | None = None
    """A column whose rows with one value stay in one block. None finds the groups; '' has none."""
    order_by: str | None = None
    """A column that orders the blocks. Block 0 is the earliest, and is only trained on."""

    def __post_init__(self) -> None:
        if not (isinstance(self.count, Integral) and 2 <= self.count <= MOST_FOLDS):
            raise NbsqlError(
                f"folds must be a whole number from 2 to {MOST_FOLDS:,}, not {self.count!r}."
            )
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise NbsqlError(f"seed must be a whole number, 0 or more, not {self.seed!r}.")
        if not all(isinstance(name, str | None) for name in (self.group_by, self.order_by)):
            raise NbsqlError("group_by and order_by take the name of one column.")
        if self.group_by and self.order_by is not None:
            raise NbsqlError(
                "Give group_by or order_by, not both: a group's rows may be both early and late."
            )

    def trains_on(self, fold: int, blocks: Indexes) -> Flags:
        return np.asarray(blocks != fold if self.order_by is None else blocks < fold)

    def require(self, needed: int, found: float, what: str) -> None:
        if found < needed:
            raise NbsqlError(
                f"{self.count} folds need {needed} {what}, and there are {found:.0f}."
                " Use fewer folds."
            )


@dataclass(frozen=True, eq=False)
class DealtRows:
    """The rows that have a class and a weight, in memory and in order of their blocks.

    A row of a table of counts is listed in each block that has some of its cases.
    """

    folds: Folds
    cells: pa.Table
    """Their columns, with names and classes spelt as the model spells them."""
    classes: Indexes
    weights: Floats
    blocks: Indexes
    origins: Indexes
    """Each one's position among the source's rows that have a class and a weight."""
    groups: float | None
    """How many groups were dealt. None where the blocks follow an order."""
    note: str | None
    """A sentence on what was kept together, or on the order."""

    @classmethod
    def read(
        cls,
        con: Connection,
        source: str,
        model: Scorer,
        folds: Folds,
        tune: bool = False,
    ) -> Self:
        """The rows of the view `source`, which the model has counted."""
        tables, view = model.tables, _respelt(con.sql(f"FROM {source}"), model.tables)
        target, weight = tables.settings.target, tables.settings.weight
        group_by = "" if folds.order_by else folds.group_by
        options = TrainOptions(target, weight=weight, group_by=group_by)
        keys = candidate_keys(view, options, {r.feature: (r.kind, r.note) for r in tables.roles})
        dealt_by = [spelt(view, folds.order_by)] if folds.order_by else [k.column for k in keys]
        needed = {target, weight, *dealt_by, *_compared(tables)}
        # Tuning takes options that name the other columns.
        wanted = [name for name in view.columns if tune or name in needed]
        found = view.select(", ".join(map(identifier, wanted))).to_arrow_table()
        cells, classes, weights = _labelled(found, model)

        if folds.order_by:
            origins, count = np.arange(len(cells)), None
            blocks = blocks_in_order(whole(cells[dealt_by[0]]), folds)
            untested = counted(weights[blocks == 0].sum(), "row")
            note: str | None = (
                f"Each fold was tested on rows later by '{folds.order_by}' than those it was"
                f" trained on, which leaves the earliest {untested} untested."
            )
        else:
            key = choose_key(keys, lambda key: (whole(cells[key.column]), classes))
            groups = _groups(cells, classes, weights, tables, key, folds)
            # Groups that nobody asked for must not make the folds impossible.
            folds = replace(folds, count=int(min(folds.count, groups.count)))
            origins, weights, dealt = groups.split(classes, weights, folds.count, folds.seed)
            blocks, count, note = dealt + 1, groups.count, groups.sentence
        order = blocks.astype(np.int16).argsort(kind="stable")
        origins = origins[order]
        cells, classes = cells.take(to_arrow(origins)), classes[origins]
        return cls(folds, cells, classes, weights[order], blocks[order], origins, count, note)

    def block(self, number: int) -> slice:
        return slice(*self.blocks.searchsorted([number, number + 1]))

    def training_rows(self, fold: int, weight: str | None) -> pa.Table:
        """The rows that a fold learns from, each once, with its weight in the column `weight`."""
        chosen = np.flatnonzero(self.folds.trains_on(fold, self.blocks))
        if weight is None:
            return self.cells.take(to_arrow(chosen))
        _, first, row = np.unique(self.origins[chosen], return_index=True, return_inverse=True)
        cells, weights = self.cells.take(to_arrow(chosen[first])), self.weights[chosen]
        totals = to_arrow(np.bincount(row, weights))
        return cells.set_column(cells.column_names.index(weight), weight, totals)


def _respelt(view: duckdb.DuckDBPyRelation, tables: DerivedTables) -> duckdb.DuckDBPyRelation:
    """The rows, with the model's spelling of each column that it knows."""
    known = (tables.settings.target, tables.settings.weight, *(r.feature for r in tables.roles))
    spellings = {name_key(name): name for name in known if name}
    names = ((name, spellings.get(name_key(name), name)) for name in view.columns)
    return view.select(", ".join(f"{identifier(old)} AS {identifier(new)}" for old, new in names))


def _compared(tables: DerivedTables) -> set[str]:
    """The model's columns and the unused ones: rows that differ in an unused date are no copies."""
    return {each.name for each in tables.inputs}.union(unused_columns(tables))


def _labelled(rows: pa.Table, model: Scorer) -> tuple[pa.Table, Indexes, Floats]:
    """The cells, classes and weights of the rows that have a class and a weight."""
    tables, columns = model.tables, {name: whole(rows[name]) for name in rows.column_names}
    # Labels are hashed, counted and looked up several times over, which is quicker by code.
    for name in (each.name for each in tables.inputs if each.read_as == "label"):
        if is_string(columns[name].type):
            columns[name] = columns[name].dictionary_encode()
    target = tables.settings.target
    classes, weights = model.class_indexes(columns[target]), weights_of(tables, rows)
    columns[target] = pa.DictionaryArray.from_arrays(to_arrow(classes, classes < 0), model.labels)
    if (kept := (classes >= 0) & (weights > 0)).all():
        return pa.table(columns), classes, weights
    if not kept.any():
        raise no_rows(tables)
    return pa.table(columns).filter(to_arrow(kept)), classes[kept], weights[kept]


def _groups(
    cells: pa.Table,
    classes: Indexes,
    weights: Floats,
    tables: DerivedTables,
    key: Key | None,
    folds: Folds,
) -> Groups:
    compared = _compared(tables).intersection(cells.column_names)
    kinds = {
        role.feature: role.kind
        for role in tables.roles
        if role.feature in compared
        if not (role.kind == "ignored" and (role.note or "").startswith(_NUMBERING))
    }
    groups = find_groups(cells, kinds, classes, weights, key, folds.group_by != "")
    if folds.group_by:
        folds.require(folds.count, groups.count, f"values of '{folds.group_by}'")
    else:
        folds.require(folds.count, max(groups.count, len(cells)), "rows with a class")
    return groups


def blocks_in_order(cells: pa.Array, folds: Folds) -> Indexes:
    """Each row's block, from 0. The blocks have about one size, and never part equal cells."""
    ranks = _ranks(cells, str(folds.order_by))
    sizes, steps = np.bincount(ranks), np.arange(1, folds.count + 1)
    folds.require(folds.count + 1, len(sizes), f"values of '{folds.order_by}'")
    middles = np.cumsum(sizes) - sizes / 2
    wanted = np.searchsorted(middles, len(ranks) * steps / (folds.count + 1))
    # Each block starts at least one value after the last, so that none is empty.
    slack = np.maximum.accumulate(wanted - steps).clip(0, len(sizes) - 1 - folds.count)
    return np.searchsorted(steps + slack, ranks, side="right")


def _ranks(cells: pa.Array, name: str) -> Indexes:
    """Each cell's rank in time, from 0. Text must give one order, however it can be read."""
    distinct, which = distinct_cells(cells)
    if private.evaluate("_nb_is_missing(cell)", distinct).true_count:
        raise NbsqlError(
            f"order_by needs a value of '{name}' in every row. Leave out the rows that have none."
        )
    if not is_string(distinct.type):
        return _dense_ranks(distinct)[which]
    ways = private.evaluate("_nb_ways_to_order(_nb_text(cell))", distinct).flatten()
    orders = [_dense_ranks(way) for way in ways if not way.null_count]
    if not orders or any((order != orders[0]).any() for order in orders):
        raise NbsqlError(
            f"order_by needs dates or numbers, but '{name}' holds text such as '{distinct[0]}',"
            " whose order is not certain. Write it as numbers, or as dates such as 2024-03-31."
        )
    return orders[0][which]


def _dense_ranks(cells: pa.Array) -> Indexes:
    return to_numpy(pc.rank(cells, tiebreaker="dense")).astype(np.intp) - 1
