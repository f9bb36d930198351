"""Formulas that score an encoded row: its log likelihoods, its posteriors and its prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import assert_never

import numpy as np

from nbsql.model.bayes import log
from nbsql.model.derived import TIE, DerivedTables
from nbsql.model.terms import Curve, Floats, Lookup, Term, Words
from nbsql.workbook.contents import Case
from nbsql.workbook.formulas import (
    BLANK,
    DASH,
    IMPOSSIBLE,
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
from nbsql.workbook.live.encoding import EncodedRow, masked_log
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
        choose(ready.text, scored, log_cell(term_logs.of_class(c), log), BLANK)
        for c, log in enumerate(stored)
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
            logs.append(_if_used(row.state(term.name), log_cell(found.text, found.number)))
        return cls(row, *steps(working, "log of each text", logs))

    def of_term(self, term: Term, label: ClassNumber) -> Formula:
        """A term's log, before its power: IMPOSSIBLE for a likelihood of 0, and 0 if not used."""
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
                size, at = len(parameters.texts), parameters.texts.index(term)
                cell = f"INDEX({self.texts},({label.text}-1)*{size}+{at + 1})"
                return Formula(cell, self.stored[label.index * size + at].result)
            case _:
                assert_never(term)
        return log_cell(found.text, found.number)

    def of_class(self, label: int) -> str:
        """An array formula for the log of a class's product. Where that is 0, it is an error."""
        parameters = self.row.parameters
        parts = [f"LN({parameters.start(label)})", *self._lookups(label), *self._curves(label)]
        if size := len(parameters.texts):
            logs, stop = self.texts.between(label * size, (label + 1) * size), len(parameters.terms)
            mask, powers = self._mask_and_powers(stop - size, stop)
            parts.append(f"SUM(IF({mask},{powers}*{logs}+LN(1*({logs}>{IMPOSSIBLE:G})),0))")
        return "+".join(parts)

    def _lookups(self, label: int) -> list[str]:
        parameters, size = self.row.parameters, len(self.row.parameters.lookups)
        if not size:
            return []
        ids, total = str(self.row.state_cells.between(0, size)), parameters.totals[label]
        out_of = str(total.between(0, size))
        if parameters.has_pairs:
            out_of += "+" + gather(ids, str(label + 1), Figures.EXPECTED)
        alpha = str(parameters.alphas[label].between(0, size)) if parameters.alphas else "alpha"
        p = smooth(
            gather(ids, str(label + 1)), out_of, str(parameters.outcomes.between(0, size)), alpha
        )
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
