"""What scoring a table gives its caller: added columns, an order, and warnings of unseen values."""

import inspect
import threading
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nbsql.cells.apply import distinct_cells
from nbsql.engine.arrays import Flags, Floats, Indexes, to_arrow
from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError, UnseenValueWarning, listed
from nbsql.model import bayes
from nbsql.model.derived import DerivedTables
from nbsql.model.terms import DatePart, Pair
from nbsql.scoring.encoding import UNSEEN, Encoded
from nbsql.scoring.explaining import spelt
from nbsql.scoring.reasons import check_count, find_reasons
from nbsql.scoring.scorer import Prediction, Scorer

SORT_KEY = "_nb_sort_key"
"""A last column, by which ranked rows are sorted in ascending order, with NULL last."""

# Log odds are rounded to this many decimals, so that equal rows tie whatever batch they are in.
_DECIMALS = 9
# Past this many unseen values of a column, the rows of new ones are counted under None.
_MOST_VALUES = 1000
_EXAMPLES = 5


@dataclass(frozen=True)
class PredictOptions:
    """What a caller asks of `Model.predict`, which describes these options."""

    reasons: int = 0
    alternatives: int | None = None
    rank: object = None
    top: int | None = None

    def __post_init__(self) -> None:
        check_count(self.reasons)
        if self.alternatives is not None:
            check_count(self.alternatives, "alternatives")
        if self.top is None:
            return
        if self.rank is None:
            raise NbsqlError("top keeps the first rows of a ranking. Name a class with rank too.")
        if isinstance(self.top, bool) or not isinstance(self.top, int | np.integer) or self.top < 1:
            raise NbsqlError(f"top takes a whole number of rows, 1 or more, not {self.top!r}.")

    def columns(self, scorer: Scorer) -> dict[str, str]:
        """The name and the SQL type of each added column."""
        classes = scorer.tables.classes
        columns = {"predicted": classes.type}
        if self.alternatives is not None:
            columns["confidence"] = "DOUBLE"
            for nth in range(2, self.alternatives + 2):
                columns |= {f"predicted_{nth}": classes.type, f"confidence_{nth}": "DOUBLE"}
        names = classes.posterior_columns
        columns |= {names[index]: "DOUBLE" for index in self._posteriors(scorer)}
        columns |= {f"reason_{nth}": "VARCHAR" for nth in range(1, self.reasons + 1)}
        return columns if self.rank is None else columns | {SORT_KEY: "DOUBLE"}

    def answer(self, scorer: Scorer, encoded: Encoded) -> list[pa.Array]:
        """Those columns for a batch of rows."""
        prediction = scorer.predict(encoded)
        chosen, posteriors = prediction.chosen, prediction.posteriors
        columns = [_labels(scorer, chosen)]
        if self.alternatives is not None:
            columns.append(_numbers(prediction.confidence))
            for other in _alternatives(scorer, prediction, self.alternatives):
                shares = np.where(other < 0, np.nan, posteriors[np.arange(encoded.size), other])
                columns += _labels(scorer, other), _numbers(shares)
        columns += (_numbers(posteriors[:, index]) for index in self._posteriors(scorer))
        if self.rank is not None:
            chosen = np.full(encoded.size, scorer.class_index(self.rank))
        if k := self.reasons:
            columns += find_reasons(scorer, encoded, prediction.joint, chosen, k).as_phrases(k)
        if self.rank is not None:
            columns.append(_numbers(-bayes.log_odds(prediction.joint, chosen).round(_DECIMALS)))
        return columns

    def _posteriors(self, scorer: Scorer) -> Iterable[int]:
        """The classes that get a `p_` column: all, or beside alternatives only a ranked one."""
        ranked = [] if self.rank is None else [scorer.class_index(self.rank)]
        return range(len(scorer.labels)) if self.alternatives is None else ranked


