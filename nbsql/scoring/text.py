"""A text feature's contribution: a sum over the document's words."""

from collections import Counter
from functools import cached_property

import numpy as np
import pyarrow as pa

from nbsql.core.bayes import log
from nbsql.core.derived import Settings
from nbsql.core.terms import Floats, Words, WordWeights
from nbsql.engine import private
from nbsql.scoring.terms import Lines
from nbsql.scoring.vocabulary import Vocabulary

# Under `bernoulli`, a vocabulary of up to this many words gives each absent word its own line.
SMALL_VOCABULARY = 20

Line = tuple[str | None, str, Floats]
"""A value, its status, and its log factor per class."""


class WordsScorer:
    def __init__(self, words: Words, settings: Settings) -> None:
        self._words, self._settings = words, settings
        self._vocabulary = Vocabulary(words.words, settings)
        self._weights = WordWeights.of(words, settings.text_model)
        self._strict_classes = np.flatnonzero(self._weights.required.any(axis=0))

    def log_likelihood(self, column: pa.Array) -> Floats:
        weights, size = self._weights, len(column)
        rows, words, missing = self._vocabulary.find(column)
        sums = [np.bincount(rows, each.take(words), size) for each in weights.each.T]
        logs: Floats = np.array(sums, float).T + weights.start
        for index in self._strict_classes:
            required = weights.required[:, index]
            logs[np.bincount(rows, required[words], size) < required.sum(), index] = -np.inf
        logs[missing] = 0
        return logs

    def explain(self, column: pa.Array) -> Lines:
        tokens = f"nb_tokens(cell, ngrams := {self._settings.ngrams})"
        documents = private.evaluate(
            f"CASE WHEN NOT _nb_is_missing(cell) THEN {tokens} END", column
        )
        skipped = np.zeros(len(self._words.total))
        rows: list[int] = []
        lines: list[Line] = []
        for row, words in enumerate(documents.to_pylist()):
            own: list[Line] = [(None, "missing", skipped)] if words is None else self._lines(words)
            rows += [row] * len(own)
            lines += own
        return Lines(
            np.array(rows, np.intp),
            [value for value, _, _ in lines],
            [status for _, status, _ in lines],
            np.reshape([logs for _, _, logs in lines], (-1, len(skipped))),
        )

    @cached_property
    def _indexes(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self._words.words)}

    def _lines(self, tokens: list[str]) -> list[Line]:
        """One line per distinct word, then under `bernoulli` the absent ones."""
        rule, probability = self._settings.text_model, self._words.probability
        absent = np.ones(len(probability), bool)
        lines: list[Line] = []
        for word, uses in Counter(tokens).items():
            index = self._indexes.get(word)
            if index is None:
                lines.append((word, "unseen", np.zeros(probability.shape[1])))
                continue
            absent[index] = False
            times = uses if rule == "multinomial" else 1
            lines.append((word, "used", times * log(probability[index])))
        if rule == "bernoulli":
            logs = log(1 - probability[absent])
            if len(absent) > SMALL_VOCABULARY:
                return [*lines, (f"({len(logs):,} absent words)", "used", logs.sum(axis=0))]
            names = (f"{self._words.words[index]} (absent)" for index in np.flatnonzero(absent))
            lines += [(name, "used", each) for name, each in zip(names, logs, strict=True)]
        return lines
