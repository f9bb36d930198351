"""An order of rows that depends on their contents alone, for samples and folds."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbsql.engine.arrays import to_numpy, whole

Digests = NDArray[np.uint64]
_ODD = np.uint64(0x9E3779B97F4A7C15)


def digests(columns: Iterable[pa.Array | pa.ChunkedArray | np.ndarray]) -> Digests:
    """A number for each row. Cells count by value, so 1, 1.0 and true are the same cell."""
    rows = np.zeros(1, np.uint64)
    for column in columns:
        rows = rows ^ _cells(column)
        # A product carries bits upward only, and a float's bits are mostly at the top.
        for _ in range(2):
            rows ^= rows >> np.uint64(32)
            rows *= _ODD
    return rows


def shuffled(rows: Digests, seed: int) -> NDArray[np.intp]:
    """The places of these rows, in a seeded order that is the same however they arrived."""
    return np.random.default_rng(seed).permutation(rows.argsort())


def _cells(column: pa.Array | pa.ChunkedArray | np.ndarray) -> Digests:
    if isinstance(column, np.ndarray):
        # Adding 0 turns -0 into 0, and there is more than one NaN.
        numbers = column.astype(np.float64) + 0
        numbers[np.isnan(numbers)] = np.nan
        return numbers.view(np.uint64)
    kind = column.type
    if pa.types.is_temporal(kind):
        return _cells(column.cast(pa.timestamp("us"), safe=False).cast(pa.int64()))
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
        return _cells(to_numpy(whole(column.cast(pa.float64(), safe=False))))
    labels = whole(pc.dictionary_encode(column))
    known = b"".join(_label(label) for label in labels.dictionary.to_pylist())
    each = np.append(np.frombuffer(known, "<u8"), _cells(np.array([np.nan])))
    return each.take(to_numpy(labels.indices.cast(pa.int64()), -1))


def _label(label: object) -> bytes:
    return blake2b(str(label).encode(), digest_size=8).digest()
