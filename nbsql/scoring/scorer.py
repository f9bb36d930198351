"""One model's scorer: from rows of evidence to posteriors, decisions and explanations."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from nbsql.core import bayes
from nbsql.core.bayes import Indexes
from nbsql.core.derived import DerivedTables, Settings
from nbsql.core.terms import Curve, Floats, Lookup, Term
from nbsql.errors import NbsqlError, listed
from nbsql.scoring import cells
from nbsql.scoring.blocks import Block, plan_blocks
from nbsql.scoring.terms import GaussianScorer, Lines, LookupScorer, TermScorer
from nbsql.scoring.text import WordsScorer

Rows: TypeAlias = pa.Table | pa.RecordBatch | pa.StructArray


@dataclass(frozen=True)
class Factor:
    """One line of `nb_explain`. The prior's line has no feature."""

    label: str
    feature: str | None
    value: str | None
    status: str
    factor: float
    log_factor: float


def term_scorer(term: Term, settings: Settings) -> TermScorer:
    if isinstance(term, Lookup):
        return LookupScorer(term, settings)
    return GaussianScorer(term) if isinstance(term, Curve) else WordsScorer(term, settings)


def find_columns(tables: DerivedTables, names: Sequence[str], partial: bool) -> dict[str, int]:
    """Where each feature stands among `names`, ignoring case. An absent one is an error."""
    places = {name.lower(): place for place, name in enumerate(names)}
    absent = [term.name for term in tables.terms if term.name.lower() not in places]
    if absent and not partial:
        raise NbsqlError(
            f"The rows have no column {listed(absent)}. Their columns are {listed(names)}."
            " Rename it, or use the option partial to treat it as missing."
        )
    return {t.name: places[t.name.lower()] for t in tables.terms if t.name not in absent}


def _blocks(
    tables: DerivedTables, terms: Mapping[str, TermScorer], kind: pa.StructType, partial: bool
) -> list[Block]:
    return list(plan_blocks(tables, terms, find_columns(tables, kind.names, partial), kind))


class Scorer:
    """Scores rows by a model's tables. Several threads may share one."""

    def __init__(self, tables: DerivedTables) -> None:
        tables.require_two_classes()
        self.tables = tables
        self.labels = pa.array(tables.classes.labels)
        self._log_priors = bayes.log(tables.classes.priors)
        self._terms = {term.name: term_scorer(term, tables.settings) for term in tables.terms}
        self._classes = cells.index_memory(tables.classes.matches, tables.settings.case_sensitive)
        # A query's batches all have one type, so their blocks are planned once.
        self._blocks = functools.lru_cache(maxsize=4)(
            functools.partial(_blocks, tables, self._terms)
        )

    def joint_logs(self, rows: Rows, partial: bool = False) -> Floats:
        """Rows by classes: the log of each numerator in Bayes' rule."""
        kind, columns = _split(rows)
        logs = np.empty((len(rows), len(self.labels)), order="F")
        logs[:] = self._log_priors
        for block in self._blocks(kind, partial):
            logs += block.log_likelihood([columns[place] for place in block.places])
        return logs

    def posteriors(self, rows: Rows, partial: bool = False) -> Floats:
        """Rows by classes; all NaN in a row where every class is impossible."""
        return bayes.normalise(self.joint_logs(rows, partial))

    def decide(self, posteriors: Floats) -> Indexes:
        """Each row's predicted class, or -1 for none."""
        tables = self.tables
        return bayes.decide(posteriors, tables.classes, tables.settings.min_confidence)

    def class_indexes(self, labels: pa.Array) -> Indexes:
        """The class that each label stands for, or `cells.MISSING` or `cells.UNSEEN`."""
        distinct, places = cells.distinct_cells(whole(labels))
        return np.array(self._classes.recall(distinct), np.intp).take(places)

    def explanations(self, rows: Rows, partial: bool = False) -> pa.ListArray:
        """Per row, class by class, the prior and then each feature's factors."""
        size, width = len(rows), len(self.labels)
        kind, given = _split(rows)
        places = find_columns(self.tables, kind.names, partial)
        columns = {name: given[place] for name, place in places.items()}
        priors = np.tile(self._log_priors, (size, 1))
        parts = [Lines(np.arange(size), [None] * size, ["prior"] * size, priors)]
        for name, term in self._terms.items():
            parts.append(term.explain(columns.get(name, pa.nulls(size, pa.string()))))
        owner = np.concatenate([part.rows for part in parts])
        line, label = np.divmod(np.arange(len(owner) * width), width)
        order = np.lexsort((label, owner[line]))
        line, label = line[order], label[order]
        logs = np.vstack([part.logs for part in parts])[line, label]
        features = np.repeat(np.arange(len(parts)), [len(part.rows) for part in parts])
        fields = {
            "class": self.labels.take(label),
            "feature": pa.array([None, *self._terms], pa.string()).take(features[line]),
            "value": pa.array([v for part in parts for v in part.values], pa.string()).take(line),
            "status": pa.array([s for part in parts for s in part.statuses], pa.string()).take(
                line
            ),
            "factor": pa.array(np.exp(logs)),
            "log_factor": pa.array(logs),
        }
        ends = np.cumsum([0, *np.bincount(owner, minlength=size) * width])
        return pa.ListArray.from_arrays(ends, pa.StructArray.from_arrays(fields.values(), fields))

    def explain(self, rows: Rows, partial: bool = False) -> list[list[Factor]]:
        """`explanations`, as Python values."""
        explained = self.explanations(rows, partial).to_pylist()
        return [[Factor(*line.values()) for line in lines] for lines in explained]


def _split(rows: Rows) -> tuple[pa.StructType, list[pa.Array]]:
    if isinstance(rows, pa.StructArray):
        return rows.type, rows.flatten()
    return pa.struct(rows.schema), [whole(column) for column in rows.columns]


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column as one array."""
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column
