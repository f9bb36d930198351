"""Formulas that score an encoded row: its log likelihoods, its posteriors and its prediction."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from typing import assert_never

import numpy as np

from nbsql.model.derived import TIE, DerivedTables
from nbsql.model.terms import Curve, Lookup, Term, Words
from nbsql.workbook.contents import Case
from nbsql.workbook.formulas import (
    BLANK,
    DASHED,
    IMPOSSIBLE,
    ZERO,
    Span,
    Working,
    choose,
    constant,
    is_number,
    log_cell,
)
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.cells import State
from nbsql.workbook.live.encoding import EncodedRow
from nbsql.workbook.live.lookups import Figures, gather
from nbsql.workbook.live.parameters import ClassNumber, log_density, smooth

_DEAD_END = "Every class is impossible, since each has a factor of 0."
_SMOOTH = " Raise alpha to smooth."
_UNSURE = "No prediction: every posterior is below the minimum confidence."


@dataclass(frozen=True, eq=False)
class Answer:
    """References to the working cells that score a row, with their results."""

    row: EncodedRow
    term_logs: "Logs"
    ready: Formula
    """Whether formulas can give nbsql's answer. If not, the logs and posteriors are blank."""
    logs: Span
    log_evidence: Formula
    posteriors: Span
    choice: Formula
    """The predicted class, counting from 1, or 0."""
    note: Formula

    def if_chosen(self, formula: Formula, otherwise: Formula = BLANK) -> Formula:
        return choose(self.choice > 0, formula, otherwise)

    @property
    def prediction(self) -> Formula:
        return self.if_chosen(self.row.parameters.class_name(self.choice))

    @property
    def confidence(self) -> Formula:
        """The posterior of the prediction."""
        return self.if_chosen(self.posteriors.at(self.choice))

    def posterior(self, label: ClassNumber) -> Formula:
        """A class's posterior, or a dash."""
        share = self.posteriors.at(label)
        return choose(is_number(share), share, DASHED)


def calculate(working: Working, row: EncodedRow, condition: str, case: Case | None) -> Answer:
    """Score a row while a condition holds. As written, the row holds `case` or is empty."""
    tables, term_logs = row.parameters.tables, Logs(working, row)
    active = working.step("active", Formula(f"AND({condition})", case is not None))
    scored = case if row.worst.whole >= State.UNSEEN else None
    ready = Formula(f"AND({active},{row.worst}>={State.UNSEEN:d})", bool(scored))
    ready = working.step("ready", ready)

    stored = scored.logs if scored else np.zeros(len(tables.classes.labels))
    products = (
        choose(ready, log_cell(term_logs.of_class(label), log))
        for label, log in zip(row.parameters.classes, stored, strict=True)
    )
    logs = working.steps("log of product", (Formula(p.text, p.result, True) for p in products))
    possible = bool(scored) and stored.max() > IMPOSSIBLE
    # Shifting by the largest log keeps the sum from underflowing.
    highest = max(float(stored.max()), IMPOSSIBLE)
    top = working.step("largest log", Formula(f"MAX({logs})", highest))
    alive = f"AND({ready},{top}>{IMPOSSIBLE:G})"
    shifted = float(np.exp(stored - highest).sum()) if possible else 0.0
    total = Formula(f"IF({alive},SUMPRODUCT(EXP({logs}-{top})),0)", shifted)
    summed = working.step("sum", total)
    log_evidence = Formula(f"{top}+LN({summed})", highest + math.log(shifted or 1))
    log_evidence = choose(summed > 0, log_evidence, Formula(f"{IMPOSSIBLE:G}", IMPOSSIBLE))
    shares = (
        choose(summed > 0, Formula(f"EXP({log}-{top})/{summed}", share))
        for log, share in zip(logs, (scored.posteriors if scored else stored).tolist(), strict=True)
    )
    posteriors = working.steps("posterior", shares)
    chosen = _decide(working, tables, posteriors, summed > 0)
    choice = working.step("choice", Formula(chosen, scored.decision + 1 if scored else 0))

    note = row.remark()
    if tables.settings.min_confidence:
        unsure = Formula(f"AND({summed}>0,{choice}=0)", possible and not choice.result)
        note = choose(unsure, constant(_UNSURE), note)
    dead_end = Formula(f"AND({ready},{summed}=0)", ready.result and not possible)
    note = choose(dead_end, constant(_DEAD_END + _SMOOTH * (not tables.given)), note)
    note = choose(active, note)
    return Answer(row, term_logs, ready, logs, log_evidence, posteriors, choice, note)


def expected_cost(tables: DerivedTables, posteriors: Span, label: ClassNumber) -> Formula:
    """The expected cost of predicting a class."""
    assert tables.classes.costs is not None
    cost = tables.classes.costs[:, label.index] @ [share or 0 for share in posteriors.results]
    return Formula(f"SUMPRODUCT({posteriors},INDEX(costs,{label},0))", float(cost))


