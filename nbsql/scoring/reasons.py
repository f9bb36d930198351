"""The evidence that most favours a class over its nearest rival."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.core.bayes import Indexes
from nbsql.core.terms import Floats
from nbsql.engine.arrays import strings, to_arrow
from nbsql.errors import NbsqlError
from nbsql.scoring.observing import Observed
from nbsql.scoring.scorer import Scorer
from nbsql.scoring.text import Text

# Less than this is rounding, and no reason.
_LEAST = 1e-12


@dataclass(frozen=True, eq=False)
class Reasons:
    """A batch's reasons end to end: row by row, strongest first."""

    counts: Indexes
    """How many each row has. That is fewer than asked for if no more evidence favours its class."""
    features: pa.Array
    values: pa.Array
    log_odds: Floats
    undecided: pa.Array
    """The rows that have no class to give reasons for."""

    def as_lists(self) -> pa.Array:
        """Per row, a list of `feature, value, log_odds`."""
        fields = [self.features, self.values, to_arrow(self.log_odds)]
        reasons = pa.StructArray.from_arrays(fields, ["feature", "value", "log_odds"])
        ends = to_arrow(np.append(0, self.counts.cumsum()).astype(np.int32))
        return pa.ListArray.from_arrays(ends, reasons, mask=self.undecided)

    def as_phrases(self, k: int) -> list[pa.Array]:
        """Each row's first reason, its second and so on, as in `outlook = Sunny`."""
        phrases = pc.binary_join_element_wise(self.features, self.values, strings([" = "])[0])
        starts = self.counts.cumsum() - self.counts
        return [phrases.take(to_arrow(starts + rank, self.counts <= rank)) for rank in range(k)]


def check_count(k: object) -> int:
    """The number of reasons that was asked for."""
    if not isinstance(k, int | np.integer) or not 0 <= k <= 1000:
        raise NbsqlError(f"The number of reasons must be a whole number from 0 to 1,000, not {k}.")
    return int(k)


def find_reasons(scorer: Scorer, seen: Observed, joint: Floats, chosen: Indexes, k: int) -> Reasons:
    """Each row's `k` best reasons for its chosen class, if any. A text's reasons are its words."""
    rows, width = np.arange(seen.size), len(scorer.labels)
    undecided = (chosen < 0) | (joint.max(axis=1) == -np.inf)
    chosen = chosen.clip(0)
    others = np.maximum(joint, np.finfo(float).min)
    others[rows, chosen] = -np.inf
    rival = others.argmax(axis=1) if width > 2 else 1 - chosen

    # A candidate is a term, or one of the best words of a text.
    texts = [shape for shape in scorer.shapes if isinstance(shape, Text)]
    terms = len(scorer.tables.terms)
    odds = np.zeros((seen.size, terms + k * len(texts)))
    dense = [shape for shape in scorer.shapes if not isinstance(shape, Text)]
    with np.errstate(invalid="ignore"):
        for positions, logs in scorer.parts(seen, dense):
            flat = logs.reshape(len(logs), -1)
            ahead = flat.take(rows * width + chosen, axis=1)
            ahead -= flat.take(rows * width + rival, axis=1)
            odds.T[positions] = np.fmax(ahead, 0)
    words = []
    for at, text in enumerate(texts):
        best_words, best_odds = text.telling(seen, chosen, rival, k)
        odds[:, terms + at * k :][:, :k] = best_odds
        words.append(best_words)
    odds[undecided] = 0
    candidates, log_odds = _largest(odds, k)
    kept = log_odds > _LEAST
    candidates, counts = candidates[kept], kept @ np.ones(kept.shape[1], int)
    rows = np.repeat(rows, counts)

    values, sources = [strings([])], [np.zeros(0, int)]
    for shape in dense:
        own = np.full(odds.shape[1], -1)
        own[scorer.shapes[shape]] = np.arange(len(shape.terms))
        sources.append(np.flatnonzero(own.take(candidates) >= 0))
        values.append(shape.values(seen, own.take(candidates[sources[-1]]), rows[sources[-1]]))
    for at, (text, best_words) in enumerate(zip(texts, words, strict=True)):
        rank = candidates - terms - at * k
        sources.append(np.flatnonzero((rank >= 0) & (rank < k)))
        values.append(text.spell(best_words[rows[sources[-1]], rank[sources[-1]]]))
    order = np.empty_like(candidates)
    order[np.concatenate(sources)] = np.arange(len(order))
    positions = np.concatenate([np.arange(terms), *(scorer.shapes[t].repeat(k) for t in texts)])
    return Reasons(
        counts,
        scorer.features.take(to_arrow(positions.take(candidates))),
        pa.concat_arrays(values).take(to_arrow(order)),
        log_odds[kept],
        to_arrow(undecided),
    )


def _largest(odds: Floats, k: int) -> tuple[Indexes, Floats]:
    """Rows by `k`: where each row's largest are, and what they are. They are struck out."""
    size, width = odds.shape
    flat, starts = odds.reshape(-1), np.arange(size) * width
    places, largest = np.empty((size, min(k, width)), int), np.empty((size, min(k, width)))
    for rank in range(min(k, width)):
        places[:, rank] = best = odds.argmax(axis=1)
        best += starts
        largest[:, rank], flat[best] = flat.take(best), 0
    return places, largest
