"""The logs of a row's likelihoods: all of one class's in one formula, or each by itself."""

from dataclasses import dataclass
from itertools import groupby
from typing import assert_never

import numpy as np

from nbsql.model.bayes import log
from nbsql.model.terms import Curve, Lookup, Term, Words
from nbsql.workbook.formulas import IMPOSSIBLE, choose, log_cell
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.likelihood import laplace, log_density
from nbsql.workbook.live.parameters import ClassNumber, Parameters
from nbsql.workbook.live.rows import ReadRow
from nbsql.workbook.live.strip import Span, Strip, steps
from nbsql.workbook.live.tallies import Figures, gather
from nbsql.workbook.live.texts import masked_log


def every_class(parameters: Parameters) -> list[ClassNumber]:
    return [ClassNumber(c, str(c + 1)) for c in range(len(parameters.tables.classes.labels))]


@dataclass(frozen=True, eq=False)
class Logs:
    row: ReadRow
    texts: dict[str, tuple[Span, list[Formula]]]
    """Each text's log likelihood in every class, which is too long a formula to repeat."""

    @classmethod
    def of(cls, strip: Strip, row: ReadRow) -> "Logs":
        texts = {}
        for name, document in row.documents.items():
            logs = [document.log(label) for label in every_class(row.parameters)]
            used = [_if_used(row.state(name), log_cell(each.text, each.number)) for each in logs]
            texts[name] = steps(strip, f"{name}: log", used)
        return cls(row, texts)

    def of_term(self, term: Term, label: ClassNumber) -> Formula:
        """Before its power. It is IMPOSSIBLE for a likelihood of 0, and 0 for a term not used."""
        return _if_used(self.row.state(term.name), self.of_used_term(term, label))

    def of_used_term(self, term: Term, label: ClassNumber) -> Formula:
        parameters, state = self.row.parameters, self.row.state(term.name)
        match term:
            case Lookup():
                p = parameters.likelihood(term, state, label).decimal()
                found = Formula(f"LN({p.text})", float(log(np.array(p.number))))
            case Curve():
                mean, variance = parameters.curve(term, label)
                x = self.row.quantities[term.name].x
                found = log_density(term, label.index, x, mean.text, variance.text)
            case Words():
                cells, logs = self.texts[term.name]
                return Formula(f"INDEX({cells},{label.text})", logs[label.index].result)
            case _:
                assert_never(term)
        return log_cell(found.text, found.number)

    def of_class(self, label: int) -> str:
        """An array formula for the log of a class's product. Where that is 0, it is an error."""
        parameters = self.row.parameters
        parts = [f"LN({parameters.start(label)})", *self._lookups(label), *self._curves(label)]
        for term in parameters.texts:
            power, cell = parameters.power(term).text, self.texts[term.name][0][label]
            parts.append(f"IF({power}>0,{power}*{cell}+LN(1*({cell}>{IMPOSSIBLE:G})),0)")
        return "+".join(parts)

    def _lookups(self, label: int) -> list[str]:
        parameters, size = self.row.parameters, len(self.row.parameters.lookups)
        if not size:
            return []
        ids, total = str(self.row.state_cells.between(0, size)), parameters.totals[label]
        out_of = str(total.between(0, size))
        if parameters.has_pairs:
            out_of += "+" + gather(ids, str(label + 1), Figures.EXPECTED)
        p = laplace(gather(ids, str(label + 1)), out_of, str(parameters.outcomes.between(0, size)))
        return [masked_log(p, *self._mask_and_powers(0, size))]

    def _curves(self, label: int) -> list[str]:
        parameters, parts, start = self.row.parameters, [], len(self.row.parameters.lookups)
        for family, terms in groupby(parameters.curves, lambda term: term.family):
            stop, before = start + len(list(terms)), len(parameters.lookups)
            logs = family.cell_log_density.format(
                x=self.row.number_cells.between(start - before, stop - before),
                mean=parameters.means[label].between(start, stop),
                variance=parameters.variances[label].between(start, stop),
            )
            mask, powers = self._mask_and_powers(start, stop)
            parts.append(f"SUM(IF({mask},{powers}*({logs}),0))")
            start = stop
        return parts

    def _mask_and_powers(self, start: int, stop: int) -> tuple[str, str]:
        used = f"({self.row.state_cells.between(start, stop)}>0)"
        if not self.row.parameters.powered:
            return used, "1"
        powers = self.row.parameters.powers.between(start, stop)
        return f"({used}*({powers}>0))", str(powers)


def _if_used(state: Formula, formula: Formula) -> Formula:
    return choose(f"{state.text}>0", state.whole > 0, formula, Formula("0", 0.0))
