"""What favours a row's prediction over its nearest rival, term by term."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nbsql.model.figures import OPEN_ENDS
from nbsql.workbook.evidence import spelling
from nbsql.workbook.formulas import choose, constant, joined, significant
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.calculation import Answer
from nbsql.workbook.live.parameters import ClassNumber
from nbsql.workbook.live.strip import Span, Strip, step, steps

# Logs are rounded before they are ranked, so that equal ones keep their order in any engine.
_PLACES = 8


@dataclass(frozen=True, eq=False)
class Pulls:
    answer: Answer
    rival: ClassNumber
    cells: Span
    each: Sequence[Formula]
    """Per term, the log odds that it adds for the prediction. They are 0 while there is none."""
    words: tuple[Span, Sequence[Formula]]
    """Per text, the word that pulls hardest."""

    def strongest(self, strip: Strip) -> Formula:
        """The reason that counts most."""
        if not self.each:
            return constant("")
        best = int(np.argmax([pull.number for pull in self.each]))
        place = Formula(f"MATCH(MAX({self.cells}),{self.cells},0)", best + 1)
        return self.reason(step(strip, "strongest", place))

    def at(self, place: Formula) -> Formula:
        return Formula(f"INDEX({self.cells},{place.text})", self.each[place.whole - 1].result)

    def reason(self, place: Formula) -> Formula:
        """The name and value of the term at a place counted from 1, if it pulls the right way."""
        name = self.answer.row.parameters.features[place.whole - 1]
        said = joined("{} = {}", Formula(f"INDEX(features,{place.text})", name), self._value(place))
        for long, short in OPEN_ENDS.items():
            shortened = str(said.result).replace(long, short)
            said = Formula(f'SUBSTITUTE({said.text},"{long}","{short}")', shortened)
        pull = self.at(place)
        return choose(f"{pull.text}>0", pull.number > 0, said, constant(""))

    def _value(self, place: Formula) -> Formula:
        row, at = self.answer.row, place.whole - 1
        parameters, value = row.parameters, constant("")
        lookups, curves = len(parameters.lookups), len(parameters.curves)
        if parameters.texts:
            cells, words = self.words
            word = words[max(0, at - lookups - curves)].result
            value = Formula(f"INDEX({cells},{place.text}-{lookups + curves})", word)
        if curves:
            x = row.quantities[parameters.curves[np.clip(at - lookups, 0, curves - 1)].name].x
            x = significant(
                Formula(f"INDEX({row.number_cells},{place.text}-{lookups})", x.result), 8
            )
            value = choose(f"{place.text}<={lookups + curves}", at < lookups + curves, x, value)
        if lookups:
            term = parameters.lookups[min(at, lookups - 1)]
            index = parameters.tallies[term.name].index(row.state(term.name).whole)
            label = Formula(
                f"INDEX(labels,INDEX({row.state_cells},{place.text}))",
                spelling(parameters.tables, term.values, index),
            )
            value = choose(f"{place.text}<={lookups}", at < lookups, label, value)
        return value


def weigh(strip: Strip, answer: Answer) -> Pulls:
    parameters, choice, nothing = answer.row.parameters, answer.choice, Formula("0", 0)
    chosen = ClassNumber(choice.whole - 1, choice.text)
    logs = [round(log.number, _PLACES) if choice.whole else 0 for log in answer.logs]
    logs[chosen.index] = -np.inf
    others = f"IF(class_order={choice.text},-1E+307,ROUND({answer.log_cells},{_PLACES}))"
    next_best = Formula(f"MATCH(MAX({others}),{others},0)", int(np.argmax(logs)) + 1)
    number = step(strip, "rival", replace(answer.if_chosen(next_best, nothing), array=True))
    rival = ClassNumber(number.whole - 1, number.text)

    pulls = []
    for term in parameters.terms:
        ours, theirs = (answer.term_logs.of_used_term(term, each) for each in (chosen, rival))
        power, state = parameters.power(term), answer.row.state(term.name)
        pull = Formula(
            f"ROUND({power.text}*({ours.text}-{theirs.text}),{_PLACES})",
            round(power.number * (ours.number - theirs.number), _PLACES),
        )
        counts = f"{choice.text}*{state.text}>0", choice.whole * state.whole > 0
        pulls.append(choose(*counts, pull, nothing))
    words = [
        replace(answer.if_chosen(document.strongest(chosen, rival)), array=True)
        for document in answer.row.documents.values()
    ]
    return Pulls(answer, rival, *steps(strip, "pull", pulls), steps(strip, "strongest word", words))


def ranking(strip: Strip, label: str, scores: Sequence[Formula], count: int) -> list[Formula]:
    """The places, counting from 1, of the few largest scores."""
    stored = [round(s.result, _PLACES) if isinstance(s.result, float | int) else 0 for s in scores]
    cells = strip.take(f"{label}: score", len(scores)).fill(
        Formula(f"ROUND(N({score.text}),{_PLACES})", result)
        for score, result in zip(scores, stored, strict=True)
    )
    order = np.argsort(-np.array(stored), kind="stable")
    ranks = strip.take(f"{label}: rank", len(scores)).fill(
        Formula(
            f"SUMPRODUCT(({cells}>{cells[i]})"
            f"+({cells}={cells[i]})*(COLUMN({cells})<=COLUMN({cells[i]})))",
            rank + 1,
        )
        for i, rank in enumerate(np.argsort(order).tolist())
    )
    firsts = enumerate(order[:count].tolist(), 1)
    return steps(strip, label, [Formula(f"MATCH({n},{ranks},0)", i + 1) for n, i in firsts])[1]
