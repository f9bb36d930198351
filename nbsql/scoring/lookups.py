"""What Lookups contribute: a row of one long table for each."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from nbsql.engine.arrays import strings, to_arrow
from nbsql.model.bayes import Indexes, log, powered
from nbsql.model.terms import Edges, Floats, Lookup, Pair
from nbsql.scoring import cells
from nbsql.scoring.cells import MISSING, UNSEEN
from nbsql.scoring.encoding import Encoded, Encoder, sides_of
from nbsql.scoring.steps import Step, Steps, distinct_rows, spelt


class Lookups:
    def __init__(self, terms: Sequence[Lookup], encoder: Encoder) -> None:
        self.terms, self._encoder = terms, encoder
        # UNSEEN and MISSING count back from the start of a term's rows, and land on these zeros.
        skipped = np.zeros((2, terms[0].probability.shape[1]))
        self._logs = np.vstack(
            [
                part
                for term in terms
                for part in (skipped, powered(log(term.probability), term.power))
            ]
        )
        self._starts = np.cumsum([2, *(len(term.probability) + 2 for term in terms[:-1])])[:, None]
        sides = [sides_of(term.index) for term in terms]
        self._first = np.array([encoder.sides[each[0]] for each in sides])
        self._second = np.array([encoder.sides[each[-1]] for each in sides])
        self._widths = np.array([[len(each[-1].values)] for each in sides], np.int32)
        self._is_pair = np.array([isinstance(term.index, Pair) for term in terms])

    def places(self, seen: Encoded, part: slice) -> Indexes:
        """Terms by rows: each row's place, or MISSING or UNSEEN."""
        places: Indexes = seen.places[self._first[part]]
        if len(pairs := self._is_pair[part].nonzero()[0]):
            first, second = places[pairs], seen.places[self._second[part][pairs]]
            least = np.minimum(first, second)
            first *= self._widths[part][pairs]
            first += second
            places[pairs] = np.where(least < 0, least, first) if (least < 0).any() else first
        return places

    def logs(self, seen: Encoded, part: slice) -> Floats:
        rows: Indexes = self.places(seen, part) + self._starts[part]
        return self._logs.take(rows, axis=0)

    @cached_property
    def _values(self) -> pa.Array:
        return strings(value for term in self.terms for value in ("", "", *term.values))

    def codes(self, seen: Encoded) -> Indexes:
        return self.places(seen, slice(None))

    def spell(self, terms: Indexes, codes: Floats) -> pa.Array:
        return self._values.take(to_arrow(codes.astype(int) + self._starts[terms, 0]))

    def steps(self, seen: Encoded, at: int, logs: Floats) -> Steps:
        term, [places] = self.terms[at], self.places(seen, slice(at, at + 1))
        binned = (side for side in sides_of(term.index) if isinstance(side, Edges))
        read = [self._encoder.numbers[side.column] for side in binned]
        numbers, outside = seen.numbers[read], seen.outside[read]
        skipped = np.flatnonzero(places < 0)
        given: list[list[str | None]] = []
        differences = [places, *numbers]
        for name in term.columns if len(skipped) else ():
            column = seen.cells.get(name, pa.nulls(seen.size))
            distinct, which = cells.distinct_cells(column)
            given.append(spelt(distinct).take(to_arrow(which)).to_pylist())
            differences.append(which)

        def step(row: int) -> Step:
            place, x = int(places[row]), tuple(numbers[:, row].tolist())
            if place in (MISSING, UNSEEN):
                value = " × ".join(each[row] or "" for each in given)
                shown = value if any(each[row] is not None for each in given) else None
                return Step(term, "missing" if place == MISSING else "unseen", shown, logs[row])
            return Step(
                term,
                "outside" if outside[:, row].any() else "used",
                term.values[place],
                logs[row],
                term.probability[place],
                term.power,
                place,
                x,
            )

        first, which = distinct_rows(differences)
        return Steps(np.arange(seen.size), which, [step(row) for row in first])
