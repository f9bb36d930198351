"""The three shapes that a piece of evidence can have: a Lookup, a Curve or Words.

The scorer, the compiler and the workbook each `match` on these, and never ask for a term's kind.
A term's factor is its likelihood raised to its `power`; a power of 0 makes it 1, even where the
likelihood is 0. The last axis of every array runs over the classes.

A Lookup's index turns a cell into a code, which is a row of its table: by Keys, Edges, a DatePart
or a Pair of those. Where `counts_gaps` holds, a missing cell has the last code, whose value is GAP.
An absent column and an unseen value have no code.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from nbsql.engine.arrays import Flags, Floats

TextModel = Literal["multinomial", "binary", "complement", "bernoulli", "presence", "damped"]
Smoothing = Literal["laplace", "prior"]

GAP = "(missing)"
Part = Literal["month", "weekday", "hour"]


def pseudo_counts(alpha: float, smoothing: Smoothing, totals: Floats) -> Floats:
    """What is added to each class's counts in a table, from the classes' totals in that table."""
    shares = np.ones_like(totals)
    if smoothing == "prior":
        mean = totals.mean(axis=-1, keepdims=True)
        np.divide(totals, mean, out=shares, where=mean > 0)
    return alpha * shares


@dataclass(frozen=True, eq=False)
class Keys:
    """A category's code, by the key that its cell is matched by (see `_nb_key`)."""

    column: str
    values: tuple[str, ...]
    """The commonest spelling of each value, in display order."""
    matches: Mapping[str, int]
    """The code that each key stands for, with aliases such as `yes` for `true`.

    A tick column has the key '' too: there a blank is the value `(blank)`, not a gap.
    """
    all_words: bool
    """No value is a number, so a numeric column given for this feature is a mistake."""
    counts_gaps: bool = False

    @property
    def present(self) -> tuple[str, ...]:
        """The values, without that of a missing cell."""
        return self.values[: len(self.values) - self.counts_gaps]

    @property
    def numbers_for_words(self) -> str:
        """The error for a numeric column where `all_words` holds."""
        return (
            f"Column '{self.column}' holds numbers, but the model knows it by words such as"
            f" '{self.values[0]}'. Give it those words, or train on the numbers."
        )


@dataclass(frozen=True, eq=False)
class Edges:
    """A number's bin: bin `i` holds `edges[i - 1] <= x < edges[i]`."""

    column: str
    values: tuple[str, ...]
    """Each bin's range, in words."""
    edges: Floats
    counts_gaps: bool = False


@dataclass(frozen=True, eq=False)
class DatePart:
    """The code of a date's month (1 to 12), weekday (Monday is 1) or hour (0 to 23)."""

    column: str
    values: tuple[str, ...]
    """The names of those that training saw, in calendar order."""
    part: Part
    numbers: tuple[int, ...]
    """The number of each of those."""
    counts_gaps: bool = False


Axis = Keys | Edges


@dataclass(frozen=True, eq=False)
class Pair:
    """Two columns at once: code `i * len(second.values) + j`, or none if either has none."""

    first: Axis
    second: Axis
    counts_gaps = False

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(f"{a} × {b}" for a in self.first.values for b in self.second.values)


Index = Keys | Edges | DatePart | Pair


@dataclass(frozen=True, eq=False)
class Lookup:
    """A table with one likelihood per value and class: `(counted + alpha) / (out_of + alpha k)`."""

    name: str
    index: Index
    n: Floats
    """The rows with each value. In a given model, the given probability, out of a total of 1."""
    total: Floats
    """Per class, the rows that have a value."""
    k: int
    probability: Floats
    """Values by classes: the likelihoods, or for a pair its count over the expected one."""
    alpha: Floats
    """Per class, the pseudo-count that is added to each count."""
    power: float = 1
    smoothed: Floats | None = None
    """`n`, shared between neighbouring bins."""
    expected: Floats | None = None
    """For a pair, the rows that each cell would have if its two columns were independent."""
    bandwidth: float | None = None
    """How far, in rank from 0 to 1, a bin shares its rows."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(axis.column for axis in self.axes)

    @property
    def axes(self) -> tuple[Keys | Edges | DatePart, ...]:
        """Its index or, of a pair, both of its own."""
        index = self.index
        return (index.first, index.second) if isinstance(index, Pair) else (index,)

    @property
    def values(self) -> tuple[str, ...]:
        return self.index.values

    @property
    def counted(self) -> Floats:
        """Values by classes: each fraction's numerator, before alpha."""
        return self.n if self.smoothed is None else self.smoothed

    @property
    def out_of(self) -> Floats:
        """Values by classes: each fraction's denominator, before alpha."""
        return np.broadcast_to(self.total, self.n.shape) if self.expected is None else self.expected


