"""One row of evidence, from its cells to a decision: the formulas behind Classify and Batch."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nbsql.core.derived import TIE, DerivedTables
from nbsql.core.terms import Floats
from nbsql.workbook.evidence import Case
from nbsql.workbook.formulas import (
    IMPOSSIBLE,
    choose,
    constant,
    gaussian_log,
    log_cell,
    masked_log,
    smoothed,
)
from nbsql.workbook.grid import Formula, Value
from nbsql.workbook.live import texts, values
from nbsql.workbook.live.matching import REMARKS, State, remark
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.strip import Cells, Strip, add
from nbsql.workbook.live.texts import Document

_DEAD_END = "Every class is impossible, since each has a factor of 0. Raise alpha to smooth."
_UNSURE = "No prediction: every posterior is below the minimum confidence."


@dataclass(frozen=True)
class Source:
    """Where a row's evidence is."""

    cells: Mapping[str, str]
    """An expression for each feature's cell."""
    active: str
    """The condition under which the row is scored."""
    words: int
    """The most words that a text may have."""


@dataclass(frozen=True, eq=False)
class Reading:
    """Formulas here and in `Answer` are references to working cells, with their results."""

    states: Mapping[str, Formula]
    numbers: Mapping[str, Formula]
    documents: Mapping[str, Document]
    state_cells: Cells
    number_cells: Cells


@dataclass(frozen=True, eq=False)
class Answer:
    reading: Reading
    ready: Formula
    """Whether formulas can give nbsql's answer. If not, the logs and posteriors are blank."""
    logs: tuple[Formula, ...]
    log_cells: Cells
    log_evidence: Formula
    posteriors: tuple[Formula, ...]
    posterior_cells: Cells
    choice: Formula
    """The predicted class, counting from 1, or 0."""
    prediction: Formula
    note: Formula


def calculate(strip: Strip, parameters: Parameters, source: Source, case: Case | None) -> Answer:
    """Write the working cells for a row that holds `case`, or that is empty."""
    tables, labels = parameters.tables, parameters.tables.classes.labels

    def step(label: str, formula: Formula) -> Formula:
        return Formula(add(strip, label, formula), formula.result)

    def steps(label: str, formulas: list[Formula]) -> tuple[Cells, tuple[Formula, ...]]:
        cells = strip.take(label, len(formulas)).fill(formulas)
        return cells, tuple(Formula(cells[i], each.result) for i, each in enumerate(formulas))

    reading = _read(strip, parameters, source, case.cells if case else {})
    lowest = min((whole(state) for state in reading.states.values()), default=0)
    worst = step("worst state", Formula(f"MIN({reading.state_cells})", lowest))
    active = step("active", Formula(f"AND({source.active})", case is not None))
    scored = case if lowest >= State.UNSEEN else None
    ready = step(
        "ready", Formula(f"AND({active.text},{worst.text}>={State.UNSEEN:d})", bool(scored))
    )

    stored = scored.logs if scored else np.zeros(len(labels))
    log_cells, logs = steps(
        "log of product",
        [
            choose(ready.text, scored, log_cell(_log(parameters, reading, c), log), constant(""))
            for c, log in enumerate(stored)
        ],
    )
    possible = bool(scored) and stored.max() > IMPOSSIBLE
    # Shifting by the largest log keeps the sum from underflowing.
    highest = max(float(stored.max()), IMPOSSIBLE)
    top = step("largest log", Formula(f"MAX({log_cells})", highest))
    alive = f"AND({ready.text},{top.text}>{IMPOSSIBLE:G})"
    shifted = float(np.exp(stored - highest).sum()) if possible else 0.0
    total = step("sum", Formula(f"IF({alive},SUMPRODUCT(EXP({log_cells}-{top.text})),0)", shifted))
    log_evidence = Formula(
        f"IF({total.text}>0,{top.text}+LN({total.text}),{IMPOSSIBLE:G})",
        highest + float(np.log(shifted)) if possible else IMPOSSIBLE,
    )
    shares = scored.posteriors if scored and possible else None
    posterior_cells, posteriors = steps(
        "posterior",
        [
            Formula(
                f'IF({total.text}>0,EXP({log.text}-{top.text})/{total.text},"")',
                "" if shares is None else float(shares[c]),
            )
            for c, log in enumerate(logs)
        ],
    )

    decision = scored.decision if scored else -1
    chosen = _decide(strip, tables, posterior_cells, shares, f"{total.text}>0")
    choice = step("choice", Formula(chosen, decision + 1))
    name = Formula(f"INDEX(classes,{choice.text})", labels[decision])
    prediction = choose(f"{choice.text}>0", decision >= 0, name, constant(""))

    note = _remark(reading, worst)
    if tables.settings.min_confidence:
        unsure = f"AND({total.text}>0,{choice.text}=0)"
        note = choose(unsure, possible and decision < 0, constant(_UNSURE), note)
    dead_end = f"AND({ready.text},{total.text}=0)"
    note = choose(dead_end, scored and not possible, constant(_DEAD_END), note)
    note = choose(active.text, case, note, constant(""))
    return Answer(
        reading, ready, logs, log_cells, log_evidence, posteriors, posterior_cells,
        choice, prediction, note,
    )  # fmt: skip


