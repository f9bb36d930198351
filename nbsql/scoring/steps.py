"""The lines of an explanation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.engine.arrays import strings, to_arrow
from nbsql.model.bayes import Indexes
from nbsql.model.terms import Floats, Term
from nbsql.scoring import cells

Status = Literal["prior", "offset", "used", "outside", "missing", "unseen"]


@dataclass(frozen=True, eq=False, slots=True)
class Step:
    """One line of a row's calculation, across the classes."""

    term: Term | None
    """None for the prior and the offset."""
    status: Status
    value: str | None
    """The category, bin, number or word, for a reader. If it was skipped, the cell as given."""
    logs: Floats
    """The log of its factor, which is `likelihood ** power`. 0 if it was skipped."""
    likelihood: Floats | None = None
    """None if it was skipped. For an absent word it is 1 less the word's probability."""
    power: float = 1
    """The term's power. For a word, times its uses and, under `damped`, over the root of the
    number of known words."""
    place: int | None = None
    """Its row in the term's tables. Many absent words in one line have none."""
    numbers: tuple[float, ...] = ()
    """For a Curve or Lookup, what each column of numbers that it reads holds; NaN if missing."""
    times: int = 1
    """How often a word counts."""
    absent: bool = False
    """The evidence is that the text lacks this word, or these words."""


@dataclass(frozen=True, eq=False)
class Steps:
    """One term's lines for a batch: row `rows[i]` has the line `distinct[which[i]]`."""

    rows: Indexes
    which: Indexes
    distinct: Sequence[Step]


def spelt(column: pa.Array) -> pa.Array:
    """Cells for a reader, as large strings."""
    is_plain = cells.is_number(column.type) or pa.types.is_boolean(column.type)
    texts = column if is_plain else pc.utf8_trim_whitespace(cells.as_text(column))
    return texts.cast(pa.large_string())


def spelt_numbers(x: Floats) -> pa.Array:
    """Numbers in their shortest form, which Arrow would give an exponent from 1e10 up."""
    texts, large = spelt(to_arrow(x, np.isnan(x))), np.abs(x) >= 1e10
    if not large.any():
        return texts
    in_full = strings(repr(each).removesuffix(".0") for each in x[large].tolist())
    return pc.replace_with_mask(texts, to_arrow(large), in_full)


def distinct_rows(parts: Sequence[Floats | Indexes]) -> tuple[list[int], Indexes]:
    """The first row with each combination of these values, and which of those each row is like."""
    which = np.zeros(len(parts[0]), np.intp)
    if len(which) < 2:
        return which.tolist(), which
    for part in parts:
        own = np.unique(part, return_inverse=True)[1]
        _, first, which = np.unique(which * len(own) + own, return_index=True, return_inverse=True)
    return first.tolist(), which