@dataclass(frozen=True, eq=False)
class Quadratic:
    """Per class, a log density of `constant + linear d + square d²`, where d is x less `centre`.

    `linear` may be minus infinity, and then adds nothing where d is 0.
    """

    centre: Floats
    constant: Floats
    linear: Floats
    square: Floats


@dataclass(frozen=True)
class Family:
    """A distribution whose log density is quadratic in x, and how to write it down."""

    title: str
    """What one of its curves is called, as in "normal curve"."""
    quadratic: Callable[[Floats, Floats], Quadratic]
    """From the means and variances."""
    notation: str
    """For a reader, with `{mean}` and `{variance}` to fill in."""
    cell_log_density: str
    """A spreadsheet formula over `{x}`, `{mean}` and `{variance}`."""
    cell_mean: str = "{average}"
    """A spreadsheet formula over a class's `{average}` and `{n}`, and `{alpha}`."""
    cell_variance: str | None = None
    """A spreadsheet formula over `{mean}`, where the variance follows from it."""
    of_counts: bool = False
    """x must be a whole number, 0 or more, and every class's log density has `- ln x!` too."""


@dataclass(frozen=True, eq=False)
class Curve:
    """A number's density, with one curve per class."""

    name: str
    family: Family
    n: Floats
    average: Floats
    """The mean of each class's rows, from which `mean` is estimated."""
    mean: Floats
    variance: Floats
    notes: tuple[str | None, ...]
    alpha: Floats
    """Per class, the pseudo-count that is added to a sum of Poisson counts."""
    power: float = 1

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    @cached_property
    def quadratic(self) -> Quadratic:
        return self.family.quadratic(self.mean, self.variance)


@dataclass(frozen=True, eq=False)
class Words:
    """A text's likelihood, from one probability per vocabulary word (in sort order) and class.

    Under `damped` each distinct known word counts once, and the sum of their logs is divided by
    the square root of their number.
    """

    name: str
    column: str
    rule: TextModel
    lengths: tuple[int, ...]
    """What it counts: (1,) is single words, (2,) adjacent pairs, and (1, 2) both."""
    words: tuple[str, ...]
    n: Floats
    """Uses of the token where `repeats` holds, and otherwise the documents that have it."""
    total: Floats
    """The documents under `bernoulli` and `presence`, and otherwise the sum of `n`."""
    k: int
    probability: Floats
    """Each token's factor: its likelihood or, under `complement`, the reciprocal of that."""
    alpha: Floats
    """Per class, the pseudo-count that is added to each count."""
    power: float = 1
    letters: int = 0
    """If not 0, the tokens are the runs of this many characters in each word."""
    documents: Floats | None = None
    """Per class, the rows that have a text."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def repeats(self) -> bool:
        """Whether each use of a token counts, and not just its first in a document."""
        return self.rule in ("multinomial", "complement")

    @property
    def counted(self) -> Floats:
        """Tokens by classes: each likelihood's numerator, before alpha."""
        return self._by_rule(self.n)

    @property
    def out_of(self) -> Floats:
        """Per class, each likelihood's denominator, before alpha."""
        return self._by_rule(self.total)

    def _by_rule(self, own: Floats) -> Floats:
        return own.sum(axis=-1, keepdims=True) - own if self.rule == "complement" else own

    @property
    def leaning(self) -> Floats:
        """Words by classes: each word's log odds for the class against the rest.

        They are shrunk as if the word had ten more uses, spread evenly, so that neither a rare
        word nor a merely common one leads.
        """
        share = (self.total + 1) / (self.total.sum() + len(self.total) + 1)
        rest = self.n.sum(axis=1, keepdims=True) - self.n
        odds: Floats = (self.n / share + 10) / (rest / (1 - share) + 10)
        return np.log(odds)


@dataclass(frozen=True, eq=False)
class WordWeights:
    """A text's log likelihood as a linear function: `start`, plus `each` for each of its tokens.

    `bernoulli` starts from every word being absent, and each word present swaps its 1 - p for p.
    So a document costs time in its own words, not in the vocabulary's.
    """

    start: Floats
    each: Floats
    required: Flags
    """Words with p = 1 under `bernoulli`: their absence rules the class out."""

    @classmethod
    def of(cls, words: Words, rule: TextModel) -> "WordWeights":
        p = words.probability
        required = (p == 1) & (rule == "bernoulli")
        with np.errstate(divide="ignore"):
            absent = (
                np.where(required, 0, np.log1p(-p)) if rule == "bernoulli" else np.zeros_like(p)
            )
            return cls(absent.sum(axis=0), np.asfortranarray(np.log(p) - absent), required)


Term = Lookup | Curve | Words
