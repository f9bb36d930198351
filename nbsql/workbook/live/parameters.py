"""The model as formulas see it: its totals, pseudo-counts, priors and likelihoods.

The top of the hidden Working sheet has a column for each term, so that one SUMPRODUCT adds up the
logs of any number of terms. Formulas reach the inputs by name: `alpha`, `priors`, `given_priors`,
`powers`, `classes`, `costs`, `threshold` and `min_confidence`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nbsql.model.derived import DerivedTables, Input
from nbsql.model.formats import GAPS
from nbsql.model.terms import Curve, Lookup, Pair, Term, Words
from nbsql.workbook.contents import SKIP, counts_gaps
from nbsql.workbook.formulas import (
    Span,
    WorkingSheet,
    choose,
    constant,
    first_message,
    joined,
    number_text,
    pick,
    rounded,
    significant,
)
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.cells import REMARKS, TABBED, Markers
from nbsql.workbook.live.lookups import Block, Counted, Figures, KeyList, is_complement
from nbsql.workbook.live.tokens import alphabet_for

_OWN_ALPHA = (
    " Each class has its own alpha: that on Classify × its total / the classes' mean total."
)
ClassNumber = Formula
"""A class, counting from 1: a fixed one, or one that a formula picks, such as the prediction."""


class Parameters:
    """Writes the model's working cells. The sheet of curves fills in means and variances."""

    def __init__(
        self,
        working: WorkingSheet,
        tables: DerivedTables,
        blocks: Mapping[str, Block],
        class_keys: KeyList,
        *,
        follows_data: bool,
    ) -> None:
        self.working, self.tables = working, tables
        self.blocks, self.class_keys = blocks, class_keys
        self.follows_data = follows_data
        """Whether the counts, means and variances are formulas over the Data sheet."""
        self.powered = tables.classes.offsets is not None or any(t.power != 1 for t in tables.terms)
        self.factors = [term for term in tables.terms if term.power]
        """The terms that the calculation shows. The others only name a column's values."""
        self.lookups, self.texts = tables.lookups, tables.texts
        self.text_columns = {
            term.column: [each for each in self.texts if each.column == term.column]
            for term in self.texts
        }
        self.curves = sorted(tables.curves, key=lambda term: term.family.title)
        self.terms: list[Term] = [*self.lookups, *self.curves, *self.texts]
        """In the order of the columns here, and of a row's states."""
        self.columns = {term.name: column for column, term in enumerate(self.terms)}
        inputs = {each.name: each for each in tables.inputs if each.read_as in ("number", "date")}
        self.numbers = [inputs.pop(term.name) for term in self.curves] + list(inputs.values())
        """The inputs that are numbers or dates, those of the curves first."""

        size, width = len(self.terms), len(tables.classes.labels)
        self.classes: list[ClassNumber] = [constant(c + 1) for c in range(width)]
        self.has_pairs = any(isinstance(term.index, Pair) for term in self.lookups)
        self.features = [term.name for term in self.terms] + [each.name for each in self.numbers]
        working.name_row("features", self.features)
        working.name_row("inputs", [each.name for each in tables.inputs])
        working.name_row("target", [tables.settings.target])
        working.name_row("remarks", list(REMARKS.values()))
        working.name_row("tabbed", [TABBED])
        if self.texts:
            self.alphabet = alphabet_for(self.texts)
            working.name_row("letters", [self.alphabet.letters])
            working.name_row("separators", [self.alphabet.separators])
        working.name_row("preference", [self._preference(c) for c in range(width)])
        exported = working.name("exported_priors", 1, width)
        for cells, prior in zip(exported, tables.classes.priors, strict=True):
            cells.put(0, prior)
        self.markers = _write_markers(working, tables)
        self.ranges = {
            each.name: working.steps(f"{each.name}: range", [each.low, each.high])
            for each in self.numbers
            if each.low is not None
        }
        self.powers = working.steps("powers", [0] * size)
        if self.powered:
            for position, term in enumerate(self.factors, 1):
                power = Formula(f"N(INDEX(powers,{position}))", term.power)
                self.powers.put(self.columns[term.name], power)
        (self.outcomes,) = working.name("outcomes", size)
        self.totals, self.means, self.variances = (
            working.name(name, size, width) for name in ("totals", "means", "variances")
        )
        by_prior = tables.settings.smoothing == "prior"
        self.alphas = working.name("alphas", size, width) if by_prior else []
        """Each class's pseudo-count in each term, unless it is alpha itself."""
        self.smoothing_note = _OWN_ALPHA * bool(self.alphas)
        for term in self.terms:
            self._write_totals(term)
        self.absences = {t.name: self._absence(t) for t in self.texts if t.rule == "bernoulli"}
        working.name_row("problem", [_problem(self)])

    def is_short(self, column: str) -> bool:
        """Whether a text column is a category too, or has letters. Its tokens get less room."""
        category = any(e.name == column and e.read_as == "label" for e in self.tables.inputs)
        return category or any(term.letters for term in self.text_columns[column])

    def class_name(self, label: ClassNumber) -> Formula:
        return pick("classes", label, self.tables.classes.labels)

    def class_and_size(self, label: ClassNumber) -> Formula:
        """As in "Yes: 9"."""
        name = self.class_name(label)
        return name if self.tables.given else joined("{}: {}", name, self._size(label))

    def prior(self, label: ClassNumber) -> Formula:
        return pick("priors", label, self.tables.classes.priors)

    def prior_fraction(self, label: ClassNumber) -> Formula:
        """As in 9/14, unless priors are given."""
        if self.tables.given or self.tables.classes.priors_given:
            return constant("given")
        everyone = rounded(Formula("SUM(class_sizes)", self.tables.classes.n.sum()))
        share = joined("{}/{}", self._size(label), everyone)
        return choose(Formula("COUNT(given_priors)>0", False), constant("given"), share)

    def k(self, term: Counted) -> Formula:
        return self.outcomes[self.columns[term.name]]

    def start(self, label: int) -> str:
        """A class's prior, times its offset."""
        offset = f"*INDEX(offsets,{label + 1})" * (self.tables.classes.offsets is not None)
        return f"INDEX(priors,{label + 1}){offset}"

    def power(self, term: Term) -> Formula:
        return self.powers[self.columns[term.name]] if self.powered else constant(1)

    def alpha(self, term: Term, label: ClassNumber) -> Formula:
        """A class's pseudo-count in a term."""
        text = self._cell("alphas", term, label) if self.alphas else "alpha"
        return Formula(text, float(term.alpha[label.index]))

    def total(self, term: Counted, label: ClassNumber) -> Formula:
        """A class's denominator in a term that is not a pair, before alpha."""
        totals = term.out_of if isinstance(term, Words) else term.total
        return Formula(self._cell("totals", term, label), float(totals[label.index]))

    def curve(self, term: Curve, label: ClassNumber) -> tuple[Formula, Formula]:
        """A class's mean and variance."""
        return (
            Formula(self._cell("means", term, label), float(term.mean[label.index])),
            Formula(self._cell("variances", term, label), float(term.variance[label.index])),
        )

    def likelihood(self, term: Counted, id: Formula, label: ClassNumber) -> "Likelihood":
        """The likelihood of the value or token with this id."""
        value, total = self.blocks[term.name].index(id.whole), self.total(term, label)
        if isinstance(term, Lookup) and term.expected is not None:
            expected = float(term.expected[value, label.index])
            total = Formula(f"N(INDEX(expected,{id},{label}))", expected)
        n = f"N(INDEX(counts,{id},{label}))"
        if is_complement(term):
            n = f"(N(INDEX(every_sum,{id}+1))-{n})"
        alpha, k = self.alpha(term, label), self.k(term)
        return Likelihood(self.tables, term, value, label.index, n, total, alpha, k)

    def _size(self, label: ClassNumber) -> Formula:
        return rounded(pick("class_sizes", label, self.tables.classes.n))

    def _cell(self, table: str, term: Term, label: ClassNumber) -> str:
        return f"INDEX({table},{label},{self.columns[term.name] + 1})"

    def _write_totals(self, term: Term) -> None:
        """Write k, and each class's total and pseudo-count. A curve's total is its rows."""
        column, block = self.columns[term.name], self.blocks.get(term.name)
        pair = isinstance(term, Lookup) and isinstance(term.index, Pair)
        everyone = f"SUM(INDEX(totals,0,{column + 1}))"
        for label, cells in zip(self.classes, self.totals, strict=True):
            c, own = label.index, cells[column].text
            if isinstance(term, Curve):
                cells.put(column, term.n[c])
            elif block and pair:
                # Each cell of a pair has a denominator of its own, which formulas add to this 0.
                cells.put(column, 0)
                own, everyone = f"SUM({block.column(c)})", f"SUM({block.cells(Figures.COUNTS)})"
            elif block and isinstance(term, Lookup) and block.complete and not self.tables.given:
                cells.put(column, Formula(f"SUM({block.column(c)})", term.total[c]))
            else:
                cells.put(column, self.total(term, label).result)
            if self.alphas and (block or (isinstance(term, Curve) and term.family.of_counts)):
                shared = f"alpha*{len(self.classes)}*{own}/{everyone}"
                text = f"IF(ISNUMBER(alpha),IF({everyone}>0,{shared},alpha),0)"
                self.alphas[c].put(column, Formula(text, term.alpha[c]))
        if not isinstance(term, Curve):
            self.outcomes.put(column, term.k)

    def _preference(self, label: int) -> Formula:
        """A class's rank in a tie: one more than the number of classes that it would beat."""
        priors, prior = self.tables.classes.priors, f"INDEX(priors,{label + 1})"
        return Formula(
            f"SUMPRODUCT((priors<{prior})+(priors={prior})*(ROW(priors)>=ROW({prior})))",
            int((priors < priors[label]).sum() + (priors[label:] == priors[label]).sum()),
        )

    def _absence(self, term: Words) -> tuple[Span, Span]:
        """Write, per class, what a text with no word at all scores under `bernoulli`.

        That is the sum of ln(1 − p) over the words whose p is below 1, and the number of those
        whose p is 1. A text that lacks any of these is impossible.
        """
        block, working = self.blocks[term.name], self.working
        logs = working.take(f"{term.name}: log of no words", len(self.totals))
        certain = working.take(f"{term.name}: certain words", len(self.totals))
        left_out = np.ones(len(term.n), bool)
        left_out[list(block.ids)] = False
        for label, number in enumerate(self.classes):
            total, alpha = self.total(term, number), self.alpha(term, number)
            p = smooth(block.column(label), total.text, "2", alpha.text)
            sure = term.probability[:, label] == 1
            each = np.log1p(-np.where(sure, 0, term.probability[:, label]))
            for cells, summed, values in (
                (logs, f"LN(1-{p}+({p}=1))", each),
                (certain, f"--({p}=1)", sure),
            ):
                text = f"SUMPRODUCT({summed})" if block.ids else "0"
                if not block.complete:
                    text += f"+{float(values[left_out].sum()):.17G}"
                cells.put(label, Formula(text, float(values.sum())))
        return logs, certain


