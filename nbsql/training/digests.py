"""A hash of each row's contents, so that samples and folds do not depend on the rows' order."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells.apply import distinct_cells, doubles, is_number
from nbsql.engine.arrays import flags, strings, whole
from nbsql.engine.hashing import Hashes, hash_strings, mixed


def digests(columns: Iterable[pa.Array | pa.ChunkedArray | np.ndarray]) -> Hashes:
    """A hash for each row. Cells count by value, so 1, 1.0 and true are the same cell."""
    rows = np.ones(1, np.uint64)
    for column in columns:
        cells = _cells(column if isinstance(column, np.ndarray) else whole(column))
        # A product carries bits upward only, and a float's bits are mostly at the top.
        rows = mixed(rows ^ cells ^ (cells >> np.uint64(32)))
    return rows


def hash_labels(cells: pa.Array) -> Hashes:
    """A hash of each cell's text. It is 0 for NULL, and for what a file's reader makes NULL."""
    distinct, which = distinct_cells(cells)
    texts = distinct.cast(pa.large_string())
    is_gap = flags(pc.equal(texts, strings(["?"])[0]))
    return np.where(is_gap, np.uint64(0), hash_strings(texts)).take(which)


def _cells(column: pa.Array | np.ndarray) -> Hashes:
    if isinstance(column, np.ndarray):
        # Adding 0 turns -0 into 0, and there is more than one NaN.
        numbers = column.astype(np.float64) + 0
        numbers[np.isnan(numbers)] = np.nan
        return numbers.view(np.uint64)
    kind = column.type
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return _cells(column.cast(pa.timestamp("us"), safe=False).cast(pa.int64()))
    if is_number(kind) or pa.types.is_boolean(kind):
        return _cells(doubles(column))
    return hash_labels(column)
