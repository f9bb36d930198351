"""A model's derived tables, as the scorer, the compiler and the workbook all read them.

Smoothing, priors and variance repair happen in `sql/`; these are the results. The last axis of
every array runs over the classes, in the order of `Classes.labels`.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from nbsql.errors import NbsqlError

Floats = NDArray[np.float64]
Kind = Literal["categorical", "numeric", "binned", "text", "ignored"]
TextModel = Literal["multinomial", "bernoulli", "presence"]

# Posteriors, or expected costs as a share of the largest cost, this close are a tie. Engines add
# logs in different orders, so exact equality would let rounding pick the class.
TIE = 1e-12
# Past this, a number's square would overflow. `_nb_parse_number` has the same limit.
LARGEST_NUMBER = 1e100


@dataclass(frozen=True)
class Settings:
    target: str
    weight: str | None
    alpha: float
    case_sensitive: bool
    text_model: TextModel
    ngrams: int
    min_count: float
    vocabulary: tuple[str, ...] | None
    min_confidence: float


@dataclass(frozen=True, eq=False)
class Classes:
    labels: tuple[str, ...]
    """Each class as DuckDB writes it (`true`, `30`, `Yes`), in display order."""
    type: str
    """The DuckDB type of the target column."""
    matches: Mapping[str, int]
    """The class that each key (see `_nb_key`) stands for."""
    n: Floats
    priors: Floats
    priors_given: bool
    preference: tuple[int, ...]
    """Class indexes in the order that breaks ties: larger prior, then display order."""
    costs: Floats | None
    """`costs[actual, predicted]`, or None when every error costs 1."""
    skipped: float
    """Training rows that had no class."""

    @property
    def posterior_columns(self) -> tuple[str, ...]:
        """`p_<class>` for each class. SQL names ignore case, so `go` after `Go` is `p_go_2`."""
        names: dict[str, str] = {}
        for label in self.labels:
            name = stem = f"p_{label.strip()}"
            copies = itertools.count(2)
            while name.lower() in names:
                name = f"{stem}_{next(copies)}"
            names[name.lower()] = name
        return tuple(names.values())

    @property
    def added_columns(self) -> tuple[str, ...]:
        """The columns that scoring a table adds to it."""
        return ("predicted", *self.posterior_columns)


@dataclass(frozen=True)
class Role:
    """One row of `nb_features`."""

    feature: str
    kind: Kind
    n: float
    missing: float
    note: str | None


@dataclass(frozen=True, eq=False)
class Lookup:
    """A categorical or binned feature: one probability per value and class."""

    name: str
    values: tuple[str, ...]
    """The commonest spelling of each value, or each bin's range, in display order."""
    matches: Mapping[str, int]
    """The value that each key stands for, with aliases such as `yes` for `true`.

    A tick column has the key '' too: there a blank is the value `(blank)`, not a gap.
    """
    edges: Floats | None
    """For bins: value `i` holds `edges[i - 1] <= x < edges[i]`, and `matches` is empty."""
    all_words: bool
    """No value is a number, so a numeric column given for this feature is a mistake."""
    n: Floats
    total: Floats
    probability: Floats

    @property
    def numbers_for_words(self) -> str:
        """The error for a numeric column where `all_words` holds."""
        return (
            f"Column '{self.name}' holds numbers, but the model knows it by words such as"
            f" '{self.values[0]}'. Give it those words, or train on the numbers."
        )


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A numeric feature: one normal curve per class, after variance repair."""

    name: str
    n: Floats
    mean: Floats
    variance: Floats
    notes: tuple[str | None, ...]


@dataclass(frozen=True, eq=False)
class Words:
    """A text feature: one probability per vocabulary word (in sort order) and class."""

    name: str
    words: tuple[str, ...]
    n: Floats
    """Uses of the word under `multinomial`; documents that have it under the other rules."""
    total: Floats
    """All uses under `multinomial`; documents under the other rules."""
    probability: Floats

    def telling(self, priors: Floats) -> Floats:
        """What each word says for each class: its part of the information about the class."""
        joint = self.probability * priors
        with np.errstate(divide="ignore", invalid="ignore"):
            lift = np.log(self.probability / joint.sum(axis=1, keepdims=True))
            return np.where(joint > 0, joint * lift, 0)


@dataclass(frozen=True, eq=False)
class WordWeights:
    """A text's log likelihood as `start` plus `each` of its words, under any rule.

    `bernoulli` starts from every word being absent, and each word present swaps its 1 - p for p.
    So a document costs time in its own words, not in the vocabulary's.
    """

    start: Floats
    each: Floats
    required: NDArray[np.bool_]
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


Term = Lookup | Gaussian | Words


@dataclass(frozen=True)
class Boundary:
    """One row of `nb_boundaries`."""

    feature: str
    x: float
    below: str
    above: str


@dataclass(frozen=True, eq=False)
class Tables:
    settings: Settings
    classes: Classes
    roles: tuple[Role, ...]
    """Every column but the target and the weight, in the source's order."""
    terms: tuple[Term, ...]
    """The features that count as evidence, in the source's order."""

    def require_two_classes(self) -> None:
        """A batch with one class may be trained and merged, but it cannot tell classes apart."""
        if len(self.classes.labels) < 2:
            raise NbsqlError(
                f"The model has one class only, '{self.classes.labels[0]}', so there is nothing to"
                " predict. Train on rows of two classes or more, or merge it with such a model."
            )