def _write_markers(working: WorkingSheet, tables: DerivedTables) -> dict[str, Markers]:
    """Each column's markers of a missing cell. Columns that have the same ones share a list."""
    lists: dict[tuple[str | float, ...], Markers] = {}
    markers, gapped = {}, counts_gaps(tables)
    for column in (*tables.inputs, Input(tables.settings.target, "label")):
        own = column.format
        # One such as -999 is listed as a number too, which a locale may spell its own way.
        listed: list[str | float] = ["", *GAPS, *own.missing, *own.missing_numbers]
        values = (*dict.fromkeys(listed), *[SKIP] * (column.name in gapped))
        if values not in lists:
            lists[values] = Markers(f"gaps_{len(lists) + 1}", values)
            working.name_row(lists[values].name, values)
        markers[column.name] = lists[values]
    return markers


def smooth(n: str, total: str, k: str, alpha: str) -> str:
    """(n + alpha) / (total + alpha k), with 0/0 as 1/k. It has no IF, so it works on ranges."""
    added = f"({alpha}+({total}+{alpha}=0))"
    return f"(({n}+{added})/({total}+{added}*{k}))"


def log_density(term: Curve, label: int, x: Formula, mean: Formula, variance: Formula) -> Formula:
    """The log of a class's curve at `x`. Where the curve is 0, it is an error."""
    curve, d = term.quadratic, x.number - term.quadratic.centre[label]
    log = curve.constant[label] + (d and d * (curve.linear[label] + d * curve.square[label]))
    if term.family.of_counts:
        log -= math.lgamma(x.number + 1) if x.number > -1 else np.inf
    text = term.family.cell_log_density.format(x=x, mean=mean, variance=variance)
    return Formula(f"({text})", float(log))


