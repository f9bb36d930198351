"""What a table of words says of each tested document, with the document's own words taken out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from nbsql.engine.arrays import Flags
from nbsql.model.bayes import Indexes
from nbsql.model.terms import Floats, TextModel
from nbsql.tuning.sample import Evidence, Sample


@dataclass(frozen=True, eq=False)
class Tokens:
    """A column of texts: an entry for each use of a word."""

    rows: Indexes
    words: Indexes
    size: int
    """How many words there are, with any that are listed and never used."""
    present: Flags
    """The rows that have a text."""


@dataclass(frozen=True, eq=False)
class WordCounts:
    sample: Sample
    rule: TextModel
    counts: Floats
    """Words by classes."""
    totals: Floats
    uses: csr_array
    """Tested rows by words."""
    known: csr_array
    """The same, less the words that would not be in the vocabulary but for the row."""
    present: Flags

    @classmethod
    def of(cls, sample: Sample, tokens: Tokens, rule: TextModel, min_count: float | None) -> Self:
        """A `min_count` of None keeps every word, as a listed vocabulary does."""
        shape = (len(tokens.present), tokens.size)
        uses = csr_array((np.ones(len(tokens.rows)), (tokens.rows, tokens.words)), shape)
        uses = uses[sample.places] if rule == "multinomial" else uses[sample.places].sign()
        weighted = csr_array((sample.weights, (np.arange(len(sample)), sample.classes)))
        counts = (uses.T @ weighted).toarray()
        least = -np.inf if min_count is None else 1e-6 if min_count <= 1 else min_count - 1e-6
        kept = counts.sum(axis=1) >= least
        counts, uses = counts[kept], uses[: sample.tested][:, kept]

        known = uses.copy()
        own = uses.data * sample.tests.weights.repeat(np.diff(uses.indptr))
        known.data *= counts.sum(axis=1)[uses.indices] - own >= least
        known.eliminate_zeros()
        present = tokens.present[sample.places]
        documents = sample.sums(present.astype(float))
        totals = counts.sum(axis=0) if rule in ("multinomial", "damped") else documents
        return cls(sample, rule, counts, totals, uses, known, present[: sample.tested])

    def evidence(self, alpha: float) -> Evidence:
        sample, known, tests = self.sample, self.known, self.sample.tests
        rows = np.arange(sample.tested).repeat(np.diff(known.indptr))
        others = self.counts[known.indices, tests.classes[rows]] - known.data * tests.weights[rows]
        logs = (known @ np.log(self.counts + alpha)).T.copy()
        own = np.bincount(rows, known.data * np.log(others.clip(0) + alpha), sample.tested)
        logs.put(sample.own, own)

        factors = known.sum(axis=1)
        size = len(self.counts) - np.diff(self.uses.indptr) + np.diff(known.indptr)
        of_words = self.rule in ("multinomial", "damped")
        totals = self.totals[:, None].repeat(sample.tested, axis=1).astype(float)
        totals.flat[sample.own] -= tests.weights * (factors if of_words else 1)
        if of_words:
            totals -= ((self.uses - known).sign() @ self.counts).T
        if self.rule == "bernoulli":
            logs, factors = logs + self._absent(alpha), size
        logs -= factors * np.log(totals.clip(0) + alpha * (size.clip(1) if of_words else 2))
        if self.rule == "damped":
            logs /= np.sqrt(factors.clip(1))
        return sample.evidence(logs, logs.take(sample.own), self.present)

    def _absent(self, alpha: float) -> Floats:
        """The log numerators of the words that each row lacks. A row weighs its class's mean."""
        classes, weights = self.sample.classes, self.sample.weights
        lacking = self.totals - self.counts
        logs, own = (
            (each.sum(axis=0) - self.uses @ each).T.copy()
            for taken in (0, np.bincount(classes, weights) / np.bincount(classes))
            for each in [np.log((lacking - taken).clip(0) + alpha)]
        )
        logs.put(self.sample.own, own.take(self.sample.own))
        return np.asarray(logs)