def _alternatives(scorer: Scorer, prediction: Prediction, count: int) -> list[Indexes]:
    """Each row's likeliest classes other than its prediction, with -1 once none is possible."""
    preference = np.array(scorer.tables.classes.preference)
    left = np.ascontiguousarray(prediction.joint[:, preference].round(_DECIMALS))
    left[preference == prediction.chosen[:, None]] = -np.inf
    rows, found = np.arange(len(left)), []
    for _ in range(count):
        best = left.argmax(axis=1)
        found.append(np.where(left[rows, best] == -np.inf, -1, preference[best]))
        left[rows, best] = -np.inf
    return found


def _labels(scorer: Scorer, classes: Indexes) -> pa.Array:
    return scorer.typed_labels.take(to_arrow(classes, classes < 0))


def _numbers(x: Floats) -> pa.Array:
    return to_arrow(x, np.isnan(x))


def refuse_clashes(added: Iterable[str], headers: Iterable[str]) -> None:
    """Refuse rows that have a column named like one of those to be added."""
    taken = set(map(name_key, headers))
    if clashes := [name for name in added if name_key(name) in taken]:
        raise NbsqlError(
            f"The rows already have a column {listed(clashes)}, which the predictions would"
            " overwrite. Rename or remove it."
        )


class UnseenValues:
    """Counts the values that training never saw, and the numbers far outside its range.

    Several threads may add batches. A new month is not counted, since the rest of the date is
    still read, and nor is a new value in a column whose words are read.
    """

    def __init__(self, tables: DerivedTables) -> None:
        self._tables, self._lock = tables, threading.Lock()
        self._as_words = {term.column for term in tables.texts if term.power}
        self._unseen: dict[str, Counter[str | None]] = defaultdict(Counter)
        self._outside: Counter[str] = Counter()

    def add(self, encoded: Encoded) -> None:
        skipped: dict[str, Flags] = {}
        for index, codes in encoded.codes.items():
            is_month = isinstance(index, DatePart) and index.part == "month"
            if isinstance(index, Pair) or is_month or index.column in self._as_words:
                continue
            if np.count_nonzero(rows := codes == UNSEEN):
                skipped[index.column] = rows | skipped.get(index.column, False)
        for name, rows in skipped.items():
            distinct, which = distinct_cells(encoded.cells[name].filter(to_arrow(rows)))
            found = zip(spelt(distinct).to_pylist(), np.bincount(which).tolist(), strict=True)
            with self._lock:
                counts = self._unseen[name]
                for value, count in found:
                    has_room = value in counts or len(counts) < _MOST_VALUES
                    counts[value if has_room else None] += count
        for name, rows in encoded.outside.items():
            with self._lock:
                self._outside[name] += int(rows.sum())

    def warn(self) -> None:
        warn_of_unseen(self._tables, self._unseen, self._outside)


def warn_of_unseen(
    tables: DerivedTables,
    unseen: Mapping[str, Mapping[str | None, int]],
    outside: Mapping[str, int],
) -> None:
    """Warn once for each column, from its rows by unseen value, or its rows that are outside."""
    for column in tables.inputs:
        if counts := unseen.get(column.name):
            values = sorted(filter(None, counts), key=lambda value: (-counts[value], value))
            more = "many" if None in counts else f"{len(values) - _EXAMPLES:,}"
            _warn(
                f"Column '{column.name}' has values that training never saw, skipped in"
                f" {sum(counts.values()):,} row(s): {listed(values[:_EXAMPLES])}"
                + (f" and {more} more." if len(values) > _EXAMPLES else ".")
            )
        if rows := outside.get(column.name):
            _warn(
                f"Column '{column.name}' has numbers far outside the training range,"
                f" {column.low:.12g} to {column.high:.12g}, in {rows:,} row(s). They were scored:"
                " check their unit."
            )


def _warn(message: str) -> None:
    """Warn at the user's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and str(frame.f_globals.get("__name__")).startswith(("nbsql.", "contextlib")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UnseenValueWarning, stacklevel=level)