@dataclass(slots=True)
class Likelihood:
    """One value's likelihood in one class, in each form that the slides write it."""

    tables: DerivedTables
    term: Counted
    value: int
    """The index of the value or token whose results are stored."""
    label: int
    n: str
    """The count's cell. A sheet that shows the count points this at its own cell."""
    total: Formula
    alpha: Formula
    k: Formula

    def count(self) -> Formula:
        return Formula(self.n, float(self.term.counted[self.value, self.label]))

    def decimal(self) -> Formula:
        total, alpha = self.total, self.alpha
        text = f"IF({total}+{alpha}=0,1/{self.k},({self.n}+{alpha})/({total}+{alpha}*{self.k}))"
        factor = float(self.term.probability[self.value, self.label])
        likelihood = 1 / factor if is_complement(self.term) else factor
        return Formula(self.n if self.tables.given else text, likelihood)

    def original(self) -> Formula:
        """As in 3/9."""
        return joined("{}/{}", self._shown(self.count()), self._shown(self.total))

    def added(self) -> Formula:
        """The count with its pseudo-count."""
        return Formula(f"{self.n}+{self.alpha}", self.count().number + self.alpha.number)

    def corrected(self) -> Formula:
        """As in 4/12."""
        fraction = joined("{}/{}", self._shown(self.added()), self._shown(self.denominator()))
        return self._unless_alpha_is_0(fraction)

    def worked(self) -> Formula:
        """As in (3+1)/(9+3) for a value and (3+1)/12 for a word, or 3/9 while alpha is 0."""
        if self.tables.given:
            return self.decimal()
        top = self._shown(self.count()), self._shown_alpha(self.alpha)
        if isinstance(self.term, Words):
            fraction = joined("({}+{})/{}", *top, self._shown(self.denominator()))
        else:
            in_all = Formula(f"{self.alpha}*{self.k}", self.alpha.number * self.term.k)
            bottom = self._shown(self.total), self._shown_alpha(in_all)
            fraction = joined("({}+{})/({}+{})", *top, *bottom)
        return self._unless_alpha_is_0(fraction)

    def denominator(self) -> Formula:
        total = self.total.number + self.alpha.number * self.term.k
        return Formula(f"{self.total}+{self.alpha}*{self.k}", total)

    def _shown(self, number: Formula) -> Formula:
        """Weighted counts keep four decimals, and smoothed or expected ones three."""
        term = self.term
        shared = isinstance(term, Lookup) and not (term.smoothed is None and term.expected is None)
        return rounded(number, 3 if shared else 4)

    def _shown_alpha(self, number: Formula) -> Formula:
        if self.tables.settings.smoothing == "prior":
            return significant(number, 4)
        return Formula(number.text, number_text(number.number))

    def _unless_alpha_is_0(self, fraction: Formula) -> Formula:
        even = Formula(f'"1/"&{self.k}', f"1/{self.term.k}")
        bare = choose(self.total.equals(0), even, self.original())
        return choose(self.alpha.equals(0), bare, fraction)


