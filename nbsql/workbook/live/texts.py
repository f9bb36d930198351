"""Formulas that find a text's words in the vocabulary, and add up their logs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbsql.model.bayes import log
from nbsql.model.terms import Floats, Words
from nbsql.workbook.formulas import choose
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.keys import KeyList
from nbsql.workbook.live.likelihood import laplace
from nbsql.workbook.live.matching import State
from nbsql.workbook.live.parameters import ClassNumber, Parameters
from nbsql.workbook.live.splitting import SplitText
from nbsql.workbook.live.strip import Span, Strip
from nbsql.workbook.live.tallies import gather


@dataclass(frozen=True, eq=False)
class Document:
    parameters: Parameters
    term: Words
    ids: Span
    """Per word, its id or state. Unless every use counts, a repeat is MISSING."""
    found: Sequence[int]
    """The stored results of `ids`."""

    @cached_property
    def present(self) -> list[int]:
        """The index in the vocabulary of each word that counts."""
        return [self.parameters.tallies[self.term.name].index(id) for id in self.found if id > 0]

    def state(self, split: SplitText) -> Formula:
        cut = f"MIN({self.ids})={State.LEFT_OUT:d}", State.LEFT_OUT in self.found
        return choose(*cut, Formula(f"{State.LEFT_OUT:d}", int(State.LEFT_OUT)), split.state)

    def log(self, label: ClassNumber) -> Formula:
        """The log of the text's likelihood. Where that is 0, it is an error."""
        parts = [self.present_log(label)]
        if self.term.rule == "bernoulli":
            parts.append(self.absent_log(label))
        return Formula("+".join(part.text for part in parts), sum(part.number for part in parts))

    def present_log(self, label: ClassNumber) -> Formula:
        """The sum of ln p over the known words."""
        text = masked_log(self._probabilities(label), f"({self.ids}>0)")
        total = float(log(self._stored(label)).sum())
        if self.term.rule == "damped":
            text += f'/SQRT(MAX(1,COUNTIF({self.ids},">0")))'
            total /= math.sqrt(max(1, len(self.present)))
        return Formula(text, total)

    def absent_log(self, label: ClassNumber) -> Formula:
        """The sum of ln(1 − p) over the rest of the vocabulary: over all, less those present."""
        p, absence = self._probabilities(label), self.parameters.absences[self.term.name]
        present = masked_log(f"(1-{p}+({p}=1))", f"({self.ids}>0)")
        possible = f"INDEX({absence.certain},{label.text})=SUMPRODUCT(({self.ids}>0)*({p}=1))"
        weights, stored = self.parameters.weights[self.term.name], self._stored(label)
        total = weights.start[label.index] - np.log1p(-stored[stored < 1]).sum()
        lacking = weights.required[:, label.index].sum() > (stored == 1).sum()
        return Formula(
            f"INDEX({absence.logs},{label.text})-{present}+LN(IF({possible},1,0))",
            -math.inf if lacking else float(total),
        )

    def strongest(self, label: ClassNumber, rival: ClassNumber) -> Formula:
        """The known word that most favours one class over another."""
        ours, theirs = (f"LN({self._probabilities(each)}+1E-99)" for each in (label, rival))
        odds = f"(ROUND({ours}-{theirs},9)+999)*({self.ids}>0)"
        word = f"INDEX(labels,INDEX({self.ids},MATCH(MAX({odds}),{odds},0)))"
        stored = np.log(self._stored(label) + 1e-99) - np.log(self._stored(rival) + 1e-99)
        best = self.term.words[self.present[stored.round(9).argmax()]] if self.present else ""
        return Formula(f'IF(MAX({self.ids})>0,{word},"")', best)

    def _probabilities(self, label: ClassNumber) -> str:
        total = f"INDEX(totals,{label.text},{self.parameters.columns[self.term.name] + 1})"
        return laplace(gather(str(self.ids), label.text), total, str(self.term.k))

    def _stored(self, label: ClassNumber) -> Floats:
        return self.term.probability[self.present, label.index]


def masked_log(factors: str, mask: str, powers: str = "1") -> str:
    """The sum of the logs of those factors for which the mask is 1, each times its power."""
    return f"SUMPRODUCT({powers}*LN({factors}*{mask}+(1-{mask})))"


def look_up(strip: Strip, parameters: Parameters, term: Words, split: SplitText) -> Document:
    cells, grams = split.of(term.lengths)
    ids, (keys,) = strip.take(f"{term.name}: ids", cells.size), parameters.tallies[term.name].keys
    once = term.rule != "multinomial"
    found: list[int] = []
    seen = {""}
    for place, gram in enumerate(grams):
        word = cells[place]
        search = _search(keys, word)
        if once and place:
            search = f"IF(SUMPRODUCT(--EXACT({cells.between(0, place)},{word}))>0,0,{search})"
        found.append(0 if gram in seen else keys.ids.get(gram, int(keys.unknown)))
        ids.put(place, Formula(f'IF({word}="",0,{search})', found[-1]))
        if once:
            seen.add(gram)
    return Document(parameters, term, ids, found)


def _search(keys: KeyList, word: str) -> str:
    """MATCH is quick, but takes ß for ss and fails past 255 characters, so EXACT has the say."""
    words, ids, unknown = *keys.names, int(keys.unknown)
    match = f"MATCH({word},{words},0)"
    quick = f"IF(EXACT(INDEX({words},{match}),{word}),INDEX({ids},{match}),NA())"
    slow = f"SUMPRODUCT(EXACT({words},{word})*({ids}-({unknown})))+({unknown})"
    return f"IFERROR({quick},IF(AND(LEN({word})<256,ISNA({match})),{unknown},{slow}))"
