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

from nbsql.core.bayes import log, log_density
from nbsql.core.derived import LARGEST_NUMBER, DerivedTables, Settings
from nbsql.core.terms import Curve, Floats, Lookup, Term
from nbsql.scoring import cells
from nbsql.scoring.many_values import ManyValues
from nbsql.scoring.terms import LookupScorer, TermScorer

# Features times classes in a block: at 2,048 rows, its working array still fits a CPU's cache.
_BLOCK_WIDTH = 100
# Up to here, a batch has so few distinct cells that Python can look each one up.
_FEW_VALUES = 100

LogLikelihood: TypeAlias = Callable[[Sequence[pa.Array]], Floats]


@dataclass(frozen=True)
class Block:
    places: Sequence[int]
    """Which of a row's columns it reads."""
    log_likelihood: LogLikelihood
    """Rows by classes, summed over its features."""


def plan_blocks(
    tables: DerivedTables,
    scorers: Mapping[str, TermScorer],
    places: Mapping[str, int],
    kind: pa.StructType,
) -> Iterator[Block]:
    """Blocks that cover the features in `places`, for rows of type `kind`."""
    alike: dict[tuple[str, pa.DataType], list[Term]] = defaultdict(list)
    for term in (term for term in tables.terms if term.name in places):
        column = kind.field(places[term.name]).type
        alike[_method(term, column), column].append(term)
    size = max(1, _BLOCK_WIDTH // len(tables.classes.labels))
    for (method, _), terms in alike.items():
        for start in range(0, len(terms), size):
            group = terms[start : start + size]
            own = [scorers[term.name] for term in group]
            together = _one_by_one(own)
            if method == "numbers":
                together = _numbers([t for t in group if isinstance(t, Curve)], together)
            elif method == "few values":
                together = _labels([t for t in group if isinstance(t, Lookup)], tables.settings)
            elif method == "many values":
                together = ManyValues([each for each in own if isinstance(each, LookupScorer)])
            yield Block([places[term.name] for term in group], together)


def _method(term: Term, column: pa.DataType) -> str:
    is_string = column in (pa.string(), pa.large_string())
    if isinstance(term, Curve) and (pa.types.is_integer(column) or pa.types.is_floating(column)):
        return "numbers"
    if isinstance(term, Lookup) and term.edges is None and is_string:
        return "few values" if len(term.values) <= _FEW_VALUES else "many values"
    return "one by one"


def _one_by_one(scorers: Sequence[TermScorer]) -> LogLikelihood:
    def log_likelihood(columns: Sequence[pa.Array]) -> Floats:
        logs = [each.log_likelihood(column) for each, column in zip(scorers, columns, strict=True)]
        return sum(logs[1:], logs[0])

    return log_likelihood


def _numbers(gaussians: Sequence[Curve], careful: LogLikelihood) -> LogLikelihood:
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