def _decide(working: Working, tables: DerivedTables, posteriors: Span, possible: Formula) -> str:
    """The number of the class to predict, or 0."""
    classes, best = tables.classes, f"{posteriors}>=MAX({posteriors})-{TIE:G}"
    if tables.classes.has_costs:
        costs = (expected_cost(tables, posteriors, constant(c + 1)) for c in range(posteriors.size))
        expected = working.steps("expected cost", (choose(possible, cost) for cost in costs))
        best = f"{expected}<=MIN({expected})+{TIE:G}*MAX(costs)"
    choice = f"MATCH(SUMPRODUCT(MAX(({best})*preference)),preference,0)"
    if classes.threshold is not None:
        assert classes.positive is not None
        reached = f"{posteriors[classes.positive]}>=threshold-{TIE:G}"
        choice = f"IF({reached},{classes.positive + 1},{2 - classes.positive})"
    if tables.settings.min_confidence:
        choice = f"IF(MAX({posteriors})<min_confidence-{TIE:G},0,{choice})"
    return f"IF({possible},{choice},0)"


class Logs:
    """The logs of a row's likelihoods: all of one class's in one formula, or each by itself."""

    def __init__(self, working: Working, row: EncodedRow) -> None:
        self.row = row
        logs = (
            _if_used(row.state(term.name), row.documents[term.name].log(label))
            for label, term in product(row.parameters.classes, row.parameters.texts)
        )
        self.texts = working.steps("log of each text", logs)
        """For each class, each text term's log likelihood, as its formula is long."""

    def of_term(self, term: Term, label: ClassNumber) -> Formula:
        """A term's log, before its power: IMPOSSIBLE for a likelihood of 0, and 0 if not used."""
        parameters, state = self.row.parameters, self.row.state(term.name)
        match term:
            case Lookup():
                p = parameters.likelihood(term, state, label).decimal()
                found = Formula(f"LN({p})", math.log(p.number) if p.number else IMPOSSIBLE)
            case Curve():
                mean, variance = parameters.curve(term, label)
                x = self.row.quantities[term.name].x
                found = log_density(term, label.index, x, mean, variance)
            case Words():
                size, at = len(parameters.texts), parameters.texts.index(term)
                position = Formula(f"({label}-1)*{size}+{at + 1}", label.index * size + at + 1)
                return self.texts.at(position)
            case _:
                assert_never(term)
        return _if_used(state, found)

    def of_class(self, label: ClassNumber) -> str:
        """An array formula for the log of a class's product. Where that is 0, it is an error."""
        sums = (f"SUM({self.raised(terms, logs)})" for terms, logs in self.arrays(label))
        return "+".join([f"LN({self.row.parameters.start(label.index)})", *sums])

    def arrays(self, label: ClassNumber) -> Iterator[tuple[range, str]]:
        """For the tables, each family of curves and the texts: which terms, and their logs."""
        row, parameters = self.row, self.row.parameters

        def of_label(table: Sequence[Span], terms: range) -> str:
            if label.text.isdigit():
                return str(table[label.index].between(terms.start, terms.stop))
            first = table[0].between(terms.start, terms.stop)
            cells = first.sheet.ref(first.row, first.column, len(table), first.size)
            return f"INDEX({cells},{label},0)"

        terms = range(len(parameters.lookups))
        if terms:
            ids = str(row.states.between(0, terms.stop))
            k = str(parameters.outcomes.between(0, terms.stop))
            out_of = of_label(parameters.totals, terms)
            if parameters.has_pairs:
                out_of += "+" + gather(ids, label.text, Figures.EXPECTED)
            alpha = of_label(parameters.alphas, terms) if parameters.alphas else "alpha"
            yield terms, f"LN({smooth(gather(ids, label.text), out_of, k, alpha)})"
        for family, curves in groupby(parameters.curves, lambda term: term.family):
            terms = range(terms.stop, terms.stop + len(list(curves)))
            before = len(parameters.lookups)
            x = row.number_cells.between(terms.start - before, terms.stop - before)
            mean = of_label(parameters.means, terms)
            variance = of_label(parameters.variances, terms)
            yield terms, family.cell_log_density.format(x=x, mean=mean, variance=variance)
        if size := len(parameters.texts):
            logs = ":".join(f"INDEX({self.texts},{label}*{size}-{n})" for n in (size - 1, 0))
            if label.text.isdigit():
                logs = str(self.texts.between(label.index * size, (label.index + 1) * size))
            yield range(terms.stop, terms.stop + size), f"{logs}+LN(1*({logs}>{IMPOSSIBLE:G}))"

    def raised(self, terms: range, logs: str) -> str:
        """An array with some terms' logs times their powers, and 0 for each that is not used."""
        states = self.row.states.between(terms.start, terms.stop)
        if not self.row.parameters.powered:
            return f"IF({states}>0,{logs},0)"
        powers = self.row.parameters.powers.between(terms.start, terms.stop)
        return f"IF(({states}>0)*({powers}>0),{powers}*({logs}),0)"


def _if_used(state: Formula, log: Formula) -> Formula:
    return choose(state > 0, log_cell(log.text, log.number), ZERO)
