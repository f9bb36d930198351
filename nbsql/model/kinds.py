"""The kinds of feature, and the term that each makes of its statistics."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from nbsql.engine.arrays import Floats
from nbsql.model import likelihoods
from nbsql.model.derived import Classes, ReadAs, Settings
from nbsql.model.terms import Axis, DatePart, Edges, Index, Keys, Part, Term


@dataclass(frozen=True)
class Feature:
    """What a model says of one feature. `_nb_feature_details` describes the fields."""

    feature: str
    kind: str
    source: str
    part: str | None
    gaps: bool
    edges: list[float]
    low: float | None
    high: float | None
    whole: bool
    power: float
    bandwidth: float | None
    given: bool
    names: list[str] | None
    """The values of its count table, in order."""


@dataclass(frozen=True, eq=False)
class Statistics:
    """A model's statistics by feature, with the spellings of each value and class merged."""

    settings: Settings
    classes: Classes
    counts: Mapping[str, Floats]
    """Rows of `code, class, n`. A code is a value's, a bin's, a token's or a pair's position."""
    moments: Mapping[str, Floats]
    """`n`, `mean` and `squares` by class. A text has its documents as `n`."""
    keys: Mapping[str, Keys]
    axes: Mapping[str, tuple[Axis, Axis]]
    tokens: Mapping[str, list[str]]

    def table(self, feature: Feature, size: int) -> Floats:
        """A feature's counts, as `size` codes by classes."""
        code, label, n = self.counts.get(feature.feature, np.zeros((0, 3))).T
        width = len(self.classes.labels)
        cells = np.bincount((code * width + label).astype(int), n, size * width)
        return cells.astype(float, copy=False).reshape(size, width)


def _lookup(feature: Feature, index: Index, model: Statistics) -> Term:
    n = model.table(feature, len(index.values))
    if feature.given:
        return likelihoods.given_table(feature.feature, index, n)
    if feature.gaps:
        # Fractional weights leave rounding errors, which are no rows.
        rest = model.classes.n - n.sum(axis=0)
        n[-1] = np.where(rest > 1e-11 * model.classes.n, rest, 0)
    return likelihoods.count_table(feature.feature, index, n, model.settings, feature.bandwidth)


def _categorical(feature: Feature, model: Statistics) -> Term:
    return _lookup(feature, model.keys[feature.feature], model)


def _binned(feature: Feature, model: Statistics) -> Term:
    edges, names = np.array(feature.edges, float), tuple(feature.names or ())
    return _lookup(feature, Edges(feature.source, names, edges, feature.gaps), model)


def _date(feature: Feature, model: Statistics) -> Term:
    keys, part = model.keys[feature.feature], cast(Part, feature.part)
    numbers = tuple(sorted(int(key) for key in keys.matches if key.isdecimal()))
    index = DatePart(feature.source, keys.values, part, numbers, feature.gaps)
    return _lookup(feature, index, model)


def _numeric(feature: Feature, model: Statistics) -> Term:
    n, mean, squares = model.moments[feature.feature]
    if feature.given:
        return likelihoods.given_curve(feature.feature, mean, squares)
    return likelihoods.normal_curve(feature.feature, n, mean, squares)


def _poisson(feature: Feature, model: Statistics) -> Term:
    n, mean, _ = model.moments[feature.feature]
    return likelihoods.poisson_curve(feature.feature, n, mean, model.settings)


def _text(feature: Feature, model: Statistics) -> Term:
    name, tokens = feature.feature, tuple(model.tokens[feature.feature])
    n, documents = model.table(feature, len(tokens)), model.moments[name][0]
    return likelihoods.word_table(
        name, feature.source, feature.part, tokens, n, documents, model.settings
    )


def _pair(feature: Feature, model: Statistics) -> Term:
    first, second = model.axes[feature.feature]
    n = model.table(feature, len(first.values) * len(second.values))
    return likelihoods.pair_table(
        feature.feature, first, second, n, model.settings, feature.bandwidth
    )


Statistic = Literal["counts", "moments", "bins", "words", "joint"]


@dataclass(frozen=True)
class Kind:
    name: str
    """As `nb_features` shows it."""
    option: str
    """The option of `nb_train` that names its columns."""
    read_as: ReadAs | None
    """None for a pair, whose columns are features themselves."""
    statistic: Statistic
    """What training keeps of the rows."""
    term: Callable[[Feature, Statistics], Term]
    """Makes the term of a feature of this kind, with a power of 1."""


KINDS = (
    Kind("categorical", "categorical", "label", "counts", _categorical),
    Kind("numeric", "numeric", "number", "moments", _numeric),
    Kind("poisson", "poisson", "number", "moments", _poisson),
    Kind("binned", "binned", "number", "bins", _binned),
    Kind("text", "text", "text", "words", _text),
    Kind("date", "dates", "date", "counts", _date),
    Kind("pair", "pairs", None, "joint", _pair),
)
