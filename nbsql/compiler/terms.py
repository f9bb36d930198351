"""Each kind of feature as SQL: the column that reads its cell, and its log likelihood per class."""

from dataclasses import dataclass

import numpy as np

from nbsql.compiler.dialect import BREAK, Dialect
from nbsql.core.bayes import log, log_density
from nbsql.core.derived import Settings
from nbsql.core.terms import Curve, Floats, Lookup, Term, Words, WordWeights


@dataclass(frozen=True)
class TermSql:
    cell: str
    """Reads the source's column, once per row."""
    logs: list[str]
    """Per class, over the name given to `cell`; 0 where the cell is skipped."""
    binning: str | None = None
    """For bins: finds the bin of `cell`. The logs then use the name given to this."""


def term_sql(term: Term, name: str, settings: Settings, sql: Dialect) -> TermSql:
    """A term whose cell will be called `name`, and its bin `<name>_bin`."""
    if isinstance(term, Curve):
        return _gaussian(term, name, sql)
    if isinstance(term, Words):
        return _words(term, name, settings, sql)
    return _lookup(term, name, settings, sql)


def _lookup(lookup: Lookup, name: str, settings: Settings, sql: Dialect) -> TermSql:
    def logs(index: str) -> list[str]:
        return [sql.element(np.append(each, 0), index) for each in log(lookup.probability).T]

    if lookup.edges is None:
        return TermSql(sql.value_index(lookup, settings), logs(name))
    binning = _bin_of(name, lookup.edges, sql)
    return TermSql(sql.number(lookup.name), logs(f"{name}_bin"), binning)


def _bin_of(x: str, edges: Floats, sql: Dialect) -> str:
    below = "".join(
        f"{BREAK}WHEN {x} < {sql.double(edge)} THEN {index}" for index, edge in enumerate(edges, 1)
    )
    return f"CASE WHEN {x} IS NULL THEN {len(edges) + 2}{below} ELSE {len(edges) + 1} END"


def _gaussian(gaussian: Curve, x: str, sql: Dialect) -> TermSql:
    peaks = log_density(gaussian.mean, gaussian.mean, gaussian.variance)
    logs = []
    for peak, mean, variance in zip(peaks, gaussian.mean, gaussian.variance, strict=True):
        gap = f"({x} {'+' if mean < 0 else '-'} {sql.double(abs(mean))})"
        logs.append(f"coalesce({sql.double(peak)} - {sql.scaled_square(gap, 0.5 / variance)}, 0)")
    return TermSql(sql.number(gaussian.name), logs)


def _words(words: Words, name: str, settings: Settings, sql: Dialect) -> TermSql:
    weights = WordWeights.of(words, settings.text_model)
    cell, logs = sql.word_indexes(words.name, words.words, settings), []
    for start, each, required in zip(
        weights.start, weights.each.T, weights.required.T, strict=True
    ):
        total = sql.total(each, name)
        if settings.text_model == "bernoulli":
            ruled_out = ""
            if required.any():
                lacks_one = f"{sql.total(required.astype(float), name)} < {required.sum()}"
                ruled_out = f" WHEN {lacks_one} THEN {sql.double(-np.inf)}"
            total = (
                f"CASE WHEN {name} IS NULL THEN 0{ruled_out} ELSE {sql.double(start)} + {total} END"
            )
        logs.append(total)
    return TermSql(cell, logs)
