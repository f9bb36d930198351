"""Features that give the class away, which are often a copy or a consequence of the target."""

from typing import TYPE_CHECKING

import numpy as np

from nbsql.core.terms import Curve, Lookup, Term

if TYPE_CHECKING:
    from nbsql.api.model import Model

# The share of the class's entropy that such a feature accounts for.
DECISIVE = 0.95
# The bits to spare over describing the feature's rule, which make chance 1 in 128 or less.
BEYOND_CHANCE = 7


def give_aways(model: "Model") -> tuple[str, ...]:
    """The features that decide the class by themselves, on more rows than chance explains."""
    n, terms = model.tables.classes.n, {term.name: term for term in model.tables.terms}
    entropy = -(n * np.log2(n / n.sum())).sum() / n.sum()
    found = []
    for row in model.importance.itertuples():
        term = terms[row.feature]
        # A rule names its feature, and then a class for each of its values or curves.
        parts = len(term.values) if isinstance(term, Lookup) else len(n)
        rule = np.log2(len(terms)) + parts * np.log2(len(n))
        convincing = row.information * n.sum() >= rule + BEYOND_CHANCE
        if row.information >= DECISIVE * entropy and convincing and _separates(term):
            found.append(term.name)
    return tuple(found)


def _separates(term: Term) -> bool:
    """Text is meant to decide. Curves can differ in width alone, where the rows still overlap."""
    if not isinstance(term, Curve):
        return isinstance(term, Lookup)
    order = [index for index in term.mean.argsort() if term.n[index]]
    # A class with a note has no spread of its own.
    spread = np.sqrt([0 if term.notes[index] else term.variance[index] for index in order])
    return bool((np.diff(term.mean[order]) >= spread[1:] + spread[:-1]).all())
