"""Training as formulas: the counts, means and variances of the rows on the Data sheet."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nbsql.errors import NbsqlError
from nbsql.model.derived import DerivedTables
from nbsql.model.figures import count
from nbsql.model.terms import Curve, Floats, Lookup
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.rows import has_named_values
from nbsql.workbook.live.smoothing import write_expected, write_smoothed
from nbsql.workbook.live.strip import Down, step, steps

# A spread this small beside its mean is what rounding leaves of none.
_NO_SPREAD = 1e-24


@dataclass(frozen=True, eq=False)
class DataColumn:
    """One of the Data sheet's hidden columns."""

    cells: str
    stored: Floats


@dataclass(frozen=True, eq=False)
class Moments:
    """Per class, what a curve is estimated from."""

    n: list[Formula]
    average: list[Formula]
    variance: list[Formula]


@dataclass(frozen=True, eq=False)
class LiveRows:
    tables: DerivedTables
    classes: DataColumn
    """Each row's class, counting from 1, or its state."""
    weights: DataColumn
    """0 for a row without a class."""
    states: Mapping[str, DataColumn]
    """Each row's id or state, by term."""
    numbers: Mapping[str, DataColumn]
    number_states: Mapping[str, DataColumn]
    notice: Formula
    """What is wrong with the first row that is not counted in full."""

    def size(self, label: int) -> Formula:
        n = self.weights.stored[self.classes.stored == label + 1].sum()
        self._require(n, self.tables.classes.n[label], label, "rows")
        return Formula(f"SUMIFS({self.weights.cells},{self.classes.cells},{label + 1})", float(n))

    def write_counts(self, strip: Down, parameters: Parameters) -> None:
        """Put formulas in place of the counts on Tallies, and of each k and range."""
        for term in parameters.lookups:
            self._write_table(strip, parameters, term)
        for name, cells in parameters.ranges.items():
            known = self.number_states[name]
            used = (abs(known.stored) == 1) & (self.weights.stored > 0)
            x = f"IF((ABS({known.cells})=1)*({self.weights.cells}>0),{self.numbers[name].cells},"
            stored = self.numbers[name].stored[used]
            cells.put(0, Formula(f"MIN({x}1E+100))", float(stored.min()), array=True))
            cells.put(1, Formula(f"MAX({x}-1E+100))", float(stored.max()), array=True))

    def moments(self, strip: Down, term: Curve) -> Moments:
        """Variances divide by n − 1. A class that has none borrows one, as in `_nb_curves`."""
        state, x, weights = self.states[term.name], self.numbers[term.name], self.weights
        used, stored = f"({state.cells}>0)*{weights.cells}", (state.stored > 0) * weights.stored

        def summed(mask: str, w: Floats, instead: Formula) -> tuple[Formula, Formula, Formula]:
            n = step(strip, f"{term.name}: n", Formula(f"SUMPRODUCT({mask})", float(w.sum())))
            mean = Formula(
                f"IF({n.text}>0,SUMPRODUCT({mask}*{x.cells})/{n.text},{instead.text})",
                float(w @ x.stored / n.number) if n.number else instead.result,
            )
            mean = step(strip, f"{term.name}: mean", mean)
            text, spread = (
                f"SUMPRODUCT({mask}*({x.cells}-{mean.text})^2)",
                (x.stored - mean.number) ** 2,
            )
            squares = Formula(
                f"IF({text}>{_NO_SPREAD:G}*{n.text}*{mean.text}^2,{text},0)",
                float(w @ spread) * bool(w @ spread > _NO_SPREAD * n.number * mean.number**2),
            )
            return n, mean, step(strip, f"{term.name}: squares", squares)

        n, mean, squares = summed(used, stored, Formula("0", 0))
        overall = f"IFERROR({squares.text}/({n.text}-({n.text}>1)),0)"
        by_class = [
            summed(f"{used}*({self.classes.cells}={c})", stored * (self.classes.stored == c), mean)
            for c in range(1, len(term.n) + 1)
        ]
        sizes, ns = steps(strip, f"{term.name}: each n", [each[0] for each in by_class])
        sums, spreads = steps(strip, f"{term.name}: each squares", [each[2] for each in by_class])
        pooled = f"SUMPRODUCT(({sizes}>1)*{sums})"
        borrowed = f"IF({pooled}>0,{pooled}/SUMPRODUCT(({sizes}>1)*({sizes}-1)),{overall})"
        variances = []
        for label, (size, spread) in enumerate(zip(ns, spreads, strict=True)):
            self._require(size.number, term.n[label], label, f"values of '{term.name}'")
            if size.number:
                average = by_class[label][1].number
                self._require(average, term.average[label], label, f"as the mean of '{term.name}'")
            own = f"IF(AND({size.text}>1,{spread.text}>0),{spread.text}/({size.text}-1),{borrowed})"
            variances.append(Formula(f"IF({size.text}=0,{overall},{own})", term.variance[label]))
        return Moments(ns, [each[1] for each in by_class], variances)

    def _write_table(self, strip: Down, parameters: Parameters, term: Lookup) -> None:
        tally, ids = parameters.tallies[term.name], self.states[term.name]
        counted, used = np.zeros(term.n.shape), (ids.stored > 0) & (self.classes.stored > 0)
        places = (ids.stored[used] - tally.first, self.classes.stored[used] - 1)
        np.add.at(counted, tuple(each.astype(int) for each in places), self.weights.stored[used])
        for (value, label), n in np.ndenumerate(counted):
            where = f"rows with '{term.name}' = '{term.values[value]}'"
            self._require(n, float(term.n[value, label]), label, where)
            among = f"{ids.cells},{tally.ids[value]},{self.classes.cells},{label + 1}"
            tally.put(value, label, tally.raw, Formula(f"SUMIFS({self.weights.cells},{among})", n))
        if term.smoothed is not None:
            write_smoothed(strip, tally)
        if term.expected is not None:
            write_expected(tally)
        if has_named_values(term):
            in_all = f"MMULT({tally.block(tally.raw)},ROW(priors)^0)"
            k = Formula(f"MAX(1,SUMPRODUCT(--({in_all}>0)))", term.k)
            parameters.outcomes.put(parameters.columns[term.name], k)

    def _require(self, here: float, trained: float, label: int, what: str) -> None:
        if not math.isclose(here, trained, rel_tol=1e-9, abs_tol=1e-9):
            raise NbsqlError(
                f"The data are not the model's training rows: class "
                f"'{self.tables.classes.labels[label]}' has {count(here)} {what} in them, and "
                f"{count(trained)} in the model. Give those rows, or train on these."
            )
