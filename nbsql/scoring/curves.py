"""What Curves contribute: a quadratic in each row's number."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
import pyarrow as pa

from nbsql.errors import NbsqlError
from nbsql.model.bayes import Indexes, log_factorial, log_quadratic, powered
from nbsql.model.terms import Curve, Floats, Quadratic
from nbsql.scoring.encoding import Encoded, Encoder
from nbsql.scoring.steps import Step, Steps, distinct_rows, spelt_numbers


class Curves:
    def __init__(self, terms: Sequence[Curve], encoder: Encoder) -> None:
        self.terms = terms
        self._columns = np.array([encoder.numbers[term.name] for term in terms])
        self._of_counts = np.array([term.family.of_counts for term in terms])
        # A power multiplies every coefficient.
        raised = [
            [centre, *(powered(coefficient, term.power) for coefficient in rest)]
            for term in terms
            for centre, *rest in [astuple(term.quadratic)]
        ]
        # Each is terms by classes by one row, so that NumPy's inner loop is the long one.
        self._quadratics = np.array(raised).swapaxes(0, 1)[..., None]

    def logs(self, seen: Encoded, part: slice) -> Floats:
        x = seen.numbers[self._columns[part], None]
        logs = log_quadratic(x, Quadratic(*self._quadratics[:, part]))
        for at in self._of_counts[part].nonzero()[0].tolist():
            term = self.terms[part][at]
            logs[at] -= term.power * log_factorial(_counts(x[at, 0], term.name))
        if (missing := np.isnan(x)).any():
            np.copyto(logs, 0, where=missing)
        return logs.swapaxes(1, 2)

    def codes(self, seen: Encoded) -> Floats:
        return seen.numbers.take(self._columns, axis=0)

    def spell(self, terms: Indexes, codes: Floats) -> pa.Array:
        return spelt_numbers(codes)

    def steps(self, seen: Encoded, at: int, logs: Floats) -> Steps:
        term, column = self.terms[at], self._columns[at]
        first, which = distinct_rows([seen.numbers[column]])
        x = seen.numbers[column, first]
        densities = log_quadratic(x[:, None], term.quadratic)
        if term.family.of_counts:
            densities -= log_factorial(x)[:, None]
        each = zip(first, x.tolist(), spelt_numbers(x).to_pylist(), np.exp(densities), strict=True)
        distinct = [
            Step(term, "missing", None, logs[row])
            if value is None
            else Step(
                term,
                "outside" if seen.outside[column, row] else "used",
                value,
                logs[row],
                density,
                term.power,
                numbers=(number,),
            )
            for row, number, value, density in each
        ]
        return Steps(np.arange(seen.size), which, distinct)


def _counts(x: Floats, name: str) -> Floats:
    if (wrong := (x < 0) | (x > np.floor(x))).any():
        raise NbsqlError(
            f"Column '{name}' is a count, but holds {x[wrong][0]:.15g}, which is not a whole"
            " number, 0 or more. Correct the value, or train with the column as numeric."
        )
    return x
