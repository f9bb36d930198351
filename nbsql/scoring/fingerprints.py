"""Looking many strings up at once, without making a Python object of any."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nbsql.engine.arrays import utf8
from nbsql.model.bayes import Indexes

Prints = NDArray[np.uint64]

ABSENT = -1

_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)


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


def of_strings(texts: pa.Array) -> Prints:
    """Each string's fingerprint."""
    data, offsets = utf8(texts)
    return fingerprints(data, offsets[:-1], np.diff(offsets))


class PrintIndex:
    """The places of fingerprints in a list: a hash table that is probed an array at a time."""

    def __init__(self, prints: Prints) -> None:
        bits = (4 * len(prints)).bit_length() + 1
        self._shift = np.uint64(64 - bits)
        # ABSENT counts from the end, and lands on this last one.
        self._prints = np.append(prints, np.uint64(0))
        self._places = np.full(2**bits, ABSENT, np.int32)
        waiting, slots = np.arange(len(prints)), self._slots(prints)
        while len(waiting):
            free = self._places[slots] == ABSENT
            self._places[slots[free]] = waiting[free]
            left = self._places[slots] != waiting
            waiting, slots = waiting[left], (slots[left] + 1) % len(self._places)

    def _slots(self, prints: Prints) -> Indexes:
        return (prints >> self._shift).view(np.intp)

    def find(self, prints: Prints) -> Indexes:
        """Each one's place, or ABSENT."""
        slots = self._slots(prints)
        places = self._places.take(slots).astype(np.intp)
        wrong = np.flatnonzero((self._prints.take(places) != prints) & (places != ABSENT))
        while len(wrong):
            slots[wrong] += 1
            places[wrong] = found = self._places.take(slots[wrong], mode="wrap")
            wrong = wrong[(self._prints.take(found) != prints[wrong]) & (found != ABSENT)]
        return places
