"""An order of rows that depends on their contents alone, for samples and folds."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbsql.engine.arrays import strings, to_numpy, whole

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
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return _cells(column.cast(pa.timestamp("us"), safe=False).cast(pa.int64()))
    if is_number(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        return _cells(to_numpy(whole(column.cast(pa.float64(), safe=False))))
    if pa.types.is_nested(kind):
        return _cells(strings(map(str, column.to_pylist())))
    labels = whole(pc.dictionary_encode(column))
    known = b"".join(map(_label, [*labels.dictionary.to_pylist(), None]))
    each = np.frombuffer(known, "<u8")
    return each.take(to_numpy(labels.indices.cast(pa.int64()), -1))


def _label(label: object) -> bytes:
    """Files are read with NULL for a blank or a `?`, so those count as NULL from any source."""
    text = "" if label in (None, "?") else str(label)
    return blake2b(text.encode(), digest_size=8).digest()


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))
