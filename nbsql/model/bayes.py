"""The arithmetic of Bayes' rule, in logs. The last axis runs over the classes."""

import math

import numpy as np

from nbsql.engine.arrays import Floats, Indexes
from nbsql.model.derived import TIE, Classes
from nbsql.model.terms import Curve, Quadratic


def log(probability: Floats) -> Floats:
    """The natural log, with log(0) = -inf and no warning: alpha 0 makes zeros on purpose."""
    with np.errstate(divide="ignore"):
        return np.log(probability)


def log_density(x: Floats, mean: Floats, variance: Floats) -> Floats:
    """The log of the normal density."""
    logs = x - mean
    logs *= logs
    logs *= -0.5 / variance
    logs -= 0.5 * np.log(2 * np.pi * variance)
    return logs


def log_quadratic(x: Floats, curve: Quadratic) -> Floats:
    """A curve's log density at x, less any `- ln x!`. The arrays broadcast."""
    distance = x - curve.centre
    logs = distance * curve.square
    if curve.linear.any():
        # Where the distance is 0, even a slope of minus infinity adds nothing.
        np.add(logs, curve.linear, out=logs, where=distance != 0)
    logs *= distance
    logs += curve.constant
    return logs


def log_factorial(counts: Floats) -> Floats:
    """ln x! for each count; NaN stays NaN."""
    distinct, which = np.unique(counts, return_inverse=True)
    return np.array([math.lgamma(count + 1) for count in distinct.tolist()])[which]


def log_curve(x: Floats, curve: Curve) -> Floats:
    """Numbers by classes: the log of each class's density or probability."""
    logs = log_quadratic(x[:, None], curve.quadratic)
    return logs - log_factorial(x)[:, None] if curve.family.of_counts else logs


def powered(logs: Floats, power: float) -> Floats:
    """The logs of likelihoods raised to a power. Even 0 to the power 0 is 1."""
    return logs * power if power else np.zeros_like(logs)


def normalise(joint_logs: Floats) -> Floats:
    """Posteriors from the logs of their numerators; NaN where every class is impossible."""
    # Taking out the largest first keeps a product of hundreds of factors from underflowing.
    with np.errstate(invalid="ignore"):
        shares: Floats = np.exp(joint_logs - joint_logs.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def log_normalise(joint_logs: Floats) -> Floats:
    """The logs of those posteriors, which do not underflow."""
    with np.errstate(invalid="ignore"):
        logs: Floats = joint_logs - joint_logs.max(axis=-1, keepdims=True)
    logs -= np.log(np.exp(logs).sum(axis=-1, keepdims=True))
    return logs


def log_odds(joint_logs: Floats, chosen: Indexes) -> Floats:
    """Each row's log odds of its chosen class against the rest; NaN if none is possible."""
    rows, others = np.arange(len(chosen)), joint_logs.copy(order="F")
    others[rows, chosen] = -np.inf
    with np.errstate(invalid="ignore"):
        odds: Floats = joint_logs[rows, chosen] - np.logaddexp.reduce(others, axis=1)
    return odds


def decide(posteriors: Floats, classes: Classes, min_confidence: float) -> Indexes:
    """Each row's class of least expected cost, or -1 where there is no confident answer."""
    merit = posteriors
    if classes.costs is not None:
        merit = (classes.costs.T / -(classes.costs.max() or 1) @ posteriors.T).T
    good_enough = merit >= merit.max(axis=1, keepdims=True) - TIE
    # The most preferred class has the highest rank, and rank 0 stands for no class.
    by_rank = np.array([-1, *reversed(classes.preference)])
    ranks = by_rank[1:].argsort().astype(np.int16) + 1
    chosen: Indexes = by_rank.take((good_enough * ranks).max(axis=1))
    if min_confidence:
        chosen[posteriors.max(axis=1) < min_confidence - TIE] = -1
    return chosen
