"""The arithmetic of Bayes' rule, in logs. The last axis runs over the classes."""

import numpy as np
from numpy.typing import NDArray

from nbsql.core.derived import TIE, Classes
from nbsql.core.terms import Floats

Indexes = NDArray[np.intp]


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


def normalise(joint_logs: Floats) -> Floats:
    """Posteriors from the logs of their numerators; NaN where every class is impossible."""
    # Taking out the largest first keeps a product of hundreds of factors from underflowing.
    with np.errstate(invalid="ignore"):
        shares: Floats = np.exp(joint_logs - joint_logs.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def decide(posteriors: Floats, classes: Classes, min_confidence: float) -> Indexes:
    """Each row's class of least expected cost, or -1 where there is no confident answer."""
    merit = posteriors
    if classes.costs is not None:
        merit = -posteriors @ classes.costs / (classes.costs.max() or 1)
    good_enough = merit.max(axis=1) - TIE
    chosen = np.full(len(merit), -1)
    for index in reversed(classes.preference):
        chosen[merit[:, index] >= good_enough] = index
    if min_confidence:
        chosen[posteriors.max(axis=1) < min_confidence - TIE] = -1
    return chosen
