"""From counts and moments to terms: smoothing, shared bins, pairs and curves, in NumPy.

Scoring, cross-validation, tuning and the workbook all take their likelihoods from here.
`sql/kinds` has the same arithmetic for clients without Python, and a test holds the two equal.
The last axis of every array runs over the classes.
"""

from dataclasses import replace

import numpy as np

from nbsql.engine.arrays import Floats
from nbsql.model.bayes import log
from nbsql.model.derived import Settings
from nbsql.model.terms import (
    Axis,
    Curve,
    Edges,
    Family,
    Index,
    Lookup,
    Pair,
    Quadratic,
    Words,
    pseudo_counts,
)


def smooth(n: Floats, total: Floats, k: int | Floats, alpha: Floats) -> Floats:
    """The Laplace correction. With no rows and no alpha, all k values are equally likely."""
    out_of = total + alpha * k
    likelihoods: Floats = np.full_like(n, 1 / k)
    np.divide(n + alpha, out_of, out=likelihoods, where=out_of > 0)
    return likelihoods


def sharing(rows: Floats, bandwidth: float) -> Floats:
    """`[i, j]`: the share of bin j's rows that goes to bin i, by a triangular kernel on ranks."""
    if not (bandwidth and rows.any()):
        return np.eye(len(rows))
    ranks = (rows.cumsum() - rows / 2) / rows.sum()
    weights = (1 - abs(ranks[:, None] - ranks) / bandwidth).clip(0) * rows[:, None]
    return np.asarray(weights / weights.sum(axis=0).clip(1e-300))


def _shared(n: Floats, index: Index, bandwidth: float) -> Floats:
    """The counts once the bins of their first axis have shared them. A gap keeps its own."""
    if not isinstance(index, Edges):
        return n
    bins = n[: len(index.edges) + 1]
    shares = sharing(bins.reshape(len(bins), -1).sum(axis=1), bandwidth)
    return np.concatenate([np.tensordot(shares, bins, 1), n[len(bins) :]])


def _alpha(settings: Settings, totals: Floats) -> Floats:
    return pseudo_counts(settings.alpha, settings.smoothing, totals)


def count_table(
    name: str, index: Index, n: Floats, settings: Settings, bandwidth: float | None = None
) -> Lookup:
    """The table of a category, a binned number or a part of a date, from its counts by value."""
    total = n.sum(axis=0)
    alpha, smoothed = _alpha(settings, total), _shared(n, index, bandwidth) if bandwidth else None
    probability = smooth(n if smoothed is None else smoothed, total, len(n), alpha)
    table = Lookup(name, index, n, total, len(n), probability, alpha)
    return replace(table, smoothed=smoothed, bandwidth=bandwidth)


def given_table(name: str, index: Index, probability: Floats) -> Lookup:
    """A table of given probabilities, each of which is a count out of 1."""
    total = np.ones(probability.shape[1])
    return Lookup(name, index, probability, total, len(probability), probability, 0 * total)


def pair_table(
    name: str, first: Axis, second: Axis, n: Floats, settings: Settings, bandwidth: float | None
) -> Lookup:
    """How many times as common two values are together as they would be if independent."""
    counted, smoothed = n.reshape(len(first.values), len(second.values), -1), None
    if bandwidth and (isinstance(first, Edges) or isinstance(second, Edges)):
        counted = _shared(counted, first, bandwidth)
        counted = _shared(counted.swapaxes(0, 1), second, bandwidth).swapaxes(0, 1)
        smoothed = counted.reshape(n.shape)
    else:
        bandwidth = None
    total = n.sum(axis=0)
    margins = counted.sum(axis=1, keepdims=True) * counted.sum(axis=0)
    expected = (margins / np.where(total > 0, total, 1)).reshape(n.shape)
    alpha = _alpha(settings, total)
    ratio = smooth(counted.reshape(n.shape), expected, 1, alpha)
    table = Lookup(name, Pair(first, second), n, total, k=1, probability=ratio, alpha=alpha)
    return replace(table, smoothed=smoothed, expected=expected, bandwidth=bandwidth)


