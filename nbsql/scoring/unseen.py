"""What rows held that training did not: unseen values, and numbers far outside its range."""

import inspect
import threading
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from nbsql.engine.arrays import to_arrow
from nbsql.errors import UnseenValueWarning, listed
from nbsql.model.derived import DerivedTables
from nbsql.scoring import cells
from nbsql.scoring.encoding import Encoded, Encoder
from nbsql.scoring.steps import spelt

# Past this many unseen values of a column, the rows of new ones are counted under None.
_MOST_VALUES = 1000
_EXAMPLES = 5


class UnseenValues:
    """A tally over the batches that were scored, which several threads may add to."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._lock = encoder, threading.Lock()
        self._unseen: dict[str, Counter[str | None]] = defaultdict(Counter)
        self._outside: Counter[str] = Counter()

    def add(self, seen: Encoded) -> None:
        for name, rows in self._encoder.unseen(seen):
            distinct, which = cells.distinct_cells(seen.cells[name].filter(to_arrow(rows)))
            found = zip(spelt(distinct).to_pylist(), np.bincount(which).tolist(), strict=True)
            with self._lock:
                counts = self._unseen[name]
                for value, count in found:
                    counts[value if value in counts or len(counts) < _MOST_VALUES else None] += (
                        count
                    )
        if seen.outside.any():
            outside = zip(self._encoder.numbers, seen.outside.sum(axis=1).tolist(), strict=True)
            with self._lock:
                self._outside.update(dict(outside))

    def warn(self) -> None:
        if self._unseen or self._outside:
            warn_of_surprises(self._encoder.tables, self._unseen, self._outside)


def warn_of_surprises(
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
    inside = (str(frame.frame.f_globals.get("__name__")) for frame in inspect.stack(0))
    own = (n for n, name in enumerate(inside, 1) if not name.startswith(("nbsql.", "contextlib")))
    warnings.warn(message, UnseenValueWarning, stacklevel=next(own, 1))
