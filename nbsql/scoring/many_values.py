"""The log likelihood of categories with thousands of values, too many to look up one by one."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from nbsql.core.bayes import Indexes
from nbsql.core.terms import Floats
from nbsql.scoring.fingerprints import ABSENT, PrintIndex, Prints, of_strings
from nbsql.scoring.terms import LookupScorer

_MOST_SPELLINGS = 2_000_000


class ManyValues:
    """Finds string cells by fingerprint, and leaves spellings it has not met to the scorers."""

    def __init__(self, scorers: Sequence[LookupScorer]) -> None:
        self._scorers = scorers
        self._logs = np.vstack([scorer.logs for scorer in scorers])
        self._starts = np.cumsum([0, *(len(scorer.logs) for scorer in scorers)])
        self._salts = np.random.default_rng(1).integers(0, 2**64, (len(scorers), 1), np.uint64)
        shown = [
            (of_strings(pa.array(each.lookup.values)) + salt, start + np.arange(len(each.lookup.n)))
            for each, salt, start in zip(scorers, self._salts, self._starts, strict=False)
        ]
        self._known = _merged(shown)
        self._pending: list[tuple[Prints, Indexes]] = []

    def __call__(self, columns: Sequence[pa.Array]) -> Floats:
        index, known_rows = self._known
        prints = of_strings(pa.concat_arrays(columns)).reshape(len(columns), -1) + self._salts
        rows = known_rows.take(index.find(prints.ravel())).reshape(prints.shape)
        if rows.min(initial=0) == ABSENT:
            for feature in np.flatnonzero(rows.min(axis=1) == ABSENT).tolist():
                scorer, new = self._scorers[feature], np.flatnonzero(rows[feature] == ABSENT)
                found = scorer.indexes(columns[feature].take(new)) % len(scorer.logs)
                rows[feature, new] = self._starts[feature] + found
                self._pending.append((prints[feature, new], rows[feature, new]))
            self._learn()
        total: Floats = self._logs.take(rows, axis=0).sum(axis=0)
        return total

    def _learn(self) -> None:
        """Take in the new spellings, once they have cost about as much as a new index does."""
        (index, rows), pending = self._known, self._pending
        if sum(100 + len(prints) for prints, _ in pending) * 10 > len(index.prints):
            self._pending = []
            if len(index.prints) < _MOST_SPELLINGS:
                self._known = _merged([(index.prints, rows[:-1]), *pending])


def _merged(parts: Sequence[tuple[Prints, Indexes]]) -> tuple[PrintIndex, Indexes]:
    """An index of fingerprints and the row of logs for each, with ABSENT for the place ABSENT."""
    prints, first = np.unique(np.concatenate([prints for prints, _ in parts]), return_index=True)
    rows = np.concatenate([rows for _, rows in parts])[first]
    return PrintIndex(prints), np.append(rows, ABSENT)
