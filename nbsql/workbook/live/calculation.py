"""One row of evidence, from its logs to a decision: the formulas behind Classify and Batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nbsql.model.derived import TIE, DerivedTables
from nbsql.model.terms import Floats
from nbsql.workbook.evidence import Case
from nbsql.workbook.formulas import IMPOSSIBLE, choose, constant, log_cell
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.logs import Logs
from nbsql.workbook.live.matching import State
from nbsql.workbook.live.rows import ReadRow
from nbsql.workbook.live.strip import Span, Strip, step, steps

_DEAD_END = "Every class is impossible, since each has a factor of 0."
_UNSURE = "No prediction: every posterior is below the minimum confidence."


@dataclass(frozen=True, eq=False)
class Answer:
    """Its formulas are references to working cells, with their results."""

    row: ReadRow
    term_logs: Logs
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
        return choose(*chosen, formula, otherwise or constant(""))

    @property
    def prediction(self) -> Formula:
        label = self.row.parameters.tables.classes.labels[self.choice.whole - 1]
        return self.if_chosen(Formula(f"INDEX(classes,{self.choice.text})", label))

    @property
    def confidence(self) -> Formula:
        """The posterior of the prediction."""
        share = self.posteriors[self.choice.whole - 1].result
        return self.if_chosen(Formula(f"INDEX({self.posterior_cells},{self.choice.text})", share))


def calculate(strip: Strip, row: ReadRow, condition: str, case: Case | None) -> Answer:
    """Write the working cells for a row that holds `case` or is empty, scored on a condition."""
    tables, term_logs = row.parameters.tables, Logs.of(strip, row)
    active = step(strip, "active", Formula(f"AND({condition})", case is not None))
    scored = case if row.worst.whole >= State.UNSEEN else None
    ready = Formula(f"AND({active.text},{row.worst.text}>={State.UNSEEN:d})", bool(scored))
    ready = step(strip, "ready", ready)

    stored = scored.logs if scored else np.zeros(len(tables.classes.labels))
    products = (
        choose(ready.text, scored, log_cell(term_logs.of_class(c), log), constant(""))
        for c, log in enumerate(stored)
    )
    log_cells, logs = steps(strip, "log of product", [replace(p, array=True) for p in products])
    possible = bool(scored) and stored.max() > IMPOSSIBLE
    # Shifting by the largest log keeps the sum from underflowing.
    highest = max(float(stored.max()), IMPOSSIBLE)
    top = step(strip, "largest log", Formula(f"MAX({log_cells})", highest)).text
    alive = f"AND({ready.text},{top}>{IMPOSSIBLE:G})"
    shifted = float(np.exp(stored - highest).sum()) if possible else 0.0
    total = Formula(f"IF({alive},SUMPRODUCT(EXP({log_cells}-{top})),0)", shifted)
    summed = step(strip, "sum", total).text
    log_evidence = Formula(
        f"IF({summed}>0,{top}+LN({summed}),{IMPOSSIBLE:G})",
        highest + float(np.log(shifted)) if possible else IMPOSSIBLE,
    )
    shares = scored.posteriors if scored and possible else None
    posterior_cells, posteriors = steps(
        strip,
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
    chosen = _decide(strip, tables, posterior_cells, shares, f"{summed}>0")
    choice = step(strip, "choice", Formula(chosen, decision + 1))

    note = row.remark()
    if tables.settings.min_confidence:
        unsure = f"AND({summed}>0,{choice.text}=0)"
        note = choose(unsure, possible and decision < 0, constant(_UNSURE), note)
    dead_end = constant(_DEAD_END + " Raise alpha to smooth." * (not tables.given))
    note = choose(f"AND({ready.text},{summed}=0)", scored and not possible, dead_end, note)
    note = choose(active.text, case, note, constant(""))
    return Answer(
        row, term_logs, ready, logs, log_cells, log_evidence,
        posteriors, posterior_cells, choice, note,
    )  # fmt: skip


def has_costs(tables: DerivedTables) -> bool:
    """A threshold's costs are left out, since the threshold itself is the input."""
    return tables.classes.costs is not None and tables.classes.threshold is None


def _decide(
    strip: Strip, tables: DerivedTables, posteriors: Span, shares: Floats | None, possible: str
) -> str:
    """The number of the class to predict, or 0."""
    classes, best = tables.classes, f"{posteriors}>=MAX({posteriors})-{TIE:G}"
    if has_costs(tables):
        assert classes.costs is not None
        expected = strip.take("expected cost", posteriors.size).fill(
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
