"""Between Arrow and NumPy, by their buffers.

Arrow's own `array` and `to_numpy` import pandas, which takes longer than most commands do.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Indexes = NDArray[np.signedinteger[Any]]


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column as one array."""
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def to_numpy(numbers: pa.Array, null: float = np.nan) -> NDArray[Any]:
    """Integers or floats, read-only, with `null` for each NULL."""
    bare = numbers
    if numbers.null_count:
        values = [None, numbers.buffers()[1]]
        bare = pa.Array.from_buffers(numbers.type, len(numbers), values, 0, numbers.offset)
    found: NDArray[Any] = np.from_dlpack(bare)
    return np.where(flags(numbers.is_null()), null, found) if numbers.null_count else found


def flags(booleans: pa.Array) -> Flags:
    """Booleans, with False for NULL."""
    return to_numpy(booleans.cast(pa.uint8()), 0).view(bool)


def to_arrow(values: NDArray[Any], nulls: Flags | None = None) -> pa.Array:
    """Numbers or booleans, which are NULL wherever `nulls` holds."""
    valid = None if nulls is None or not nulls.any() else _bits(~nulls)
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, data])


def strings(texts: Iterable[str]) -> pa.Array:
    """Texts, as large strings."""
    listed = list(texts)
    data = "".join(listed).encode()
    sizes = map(len, listed) if data.isascii() else (len(text.encode()) for text in listed)
    ends = np.fromiter(chain([0], sizes), np.int64).cumsum()
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(listed), buffers)


def or_empty(texts: pa.Array) -> pa.Array:
    """The strings, with '' for NULL."""
    return texts.fill_null(strings([""]).cast(texts.type)[0]) if texts.null_count else texts


def utf8(texts: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """The strings' bytes end to end, and where each starts and the last ends. NULL is empty."""
    texts = or_empty(texts)
    _, bounds, data = texts.buffers()
    width = np.int64 if texts.type == pa.large_string() else np.int32
    offsets = np.frombuffer(bounds, width)[texts.offset : texts.offset + len(texts) + 1]
    own = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    return own, np.subtract(offsets, offsets[0], dtype=np.intp)


def _bits(values: Flags) -> pa.Buffer:
    return pa.py_buffer(np.packbits(values, bitorder="little"))