def word_table(
    name: str,
    column: str,
    part: str | None,
    tokens: tuple[str, ...],
    n: Floats,
    documents: Floats,
    settings: Settings,
) -> Words:
    """The table of a text's tokens. `part` is `word pairs` or `letters` for those tables."""
    rule, letters = settings.text_model, settings.letters if part == "letters" else 0
    lengths = (1, 2)[: settings.ngrams]
    if rule == "damped" or letters:
        lengths = (2,) if part == "word pairs" else (1,)
    total, k = (documents, 2) if rule in ("bernoulli", "presence") else (n.sum(axis=0), len(n))
    # Until they are known, `n` and `total` stand in for the likelihoods and alpha.
    words = Words(name, column, rule, lengths, tokens, n, total, k, n, total, letters=letters)
    alpha = _alpha(settings, words.out_of)
    likelihood = smooth(words.counted, words.out_of, k, alpha).clip(max=1)
    factor = 1 / likelihood if rule == "complement" else likelihood
    return replace(words, probability=factor, alpha=alpha, documents=documents)


def _normal(mean: Floats, variance: Floats) -> Quadratic:
    peak = -0.5 * np.log(2 * np.pi * variance)
    return Quadratic(mean, peak, np.zeros_like(mean), -0.5 / variance)


def _poisson(rate: Floats, _variance: Floats) -> Quadratic:
    return Quadratic(np.zeros_like(rate), -rate, log(rate), np.zeros_like(rate))


NORMAL = Family(
    title="normal curve",
    quadratic=_normal,
    notation="N({mean}, {variance})",
    cell_log_density="-LN(2*PI()*{variance})/2-({x}-{mean})^2/(2*{variance})",
)
POISSON = Family(
    title="Poisson distribution",
    quadratic=_poisson,
    notation="Poisson({mean})",
    cell_log_density="IF({x}=0,0,{x}*LN({mean}))-{mean}-GAMMALN({x}+1)",
    cell_mean="{average}+IF({n}=0,0,{alpha}/{n})",
    cell_variance="{mean}",
    of_counts=True,
)


def normal_curve(name: str, n: Floats, mean: Floats, squares: Floats) -> Curve:
    """Each class's mean and sample variance. A class that cannot give a variance borrows one."""
    centre = n @ mean / n.sum()
    # Fractional weights can add up to 1 or less, which leaves no n - 1 to divide by.
    overall = (squares.sum() + n @ (mean - centre) ** 2) / (n.sum() - (n.sum() > 1))
    several = n > 1
    pooled = squares[several].sum() / (n[several] - 1).sum() if several.any() else 0

    def variance(n: float, squares: float) -> tuple[float, str | None]:
        if n == 0:
            return overall, "no values: overall mean and variance"
        if squares > 0 and n > 1:
            return squares / (n - 1), None
        if pooled > 0:
            return pooled, "no spread: pooled variance"
        return overall, "no spread: overall variance"

    variances, notes = zip(*map(variance, n.tolist(), squares.tolist()), strict=True)
    mean = np.where(n > 0, mean, centre)
    return Curve(name, NORMAL, n, mean, mean, np.array(variances), notes, np.zeros(len(n)))


def given_curve(name: str, mean: Floats, variance: Floats) -> Curve:
    none = np.zeros(len(mean))
    return Curve(name, NORMAL, none, mean, mean, variance, (None,) * len(mean), none)


def poisson_curve(name: str, n: Floats, mean: Floats, settings: Settings) -> Curve:
    """Each class's rate, `(sum + alpha) / n`. A class with no counts gets the overall mean."""
    alpha, average = _alpha(settings, n), np.where(n > 0, mean, n @ mean / n.sum())
    rate = average + np.divide(alpha, n, out=np.zeros(len(n)), where=n > 0)
    notes = tuple(None if rows else "no values: overall mean" for rows in n)
    return Curve(name, POISSON, n, average, rate, rate, notes, alpha)
