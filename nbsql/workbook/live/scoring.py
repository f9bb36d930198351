"""Formulas that score an encoded row: its log likelihoods, its posteriors and its prediction."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import assert_never

import numpy as np

from nbsql.model.derived import TIE, DerivedTables
from nbsql.model.terms import Curve, Floats, Lookup, Term, Words
from nbsql.workbook.contents import Case
from nbsql.workbook.formulas import (
    BLANK,
    DASH,
    IMPOSSIBLE,
    ZERO,
    Span,
    Working,
    choose,
    constant,
    log_cell,
    step,
    steps,
)
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.cells import State
from nbsql.workbook.live.encoding import EncodedRow
from nbsql.workbook.live.lookups import Figures, gather
from nbsql.workbook.live.parameters import ClassNumber, has_costs, log_density, smooth

_DEAD_END = "Every class is impossible, since each has a factor of 0."
_UNSURE = "No prediction: every posterior is below the minimum confidence."


@dataclass(frozen=True, eq=False)
class Answer:
    """References to the working cells that score a row, with their results."""

    row: EncodedRow
    term_logs: "Logs"
    ready: Formula
    """Whether formulas can give nbsql's answer. If not, the logs and posteriors are blank."""
    logs: Sequence[Formula]
    log_cells: Span
    log_evidence: Formula
    posteriors: Sequence[Formula]
    posterior_cells: Span
    choice: Formula
    """The predicted class, counting from 1, or 0."""
    note: Formula

    def if_chosen(self, formula: Formula, otherwise: Formula | None = None) -> Formula:
        chosen = f"{self.choice.text}>0", self.choice.whole
        return choose(*chosen, formula, otherwise or BLANK)

    @property
    def prediction(self) -> Formula:
        label = self.row.parameters.tables.classes.labels[self.choice.whole - 1]
        return self.if_chosen(Formula(f"INDEX(classes,{self.choice.text})", label))

    def posterior(self, label: ClassNumber) -> Formula:
        """A class's posterior, or a dash."""
        share, cell = (
            self.posteriors[label.index].result,
            f"INDEX({self.posterior_cells},{label.text})",
        )
        return choose(f"ISNUMBER({cell})", share != "", Formula(cell, share), constant(DASH))

    @property
    def confidence(self) -> Formula:
        """The posterior of the prediction."""
        share = self.posteriors[self.choice.whole - 1].result
        return self.if_chosen(Formula(f"INDEX({self.posterior_cells},{self.choice.text})", share))


def calculate(working: Working, row: EncodedRow, condition: str, case: Case | None) -> Answer:
    """Score a row while a condition holds. As written, the row holds `case` or is empty."""
    tables, term_logs = row.parameters.tables, Logs.of(working, row)
    active = step(working, "active", Formula(f"AND({condition})", case is not None))
    scored = case if row.worst.whole >= State.UNSEEN else None
    ready = Formula(f"AND({active.text},{row.worst.text}>={State.UNSEEN:d})", bool(scored))
    ready = step(working, "ready", ready)

    stored = scored.logs if scored else np.zeros(len(tables.classes.labels))
    products = (
        choose(ready.text, scored, log_cell(term_logs.of_class(label), log), BLANK)
        for label, log in zip(row.parameters.classes, stored, strict=True)
    )
    log_cells, logs = steps(working, "log of product", [replace(p, array=True) for p in products])
    possible = bool(scored) and stored.max() > IMPOSSIBLE
    # Shifting by the largest log keeps the sum from underflowing.
    highest = max(float(stored.max()), IMPOSSIBLE)
    top = step(working, "largest log", Formula(f"MAX({log_cells})", highest)).text
    alive = f"AND({ready.text},{top}>{IMPOSSIBLE:G})"
    shifted = float(np.exp(stored - highest).sum()) if possible else 0.0
    total = Formula(f"IF({alive},SUMPRODUCT(EXP({log_cells}-{top})),0)", shifted)
    summed = step(working, "sum", total).text
    log_evidence = Formula(
        f"IF({summed}>0,{top}+LN({summed}),{IMPOSSIBLE:G})",
        highest + float(np.log(shifted)) if possible else IMPOSSIBLE,
    )
    shares = scored.posteriors if scored and possible else None
    posterior_cells, posteriors = steps(
        working,
        "posterior",
        [
            Formula(
                f'IF({summed}>0,EXP({log.text}-{top})/{summed},"")',
                "" if shares is None else float(shares[c]),
            )
            for c, log in enumerate(logs)
        ],
    )

    decision = scored.decision if scored else -1
    chosen = _decide(working, tables, posterior_cells, shares, f"{summed}>0")
    choice = step(working, "choice", Formula(chosen, decision + 1))

    note = row.remark()
    if tables.settings.min_confidence:
        unsure = f"AND({summed}>0,{choice.text}=0)"
        note = choose(unsure, possible and decision < 0, constant(_UNSURE), note)
    dead_end = constant(_DEAD_END + " Raise alpha to smooth." * (not tables.given))
    note = choose(f"AND({ready.text},{summed}=0)", scored and not possible, dead_end, note)
    note = choose(active.text, case, note, BLANK)
    return Answer(
        row, term_logs, ready, logs, log_cells, log_evidence,
        posteriors, posterior_cells, choice, note,
    )  # fmt: skip


