"""Each kind of feature's contribution: a log likelihood per row and class, and its working."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from nbsql.core.bayes import Indexes, log, log_density
from nbsql.core.derived import Settings
from nbsql.core.terms import Curve, Floats, Lookup
from nbsql.engine import private
from nbsql.errors import NbsqlError
from nbsql.scoring import cells
from nbsql.scoring.cells import MISSING, UNSEEN


@dataclass(frozen=True)
class Lines:
    """Lines of an explanation. Line `i` belongs to row `rows[i]`, with a log factor per class."""

    rows: Indexes
    values: list[str | None]
    statuses: list[str]
    logs: Floats


class TermScorer(Protocol):
    def log_likelihood(self, column: pa.Array) -> Floats:
        """Rows by classes; 0 where the cell is skipped."""

    def explain(self, column: pa.Array) -> Lines:
        """The same, in lines whose logs add up to it."""


class LookupScorer:
    def __init__(self, lookup: Lookup, settings: Settings) -> None:
        self.lookup = lookup
        self._memory = cells.index_memory(lookup.matches, settings.case_sensitive)
        # The indexes MISSING and UNSEEN count from the end, and land on these zeros.
        self.logs = np.vstack([log(lookup.probability), np.zeros((2, len(lookup.total)))])

    def indexes(self, column: pa.Array) -> Indexes:
        """Each cell's value or bin, or MISSING or UNSEEN."""
        lookup = self.lookup
        if lookup.edges is not None:
            x = cells.numbers(column, lookup.name)
            return np.where(np.isnan(x), MISSING, np.searchsorted(lookup.edges, x, side="right"))
        distinct, places = cells.distinct_cells(column)
        found = self._memory.recall(distinct)
        if lookup.all_words and UNSEEN in found and cells.is_number(distinct.type):
            raise NbsqlError(lookup.numbers_for_words)
        return np.array(found, np.intp).take(places)

    def log_likelihood(self, column: pa.Array) -> Floats:
        return self.logs.take(self.indexes(column), axis=0)

    def explain(self, column: pa.Array) -> Lines:
        indexes = self.indexes(column)
        shown = zip(indexes, _spellings(column), strict=True)
        return Lines(
            np.arange(len(column)),
            [self.lookup.values[index] if index >= 0 else given for index, given in shown],
            [{MISSING: "missing", UNSEEN: "unseen"}.get(index, "used") for index in indexes],
            self.logs[indexes],
        )


class GaussianScorer:
    def __init__(self, gaussian: Curve) -> None:
        self._name = gaussian.name
        self._mean = gaussian.mean[:, None]
        self._variance = gaussian.variance[:, None]

    def log_likelihood(self, column: pa.Array) -> Floats:
        x = cells.numbers(column, self._name)
        # Classes by rows, so that NumPy's inner loop is the long one.
        logs = log_density(x, self._mean, self._variance)
        if (missing := np.isnan(x)).any():
            logs[:, missing] = 0
        return logs.T

    def explain(self, column: pa.Array) -> Lines:
        missing = np.isnan(cells.numbers(column, self._name))
        statuses = ["missing" if gap else "used" for gap in missing]
        rows = np.arange(len(column))
        return Lines(rows, _spellings(column), statuses, self.log_likelihood(column))


def _spellings(column: pa.Array) -> list[str | None]:
    return list(private.evaluate("_nb_spelling(cell)", column).to_pylist())
