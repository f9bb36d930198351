"""Reasons: the columns and words that most favour a class over its nearest rival.

A column's log odds are those of its own terms, plus half of each pair that it is in. A text gives
its words instead, each with the log odds of its letters, and so does a category that is new.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells.apply import distinct_cells
from nbsql.engine.arrays import Flags, Floats, Indexes, strings, to_arrow, to_numpy
from nbsql.errors import NbsqlError
from nbsql.model.figures import OPEN_ENDS
from nbsql.model.terms import GAP, Index, Keys, Lookup, Term, Words
from nbsql.scoring.encoding import Encoded
from nbsql.scoring.explaining import spelt_numbers
from nbsql.scoring.scorer import Scorer
from nbsql.scoring.text import Tokens

# Less than this is rounding, and no reason.
_LEAST = 1e-12


@dataclass(frozen=True, eq=False)
class Reasons:
    """A batch's reasons end to end: row by row, strongest first."""

    counts: Indexes
    """How many each row has. That is fewer than asked for if no more evidence favours its class."""
    log_odds: Floats
    which: Indexes
    """Each one's index in the distinct `features` and `values`."""
    features: pa.Array
    values: pa.Array
    undecided: Flags
    """The rows that have no class to give reasons for."""

    def as_lists(self) -> pa.Array:
        """Per row, a list of `feature, value, log_odds`."""
        which = to_arrow(self.which)
        fields = [self.features.take(which), self.values.take(which), to_arrow(self.log_odds)]
        reasons = pa.StructArray.from_arrays(fields, ["feature", "value", "log_odds"])
        ends = to_arrow(np.append(0, self.counts.cumsum()).astype(np.int32))
        return pa.ListArray.from_arrays(ends, reasons, mask=to_arrow(self.undecided))

    def as_phrases(self, k: int) -> list[pa.Array]:
        """Each row's first reason, its second and so on, as in `outlook = Sunny`."""
        phrases = pc.binary_join_element_wise(self.features, self.values, strings([" = "])[0])
        for long, short in OPEN_ENDS.items():
            phrases = pc.replace_substring(phrases, long, short)
        starts, which = self.counts.cumsum() - self.counts, np.append(self.which, 0)
        return [
            phrases.take(to_arrow(which.take(starts + rank, mode="clip"), self.counts <= rank))
            for rank in range(k)
        ]


@dataclass(frozen=True, eq=False)
class _Candidate:
    """Something that may be a reason in each row: a column's value, or its nth best word."""

    column: str
    log_odds: Floats
    values: Callable[[Indexes], tuple[pa.Array, Indexes]]
    """Gives the distinct values of some rows as strings, and each row's index in those."""


def check_count(count: object, noun: str = "reasons") -> int:
    """The number of reasons or alternatives that was asked for."""
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 0 <= count <= 1000:
        raise NbsqlError(f"Ask for a whole number of {noun} from 0 to 1,000, not {count!r}.")
    return int(count)


def find_reasons(
    scorer: Scorer, encoded: Encoded, joint: Floats, chosen: Indexes, k: int
) -> Reasons:
    """Each row's `k` strongest reasons for its class in `chosen`, which is -1 for none."""
    undecided = (chosen < 0) | (joint.max(axis=1) == -np.inf)
    chosen = chosen.clip(0)
    # Where both classes are ruled out the log odds are NaN, which is no reason.
    with np.errstate(divide="ignore", invalid="ignore"):
        candidates = list(_candidates(scorer, encoded, chosen, _rivals(joint, chosen), k))
    odds = np.reshape([each.log_odds for each in candidates], (len(candidates), encoded.size))
    best = _largest(odds, k)
    log_odds = odds[best, np.arange(encoded.size)[:, None]]
    kept = (log_odds > _LEAST) & ~undecided[:, None]
    rows, best = kept.nonzero()[0], best[kept]

    which, values = np.empty(len(rows), int), [strings([])]
    features: list[str] = []
    order = np.argsort(best.astype(np.min_scalar_type(len(candidates))), kind="stable")
    for number, own in enumerate(np.split(order, np.bincount(best).cumsum())):
        if not len(own):
            continue
        distinct, indexes = candidates[number].values(rows[own])
        which[own] = indexes + len(features)
        features += [candidates[number].column] * len(distinct)
        values.append(distinct)
    counts = np.bincount(rows, minlength=encoded.size)
    return Reasons(
        counts, log_odds[kept], which, strings(features), pa.concat_arrays(values), undecided
    )


def _rivals(joint: Floats, chosen: Indexes) -> Indexes:
    """Each row's likeliest other class."""
    if joint.shape[1] == 2:
        return 1 - chosen
    others = np.maximum(joint, np.finfo(float).min)
    others[np.arange(len(chosen)), chosen] = -np.inf
    rivals: Indexes = others.argmax(axis=1)
    return rivals


def _candidates(
    scorer: Scorer, encoded: Encoded, chosen: Indexes, rival: Indexes, k: int
) -> Iterator[_Candidate]:
    terms_of: dict[str, list[Term]] = defaultdict(list)
    shares: dict[str, Floats] = defaultdict(lambda: np.zeros(encoded.size))
    starts = np.arange(encoded.size) * len(scorer.labels)
    ours, theirs = starts + chosen, starts + rival
    for term, log_factor in scorer.log_factors.items():
        for name in term.columns if term.power else ():
            terms_of[name].append(term)
        if term.power and scorer.encode.inputs[term.columns[0]].read_as != "text":
            logs = log_factor(encoded).ravel()
            share = (logs.take(ours) - logs.take(theirs)) / len(term.columns)
            for name in term.columns:
                shares[name] += share

    for name in filter(terms_of.__contains__, scorer.encode.inputs):
        indexes = _indexes(name, terms_of[name])
        tokens = [encoded.tokens[term] for term in terms_of[name] if isinstance(term, Words)]
        values = partial(_values, encoded, name, indexes)
        if not tokens:
            yield _Candidate(name, shares[name], values)
            continue
        has_value = encoded.codes[indexes[0]] >= 0 if indexes else False
        yield _Candidate(name, np.where(has_value, shares[name], 0), values)
        for odds, words in _best_words(tokens, chosen, rival, k):
            yield _Candidate(name, np.where(has_value, 0, odds), words)


