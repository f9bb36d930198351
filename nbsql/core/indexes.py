"""How a row finds its place in a table of likelihoods: by keys, edges, a part of a date, or two.

Where `counts_gaps` holds, the last of `values` is GAP, and a missing cell takes that place. An
absent column and an unseen value never have a place.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

GAP = "(missing)"
Part = Literal["month", "weekday", "hour"]


@dataclass(frozen=True, eq=False)
class Keys:
    """A category's place, by the key that its cell is matched by (see `_nb_key`)."""

    column: str
    values: tuple[str, ...]
    """The commonest spelling of each value, in display order."""
    matches: Mapping[str, int]
    """The place that each key stands for, with aliases such as `yes` for `true`.

    A tick column has the key '' too: there a blank is the value `(blank)`, not a gap.
    """
    all_words: bool
    """No value is a number, so a numeric column given for this feature is a mistake."""
    counts_gaps: bool = False

    @property
    def numbers_for_words(self) -> str:
        """The error for a numeric column where `all_words` holds."""
        return (
            f"Column '{self.column}' holds numbers, but the model knows it by words such as"
            f" '{self.values[0]}'. Give it those words, or train on the numbers."
        )


@dataclass(frozen=True, eq=False)
class Edges:
    """A number's bin: place `i` holds `edges[i - 1] <= x < edges[i]`."""

    column: str
    values: tuple[str, ...]
    """Each bin's range, in words."""
    edges: NDArray[np.float64]
    counts_gaps: bool = False


@dataclass(frozen=True, eq=False)
class DatePart:
    """The place of a date's month (1 to 12), weekday (Monday is 1) or hour (0 to 23)."""

    column: str
    values: tuple[str, ...]
    """The names of those that training saw, in calendar order."""
    part: Part
    numbers: tuple[int, ...]
    """The number of each of those."""
    counts_gaps: bool = False


Side = Keys | Edges


@dataclass(frozen=True, eq=False)
class Pair:
    """Two columns at once: place `i * len(second.values) + j`, or none if either has none."""

    first: Side
    second: Side

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(f"{a} × {b}" for a in self.first.values for b in self.second.values)


Index = Keys | Edges | DatePart | Pair


def columns_of(index: Index) -> tuple[str, ...]:
    """The columns that an index reads."""
    return (index.first.column, index.second.column) if isinstance(index, Pair) else (index.column,)
