"""Formulas for a row's reasons: the evidence that favours its prediction over the nearest rival.

The rule is the scorer's. A column's log odds are those of its own terms, and half those of each
pair that it is in. A text, or a category value that training never saw, gives its words and word
pairs instead, and a word's log odds include those of its letters.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nbsql.engine.arrays import Floats
from nbsql.model.figures import OPEN_ENDS
from nbsql.model.terms import GAP, Keys, Lookup, Term
from nbsql.workbook import limits
from nbsql.workbook.contents import own_terms
from nbsql.workbook.formulas import (
    BLANK,
    IMPOSSIBLE,
    RANKED_DECIMALS,
    ZERO,
    Span,
    Working,
    choose,
    constant,
    joined,
    pick,
    significant,
)
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.encoding import Document, EncodedRow
from nbsql.workbook.live.parameters import ClassNumber, Parameters
from nbsql.workbook.live.scoring import Answer

# Added to a token's likelihood, so that one of 0 has a log.
_TINY = 1e-99


@dataclass(frozen=True, eq=False)
class Reasons:
    answer: Answer
    rival: ClassNumber
    by_term: Mapping[str, Formula]
    """Each term's log odds for the prediction. They are 0 while there is none."""
    cells: Span
    """The log odds of each candidate: every input, and then every text's words and pairs."""
    values: Span
    """Each input's value, as a reason states it."""

    def strongest(self, working: Working, count: int) -> list[tuple[Formula, Formula]]:
        """The few strongest reasons and their log odds. One that is not above 0 is blank."""
        return [
            (choose(self.cells.at(position) > 0, self._phrase(position)), self.cells.at(position))
            for position in working.largest("reason", self.cells, count)
        ]

    def _phrase(self, position: Formula) -> Formula:
        """The candidate at a position, as in `outlook = Sunny`."""
        row = self.answer.row
        names = list(row.entries)
        start = len(names)
        name = Formula(f"INDEX(inputs,{position})", names[position.index % start])
        said = joined("{} = {}", name, self.values.at(position))
        for long, short in OPEN_ENDS.items():
            shortened = str(said.result).replace(long, short)
            said = Formula(f'SUBSTITUTE({said},"{long}","{short}")', shortened)
        for column, terms in row.parameters.text_columns.items():
            grams = row.documents[terms[0].name].split.grams
            name = pick("inputs", constant(names.index(column) + 1), names)
            gram = grams.at(Formula(f"{position}-{start}", position.whole - start))
            said = choose(position > start, joined("{} = {}", name, gram), said)
            start += grams.size
        return said


def find_reasons(working: Working, answer: Answer) -> Reasons:
    """Write the working cells with the log odds of every candidate reason."""
    row, parameters, chosen = answer.row, answer.row.parameters, answer.choice
    (rival,) = working.largest("rival", answer.logs, excluded=[chosen])
    by_term = _term_odds(working, answer, rival)
    texts = {
        name: [row.documents[term.name] for term in terms]
        for name, terms in parameters.text_columns.items()
    }
    sizes = [documents[0].split.grams.size for documents in texts.values()]
    start = len(row.entries)
    cells = working.take("log odds of each reason", start + sum(sizes)).fill(
        choose(_is_read_as_words(row, name), ZERO, odds) if name in texts else odds
        for name, odds in by_column(parameters, by_term).items()
    )
    for (name, documents), size in zip(texts.items(), sizes, strict=True):
        as_words = _is_read_as_words(row, name)
        wanted = Formula(f"{chosen}*({as_words})", chosen.whole * as_words.whole)
        _fill_odds(
            cells.between(start, start + size), *_gram_odds(documents, chosen, rival), wanted
        )
        start += size
    values = (_value(row, name, terms) for name, terms in own_terms(parameters.tables).items())
    return Reasons(answer, rival, by_term, cells, working.steps("value", values))


def by_column(parameters: Parameters, by_term: Mapping[str, Formula]) -> dict[str, Formula]:
    """Each input's log odds: those of its own terms, and half those of its pairs."""
    sums = {each.name: ZERO for each in parameters.tables.inputs}
    for term in parameters.factors:
        odds, size = by_term[term.name], len(term.columns)
        for name in term.columns:
            text = f"{sums[name]}+{odds}/{size}"
            sums[name] = Formula(text, sums[name].number + odds.number / size)
    return sums


