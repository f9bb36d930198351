"""A text feature's contribution: a sum over the document's words."""

from collections import Counter
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbsql import engine
from nbsql.scoring import cells
from nbsql.scoring.probability import Indexes, log
from nbsql.scoring.terms import Lines
from nbsql.tables import Floats, Settings, Words, WordWeights

# Under `bernoulli`, a vocabulary of up to this many words gives each absent word its own line.
SMALL_VOCABULARY = 20
_UNKNOWN = -1

Line = tuple[str | None, str, Floats]
"""A value, its status, and its log factor per class."""


class WordFinder:
    """Finds a vocabulary's words and pairs of words in documents."""

    def __init__(self, vocabulary: tuple[str, ...]) -> None:
        self.indexes = {entry: index for index, entry in enumerate(vocabulary)}
        self._size = len(vocabulary)
        # A word known only as half of a pair gets an index past the vocabulary.
        self._singles = dict(self.indexes)
        pairs = {index: entry.split(" ") for entry, index in self.indexes.items() if " " in entry}
        for word in chain.from_iterable(pairs.values()):
            self._singles.setdefault(word, len(self._singles))
        base = len(self._singles)
        codes = np.array([self._singles[a] * base + self._singles[b] for a, b in pairs.values()])
        order = codes.argsort()
        self._pair_codes, self._pair_indexes = codes[order], np.array(list(pairs), np.intp)[order]
        self._pieces = cells.Memory(self._read_pieces)

    def _read_pieces(self, pieces: pa.Array) -> list[tuple[int, ...]]:
        find = self._singles.get
        return [tuple([find(w, _UNKNOWN) for w in words or ()]) for words in engine.tokens(pieces)]

    def find(self, texts: pa.Array) -> tuple[Indexes, Indexes]:
        """The row and the vocabulary index of every use of a known word or pair."""
        # No word holds a space, and the pieces between spaces repeat, so few need tokenising.
        pieces = pc.split_pattern(texts, " ")
        distinct, places = cells.distinct_cells(pieces.flatten())
        read = self._pieces.recall(distinct)
        ends = np.cumsum([0, *map(len, read)])
        flat = np.fromiter(chain.from_iterable(read), np.intp, ends[-1])
        in_order = pa.LargeListArray.from_arrays(ends, flat).take(places)
        words = in_order.flatten().to_numpy()
        rows = pc.list_parent_indices(pieces).take(pc.list_parent_indices(in_order)).to_numpy()
        known = (words != _UNKNOWN) & (words < self._size)
        if not len(self._pair_codes):
            return rows[known], words[known]
        adjacent = (rows[1:] == rows[:-1]) & (words[1:] != _UNKNOWN) & (words[:-1] != _UNKNOWN)
        codes = words[:-1][adjacent] * len(self._singles) + words[1:][adjacent]
        nearest = np.searchsorted(self._pair_codes, codes).clip(max=len(self._pair_codes) - 1)
        paired = self._pair_codes[nearest] == codes
        return (
            np.concatenate([rows[known], rows[1:][adjacent][paired]]),
            np.concatenate([words[known], self._pair_indexes[nearest[paired]]]),
        )


class WordsScorer:
    def __init__(self, words: Words, settings: Settings) -> None:
        self._words, self._settings = words, settings
        self._finder = WordFinder(words.words)
        self._weights = WordWeights.of(words, settings.text_model)

    def log_likelihood(self, column: pa.Array) -> Floats:
        texts, weights, size = _texts(column), self._weights, len(column)
        rows, words = self._finder.find(texts)
        if self._settings.text_model != "multinomial":
            vocabulary = len(self._words.words)
            rows, words = np.divmod(np.unique(rows * vocabulary + words), vocabulary)
        sums = [np.bincount(rows, each.take(words), size) for each in weights.each.T]
        logs: Floats = np.array(sums, float).T + weights.start
        for index in np.flatnonzero(weights.required.any(axis=0)):
            required = weights.required[:, index]
            logs[np.bincount(rows, required[words], size) < required.sum(), index] = -np.inf
        logs[_is_missing(texts)] = 0
        return logs

    def explain(self, column: pa.Array) -> Lines:
        texts = _texts(column)
        documents = zip(
            engine.tokens(texts, self._settings.ngrams), _is_missing(texts), strict=True
        )
        skipped = np.zeros(len(self._words.total))
        rows: list[int] = []
        lines: list[Line] = []
        for row, (tokens, missing) in enumerate(documents):
            own: list[Line] = [(None, "missing", skipped)] if missing else self._lines(tokens or [])
            rows += [row] * len(own)
            lines += own
        return Lines(
            np.array(rows, np.intp),
            [value for value, _, _ in lines],
            [status for _, status, _ in lines],
            np.reshape([logs for _, _, logs in lines], (-1, len(skipped))),
        )

    def _lines(self, tokens: list[str]) -> list[Line]:
        """One line per distinct word, then under `bernoulli` the absent ones."""
        rule, probability = self._settings.text_model, self._words.probability
        absent = np.ones(len(probability), bool)
        lines: list[Line] = []
        for word, uses in Counter(tokens).items():
            index = self._finder.indexes.get(word)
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


def _texts(column: pa.Array) -> pa.Array:
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return column
    return engine.evaluate("_nb_text(cell)", column)


def _is_missing(texts: pa.Array) -> NDArray[np.bool_]:
    gaps = pc.match_substring_regex(texts, engine.constant("_nb_gap")).fill_null(True)
    return np.asarray(gaps.to_numpy(zero_copy_only=False))
