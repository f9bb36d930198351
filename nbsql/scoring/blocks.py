"""Scoring several columns of one kind and type in one go.

A UDF gets 2,048 rows a call. At that size the cost of a NumPy or Arrow call, and of handing the
GIL between DuckDB's threads after it, outweighs its work. So like columns are laid end to end.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from nbsql.scoring import cells
from nbsql.scoring.probability import log, log_density
from nbsql.scoring.terms import TermScorer
from nbsql.tables import LARGEST_NUMBER, Floats, Gaussian, Lookup, Settings, Tables, Term

# Features times classes in a block: at 2,048 rows, its working array still fits a CPU's cache.
_BLOCK_WIDTH = 64
# A feature with more values than this shares few of them with others, and goes alone.
_FEW_VALUES = 1000

LogLikelihood: TypeAlias = Callable[[Sequence[pa.Array]], Floats]


@dataclass(frozen=True)
class Block:
    places: Sequence[int]
    """Which of a row's columns it reads."""
    log_likelihood: LogLikelihood
    """Rows by classes, summed over its features."""


def plan_blocks(
    tables: Tables,
    scorers: Mapping[str, TermScorer],
    places: Mapping[str, int],
    kind: pa.StructType,
) -> Iterator[Block]:
    """Blocks that cover the features in `places`, for rows of type `kind`."""
    alike: dict[pa.DataType, list[Term]] = defaultdict(list)
    for term in (term for term in tables.terms if term.name in places):
        column = kind.field(places[term.name]).type
        if _can_share(term, column):
            alike[column].append(term)
        else:
            yield Block([places[term.name]], _one_by_one([scorers[term.name]]))
    size = max(1, _BLOCK_WIDTH // len(tables.classes.labels))
    for terms in alike.values():
        for start in range(0, len(terms), size):
            group = terms[start : start + size]
            careful = _one_by_one([scorers[term.name] for term in group])
            gaussians = [term for term in group if isinstance(term, Gaussian)]
            lookups = [term for term in group if isinstance(term, Lookup)]
            together = (
                _numbers(gaussians, careful) if gaussians else _labels(lookups, tables.settings)
            )
            yield Block([places[term.name] for term in group], together)


def _can_share(term: Term, column: pa.DataType) -> bool:
    if isinstance(term, Gaussian):
        return bool(pa.types.is_integer(column) or pa.types.is_floating(column))
    if isinstance(term, Lookup) and term.edges is None and len(term.values) <= _FEW_VALUES:
        return column in (pa.string(), pa.large_string(), pa.bool_())
    return False


def _one_by_one(scorers: Sequence[TermScorer]) -> LogLikelihood:
    def log_likelihood(columns: Sequence[pa.Array]) -> Floats:
        logs = [each.log_likelihood(column) for each, column in zip(scorers, columns, strict=True)]
        return sum(logs[1:], logs[0])

    return log_likelihood


def _numbers(gaussians: Sequence[Gaussian], careful: LogLikelihood) -> LogLikelihood:
    mean = np.array([gaussian.mean for gaussian in gaussians])[:, :, None]
    variance = np.array([gaussian.variance for gaussian in gaussians])[:, :, None]

    def log_likelihood(columns: Sequence[pa.Array]) -> Floats:
        x = pa.concat_arrays(columns).to_numpy(zero_copy_only=False).astype(float, copy=False)
        x = x.reshape(len(columns), 1, -1)
        ordinary = np.abs(x).max(initial=0) < LARGEST_NUMBER
        if not ordinary and (np.abs(x) >= LARGEST_NUMBER).any():
            return careful(columns)
        logs = log_density(x, mean, variance)
        if not ordinary:
            np.copyto(logs, 0, where=np.isnan(x))
        total: Floats = logs.sum(axis=0).T
        return total

    return log_likelihood


def _labels(lookups: Sequence[Lookup], settings: Settings) -> LogLikelihood:
    """One memory serves the block: it finds a cell's key among the keys of all its features."""
    known = sorted({key for lookup in lookups for key in lookup.matches})
    keys = {key: place for place, key in enumerate(known)}
    memory = cells.index_memory(keys, settings.case_sensitive)
    # Classes by features by keys. MISSING and UNSEEN count from the end, and land on zeros.
    logs = np.zeros((len(lookups[0].total), len(lookups), len(keys) + 2))
    for feature, lookup in enumerate(lookups):
        own = log(lookup.probability)[list(lookup.matches.values())]
        logs[:, feature, [keys[key] for key in lookup.matches]] = own.T

    def log_likelihood(columns: Sequence[pa.Array]) -> Floats:
        distinct, places = cells.distinct_cells(pa.concat_arrays(columns))
        of_batch = logs[:, :, memory.recall(distinct)].reshape(len(logs), -1)
        spots = places.reshape(len(columns), -1) + np.arange(len(columns))[:, None] * len(distinct)
        total: Floats = of_batch.take(spots, axis=1).sum(axis=1).T
        return total

    return log_likelihood
