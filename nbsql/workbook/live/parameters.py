"""The top of the hidden Working sheet: the model, laid out with its terms across the columns.

That way one SUMPRODUCT adds up the logs of any number of terms. Formulas reach the inputs by name:
`alpha`, `priors`, `given_priors`, `powers`, `classes`, `costs`, `threshold` and `min_confidence`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbsql.model.derived import DerivedTables, Input
from nbsql.model.formats import ColumnFormat
from nbsql.model.terms import Curve, Lookup, Pair, Term, Words, WordWeights
from nbsql.workbook.evidence import counts_gaps
from nbsql.workbook.grid import Formula, Value
from nbsql.workbook.live.alphabet import Alphabet, alphabet_for
from nbsql.workbook.live.keys import KeyList
from nbsql.workbook.live.likelihood import Counted, Likelihood, laplace
from nbsql.workbook.live.matching import MISSING, REMARKS, SKIP, TABBED
from nbsql.workbook.live.strip import Down, Span
from nbsql.workbook.live.tallies import Tally


@dataclass(frozen=True)
class ClassNumber:
    """A class, which may follow the evidence."""

    index: int
    """The class whose results are stored."""
    text: str
    """An expression for the class, counting from 1."""


@dataclass(frozen=True, eq=False)
class Absence:
    """Under `bernoulli`, what a text with no word at all would score, per class."""

    logs: Span
    """The sum of ln(1 − p) over the words whose p is below 1."""
    certain: Span
    """How many words have p = 1: a text that lacks any of them is impossible."""


def has_powers(tables: DerivedTables) -> bool:
    return tables.classes.offsets is not None or any(term.power != 1 for term in tables.terms)


class Parameters:
    """Writes those cells. Means and variances are left for the sheet that shows them."""

    def __init__(
        self,
        strip: Down,
        tables: DerivedTables,
        tallies: Mapping[str, Tally],
        class_keys: KeyList,
        *,
        follows_data: bool,
    ) -> None:
        self.tables, self.tallies, self.class_keys = tables, tallies, class_keys
        self.follows_data = follows_data
        """The counts, means and variances are formulas over the Data sheet."""
        self.powered = has_powers(tables)
        self.lookups = [term for term in tables.terms if isinstance(term, Lookup)]
        self.texts = [term for term in tables.terms if isinstance(term, Words)]
        curves = [term for term in tables.terms if isinstance(term, Curve)]
        self.curves = sorted(curves, key=lambda term: term.family.title)
        self.terms: list[Term] = [*self.lookups, *self.curves, *self.texts]
        """In the order of the columns here, and of a row's states."""
        self.columns = {term.name: column for column, term in enumerate(self.terms)}
        inputs = {each.name: each for each in tables.inputs if each.read_as in ("number", "date")}
        self.numbers = [inputs.pop(term.name) for term in self.curves] + list(inputs.values())
        """The inputs that are numbers or dates, those of the curves first."""

        size, width = len(self.terms), len(tables.classes.labels)
        self.features = [term.name for term in self.terms] + [each.name for each in self.numbers]
        constants: dict[str, Sequence[Value]] = {
            "features": self.features,
            "target": [tables.settings.target],
            "remarks": list(REMARKS.values()),
            "tabbed": [TABBED],
            "class_order": range(1, width + 1),
        }
        if self.alphabet:
            constants["letters"] = [self.alphabet.letters]
            constants["separators"] = [self.alphabet.separators]
        for name, values in constants.items():
            strip.name(name, len(values))[0].fill(values)
        strip.name("preference", width)[0].fill(self._preference(c) for c in range(width))
        for cells, prior in zip(
            strip.name("exported_priors", 1, width), tables.classes.priors, strict=True
        ):
            cells.put(0, prior)
        self.markers = _write_markers(strip, tables)
        self.ranges = {
            each.name: strip.take(f"{each.name}: range", 2).fill([each.low, each.high])
            for each in self.numbers
            if each.low is not None
        }
        self.powers = strip.take("powers", size)
        if self.powered:
            for position, term in enumerate(tables.terms, 1):
                power = Formula(f"N(INDEX(powers,{position}))", term.power)
                self.powers.put(self.columns[term.name], power)
        (self.outcomes,) = strip.name("outcomes", size)
        self.totals, self.means, self.variances = (
            strip.name(name, size, width) for name in ("totals", "means", "variances")
        )
        for tally in tallies.values():
            self._write_totals(tally)
        self.absences = {
            t.name: self._absence(strip, t) for t in self.texts if t.rule == "bernoulli"
        }
        self.weights = {term.name: WordWeights.of(term, term.rule) for term in self.texts}

    @cached_property
    def alphabet(self) -> Alphabet | None:
        return alphabet_for(self.texts) if self.texts else None

    @cached_property
    def has_pairs(self) -> bool:
        return any(isinstance(term.index, Pair) for term in self.lookups)

    def start(self, label: int) -> str:
        """A class's prior, times its offset."""
        offset = f"*INDEX(offsets,{label + 1})" * (self.tables.classes.offsets is not None)
        return f"INDEX(priors,{label + 1}){offset}"

    def power(self, term: Term) -> Formula:
        return Formula(self.powers[self.columns[term.name]] if self.powered else "1", term.power)

    def curve(self, term: Curve, label: ClassNumber) -> tuple[Formula, Formula]:
        """A class's mean and variance."""
        at = f"{label.text},{self.columns[term.name] + 1}"
        return (
            Formula(f"INDEX(means,{at})", float(term.mean[label.index])),
            Formula(f"INDEX(variances,{at})", float(term.variance[label.index])),
        )

    def likelihood(self, term: Counted, id: Formula, label: ClassNumber) -> Likelihood:
        """That of the value with this id."""
        column, value = self.columns[term.name], self.tallies[term.name].index(id.whole)
        total = f"INDEX(totals,{label.text},{column + 1})"
        if _is_pair(term):
            total = f"N(INDEX(expected,{id.text},{label.text}))"
        n = f"N(INDEX(counts,{id.text},{label.text}))"
        return Likelihood(self.tables, term, value, label.index, n, total, self.outcomes[column])

    def _write_totals(self, tally: Tally) -> None:
        """A pair's are 0, since each of its places has a denominator of its own."""
        term, column = tally.term, self.columns[tally.term.name]
        self.outcomes.put(column, term.k)
        summed = isinstance(term, Lookup) and tally.complete and not self.tables.given
        for label, total in enumerate(term.total.tolist()):
            cell = Formula(f"SUM({tally.column(label)})", total) if summed else total
            self.totals[label].put(column, 0 if _is_pair(term) else cell)

    def _preference(self, label: int) -> Formula:
        """A class's strength in a tie: the number of classes it would beat, and itself."""
        priors, prior = self.tables.classes.priors, f"INDEX(priors,{label + 1})"
        return Formula(
            f"SUMPRODUCT((priors<{prior})+(priors={prior})*(ROW(priors)>=ROW({prior})))",
            int((priors < priors[label]).sum() + (priors[label:] == priors[label]).sum()),
        )

    def _absence(self, strip: Down, term: Words) -> Absence:
        tally = self.tallies[term.name]
        logs = strip.take(f"{term.name}: log of no words", len(self.totals))
        certain = strip.take(f"{term.name}: certain words", len(self.totals))
        left_out = np.ones(len(term.n), bool)
        left_out[list(tally.ids)] = False
        for label, totals in enumerate(self.totals):
            p = laplace(tally.column(label), totals[self.columns[term.name]], "2")
            sure = term.probability[:, label] == 1
            each = np.log1p(-np.where(sure, 0, term.probability[:, label]))
            for cells, summed, values in (
                (logs, f"LN(1-{p}+({p}=1))", each),
                (certain, f"--({p}=1)", sure),
            ):
                text = f"SUMPRODUCT({summed})" if tally.ids else "0"
                if not tally.complete:
                    text += f"+{float(values[left_out].sum()):.17G}"
                cells.put(label, Formula(text, float(values.sum())))
        return Absence(logs, certain)


def _is_pair(term: Counted) -> bool:
    return isinstance(term, Lookup) and isinstance(term.index, Pair)


def _write_markers(
    strip: Down, tables: DerivedTables
) -> dict[str, tuple[str, tuple[str | float, ...]]]:
    """For each column, the name of the cells that list what marks a gap in it, and that list."""
    names: dict[tuple[str | float, ...], str] = {}
    markers = {}
    gapped = counts_gaps(tables)
    for column in (*tables.inputs, Input(tables.settings.target, "label")):
        listed = _markers(column) + (SKIP,) * (column.name in gapped)
        if listed not in names:
            names[listed] = f"gaps_{len(names) + 1}"
            strip.name(names[listed], len(listed))[0].fill(listed)
        markers[column.name] = names[listed], listed
    return markers


def _markers(column: Input) -> tuple[str | float, ...]:
    """One such as -999 is listed as a number too, which a locale may spell its own way."""
    column_format = column.column_format or ColumnFormat("text", missing=())
    return tuple(dict.fromkeys((*MISSING, *column_format.missing, *column_format.missing_numbers)))
