"""What Words contribute: a sum over a document's words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from nbsql.engine import private
from nbsql.engine.arrays import strings, to_arrow
from nbsql.model.bayes import Indexes, log, powered
from nbsql.model.terms import Floats, Words, WordWeights
from nbsql.scoring.encoding import Encoded
from nbsql.scoring.steps import Step, Steps
from nbsql.scoring.vocabulary import Vocabulary

# Under `bernoulli`, a vocabulary of up to this many words gives each absent word its own line.
SMALL_VOCABULARY = 20


class Text:
    """One term, as its vocabulary is its own."""

    def __init__(self, term: Words) -> None:
        self.terms: Sequence[Words] = (term,)
        self._term = term
        self._vocabulary = Vocabulary(term)
        self._weights = WordWeights.of(term, term.rule)
        self._strict_classes = np.flatnonzero(self._weights.required.any(axis=0))

    def _damping(self, known: Indexes) -> Floats:
        """What the logs of a text with this many known words are divided by."""
        return np.sqrt(known.clip(1)) if self._term.rule == "damped" else np.ones(known.shape)

    def logs(self, seen: Encoded, part: slice) -> Floats:
        weights, size = self._weights, seen.size
        documents = seen.documents.get(self._term.column)
        if documents is None:
            return np.zeros((1, size, len(weights.start)))
        rows, words = self._vocabulary.find(documents)
        sums = [np.bincount(rows, each.take(words), size) for each in weights.each.T]
        logs: Floats = np.array(sums, float).T + weights.start
        if self._term.rule == "damped":
            logs /= self._damping(np.bincount(rows, minlength=size))[:, None]
        for index in self._strict_classes:
            required = weights.required[:, index]
            logs[np.bincount(rows, required[words], size) < required.sum(), index] = -np.inf
        logs[documents.missing] = 0
        return powered(logs, self._term.power)[None]

    def telling(
        self, seen: Encoded, chosen: Indexes, rival: Indexes, k: int
    ) -> tuple[Indexes, Floats]:
        """`k` by rows: the words that most favour one class over another, and their log odds."""
        best, best_odds = np.zeros((k, seen.size), int), np.zeros((k, seen.size))
        term, documents = self._term, seen.documents.get(self._term.column)
        if documents is None:
            return best, best_odds
        rows, words = self._vocabulary.find(documents)
        uses, times = np.unique(rows * len(term.words) + words, return_counts=True)
        rows, words = np.divmod(uses, len(term.words))
        with np.errstate(divide="ignore", invalid="ignore"):
            odds = np.log(
                term.probability[words, chosen[rows]] / term.probability[words, rival[rows]]
            )
            odds *= times * term.power / self._damping(np.bincount(rows))[rows]
        for rank in range(k):
            rows, words, odds = (each[odds > 0] for each in (rows, words, odds))
            np.maximum.at(best_odds[rank], rows, odds)
            largest = np.flatnonzero(odds == best_odds[rank, rows])
            first = largest[np.diff(rows[largest], prepend=-1) != 0]
            best[rank, rows[first]], odds[first] = words[first], 0
        return best, best_odds

    @cached_property
    def _words(self) -> pa.Array:
        return strings(self._term.words)

    def spell(self, terms: Indexes, codes: Floats) -> pa.Array:
        return self._words.take(to_arrow(codes.astype(int)))

    def steps(self, seen: Encoded, at: int, logs: Floats) -> Steps:
        missing = [Step(self._term, "missing", None, np.zeros(logs.shape[1]))]
        lines = [missing] * seen.size
        if documents := seen.documents.get(self._term.column):
            tokens = private.tokens(documents.texts, max(self._term.lengths))
            lines = [
                missing if gap else list(self._steps(words or []))
                for gap, words in zip(documents.missing, tokens, strict=True)
            ]
        rows = np.repeat(np.arange(seen.size), np.array([len(own) for own in lines], int))
        return Steps(rows, np.arange(len(rows)), [step for own in lines for step in own])

    @cached_property
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self._term.words)}

    def _steps(self, tokens: list[str]) -> Iterator[Step]:
        """One line per distinct word, then under `bernoulli` the absent ones."""
        term = self._term
        uses = Counter(word for word in tokens if word.count(" ") + 1 in term.lengths)
        known = [self._places[word] for word in uses if word in self._places]
        share = term.power / float(self._damping(np.array(len(known))))
        for word, count in uses.items():
            if (place := self._places.get(word)) is None:
                yield Step(term, "unseen", word, np.zeros(term.probability.shape[1]))
                continue
            times, p = count if term.rule == "multinomial" else 1, term.probability[place]
            power = share * times
            yield Step(term, "used", word, powered(log(p), power), p, power, place, times=times)
        if term.rule != "bernoulli":
            return
        absent = np.delete(np.arange(len(term.words)), known)
        logs = log(1 - term.probability[absent])
        lines: list[tuple[str, Floats, int | None]] = [
            (f"({len(absent):,} absent words)", logs.sum(axis=0), None)
        ]
        if len(term.words) <= SMALL_VOCABULARY:
            each = zip(absent.tolist(), logs, strict=True)
            lines = [(f"{term.words[word]} (absent)", own, word) for word, own in each]
        for value, own, place in lines:
            yield Step(
                term, "used", value, powered(own, share), np.exp(own), share, place, absent=True
            )