def _problem(parameters: Parameters) -> Formula:
    """Why the settings that are typed on the sheets allow no answer, or else a blank."""
    tables = parameters.tables
    checks = {
        "OR(NOT(ISNUMBER(alpha)),N(alpha)<0)": "Alpha must be a number, 0 or more.",
        "OR(COUNT(given_priors)<COUNTA(given_priors),MIN(given_priors)<0)": (
            "A given prior must be a number from 0 to 1."
        ),
        "ABS(SUM(priors)-1)>0.000001": (
            "The priors must add up to 1. Clear one of the given priors, and it takes the rest."
        ),
    }
    if any(map(is_complement, parameters.texts)):
        checks["alpha=0"] = "Alpha must be above 0 under the complement rule."
    if parameters.powered and parameters.factors:
        checks["OR(COUNT(powers)<ROWS(powers),MIN(powers)<0)"] = "A power must be 0 or more."
    if size := len(parameters.curves) * len(tables.classes.labels):
        checks[f"COUNT(means,variances)<{2 * size}"] = "Every mean and variance must be a number."
    if any(term.family.cell_variance is None for term in parameters.curves):
        checks["MIN(variances)<=0"] = "Every variance must be above 0."
    if tables.given and parameters.lookups:
        checks[f"OR(MIN(counts)<0,{_largest_sum(parameters)}>1.000001)"] = (
            "A feature's probabilities must be 0 or more, and add up to 1 at most in each class."
        )
    if tables.classes.has_costs:
        checks["COUNT(costs)<ROWS(costs)^2"] = "Every cost on the Costs sheet must be a number."
    if tables.classes.threshold is not None:
        checks["NOT(ISNUMBER(threshold))"] = "The threshold must be a number from 0 to 1."
    if tables.settings.min_confidence:
        checks["ISTEXT(min_confidence)"] = "The minimum confidence must be a number from 0 to 1."
    if any(not parameters.blocks[name].complete for name in parameters.absences):
        alpha = tables.settings.alpha
        checks[f"alpha<>{alpha!r}"] = (
            f"The vocabulary is too large to keep here, so alpha must stay {number_text(alpha)}."
        )
    return first_message({condition: f'"{words}"' for condition, words in checks.items()})


def _largest_sum(parameters: Parameters) -> str:
    """The largest sum of a given feature's probabilities in a class."""
    rows = parameters.working.name("given_sums", len(parameters.lookups), len(parameters.totals))
    for label, cells in enumerate(rows):
        cells.fill(
            Formula(f"SUM({parameters.blocks[term.name].column(label)})", term.n[:, label].sum())
            for term in parameters.lookups
        )
    return "MAX(given_sums)"
