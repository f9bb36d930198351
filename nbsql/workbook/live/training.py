"""Training as formulas: the counts, means and variances of the rows on the Data sheet.

A tuned model's smoothed and expected counts follow from those counts in turn.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nbsql.engine.arrays import Floats
from nbsql.errors import NbsqlError
from nbsql.model.derived import DerivedTables
from nbsql.model.figures import count
from nbsql.model.likelihoods import sharing
from nbsql.model.terms import Curve, Edges, Index, Lookup, Pair
from nbsql.workbook.formulas import ZERO, Span, WorkingSheet, choose
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.encoding import has_named_values
from nbsql.workbook.live.lookups import Block, Figures
from nbsql.workbook.live.parameters import Parameters

# A spread this small beside its mean is what rounding leaves of none.
_NO_SPREAD = 1e-24


@dataclass(frozen=True, eq=False)
class DataColumn:
    """A column of working cells, with one for each row of the Data sheet."""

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
    """The encoded rows of the Data sheet, and the formulas that count them."""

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
        """A class's rows."""
        n = self.weights.stored[self.classes.stored == label + 1].sum()
        self._require(n, self.tables.classes.n[label], label, "rows")
        return Formula(f"SUMIFS({self.weights.cells},{self.classes.cells},{label + 1})", float(n))

    def write_counts(self, parameters: Parameters) -> None:
        """Put formulas in place of the counts on Lookups, and of each k and range."""
        for term in parameters.lookups:
            self._write_table(parameters, term)
        for name, cells in parameters.ranges.items():
            known = self.number_states[name]
            used = (abs(known.stored) == 1) & (self.weights.stored > 0)
            x = f"IF((ABS({known.cells})=1)*({self.weights.cells}>0),{self.numbers[name].cells},"
            stored = self.numbers[name].stored[used]
            cells.put(0, Formula(f"MIN({x}1E+100))", float(stored.min()), array=True))
            cells.put(1, Formula(f"MAX({x}-1E+100))", float(stored.max()), array=True))

    def moments(self, working: WorkingSheet, term: Curve) -> Moments:
        """Each class's n, mean and variance. One with no variance borrows one, as in training."""
        state, x, weights = self.states[term.name], self.numbers[term.name], self.weights
        used, stored = f"({state.cells}>0)*{weights.cells}", (state.stored > 0) * weights.stored

        def summed(mask: str, w: Floats, instead: Formula) -> tuple[Formula, Formula, Formula]:
            n = working.step(f"{term.name}: n", Formula(f"SUMPRODUCT({mask})", float(w.sum())))
            mean = Formula(
                f"SUMPRODUCT({mask}*{x.cells})/{n}", float(w @ x.stored / (n.number or 1))
            )
            mean = working.step(f"{term.name}: mean", choose(n > 0, mean, instead))
            text = f"SUMPRODUCT({mask}*({x.cells}-{mean})^2)"
            spread = float(w @ (x.stored - mean.number) ** 2)
            real = spread > _NO_SPREAD * n.number * mean.number**2
            squares = Formula(f"IF({text}>{_NO_SPREAD:G}*{n}*{mean}^2,{text},0)", spread * real)
            return n, mean, working.step(f"{term.name}: squares", squares)

        n, mean, squares = summed(used, stored, ZERO)
        overall = f"IFERROR({squares}/({n}-({n}>1)),0)"
        by_class = [
            summed(f"{used}*({self.classes.cells}={c})", stored * (self.classes.stored == c), mean)
            for c in range(1, len(term.n) + 1)
        ]
        sizes = working.steps(f"{term.name}: each n", [each[0] for each in by_class])
        sums = working.steps(f"{term.name}: each squares", [each[2] for each in by_class])
        pooled = f"SUMPRODUCT(({sizes}>1)*{sums})"
        borrowed = f"IF({pooled}>0,{pooled}/SUMPRODUCT(({sizes}>1)*({sizes}-1)),{overall})"
        variances = []
        for label, (size, spread) in enumerate(zip(sizes, sums, strict=True)):
            self._require(size.number, term.n[label], label, f"values of '{term.name}'")
            if size.number:
                average = by_class[label][1].number
                self._require(average, term.average[label], label, f"as the mean of '{term.name}'")
            own = f"IF(AND({size}>1,{spread}>0),{spread}/({size}-1),{borrowed})"
            variances.append(Formula(f"IF({size}=0,{overall},{own})", term.variance[label]))
        return Moments(list(sizes), [each[1] for each in by_class], variances)

    def _write_table(self, parameters: Parameters, term: Lookup) -> None:
        block, ids = parameters.blocks[term.name], self.states[term.name]
        counted, used = np.zeros(term.n.shape), (ids.stored > 0) & (self.classes.stored > 0)
        cells = (ids.stored[used] - block.first, self.classes.stored[used] - 1)
        np.add.at(counted, tuple(each.astype(int) for each in cells), self.weights.stored[used])
        for (value, label), n in np.ndenumerate(counted):
            where = f"rows with '{term.name}' = '{term.values[value]}'"
            self._require(n, float(term.n[value, label]), label, where)
            among = f"{ids.cells},{block.ids[value]},{self.classes.cells},{label + 1}"
            block.put(value, label, block.raw, Formula(f"SUMIFS({self.weights.cells},{among})", n))
        if term.smoothed is not None:
            _write_smoothed(parameters.working, block)
        if term.expected is not None:
            _write_expected(block)
        if has_named_values(term):
            in_all = f"MMULT({block.cells(block.raw)},ROW(priors)^0)"
            k = Formula(f"MAX(1,SUMPRODUCT(--({in_all}>0)))", term.k)
            parameters.outcomes.put(parameters.columns[term.name], k)

    def _require(self, here: float, trained: float, label: int, what: str) -> None:
        if not math.isclose(here, trained, rel_tol=1e-9, abs_tol=1e-9):
            raise NbsqlError(
                f"The data are not the model's training rows: class "
                f"'{self.tables.classes.labels[label]}' has {count(here)} {what} in them, and "
                f"{count(trained)} in the model. Give those rows, or train on these."
            )


