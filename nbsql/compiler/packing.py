"""Long lists as single strings for DuckDB, which parses those far faster than many constants."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbsql.engine.quoting import literal


def split_texts(texts: Sequence[str]) -> str:
    """SQL for the list of the texts."""
    used = set("".join(texts))
    separator = next(
        c for c in map(chr, itertools.count(ord("|"))) if c not in used and c.isprintable()
    )
    return f"string_split({literal(separator.join(texts))}, {literal(separator)})"


def pack_numbers(numbers: NDArray[Any]) -> tuple[str, str]:
    """SQL for a string of the numbers between commas, and for the one that it leaves blank.

    That is the commonest: a class has never seen most words, and gives them all one likelihood.
    """
    levels, places, uses = np.unique(numbers, return_inverse=True, return_counts=True)
    spelt = np.array([repr(level) for level in levels.tolist()], object)
    usual, spelt[uses.argmax()] = spelt[uses.argmax()], ""
    return f"'{','.join(spelt[places])}'", f"'{usual}'"