def _term_odds(working: Working, answer: Answer, rival: ClassNumber) -> dict[str, Formula]:
    """Write each term's log odds for the prediction against a rival, and return them by name."""
    logs, terms, chosen = answer.term_logs, answer.row.parameters.terms, answer.choice
    found: dict[str, Formula] = {}
    for (some, ours), (_, theirs) in zip(logs.arrays(chosen), logs.arrays(rival), strict=True):
        odds = logs.raised(some, f"IFERROR({ours},{IMPOSSIBLE:G})-IFERROR({theirs},{IMPOSSIBLE:G})")
        stored = (
            term.power * (logs.of_term(term, chosen).number - logs.of_term(term, rival).number)
            for term in terms[some.start : some.stop]
        )
        cells = working.take("log odds of each term", len(some))
        _fill_odds(cells, odds, stored, chosen)
        found |= {terms[at].name: cell for at, cell in zip(some, cells, strict=True)}
    return found


def _fill_odds(cells: Span, odds: str, stored: Iterable[float], chosen: Formula) -> None:
    """Fill cells with an array of log odds while `chosen` is above 0, and otherwise with 0."""
    results = (
        [round(float(s), RANKED_DECIMALS) for s in stored] if chosen.whole else [0] * cells.size
    )
    cells.fill_array(f"IF({chosen}>0,ROUND({odds},{RANKED_DECIMALS}),0)", results)


def _is_read_as_words(row: EncodedRow, name: str) -> Formula:
    """Whether a column that has word tables gives its words as reasons, and not its value."""
    if not any(term.name == name for term in row.parameters.lookups):
        return Formula("TRUE", True)
    return row.state(name) <= 0


def _gram_odds(
    documents: Sequence[Document], chosen: ClassNumber, rival: ClassNumber
) -> tuple[str, Floats]:
    """An array with the log odds of each word and word pair of one text, and its results."""
    split = documents[0].split
    grams, parts, results = split.grams, [], np.zeros(split.grams.size)
    for document in documents:
        term, damping = document.term, document.damping()
        power = document.parameters.power(term)
        ours, theirs = (f"({document.factors(each)}+{_TINY:G})" for each in (chosen, rival))
        odds = f"{power}/{damping}*{document.known}*LN({ours}/{theirs})"
        stored = np.log(document.stored_factors(chosen) + _TINY)
        stored -= np.log(document.stored_factors(rival) + _TINY)
        stored *= power.number / damping.number
        # Each token goes to one cell of `grams`: its own, or for a run of letters its word's.
        tokens, own = f"ROW(Working!$A$1:$A${document.ids.size})", split.grams_of(term)
        targets, numbers = f"{tokens}+{own.start}", [at + 1 for at in own]
        if term.letters:
            targets, numbers = split.word_numbers(tokens), split.stored_word_numbers
        np.add.at(results, np.array(numbers, int) - 1, stored[: len(numbers)])
        if term.letters or len(own) < grams.size:
            odds = f"MMULT({odds},1*({targets}={grams.positions}))"
        parts.append(odds)
    text = "+".join(parts)
    if documents[0].term.repeats:
        # A word that is used several times is one reason, at its first use.
        first = f"IFERROR(1*(MATCH({grams},{grams},0)={grams.positions}),1)"
        text = f"({text})*{first}*IFERROR(COUNTIF({grams},{grams}),1)"
        uses = Counter(grams.results)
        results *= [uses.pop(gram, 0) for gram in grams.results]
    return text, results


def _value(row: EncodedRow, name: str, terms: Sequence[Term]) -> Formula:
    """An input's value in a reason: a category, a bin, a date's parts or a number."""
    parts = []
    for term in terms:
        if isinstance(term, Lookup) and (term.power or isinstance(term.index, Keys)):
            id = row.state(term.name)
            parts.append(choose(id > 0, joined(", {}", row.value(term))))
    if parts:
        listed = joined("{}" * len(parts), *parts)
        return Formula(f"MID({listed},3,{limits.CELL_CHARACTERS})", str(listed.result)[2:])
    if name in row.quantities:
        known, number = row.quantities[name].known, significant(row.quantities[name].x, 8)
        shown = Formula(f'{number}&""', number.result)
        return choose(known, shown, constant(GAP))
    return BLANK