def whole(formula: Formula) -> int:
    """The stored result of a cell that holds an id or a state."""
    assert isinstance(formula.result, int)
    return formula.result


def _read(
    strip: Strip, parameters: Parameters, source: Source, cells: Mapping[str, Value]
) -> Reading:
    states: dict[str, Formula] = {}
    for lookup in parameters.lookups:
        name, tally = lookup.name, parameters.tallies.features[lookup.name]
        given = source.cells[name], cells.get(name)
        if lookup.edges is None:
            states[name] = values.read_category(strip, parameters.tables, tally, *given)
        else:
            states[name] = values.read_bin(strip, tally, *given)

    x = strip.take("numbers", len(parameters.gaussians))
    numbers = {}
    for index, name in enumerate(term.name for term in parameters.gaussians):
        states[name] = values.read_number(
            strip, name, source.cells[name], cells.get(name), x, index
        )
        given_number = cells.get(name)
        numbers[name] = Formula(x[index], given_number if isinstance(given_number, float) else 0.0)

    documents = {}
    for words in parameters.texts:
        given = source.cells[words.name], cells.get(words.name)
        documents[words.name] = texts.read_text(strip, parameters, words, *given, source.words)
        states[words.name] = documents[words.name].state

    row = strip.take("states", max(1, len(states))).fill(states.values())
    placed = {name: Formula(row[i], state.result) for i, (name, state) in enumerate(states.items())}
    return Reading(placed, numbers, documents, row, x)


def _log(parameters: Parameters, reading: Reading, label: int) -> str:
    """The log of a class's prior times its likelihoods."""
    parts = [f"LN(INDEX(priors,{label + 1}))"]
    lookups, gaussians = len(parameters.lookups), len(parameters.gaussians)
    if lookups:
        ids = reading.state_cells.between(0, lookups)
        p = smoothed(
            parameters.tallies.gather(ids, label),
            parameters.totals[label].between(0, lookups),
            parameters.outcomes.between(0, lookups),
        )
        parts.append(masked_log(p, ids))
    if gaussians:
        used = reading.state_cells.between(lookups, lookups + gaussians)
        curves = str(parameters.means[label]), str(parameters.variances[label])
        parts.append(f"SUMPRODUCT(({used}>0)*{gaussian_log(str(reading.number_cells), *curves)})")
    for term in parameters.texts:
        ids_of_words, state = reading.documents[term.name].ids, reading.states[term.name].text
        parts.append(texts.text_log(parameters, term, ids_of_words, label, state))
    return "+".join(parts)


def _decide(
    strip: Strip, tables: DerivedTables, posteriors: Cells, shares: Floats | None, possible: str
) -> str:
    """The number of the class to predict, or 0."""
    best = f"{posteriors}>=MAX({posteriors})-{TIE:G}"
    if (costs := tables.classes.costs) is not None:
        expected = strip.take("expected cost", posteriors.size).fill(
            Formula(
                f'IF({possible},SUMPRODUCT({posteriors},INDEX(costs,{label + 1},0)),"")',
                "" if shares is None else float(shares @ costs[:, label]),
            )
            for label in range(posteriors.size)
        )
        best = f"{expected}<=MIN({expected})+{TIE:G}*MAX(costs)"
    choice = f"MATCH(SUMPRODUCT(MAX(({best})*preference)),preference,0)"
    if tables.settings.min_confidence:
        choice = f"IF(MAX({posteriors})<min_confidence-{TIE:G},0,{choice})"
    return f"IF({possible},{choice},0)"


def _remark(reading: Reading, worst: Formula) -> Formula:
    """The first feature in the worst state, and what is wrong with it."""
    if not reading.states:
        return constant("")
    names = [name for name, state in reading.states.items() if state.result == worst.result]
    cells = reading.state_cells
    alike = f"COUNTIF({cells},{worst.text})"
    others = choose(
        f"{alike}>1",
        len(names) > 1,
        Formula(f'" and "&({alike}-1)&" more"', f" and {len(names) - 1} more"),
        constant(""),
    )
    said = Formula(
        f'INDEX(features,MATCH({worst.text},{cells},0))&{others.text}&": "&{remark(worst.text)}',
        f"{names[0]}{others.result}: {REMARKS.get(State(min(whole(worst), 0)))}",
    )
    return choose(f"{worst.text}<0", whole(worst) < 0, said, constant(""))
