"""Formulas that encode one row: for every term, the id of the row's value or else a state.

A text has an id for each of its tokens, which its `Document` holds.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import assert_never

import numpy as np
from numpy.typing import NDArray

from nbsql.engine.arrays import Floats
from nbsql.model.bayes import log
from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Curve, DatePart, Edges, Keys, Lookup, Pair, Words
from nbsql.workbook.contents import moment_of, spelling
from nbsql.workbook.formulas import BLANK, IFNA, ZERO, Span, Working, choose, constant, joined
from nbsql.workbook.grid import Formula, Value
from nbsql.workbook.live.cells import (
    Entry,
    Quantity,
    State,
    lower,
    read_cell,
    read_quantity,
    remark,
)
from nbsql.workbook.live.lookups import Block, KeyList, gather, is_complement, key_of
from nbsql.workbook.live.parameters import ClassNumber, Parameters, smooth
from nbsql.workbook.live.tokens import SplitText, split_text


@dataclass(frozen=True, eq=False)
class EncodedRow:
    """References to one row's working cells, with their results."""

    parameters: Parameters
    states: Span
    """One for each of `Parameters.features`. A term counts where its state is above 0."""
    entries: Mapping[str, Entry]
    quantities: Mapping[str, Quantity]
    number_cells: Span
    documents: Mapping[str, "Document"]
    """By the name of their term."""
    worst: Formula

    def state(self, name: str) -> Formula:
        """The id or state of the term with this name."""
        return self.states[self.parameters.columns[name]]

    def value(self, term: Lookup) -> Formula:
        """The name of the row's value in a term, where it has an id."""
        id = self.state(term.name)
        index = self.parameters.blocks[term.name].index(id.whole)
        return Formula(f"INDEX(labels,{id})", spelling(self.parameters.tables, term.values, index))

    def remark(self, words: Formula | None = None) -> Formula:
        """The first feature in the worst state, and what is wrong with it."""
        worst, cells = self.worst, self.states
        if not self.parameters.features:
            return BLANK
        states = zip(self.parameters.features, cells.results, strict=True)
        names = [name for name, state in states if state == worst.result]
        first = Formula(f"INDEX(features,MATCH({worst},{cells},0))", names[0])
        others = Formula(f"(COUNTIF({cells},{worst})-1)", len(names) - 1)
        more = choose(others > 0, joined(" and {} more", others))
        said = joined("{}{}: {}", first, more, words or remark(worst))
        return choose(worst < 0, said)


def encode_row(
    working: Working,
    parameters: Parameters,
    sources: Mapping[str, str],
    typed: Mapping[str, Value],
    room: Mapping[str, int],
    *,
    training: bool = False,
) -> EncodedRow:
    """Read the cells at `sources`, with `room` for so many words in each text column.

    A row of `training` is not held against the counts and ranges, since it makes them.
    """
    tables, terms = parameters.tables, len(parameters.terms)
    entries = {
        name: read_cell(working, each, sources[name], typed.get(name), parameters.markers[name])
        for name, each in ((each.name, each) for each in tables.inputs)
    }
    cells = working.take("states", max(1, len(parameters.features)))
    numbers = working.take("numbers", len(parameters.numbers))
    quantities = {
        each.name: read_quantity(
            entries[each.name],
            numbers.between(i, i + 1),
            cells.between(terms + i, terms + i + 1),
            None if training else parameters.ranges.get(each.name),
        )
        for i, each in enumerate(parameters.numbers)
    }
    splits = {
        name: split_text(working, parameters.alphabet, entries[name], room[name], texts)
        for name, texts in parameters.text_columns.items()
    }

    documents = {}
    for column, term in enumerate(parameters.terms):
        match term:
            case Lookup():
                state = _find_id(working, tables, parameters.blocks[term.name], entries, quantities)
                if parameters.follows_data and not training and has_named_values(term):
                    state = _unless_emptied(working.step(f"{term.name}: id", state))
                if term.name in splits:
                    # A value that training never saw is still read, as words.
                    id = working.step(f"{term.name}: id", state)
                    state = choose(id.equals(State.UNSEEN), ZERO, id)
            case Curve():
                state = _curve_state(term, quantities[term.name])
            case Words():
                documents[term.name] = _look_up(working, parameters, term, splits[term.column])
                state = documents[term.name].state()
            case _:
                assert_never(term)
        cells.put(column, state)
    lowest = min(state or 0 for state in cells.results)
    worst = working.step("worst state", Formula(f"MIN({cells})", lowest))
    return EncodedRow(parameters, cells, entries, quantities, numbers, documents, worst)


def has_named_values(term: Lookup) -> bool:
    """Whether the term's values are those that training saw, as a bin's are not."""
    return isinstance(term.index, Keys | DatePart)


def _unless_emptied(id: Formula) -> Formula:
    """The id, or UNSEEN if no row of the Data sheet has that value any longer."""
    seen = f"IF(SUM(INDEX(counts,{id},0))>0,{id},{State.UNSEEN:d})"
    return Formula(f"IF({id}>0,{seen},{id})", id.result)