@dataclass(frozen=True, eq=False)
class _Axis:
    """One axis of a table: the only one, or one of a pair's two."""

    index: Index
    text: str
    """An array with the code on this axis of each of the table's cells, counting from 0."""
    codes: list[int]


def _write_smoothed(working: WorkingSheet, block: Block) -> None:
    axes = _axes(block)
    shares = [_shares(working, block, axis) for axis in axes]
    for (value, label), n in np.ndenumerate(block.figures[Figures.COUNTS]):
        taken = "*".join(each[axis.codes[value]] for axis, each in zip(axes, shares, strict=True))
        text = f"SUMPRODUCT({block.column(label, Figures.UNSMOOTHED)}*{taken})"
        block.put(value, label, Figures.COUNTS, Formula(text, float(n)))


def _write_expected(block: Block) -> None:
    """Write each cell's expected count: its row's total times its column's, over the class's."""
    axes = _axes(block)
    for (value, label), n in np.ndenumerate(block.figures[Figures.EXPECTED]):
        counts = block.column(label)
        margins = "*".join(f"SUMPRODUCT({counts}*({a.text}={a.codes[value]}))" for a in axes)
        text = f"IFERROR({margins}/SUM({counts}),0)"
        block.put(value, label, Figures.EXPECTED, Formula(text, float(n)))


def _axes(block: Block) -> list[_Axis]:
    assert isinstance(block.term, Lookup)
    index, code, codes = block.term.index, f"({block.id_cells}-{block.first})", list(block.ids)
    if not isinstance(index, Pair):
        return [_Axis(index, code, codes)]
    across = len(index.second.values)
    return [
        _Axis(index.first, f"INT({code}/{across})", [each // across for each in codes]),
        _Axis(index.second, f"MOD({code},{across})", [each % across for each in codes]),
    ]


def _shares(working: WorkingSheet, block: Block, axis: _Axis) -> list[str]:
    """For each value of an axis, an array with the share that it takes of every cell's rows.

    A bin shares its rows out among those near it in rank. A category or a gap keeps its own.
    """
    own = [f"({axis.text}={code})" for code in range(len(axis.index.values))]
    if not isinstance(axis.index, Edges):
        return own
    term, bins = block.term, len(axis.index.edges) + 1
    assert isinstance(term, Lookup)
    assert term.bandwidth
    rows = np.bincount(axis.codes, term.n.sum(axis=1))[:bins].astype(float)
    ranks = (rows.cumsum() - rows / 2) / rows.sum()
    reach = np.maximum(0, 1 - abs(ranks[:, None] - ranks) / term.bandwidth) @ rows
    stored = sharing(rows, term.bandwidth)

    counts = block.cells(Figures.UNSMOOTHED)
    n = working.steps(
        "rows", [Formula(f"SUMPRODUCT({counts}*{own[i]})", rows[i]) for i in range(bins)]
    )
    before = (f"(SUM({n.between(0, i + 1)})-{n[i]}/2)/SUM({n})" for i in range(bins))
    rank = working.steps("rank", map(Formula, before, ranks))

    def near(a: Span | Formula, b: Formula) -> str:
        closeness = f"(1-ABS({a}-{b})/{term.bandwidth!r})"
        return f"{closeness}*({closeness}>0)"

    sums = (f"SUMPRODUCT({n}*{near(rank, rank[j])})" for j in range(bins))
    total = working.steps("reach", map(Formula, sums, reach))
    # One cell more than there are bins, so that a gap finds a share of 0.
    order = working.steps("bin", range(bins + 1))
    for i in range(bins):
        shares = [
            Formula(f"IFERROR({n[i]}*{near(rank[i], rank[j])}/{total[j]},0)", stored[i, j])
            for j in range(bins)
        ]
        own[i] = f"LOOKUP({axis.text},{order},{working.steps('share', [*shares, 0])})"
    return own
