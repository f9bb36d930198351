"""The lectures' arithmetic as formulas, in functions that Excel 2016 and LibreOffice share."""

import math
from dataclasses import dataclass

from nbsql.core.derived import DerivedTables
from nbsql.core.terms import Lookup, Words
from nbsql.workbook.grid import Formula

# A cell cannot hold minus infinity, so this stands for the log of 0.
IMPOSSIBLE = -1e300
DASH = "–"
_LOG_RANGE, _LOG_LIMIT = 690, 1e9


def number_text(value: float) -> str:
    """A number as `&` writes it."""
    return f"{value:.15f}".rstrip("0").rstrip(".") if 0 < value < 1e-4 else f"{value:.15g}"


def rounded(number: Formula) -> Formula:
    """A count as text for a fraction. Weighted counts are cut to four places."""
    assert isinstance(number.result, float | int)
    text = number.text if float(number.result).is_integer() else f"ROUND({number.text},4)"
    return Formula(text, number_text(round(number.result, 4)))


def outcomes(tables: DerivedTables, term: Lookup | Words) -> int:
    """k: how many times alpha is added to a class's total."""
    if isinstance(term, Lookup):
        return len(term.values)
    return len(term.words) if tables.settings.text_model == "multinomial" else 2


def smoothed(n: str, total: str, k: str) -> str:
    """The Laplace correction, with 0/0 as 1/k. It has no IF, so it works on whole ranges."""
    added = f"(alpha+({total}+alpha=0))"
    return f"(({n}+{added})/({total}+{added}*{k}))"


@dataclass(frozen=True)
class Likelihood:
    """One count's probability, in the forms that the slides write it."""

    tables: DerivedTables
    term: Lookup | Words
    value: int
    """The index of the value or word whose results are stored."""
    label: int
    n: str
    total: str
    k: str

    def decimal(self) -> Formula:
        plain = f"({self.n}+alpha)/({self.total}+alpha*{self.k})"
        text = plain if self.term.total.all() else smoothed(self.n, self.total, self.k)
        return Formula(text, float(self.term.probability[self.value, self.label]))

    def original(self) -> Formula:
        """3/9"""
        return joined("{}/{}", self._count(), self._total())

    def corrected(self) -> Formula:
        """4/12"""
        n = self.term.n[self.value, self.label] + self.tables.settings.alpha
        fraction = joined("{}/{}", rounded(Formula(f"({self.n}+alpha)", n)), self._denominator())
        return self._unless_alpha_is_0(fraction)

    def worked(self) -> Formula:
        """(3+1)/(9+3) for a value and (3+1)/12 for a word, or 3/9 while alpha is 0."""
        alpha = self.tables.settings.alpha
        top = self._count(), Formula("alpha", number_text(alpha))
        if isinstance(self.term, Words):
            return self._unless_alpha_is_0(joined("({}+{})/{}", *top, self._denominator()))
        added = Formula(f"alpha*{self.k}", number_text(alpha * outcomes(self.tables, self.term)))
        return self._unless_alpha_is_0(joined("({}+{})/({}+{})", *top, self._total(), added))

    def _count(self) -> Formula:
        return rounded(Formula(self.n, self.term.n[self.value, self.label]))

    def _total(self) -> Formula:
        return rounded(Formula(self.total, self.term.total[self.label]))

    def _denominator(self) -> Formula:
        added = self.tables.settings.alpha * outcomes(self.tables, self.term)
        return rounded(
            Formula(f"({self.total}+alpha*{self.k})", self.term.total[self.label] + added)
        )

    def _unless_alpha_is_0(self, fraction: Formula) -> Formula:
        bare = self.original()
        if not self.term.total.all():
            even = Formula(f'"1/"&{self.k}', f"1/{outcomes(self.tables, self.term)}")
            bare = choose(f"{self.total}=0", not self.term.total[self.label], even, bare)
        return choose("alpha=0", self.tables.settings.alpha == 0, bare, fraction)


def joined(pattern: str, *parts: Formula) -> Formula:
    """Text with each `{}` filled from a formula whose result is text."""
    text = '"' + pattern.format(*(f'"&{part.text}&"' for part in parts)) + '"'
    text = text.removeprefix('""&').removesuffix('&""')
    return Formula(text, pattern.format(*(part.result for part in parts)))


def constant(text: str) -> Formula:
    """Some of nbsql's own words."""
    return Formula(f'"{text}"', text)


def choose(condition: str, holds: object, then: Formula, otherwise: Formula) -> Formula:
    """IF, given whether the condition holds in the workbook as it is written."""
    result = then.result if holds else otherwise.result
    return Formula(f"IF({condition},{then.text},{otherwise.text})", result)


def scientific(log: Formula) -> Formula:
    """The number with this natural log as text, such as 3.21E-412, however small it is."""
    assert isinstance(log.result, float)
    power, exponent = log.result / math.log(10), f"INT({log.text}/LN(10))"
    digits = number_text(round(10 ** (power % 1), 2))
    text = Formula(
        f'ROUND(10^({log.text}/LN(10)-{exponent}),2)&"E"&{exponent}',
        f"{digits}E{math.floor(power)}",
    )
    return choose(
        f"{log.text}<-{_LOG_LIMIT:.0f}", log.result < -_LOG_LIMIT, constant("nearly 0"), text
    )


def from_log(log: Formula, plain: str | None = None) -> Formula:
    """The number with this log, worked out by `plain`; as text where no cell could hold it."""
    assert isinstance(log.result, float)
    in_range = abs(log.result) < _LOG_RANGE
    number = Formula(plain or f"EXP({log.text})", math.exp(log.result) if in_range else None)
    beyond = choose(
        f"{log.text}<={IMPOSSIBLE:G}", log.result <= IMPOSSIBLE, Formula("0", 0), scientific(log)
    )
    return choose(f"ABS({log.text})<{_LOG_RANGE}", in_range, number, beyond)


def log_cell(expression: str, log: float) -> Formula:
    """A sum of logs, where LN(0) stands for an impossible class."""
    return Formula(f"IFERROR({expression},{IMPOSSIBLE:G})", max(float(log), IMPOSSIBLE))


def masked_log(factors: str, mask: str) -> str:
    """The sum of the logs of those factors for which another range is above 0."""
    return f"SUMPRODUCT(LN({factors}*({mask}>0)+({mask}<=0)))"


def gaussian_log(x: str, mean: str, variance: str) -> str:
    """The log of the normal density."""
    return f"(({x}-{mean})^2/{variance}+LN(2*PI()*{variance}))/(-2)"


def density(x: str, mean: str, variance: str) -> str:
    return f"NORMDIST({x},{mean},SQRT({variance}),FALSE)"