def _decide(
    working: Working, tables: DerivedTables, posteriors: Span, shares: Floats | None, possible: str
) -> str:
    """The number of the class to predict, or 0."""
    classes, best = tables.classes, f"{posteriors}>=MAX({posteriors})-{TIE:G}"
    if has_costs(tables):
        assert classes.costs is not None
        expected = working.take("expected cost", posteriors.size).fill(
            Formula(
                f'IF({possible},SUMPRODUCT({posteriors},INDEX(costs,{label + 1},0)),"")',
                "" if shares is None else float(shares @ classes.costs[:, label]),
            )
            for label in range(posteriors.size)
        )
        best = f"{expected}<=MIN({expected})+{TIE:G}*MAX(costs)"
    choice = f"MATCH(SUMPRODUCT(MAX(({best})*preference)),preference,0)"
    if classes.threshold is not None:
        assert classes.positive is not None
        reached = f"{posteriors[classes.positive]}>=threshold-{TIE:G}"
        choice = f"IF({reached},{classes.positive + 1},{2 - classes.positive})"
    if tables.settings.min_confidence:
        choice = f"IF(MAX({posteriors})<min_confidence-{TIE:G},0,{choice})"
    return f"IF({possible},{choice},0)"


@dataclass(frozen=True, eq=False)
class Logs:
    """The logs of a row's likelihoods: all of one class's in one formula, or each by itself."""

    row: EncodedRow
    texts: Span
    """For each class, each text term's log likelihood, which is too long a formula to repeat."""
    stored: Sequence[Formula]

    @classmethod
    def of(cls, working: Working, row: EncodedRow) -> "Logs":
        logs = []
        for label, term in product(row.parameters.classes, row.parameters.texts):
            found = row.documents[term.name].log(label)
            logs.append(_if_used(row.state(term.name), found))
        return cls(row, *steps(working, "log of each text", logs))

    def of_term(self, term: Term, label: ClassNumber) -> Formula:
        """A term's log, before its power: IMPOSSIBLE for a likelihood of 0, and 0 if not used."""
        parameters, state = self.row.parameters, self.row.state(term.name)
        match term:
            case Lookup():
                p = parameters.likelihood(term, state, label).decimal()
                found = Formula(f"LN({p.text})", math.log(p.number) if p.number else IMPOSSIBLE)
            case Curve():
                mean, variance = parameters.curve(term, label)
                x = self.row.quantities[term.name].x
                found = log_density(term, label.index, x, mean.text, variance.text)
            case Words():
                size, at = len(parameters.texts), parameters.texts.index(term)
                cell = f"INDEX({self.texts},({label.text}-1)*{size}+{at + 1})"
                return Formula(cell, self.stored[label.index * size + at].result)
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
            return f"INDEX({cells},{label.text},0)"

        terms = range(len(parameters.lookups))
        if terms:
            ids, k = (
                str(each.between(0, terms.stop)) for each in (row.state_cells, parameters.outcomes)
            )
            out_of = of_label(parameters.totals, terms)
            if parameters.has_pairs:
                out_of += "+" + gather(ids, label.text, Figures.EXPECTED)
            alpha = of_label(parameters.alphas, terms) if parameters.alphas else "alpha"
            yield terms, f"LN({smooth(gather(ids, label.text), out_of, k, alpha)})"
        for family, curves in groupby(parameters.curves, lambda term: term.family):
            terms, before = (
                range(terms.stop, terms.stop + len(list(curves))),
                len(parameters.lookups),
            )
            x = row.number_cells.between(terms.start - before, terms.stop - before)
            mean, variance = (
                of_label(parameters.means, terms),
                of_label(parameters.variances, terms),
            )
            yield terms, family.cell_log_density.format(x=x, mean=mean, variance=variance)
        if size := len(parameters.texts):
            logs = ":".join(f"INDEX({self.texts},{label.text}*{size}-{n})" for n in (size - 1, 0))
            if label.text.isdigit():
                logs = str(self.texts.between(label.index * size, (label.index + 1) * size))
            yield range(terms.stop, terms.stop + size), f"{logs}+LN(1*({logs}>{IMPOSSIBLE:G}))"

    def raised(self, terms: range, logs: str) -> str:
        """An array with some terms' logs times their powers, and 0 for each that is not used."""
        states = self.row.state_cells.between(terms.start, terms.stop)
        if not self.row.parameters.powered:
            return f"IF({states}>0,{logs},0)"
        powers = self.row.parameters.powers.between(terms.start, terms.stop)
        return f"IF(({states}>0)*({powers}>0),{powers}*({logs}),0)"


def _if_used(state: Formula, log: Formula) -> Formula:
    return choose(f"{state.text}>0", state.whole > 0, log_cell(log.text, log.number), ZERO)
