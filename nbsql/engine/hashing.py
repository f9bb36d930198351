"""Looking up many strings at once by their hashes, without making a Python object of any.

A hash is the same on every machine, so folds and samples may rest on it.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nbsql.engine.arrays import Indexes, utf8

Hashes = NDArray[np.uint64]

NOT_FOUND = -1

_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)


def mixed(numbers: Hashes) -> Hashes:
    """The numbers with their bits scattered, one to one."""
    numbers = numbers * _ODD
    numbers ^= numbers >> np.uint64(32)
    numbers *= _ODD
    numbers ^= numbers >> np.uint64(29)
    return numbers


def hash_slices(data: NDArray[np.uint8], starts: Indexes, lengths: Indexes) -> Hashes:
    """A 64-bit hash of each slice of the bytes. Two share one by a chance of 1 in 10^19."""
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    # Every eight bytes in a row as one number, whatever byte they start at.
    octets = np.ndarray(len(data) + 1, "<u8", padded, strides=(1,))
    hashes = mixed(octets[starts] & _MASKS.take(lengths, mode="clip")) + lengths.view(np.uint64)
    longer, done = np.flatnonzero(lengths > 8), 8
    while len(longer):
        left = lengths[longer] - done
        part = octets[starts[longer] + done] & _MASKS.take(left, mode="clip")
        hashes[longer] = mixed(mixed(hashes[longer]) ^ part)
        longer, done = longer[left > 8], done + 8
    return hashes


def hash_strings(texts: pa.Array) -> Hashes:
    """Each string's hash. NULL has that of the empty string."""
    data, offsets = utf8(texts)
    return hash_slices(data, offsets[:-1], offsets[1:] - offsets[:-1])


class HashIndex:
    """The positions of hashes in a list: a table with linear probing, an array at a time."""

    def __init__(self, hashes: Hashes) -> None:
        bits = (4 * len(hashes)).bit_length() + 1
        self._shift = np.uint64(64 - bits)
        # NOT_FOUND counts from the end, and lands on this last one.
        self._hashes = np.append(hashes, np.uint64(0))
        self._table = np.full(2**bits, NOT_FOUND, np.int32)
        waiting, slots = np.arange(len(hashes)), self._slots(hashes)
        while len(waiting):
            free = self._table[slots] == NOT_FOUND
            self._table[slots[free]] = waiting[free]
            left = self._table[slots] != waiting
            waiting, slots = waiting[left], (slots[left] + 1) % len(self._table)

    def _slots(self, hashes: Hashes) -> Indexes:
        return (hashes >> self._shift).view(np.intp)

    def find(self, hashes: Hashes) -> Indexes:
        """Each one's position in the list, or NOT_FOUND."""
        slots = self._slots(hashes)
        positions = self._table.take(slots).astype(np.intp)
        wrong = np.flatnonzero((self._hashes.take(positions) != hashes) & (positions != NOT_FOUND))
        while len(wrong):
            slots[wrong] += 1
            positions[wrong] = found = self._table.take(slots[wrong], mode="wrap")
            wrong = wrong[(self._hashes.take(found) != hashes[wrong]) & (found != NOT_FOUND)]
        return positions
