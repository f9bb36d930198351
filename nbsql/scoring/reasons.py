"""The evidence that most favours a class over its nearest rival."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.engine.arrays import Flags, strings, to_arrow, to_numpy
from nbsql.errors import NbsqlError
from nbsql.model.bayes import Indexes
from nbsql.model.figures import OPEN_ENDS
from nbsql.model.terms import Floats
from nbsql.scoring.cells import distinct_cells
from nbsql.scoring.encoding import Encoded
from nbsql.scoring.scorer import Scorer
from nbsql.scoring.text import Text

# Less than this is rounding, and no reason.
_LEAST = 1e-12


@dataclass(frozen=True, eq=False)
class Reasons:
    """A batch's reasons end to end: row by row, strongest first."""

    counts: Indexes
    """How many each row has. That is fewer than asked for if no more evidence favours its class."""
    log_odds: Floats
    which: Indexes
    """Each one's place among the distinct `features` and `values`."""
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


def check_count(k: object) -> int:
    """The number of reasons that was asked for."""
    if isinstance(k, bool) or not isinstance(k, int | np.integer) or not 0 <= k <= 1000:
        raise NbsqlError(f"Ask for a whole number of reasons from 0 to 1,000, not {k!r}.")
    return int(k)


def find_reasons(scorer: Scorer, seen: Encoded, joint: Floats, chosen: Indexes, k: int) -> Reasons:
    """Each row's `k` best reasons for its chosen class, if any. A text's reasons are its words."""
    undecided = (chosen < 0) | (joint.max(axis=1) == -np.inf)
    chosen = chosen.clip(0)
    rival = _rivals(joint, chosen)
    # A candidate is a term, or one of a text's k best words, and they are in the terms' order.
    sizes = np.ones(len(scorer.features), int)
    for shape, positions in scorer.shapes.items():
        sizes[positions] = k if isinstance(shape, Text) else 1
    starts = sizes.cumsum() - sizes
    odds, codes = np.empty((2, sizes.sum(), seen.size))
    for shape, positions in scorer.shapes.items():
        if isinstance(shape, Text):
            own = starts[positions] + np.arange(k)
            codes[own], odds[own] = shape.telling(seen, chosen, rival, k)
            continue
        codes[starts[positions]] = shape.codes(seen)
        for part, logs in scorer.parts(seen, [shape]):
            odds[starts[part]] = _lead(logs, chosen, rival)
    best = _largest(odds, k)
    log_odds = odds.take(best)
    kept = (log_odds > _LEAST) & ~undecided[:, None]
    best = best[kept]
    terms = np.repeat(np.arange(len(sizes)), sizes).take(best // max(seen.size, 1))
    counts = kept @ np.ones(kept.shape[1], int)
    return Reasons(counts, log_odds[kept], *_spelt(scorer, terms, codes.take(best)), undecided)


def _rivals(joint: Floats, chosen: Indexes) -> Indexes:
    """Each row's likeliest other class."""
    if joint.shape[1] == 2:
        return 1 - chosen
    others = np.maximum(joint, np.finfo(float).min)
    others[np.arange(len(chosen)), chosen] = -np.inf
    rivals: Indexes = others.argmax(axis=1)
    return rivals


def _lead(logs: Floats, chosen: Indexes, rival: Indexes) -> Floats:
    """Terms by rows: by how much the chosen class leads its rival. NaN if both are ruled out."""
    terms, size, width = logs.shape
    flat, starts = logs.reshape(terms, -1), np.arange(size) * width
    with np.errstate(invalid="ignore"):
        lead: Floats = flat.take(starts + chosen, axis=1) - flat.take(starts + rival, axis=1)
    return lead


def _largest(odds: Floats, k: int) -> Indexes:
    """Rows by `k`: where in `odds`, which is candidates by rows, each row's largest are."""
    width, size = odds.shape
    # Positive numbers sort as their bits do. The last few give way to the candidate's number,
    # so that `max`, which is many times as quick as `argmax`, names it. The first wins a tie.
    last = 2 ** width.bit_length() - 1
    marked = np.fmax(odds, _LEAST).view(np.int64) | last
    marked -= np.arange(width)[:, None]
    places = np.empty((size, min(k, width)), int)
    for rank in range(min(k, width)):
        places[:, rank] = best = (last - (marked.max(axis=0) & last)) * size + np.arange(size)
        marked.put(best, np.iinfo(np.int64).min)
    return places


def _spelt(scorer: Scorer, terms: Indexes, codes: Floats) -> tuple[Indexes, pa.Array, pa.Array]:
    """Each reason's place among the distinct ones, and their features and values."""
    width = max(len(scorer.features), 1)
    distinct_codes, which = distinct_cells(to_arrow(codes))
    distinct, which = distinct_cells(to_arrow(which.astype(int) * width + terms))
    of_code, terms = np.divmod(to_numpy(distinct), width)
    codes = to_numpy(distinct_codes).take(of_code)
    values, order = [strings([])], [np.zeros(0, int)]
    for shape, positions in scorer.shapes.items():
        order.append(own := np.flatnonzero(np.isin(terms, positions, kind="table")))
        values.append(shape.spell(positions.searchsorted(terms[own]), codes[own]))
    by_shape = np.concatenate(order)
    places = np.empty_like(by_shape)
    places[by_shape] = np.arange(len(by_shape))
    features = scorer.features.take(to_arrow(terms[by_shape]))
    return places.take(which), features, pa.concat_arrays(values)
