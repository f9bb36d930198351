"""Each fold's terms from sums of the blocks' statistics, so that every row is counted only once."""

from collections.abc import Iterator
from dataclasses import replace
from typing import assert_never

import numpy as np

from nbsql.engine.arrays import Flags, Floats, Indexes
from nbsql.evaluation.folds import DealtRows
from nbsql.model import likelihoods
from nbsql.model.derived import Settings
from nbsql.model.terms import Curve, Edges, Lookup, Pair, Term, Words
from nbsql.scoring.encoding import Encoded
from nbsql.scoring.scorer import Scorer

_BYTES_A_BATCH = 2**23


class BlockStatistics:
    """Each term's statistics by block. The model has counted every row, so it knows each cell."""

    def __init__(self, model: Scorer, rows: DealtRows) -> None:
        self._model, self._rows = model, rows
        self._width = len(model.labels)
        parts: dict[Term, list[Floats]] = {term: [] for term in model.tables.terms}
        for block, batch in self._batches():
            encoded = model.encode(rows.cells[batch])
            for term, own in parts.items():
                figures = self._count(term, encoded, rows.classes[batch], rows.weights[batch])
                cells = np.flatnonzero(figures[0])
                own.append(np.vstack([np.full(len(cells), block), cells, figures[:, cells]]))
        self._parts = {term: np.hstack(own) for term, own in parts.items()}
        """For each term, the rows `block`, `cell` and `n`, and for a curve `mean` and `squares`."""

    def _batches(self) -> Iterator[tuple[int, slice]]:
        cells = self._rows.cells
        step = max(1, _BYTES_A_BATCH * len(cells) // (cells.nbytes + 1))
        for block in range(self._rows.folds.count + 1):
            own = self._rows.block(block)
            for start in range(own.start, own.stop, step):
                yield block, slice(start, min(start + step, own.stop))

    def _count(self, term: Term, encoded: Encoded, classes: Indexes, weights: Floats) -> Floats:
        """A batch's `n` in each cell of the term's flattened table, or its moments by class."""
        match term:
            case Curve():
                x = encoded.numbers[term.name]
                known = ~np.isnan(x)
                return _moments(x[known], classes[known], weights[known], self._width)
            case Lookup():
                codes = encoded.codes[term.index]
                rows = np.flatnonzero(codes >= 0)
                codes = codes[rows]
            case Words():
                rows, codes = self._model.encode.tokens(encoded, term)
                # An extra row of the table counts the documents.
                written = np.flatnonzero(encoded.has_text(term))
                rows = np.append(rows, written)
                codes = np.append(codes, np.full(len(written), len(term.words)))
            case _:
                assert_never(term)
        return np.array([np.bincount(codes * self._width + classes[rows], weights[rows])], float)

    def terms(self, fold: int) -> tuple[Term, ...]:
        """The terms that training on the fold's rows would give, with the whole model's powers."""
        rows, settings, width = self._rows, self._model.tables.settings, self._width
        weights = rows.weights[rows.folds.trains_on(fold, rows.blocks)]
        # Weights that average below 1 are shares, and are scaled as they are in any model.
        scale = max(1 / weights.mean(), 1)
        terms = []
        for term, parts in self._parts.items():
            _, cells, n, *moments = parts[:, rows.folds.trains_on(fold, parts[0])]
            cells, n = cells.astype(np.intp), n * scale
            if not len(n):
                continue
            if isinstance(term, Curve):
                pooled = _moments(moments[0], cells, n, width)
                pooled[2] += np.bincount(cells, moments[1] * scale, width)
                found = _curve(term, pooled, settings)
            else:
                size = (len(term.n) + 1) * width
                table = np.asarray(np.bincount(cells, n, size), float).reshape(-1, width)
                found = (
                    _lookup(term, table[:-1], settings)
                    if isinstance(term, Lookup)
                    else _words(term, table[:-1], table[-1], settings)
                )
            if found:
                terms.append(replace(found, power=term.power))
        return tuple(terms)


def _moments(x: Floats, classes: Indexes, weights: Floats, width: int) -> Floats:
    """`n`, `mean` and `squares` by class.

    They are measured from one of each class's own numbers, so that equal ones have no spread.
    """
    origin, n = np.zeros(width), np.bincount(classes, weights, width)
    origin[classes] = x
    away = x - origin[classes]
    shift = np.bincount(classes, weights * away, width) / np.where(n > 0, n, 1)
    squares = np.bincount(classes, weights * (away - shift[classes]) ** 2, width)
    return np.array([n, origin + shift, squares])


def _curve(whole: Curve, moments: Floats, settings: Settings) -> Term | None:
    """None if every row has the same number."""
    n, mean, squares = moments
    if not squares.any() and not np.ptp(mean[n > 0]):
        return None
    if whole.family.of_counts:
        return likelihoods.poisson_curve(whole.name, n, mean, settings)
    return likelihoods.normal_curve(whole.name, n, mean, squares)


def _lookup(whole: Lookup, n: Floats, settings: Settings) -> Term | None:
    """A value that the fold never saw keeps its row, with a factor of 1: so it is skipped."""
    name, index = whole.name, whole.index
    if isinstance(index, Pair):
        return likelihoods.pair_table(name, index.first, index.second, n, settings, whole.bandwidth)
    seen: Flags = np.asarray(n.any(axis=1))
    if not seen[: len(n) - index.counts_gaps].any():
        return None
    if isinstance(index, Edges):
        seen[: len(index.edges) + 1] = True
    table = likelihoods.count_table(name, index, n[seen], settings, whole.bandwidth)
    probability = np.ones_like(n)
    probability[seen] = table.probability
    return replace(table, n=n, probability=probability)


def _words(whole: Words, n: Floats, documents: Floats, settings: Settings) -> Term | None:
    """The fold's vocabulary is the listed words, or else those that it saw `min_count` times."""
    uses = n.sum(axis=1)
    kept = uses >= settings.min_count * (1 - 1e-11) if settings.min_count > 1 else uses > 0
    kept |= settings.vocabulary is not None
    if not kept.any():
        return None
    tokens = tuple(np.array(whole.words, object)[kept])
    part = "letters" if whole.letters else "word pairs" if whole.lengths == (2,) else None
    return likelihoods.word_table(
        whole.name, whole.column, part, tokens, n[kept], documents, settings
    )
