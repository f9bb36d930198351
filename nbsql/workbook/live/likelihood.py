"""One count's probability in the forms that the slides write it, and one number's density."""

import math
from dataclasses import dataclass

import numpy as np

from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Curve, Floats, Lookup, Words
from nbsql.workbook.formulas import choose, joined, number_text, rounded
from nbsql.workbook.grid import Formula

Counted = Lookup | Words


def numerators(term: Counted) -> Floats:
    return term.counted if isinstance(term, Lookup) else term.n


def laplace(n: str, total: str, k: str) -> str:
    """The Laplace correction, with 0/0 as 1/k. It has no IF, so it works on whole ranges."""
    added = f"(alpha+({total}+alpha=0))"
    return f"(({n}+{added})/({total}+{added}*{k}))"


def log_density(term: Curve, label: int, x: Formula, mean: str, variance: str) -> Formula:
    """The log of a class's curve at `x`. Where the curve is 0, it is an error."""
    curve, d = term.quadratic, x.number - term.quadratic.centre[label]
    log = curve.constant[label] + (d and d * (curve.linear[label] + d * curve.square[label]))
    if term.family.of_counts:
        log -= math.lgamma(x.number + 1) if x.number > -1 else np.inf
    text = term.family.cell_log_density.format(x=x.text, mean=mean, variance=variance)
    return Formula(f"({text})", float(log))


@dataclass(frozen=True)
class Likelihood:
    tables: DerivedTables
    term: Counted
    value: int
    """The index of the value or word whose results are stored."""
    label: int
    n: str
    total: str
    k: str

    def decimal(self) -> Formula:
        corrected = f"({self.n}+alpha)/({self.total}+alpha*{self.k})"
        text = self.n if self.tables.given else f"IF({self.total}+alpha=0,1/{self.k},{corrected})"
        return Formula(text, float(self.term.probability[self.value, self.label]))

    def original(self) -> Formula:
        """3/9"""
        return joined("{}/{}", self._shown(self.count()), self._shown(self._total))

    def corrected(self) -> Formula:
        """4/12"""
        top = Formula(f"{self.n}+alpha", self.count().number + self.tables.settings.alpha)
        return self._unless_alpha_is_0(joined("{}/{}", self._shown(top), self._denominator()))

    def worked(self) -> Formula:
        """(3+1)/(9+3) for a value and (3+1)/12 for a word, or 3/9 while alpha is 0."""
        if self.tables.given:
            return self.decimal()
        alpha = self.tables.settings.alpha
        top = self._shown(self.count()), Formula("alpha", number_text(alpha))
        if isinstance(self.term, Words):
            return self._unless_alpha_is_0(joined("({}+{})/{}", *top, self._denominator()))
        added = Formula(f"alpha*{self.k}", number_text(alpha * self.term.k))
        fraction = joined("({}+{})/({}+{})", *top, self._shown(self._total), added)
        return self._unless_alpha_is_0(fraction)

    def count(self) -> Formula:
        return Formula(self.n, float(numerators(self.term)[self.value, self.label]))

    @property
    def _total(self) -> Formula:
        totals = self.term.out_of[self.value] if isinstance(self.term, Lookup) else self.term.total
        return Formula(self.total, float(totals[self.label]))

    def _shown(self, number: Formula) -> Formula:
        """Weighted counts keep four places, and those that are shared out or expected, two."""
        term = self.term
        shared = isinstance(term, Lookup) and not (term.smoothed is None and term.expected is None)
        return rounded(number, 2 if shared else 4)

    def _denominator(self) -> Formula:
        total = self._total.number + self.tables.settings.alpha * self.term.k
        return self._shown(Formula(f"{self.total}+alpha*{self.k}", total))

    def _unless_alpha_is_0(self, fraction: Formula) -> Formula:
        even = Formula(f'"1/"&{self.k}', f"1/{self.term.k}")
        bare = choose(f"{self.total}=0", not self._total.number, even, self.original())
        return choose("alpha=0", self.tables.settings.alpha == 0, bare, fraction)
