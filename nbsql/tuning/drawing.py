"""Drawing the rows that tuning learns from. Each row's contents draw its lot."""

from collections.abc import Iterator

import duckdb
import numpy as np
import pyarrow as pa

from nbsql.engine.arrays import to_arrow
from nbsql.engine.quoting import call, identifier
from nbsql.model.bayes import Indexes
from nbsql.model.terms import Floats
from nbsql.training.digests import Digests, digests
from nbsql.training.options import TrainOptions
from nbsql.tuning.scope import Scope

_BATCH_CELLS = 3_000_000
# A table of more batches than this is read twice, and not held.
_MOST_HELD = 10


def rates(sizes: Indexes, room: float) -> Floats:
    """The share of each class's rows to keep, so that about `room` are kept in all.

    A rare class keeps more than its share. Offsets multiply the priors, so they hold all the same.
    """
    return np.asarray(room / np.minimum(sizes.sum(), 4 * sizes * len(sizes))).clip(max=1)


def draw(
    con: duckdb.DuckDBPyConnection, source: str, options: TrainOptions, scope: Scope
) -> pa.Table:
    """`_nb_class`, `_nb_weight` and the scope's columns, for a sample of the rows that count."""
    labelled = call("_nb_training_rows", identifier(source), options.target, options.weight)
    cells = "".join(f", {identifier(name)}" for name in scope.kinds)
    query = (
        f"SELECT _nb_class, _nb_weight::DOUBLE AS _nb_weight {cells}"
        f" FROM {labelled} WHERE _nb_weight > 0 AND NOT _nb_is_missing(_nb_class)"
    )

    def batches() -> Iterator[tuple[pa.RecordBatch, Digests]]:
        for batch in con.sql(query).to_arrow_reader(_BATCH_CELLS // (len(scope.kinds) + 2)):
            yield batch, digests(batch.columns)

    held: list[tuple[pa.RecordBatch, Digests]] = []
    seen = []
    for batch, lots in batches():
        seen.append((lots, digests(batch.columns[:1])))
        held = [*held, (batch, lots)] if len(seen) <= _MOST_HELD else []
    lots, classes = map(np.concatenate, zip(*seen, strict=True))
    drawn, copies = _drawn(lots, classes, scope.sample_size)

    kept, kept_lots = [], []
    for batch, lots in held or batches():
        found, places, _ = np.intersect1d(lots, drawn, return_indices=True)
        kept.append(batch.take(to_arrow(places)))
        kept_lots.append(found)
    found, places = np.unique(np.concatenate(kept_lots), return_index=True)
    return pa.Table.from_batches(kept).take(
        to_arrow(places.repeat(copies[drawn.searchsorted(found)]))
    )


def _drawn(lots: Digests, classes: Digests, room: float) -> tuple[Digests, Indexes]:
    """The lots that are kept, in order, and how many copies of each."""
    _, classes_of, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    distinct, first, equal = np.unique(lots, return_index=True, return_counts=True)
    # Equal rows have one lot, so they are kept in their due number, and not all or none.
    luck = (distinct >> np.uint64(40)) / 2**24
    copies = (equal * rates(sizes, room)[classes_of[first]] + luck).astype(np.intp)
    return distinct[copies > 0], copies[copies > 0]
