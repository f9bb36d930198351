"""Looking many strings up at once, without making a Python object of any."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nbsql.core.bayes import Indexes

Prints = NDArray[np.uint64]

ABSENT = -1

_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)


def utf8(strings: pa.Array) -> tuple[NDArray[np.uint8], Indexes]:
    """The strings' bytes end to end, and where each starts and the last ends. NULL is empty."""
    if strings.null_count:
        strings = strings.fill_null("")
    _, bounds, data = strings.buffers()
    width = np.int64 if strings.type == pa.large_string() else np.int32
    offsets = np.frombuffer(bounds, width)[strings.offset : strings.offset + len(strings) + 1]
    own = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    return own, np.subtract(offsets, offsets[0], dtype=np.intp)


def mixed(numbers: Prints) -> Prints:
    """Scatter the bits of each number, one to one."""
    numbers = numbers * _ODD
    numbers ^= numbers >> np.uint64(32)
    numbers *= _ODD
    numbers ^= numbers >> np.uint64(29)
    return numbers


def fingerprints(data: NDArray[np.uint8], starts: Indexes, lengths: Indexes) -> Prints:
    """A 64-bit hash of each run of bytes. Two runs share one by a chance of 1 in 10^19."""
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    # Every eight bytes in a row as one number, whatever byte they start at.
    octets = np.ndarray(len(data) + 1, "<u8", padded, strides=(1,))
    prints = mixed(octets[starts] & _MASKS.take(lengths, mode="clip")) + lengths.view(np.uint64)
    longer, done = np.flatnonzero(lengths > 8), 8
    while len(longer):
        left = lengths[longer] - done
        part = octets[starts[longer] + done] & _MASKS.take(left, mode="clip")
        prints[longer] = mixed(mixed(prints[longer]) ^ part)
        longer, done = longer[left > 8], done + 8
    return prints


def of_strings(strings: pa.Array) -> Prints:
    """Each string's fingerprint."""
    data, offsets = utf8(strings)
    return fingerprints(data, offsets[:-1], np.diff(offsets))


class PrintIndex:
    """The places of distinct fingerprints in a list of them."""

    def __init__(self, prints: Prints) -> None:
        import pandas as pd

        self.prints = prints
        self._index = pd.Index(prints)
        # pandas builds its hash table on first use, which two threads must not do at once.
        self.find(prints[:1].copy() + np.uint64(1))

    def find(self, prints: Prints) -> Indexes:
        """Each one's place, or ABSENT."""
        places: Indexes = self._index.get_indexer(prints)
        return places
