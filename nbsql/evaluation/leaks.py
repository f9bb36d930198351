"""Features that give the class away, which are often a copy or a consequence of the target."""

import math
from typing import assert_never

import numpy as np

from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Curve, Floats, Lookup, Term, Words
from nbsql.scoring.loaded import LoadedModel

# The share of the class's entropy that such a feature accounts for.
DECISIVE = 0.95
# The bits to spare over describing the feature's rule, which make chance 1 in 128 or less.
BEYOND_CHANCE = 7


def give_aways(model: LoadedModel) -> tuple[str, ...]:
    """The columns that decide the class by themselves, on more rows than chance explains."""
    return leaking_columns(model.tables)


def leaking_columns(tables: DerivedTables) -> tuple[str, ...]:
    if tables.given:
        return ()
    n = tables.classes.n
    entropy = _bits(n[None])
    found: list[str] = []
    for term in tables.terms:
        told, parts = _told(term)
        # A rule names its feature, and then a class for each of its values or curves.
        rule = math.log2(len(tables.terms)) + parts * math.log2(len(n))
        if term.power and told >= max(DECISIVE * entropy, rule + BEYOND_CHANCE):
            found += term.columns
    return tuple(dict.fromkeys(found))


def _told(term: Term) -> tuple[float, int]:
    """The bits that a term tells about the classes of all its rows, and the parts of its rule."""
    match term:
        case Lookup() if len(term.columns) == 1:
            return _bits(term.n.sum(axis=0)[None]) - _bits(term.n), len(term.n)
        case Curve():
            return _told_by_stretch(term), len(term.n)
        case Lookup() | Words():
            # Text is meant to decide, and so is a pair that the model chose.
            return 0, 0
        case _:
            assert_never(term)


def _told_by_stretch(curve: Curve) -> float:
    """Each class has a stretch of the number line, and its tails spill into its neighbours'."""
    order = [index for index in curve.average.argsort() if curve.n[index]]
    # A class with a note has no spread of its own.
    spread = np.sqrt([0 if curve.notes[index] else curve.variance[index] for index in order])
    with np.errstate(divide="ignore", invalid="ignore"):
        apart = np.diff(curve.average[order]) / (spread[1:] + spread[:-1])
    if not (apart >= 1).all():
        return 0
    n, tails = curve.n[order], np.array([math.erfc(z / math.sqrt(2)) / 2 for z in apart])
    stretches = np.zeros((len(n), 3))
    stretches[1:, 0], stretches[:-1, 2] = n[:-1] * tails, n[1:] * tails
    stretches[:, 1] = n * (1 - np.append(tails, 0) - np.append(0, tails))
    return _bits(n[None]) - _bits(stretches)


def _bits(groups: Floats) -> float:
    """The bits that it takes to name every row's class, given groups by classes."""
    group, label = groups.nonzero()
    n = groups[group, label]
    return float(n @ np.log2(groups.sum(axis=1)[group] / n))
