"""The kinds of feature, and how the terms of each are derived."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, cast

import numpy as np

from nbsql.model.bayes import log
from nbsql.model.derived import ReadAs
from nbsql.model.opened import Entry, OpenedModel
from nbsql.model.terms import (
    Axis,
    Curve,
    DatePart,
    Edges,
    Family,
    Floats,
    Index,
    Lookup,
    Pair,
    Part,
    Quadratic,
    Term,
    Words,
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
    terms: Callable[[OpenedModel, list[Entry]], Iterator[Term]]
    """Derives a model's features of this kind."""


def lookup(model: OpenedModel, entry: Entry, index: Index) -> Lookup:
    n, total, smoothed, probability = model.counts()[entry.feature]
    return Lookup(
        entry.feature,
        index,
        n,
        total[0],
        len(n),
        probability,
        model.alpha(total[0]),
        entry.power,
        smoothed if entry.bandwidth else None,
        bandwidth=entry.bandwidth,
    )


def curves(family: Family, model: OpenedModel, entries: list[Entry]) -> Iterator[Curve]:
    rows = model.rows(
        "SELECT feature, list((class_index, n, average, mean, variance, note))"
        " FROM _nb_curves('opened', 'classes', 'terms') GROUP BY feature"
    )
    by_feature = dict(rows)
    for entry in entries:
        _, *figures, notes = zip(*sorted(by_feature[entry.feature]), strict=True)
        n, average, mean, variance = np.array(figures)
        yield Curve(
            entry.feature, family, n, average, mean, variance, notes, model.alpha(n), entry.power
        )


def _categorical_terms(model: OpenedModel, entries: list[Entry]) -> Iterator[Lookup]:
    for entry in entries:
        yield lookup(model, entry, model.keys()[entry.feature])


def _numeric_quadratic(mean: Floats, variance: Floats) -> Quadratic:
    peak = -0.5 * np.log(2 * np.pi * variance)
    return Quadratic(mean, peak, np.zeros_like(mean), -0.5 / variance)


NORMAL = Family(
    title="normal curve",
    quadratic=_numeric_quadratic,
    notation="N({mean}, {variance})",
    cell_log_density="-LN(2*PI()*{variance})/2-({x}-{mean})^2/(2*{variance})",
)


def _poisson_quadratic(rate: Floats, _variance: Floats) -> Quadratic:
    return Quadratic(np.zeros_like(rate), -rate, log(rate), np.zeros_like(rate))


POISSON = Family(
    title="Poisson distribution",
    quadratic=_poisson_quadratic,
    notation="Poisson({mean})",
    cell_log_density="IF({x}=0,0,{x}*LN({mean}))-{mean}-GAMMALN({x}+1)",
    cell_mean="{average}+IF({n}=0,0,{alpha}/{n})",
    cell_variance="{mean}",
    of_counts=True,
)


def _binned_terms(model: OpenedModel, entries: list[Entry]) -> Iterator[Lookup]:
    for entry in entries:
        names, edges = model.places()[entry.feature], np.array(entry.edges, float)
        yield lookup(model, entry, Edges(entry.source, names, edges, entry.gaps))


_WORDS = "SELECT feature, list(word ORDER BY index) FROM query_table('vocabulary') GROUP BY feature"
_TEXT_TABLES = "_nb_word_likelihoods('opened', 'classes', 'vocabulary')"


def _text_terms(model: OpenedModel, entries: list[Entry]) -> Iterator[Words]:
    words, grids = (
        dict(model.rows(_WORDS)),
        model.grids(_TEXT_TABLES, "n", "total", "k", "probability", "alpha"),
    )
    rule = model.settings.text_model
    for entry in entries:
        lengths = (1, 2)[: model.settings.ngrams]
        if rule == "damped" or entry.part == "letters":
            lengths = (2,) if entry.part == "word pairs" else (1,)
        n, total, k, probability, alpha = grids[entry.feature]
        yield Words(
            entry.feature,
            entry.source,
            rule,
            lengths,
            tuple(words[entry.feature]),
            n,
            total[0],
            int(k[0, 0]),
            probability,
            alpha[0],
            entry.power,
            model.settings.letters if entry.part == "letters" else 0,
        )


def _date_terms(model: OpenedModel, entries: list[Entry]) -> Iterator[Lookup]:
    for entry in entries:
        keys, part = model.keys()[entry.feature], cast(Part, entry.part)
        numbers = tuple(sorted(int(key) for key in keys.matches if key.isdecimal()))
        yield lookup(model, entry, DatePart(entry.source, keys.values, part, numbers, entry.gaps))


_SIDES = "SELECT feature, side, source, names, edges, gaps FROM query_table('sides')"
_PAIR_TABLES = "_nb_pair_likelihoods('opened', 'classes', 'categories', 'sides')"


def _pair_terms(model: OpenedModel, entries: list[Entry]) -> Iterator[Lookup]:
    sides: dict[tuple[str, int], Axis] = {
        (feature, side): model.keys()[column]
        if edges is None
        else Edges(column, tuple(names), np.array(edges, float), gaps)
        for feature, side, column, names, edges, gaps in model.rows(_SIDES)
    }
    grids = model.grids(_PAIR_TABLES, "n", "total", "smoothed", "probability")
    for entry in entries:
        n, expected, smoothed, probability = grids[entry.feature]
        is_smoothed = not np.isnan(smoothed).any()
        yield Lookup(
            entry.feature,
            Pair(sides[entry.feature, 1], sides[entry.feature, 2]),
            n,
            n.sum(axis=0),
            1,
            probability,
            model.alpha(n.sum(axis=0)),
            entry.power,
            smoothed if is_smoothed else None,
            expected,
            entry.bandwidth if is_smoothed else None,
        )


KINDS = (
    Kind("categorical", "categorical", "label", "counts", _categorical_terms),
    Kind("numeric", "numeric", "number", "moments", partial(curves, NORMAL)),
    Kind("poisson", "poisson", "number", "moments", partial(curves, POISSON)),
    Kind("binned", "binned", "number", "bins", _binned_terms),
    Kind("text", "text", "text", "words", _text_terms),
    Kind("date", "dates", "date", "counts", _date_terms),
    Kind("pair", "pairs", None, "joint", _pair_terms),
)