def _curve_state(term: Curve, quantity: Quantity) -> Formula:
    x, used = quantity.x.text, f"{State.USED:d}"
    if term.family.of_counts:
        used = f"IF({x}=INT(ABS({x})),{used},{State.NOT_A_COUNT:d})"
    return Formula(f"IF({quantity.known},{used},0)", quantity.known.whole)


def _find_id(
    working: Working,
    tables: DerivedTables,
    block: Block,
    entries: Mapping[str, Entry],
    quantities: Mapping[str, Quantity],
) -> Formula:
    """The id of the row's value in a term's table, or else its state."""

    def within(index: Keys | Edges | DatePart, keys: KeyList) -> Formula:
        entry = entries[index.column]
        match index:
            case Keys():
                return by_key(tables, keys, entry)
            case Edges():
                found = _by_edge(index, keys, quantities[index.column].x)
            case DatePart():
                found = _by_date(index, keys, quantities[index.column].x)
            case _:
                assert_never(index)
        # What is wrong with a number or a date is in a state of its own.
        state, known = quantities[index.column].state, quantities[index.column].known
        gap = choose(state.equals(0), entry.if_missing(keys.gap), ZERO)
        return choose(known, found, gap if keys.gap else ZERO)

    assert isinstance(block.term, Lookup)
    index = block.term.index
    if not isinstance(index, Pair):
        return within(index, block.keys[0])
    a, b = (
        working.step(f"{block.term.name}: axis", within(axis, keys))
        for axis, keys in zip(block.term.axes, block.keys, strict=True)
    )
    across = len(index.second.values)
    id = Formula(
        f"{block.first - 1}+({a}-1)*{across}+{b}",
        block.first - 1 + (a.whole - 1) * across + b.whole,
    )
    return choose(Formula(f"MIN({a},{b})>0", min(a.whole, b.whole) > 0), id, ZERO)


def by_key(tables: DerivedTables, keys: KeyList, entry: Entry) -> Formula:
    """A label's id. It uses EXACT, as MATCH ignores case and takes `*` and `?` for wildcards."""

    def fold(text: str) -> str:
        return text if tables.settings.case_sensitive else lower(text)

    text, unknown = entry.tidy.text, int(keys.unknown)
    key = fold(_without_zeros(text) if keys.has_integers else text)
    found = f"EXACT({keys.squeezed_cells},{key})*({keys.id_cells}+{-unknown})"
    if keys.has_spaces:
        # TRIM squeezes inner spaces too, so the key must also occur in the text as it was typed.
        typed = f"IF(ISTEXT({entry.source}),{entry.source},{text})"
        found += f"*ISNUMBER(FIND({keys.exact_cells},{fold(typed)}))"
    id = keys.ids.get(key_of(tables, str(entry.typed or "")), unknown)
    known = Formula(f"SUMPRODUCT({found})-{-unknown}", id)
    state = choose(entry.missing, entry.if_missing(keys.gap), known)
    if blank := keys.ids.get(""):
        state = choose(Formula(f'{text}=""', entry.tidy.result == ""), constant(blank), state)
    return Formula(f"IF(ISERROR({text}),{State.UNREADABLE:d},{state})", state.result)


def _by_edge(index: Edges, keys: KeyList, x: Formula) -> Formula:
    passed = f"SUMPRODUCT(--({keys.exact_cells}<={x}))" if len(index.edges) else "0"
    code = int(np.searchsorted(index.edges, x.number, side="right"))
    return Formula(f"{keys.first}+{passed}", keys.first + code)


def _by_date(index: DatePart, keys: KeyList, x: Formula) -> Formula:
    moment = moment_of(x.number)
    match index.part:
        case "month":
            text, number = f"MONTH({x})", moment.month
        case "weekday":
            text, number = f"WEEKDAY({x},2)", moment.isoweekday()
        case "hour":
            text, number = f"HOUR({x})", moment.hour
        case _:
            assert_never(index.part)
    id = keys.first + index.numbers.index(number) if number in index.numbers else State.UNSEEN
    code = f"MATCH({text},{keys.exact_cells},0)"
    return Formula(f"IFERROR({keys.first - 1}+{code},{State.UNSEEN:d})", int(id))


def _without_zeros(text: str) -> str:
    """The text, with 1.0 written as 1."""
    point = f'FIND(".",{text}&".")'
    whole, rest = f"LEFT({text},{point}-1)", f"MID({text},{point}+1,LEN({text}))"
    return f'IF(AND({rest}<>"",SUBSTITUTE({rest},"0","")="",ISNUMBER(-{whole})),{whole},{text})'


