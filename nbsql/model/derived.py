"""A model's derived tables, as the scorer, the compiler and the workbook all read them.

`derive` makes them: the priors by `sql/model`, and the terms by `likelihoods`. The last axis of
every array runs over the classes, in the order of `Classes.labels`.
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from nbsql.engine.arrays import Floats
from nbsql.errors import NbsqlError
from nbsql.model.formats import ColumnFormat
from nbsql.model.terms import Curve, Keys, Lookup, Smoothing, Term, TextModel, Words

ReadAs = Literal["label", "number", "text", "date"]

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
    smoothing: Smoothing = "laplace"
    letters: int = 0
    group_by: str | None = None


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
    offsets: Floats | None = None
    """In a tuned model, what each prior is multiplied by."""
    positive: int | None = None
    """Of two classes, the one that curves and thresholds are about."""
    threshold: float | None = None
    """If set, `costs` and `preference` already choose `positive` from this posterior up."""

    @property
    def has_costs(self) -> bool:
        """Whether costs were given as such, and do not just stand for a threshold."""
        return self.costs is not None and self.threshold is None

    @property
    def start(self) -> Floats:
        """Each class's product before any evidence: its prior times its offset."""
        return self.priors if self.offsets is None else self.priors * self.offsets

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
    kind: str
    n: float
    missing: float
    note: str | None
    power: float | None = None


@dataclass(frozen=True)
class Input:
    """A column that the terms read, and what training saw of it."""

    name: str
    read_as: ReadAs
    column_format: ColumnFormat | None = None
    """None where training stored no format, and cells are taken as they are typed."""
    low: float | None = None
    high: float | None = None
    """A number's training range. A given model, or one begun in format 1, has none."""
    whole: bool = False
    """Every number in training was a whole one."""

    @property
    def format(self) -> ColumnFormat:
        """The stored format, or else one that takes cells as they are typed."""
        return self.column_format or ColumnFormat("text", missing=())

    @property
    def believable(self) -> tuple[float, float]:
        """The range, widened by its own width at each end. A number beyond it is `outside`."""
        if self.low is None or self.high is None:
            return -math.inf, math.inf
        return 2 * self.low - self.high, 2 * self.high - self.low


@dataclass(frozen=True)
class Boundary:
    """One row of `nb_boundaries`."""

    feature: str
    x: float
    below: str
    above: str


@dataclass(frozen=True, eq=False)
class DerivedTables:
    settings: Settings
    classes: Classes
    roles: tuple[Role, ...]
    """Every column but the target and the weight, in the source's order."""
    terms: tuple[Term, ...]
    """The features that count as evidence, in the source's order."""
    inputs: tuple[Input, ...]
    """The columns that the terms read, each once, in the source's order."""
    given: bool = False
    """Its probabilities were given, not counted."""
    formats: Mapping[str, ColumnFormat] = field(default_factory=dict)
    """How each column was read in training, the target and the weight among them."""

    @property
    def lookups(self) -> list[Lookup]:
        return [term for term in self.terms if isinstance(term, Lookup)]

    @property
    def curves(self) -> list[Curve]:
        return [term for term in self.terms if isinstance(term, Curve)]

    @property
    def texts(self) -> list[Words]:
        return [term for term in self.terms if isinstance(term, Words)]

    @property
    def categories(self) -> list[Keys]:
        return [term.index for term in self.lookups if isinstance(term.index, Keys)]

    def require_two_classes(self) -> None:
        """A batch with one class may be trained and merged, but it cannot tell classes apart."""
        if len(self.classes.labels) < 2:
            raise NbsqlError(
                f"The model has one class only, '{self.classes.labels[0]}', so there is nothing to"
                " predict. Train on rows of two classes or more, or merge it with such a model."
            )