def _indexes(name: str, terms: Sequence[Term]) -> Sequence[Index]:
    """The indexes that name a column's value: those of its own tables, or a pair's axis."""
    lookups = [term for term in terms if isinstance(term, Lookup)]
    own = [term.index for term in lookups if len(term.axes) == 1]
    axes = (axis for term in lookups for axis in term.axes if axis.column == name)
    return own or [axis for axis in axes if isinstance(axis, Keys)][:1]


def _values(
    encoded: Encoded, name: str, indexes: Sequence[Index], rows: Indexes
) -> tuple[pa.Array, Indexes]:
    """A column's category, bin or parts of a date. A number that has no bins is shown itself."""
    if not indexes:
        distinct, which = distinct_cells(to_arrow(encoded.numbers[name].take(rows)))
        return spelt_numbers(to_numpy(distinct)).fill_null(strings([GAP])[0]), which
    if len(indexes) == 1:
        distinct, which = distinct_cells(to_arrow(encoded.codes[indexes[0]].take(rows)))
        return strings(map(indexes[0].values.__getitem__, to_numpy(distinct).tolist())), which
    # A part that was skipped has the code -1 here, which wraps around to an empty name.
    shape = [len(index.values) + 1 for index in indexes]
    codes = [encoded.codes[index].take(rows).clip(-1) for index in indexes]
    distinct, which = distinct_cells(to_arrow(np.ravel_multi_index(codes, shape, "wrap")))
    parts = [
        [index.values[code] if code < len(index.values) else "" for code in own.tolist()]
        for index, own in zip(indexes, np.unravel_index(to_numpy(distinct), shape), strict=True)
    ]
    names = (dict.fromkeys(filter(None, each)) for each in zip(*parts, strict=True))
    return strings(map(", ".join, names)), which


def _best_words(
    terms: Sequence[Tokens], chosen: Indexes, rival: Indexes, k: int
) -> Iterator[tuple[Floats, Callable[[Indexes], tuple[pa.Array, Indexes]]]]:
    """The log odds and the spelling of each row's best word or word pair, up to the kth best."""
    documents = terms[0].documents
    each_term = (_token_odds(tokens, chosen, rival) for tokens in terms)
    rows, phrases, odds = map(np.concatenate, zip(*each_term, strict=True))
    if not any(tokens.term.letters for tokens in terms):
        # Then a word's tokens all lean one way, and those against the class need not be added.
        favouring = np.flatnonzero(odds > 0)
        rows, phrases, odds = (each.take(favouring) for each in (rows, phrases, odds))
    # Add up the odds of each word in each row. Words are numbered in sort order, to break ties.
    words, codes = documents.spell(phrases)
    uses, use = np.unique(rows * len(words) + codes, return_inverse=True)
    (rows, codes), odds = np.divmod(uses, max(len(words), 1)), np.bincount(use, odds)

    def spell(best: Indexes, asked: Indexes) -> tuple[pa.Array, Indexes]:
        distinct, which = distinct_cells(to_arrow(best.take(asked)))
        return words.take(distinct), which

    for _ in range(k):
        left = np.flatnonzero(odds > 0)
        rows, codes, odds = (each.take(left) for each in (rows, codes, odds))
        if not len(rows):
            return
        best, best_odds = np.zeros(len(chosen), int), np.zeros(len(chosen))
        np.maximum.at(best_odds, rows, odds)
        largest = np.flatnonzero(odds == best_odds[rows])
        first = largest[np.diff(rows[largest], prepend=-1) != 0]
        best[rows[first]], odds[first] = codes[first], 0
        yield best_odds, partial(spell, best)


def _token_odds(tokens: Tokens, chosen: Indexes, rival: Indexes) -> tuple[Indexes, Indexes, Floats]:
    """The row, the phrase and the log odds of each token that counts."""
    counting = np.flatnonzero(tokens.counting())
    texts, p = tokens.texts.take(counting), tokens.term.probability
    rows, items = tokens.documents.by_row(texts)
    codes, phrases = (each.take(counting).take(items) for each in (tokens.codes, tokens.phrases))
    odds = np.log(p[codes, chosen.take(rows)] / p[codes, rival.take(rows)])
    return rows, phrases, odds * tokens.powers(texts).take(texts.take(items))


def _largest(odds: Floats, k: int) -> Indexes:
    """Rows by `k`: the candidates with the largest `odds`, which is candidates by rows."""
    width, size = odds.shape
    # Positive numbers sort as their bits do. The last few give way to the candidate's number,
    # so that `max`, which is many times as quick as `argmax`, names it. The first wins a tie.
    last = 2 ** width.bit_length() - 1
    marked = np.fmax(odds, _LEAST).view(np.int64) | last
    marked -= np.arange(width)[:, None]
    largest = np.empty((size, min(k, width)), int)
    for rank in range(min(k, width)):
        largest[:, rank] = best = last - (marked.max(axis=0) & last)
        marked.put(best * size + np.arange(size), np.iinfo(np.int64).min)
    return largest