@dataclass(frozen=True, eq=False)
class Document:
    """One text's tokens, looked up in one term's vocabulary."""

    parameters: Parameters
    term: Words
    split: SplitText
    ids: Span
    """Per token, its id or state. Unless every use counts, a repeat is MISSING."""

    @property
    def known(self) -> str:
        """An array with 1 for each token that counts, and 0 for any other."""
        return f"({self.ids}>0)"

    def state(self) -> Formula:
        cut = Formula(f"MIN({self.ids})={State.LEFT_OUT:d}", State.LEFT_OUT in self.ids.results)
        return choose(cut, constant(State.LEFT_OUT), self.split.state)

    def uses(self, id: Formula) -> Formula:
        """How many tokens have this id or state."""
        return Formula(f"COUNTIF({self.ids},{id})", self.ids.results.count(id.result))

    def log(self, label: ClassNumber) -> Formula:
        """The log of the text's likelihood. Where that is 0, it is an error."""
        present = self.present_log(label)
        if self.term.rule != "bernoulli":
            return present
        absent = self.absent_log(label)
        return Formula(f"{present}+{absent}", present.number + absent.number)

    def present_log(self, label: ClassNumber) -> Formula:
        """The sum of the logs of the known tokens' factors."""
        summed, damping = masked_log(self.factors(label), self.known), self.damping()
        total = float(log(self.stored_factors(label)).sum())
        return Formula(f"{summed}/{damping}", total / damping.number)

    def absent_log(self, label: ClassNumber) -> Formula:
        """The sum of ln(1 − p) over the rest of the vocabulary: over all, less those present."""
        p, (logs, certain) = self.factors(label), self.parameters.absences[self.term.name]
        present = masked_log(f"(1-{p}+({p}=1))", self.known)
        possible = f"INDEX({certain},{label})=SUMPRODUCT({self.known}*({p}=1))"
        absent = np.delete(self.term.probability[:, label.index], self._indexes)
        return Formula(
            f"INDEX({logs},{label})-{present}+LN(IF({possible},1,0))",
            float(log(1 - absent).sum()),
        )

    def damping(self) -> Formula:
        """What the sum of the logs is divided by."""
        if self.term.rule != "damped":
            return constant(1)
        size = max(1, len(self._indexes))
        return Formula(f'SQRT(MAX(1,COUNTIF({self.ids},">0")))', math.sqrt(size))

    def factors(self, label: ClassNumber) -> str:
        """An array with each token's factor, which means something only where it is `known`."""
        parameters, term, n = self.parameters, self.term, gather(str(self.ids), label.text)
        total, alpha = parameters.total(term, label).text, parameters.alpha(term, label).text
        if is_complement(term):
            others = f"LOOKUP({self.ids},every_id,every_sum)-{n}"
            return f"(1/{smooth(others, total, str(term.k), alpha)})"
        return smooth(n, total, str(term.k), alpha)

    def stored_factors(self, label: ClassNumber) -> Floats:
        """The results of `factors`, with 1 for each token that does not count."""
        factors = np.ones(self.ids.size)
        factors[self._counts] = self.term.probability[self._indexes, label.index]
        return factors

    @cached_property
    def _counts(self) -> NDArray[np.bool_]:
        return np.array(self.ids.results) > 0

    @cached_property
    def _indexes(self) -> NDArray[np.int_]:
        """The index in the vocabulary of each token that counts."""
        block = self.parameters.blocks[self.term.name]
        return np.array([block.index(id) for id in self.ids.results if id > 0], int)


def masked_log(factors: str, mask: str) -> str:
    """The sum of the logs of those factors for which the mask is 1."""
    return f"SUMPRODUCT(LN({factors}*{mask}+(1-{mask})))"


def _look_up(working: Working, parameters: Parameters, term: Words, split: SplitText) -> Document:
    tokens, (keys,) = split.tokens_of(term), parameters.blocks[term.name].keys
    ids, skipped = [], {""}
    for at, (cell, token) in enumerate(zip(tokens, tokens.results, strict=True)):
        search = _search(keys, cell)
        if at and not term.repeats:
            search = f"IF(SUMPRODUCT(--EXACT({tokens.between(0, at)},{cell}))>0,0,{search})"
        id = 0 if token in skipped else keys.ids.get(token, int(keys.unknown))
        ids.append(Formula(f'IF({cell}="",0,{search})', id))
        if not term.repeats:
            skipped.add(token)
    return Document(parameters, term, split, working.steps(f"{term.name}: ids", ids))


def _search(keys: KeyList, word: Formula) -> str:
    """A token's id. EXACT checks MATCH, which takes ß for ss and fails on long words."""
    words, ids, unknown = keys.exact_cells, keys.id_cells, int(keys.unknown)
    match = f"MATCH({word},{words},0)"
    trusted = f"IF(LEN({word})<256,EXACT(INDEX({words},{match}),{word}))"
    slow = f"SUMPRODUCT(EXACT({words},{word})*({ids}+{-unknown})){unknown}"
    return f"{IFNA}(IF({trusted},INDEX({ids},{match}),{slow}),{unknown})"
