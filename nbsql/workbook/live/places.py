"""Formulas that find a cell's place in a table: its id, or else its state."""

from collections.abc import Mapping
from typing import assert_never

import numpy as np

from nbsql.model.derived import DerivedTables
from nbsql.model.terms import DatePart, Edges, Keys, Lookup, Pair
from nbsql.workbook.evidence import moment_of
from nbsql.workbook.formulas import choose
from nbsql.workbook.grid import Formula
from nbsql.workbook.live import matching
from nbsql.workbook.live.keys import KeyList
from nbsql.workbook.live.matching import State
from nbsql.workbook.live.strip import Strip, step
from nbsql.workbook.live.tallies import Tally, key_of
from nbsql.workbook.live.values import Clue, Quantity


def find_place(
    strip: Strip,
    tables: DerivedTables,
    tally: Tally,
    clues: Mapping[str, Clue],
    quantities: Mapping[str, Quantity],
) -> Formula:
    def within(index: Keys | Edges | DatePart, keys: KeyList) -> Formula:
        clue = clues[index.column]
        match index:
            case Keys():
                return by_key(tables, keys, clue)
            case Edges():
                found = _by_edge(index, keys, quantities[index.column].x)
            case DatePart():
                found = _by_date(index, keys, quantities[index.column].x)
            case _:
                assert_never(index)
        # What is wrong with a number or a date is in a state of its own.
        state, known = quantities[index.column].state, quantities[index.column].known
        gap = choose(f"{state.text}=0", not state.whole, clue.if_missing(keys.gap), Formula("0", 0))
        return choose(known.text, known.result, found, gap if keys.gap else Formula("0", 0))

    assert isinstance(tally.term, Lookup)
    index = tally.term.index
    if not isinstance(index, Pair):
        return within(index, tally.keys[0])
    a, b = (
        step(strip, f"{tally.term.name}: side", within(side, keys))
        for side, keys in zip((index.first, index.second), tally.keys, strict=True)
    )
    across = len(index.second.values)
    id = Formula(
        f"{tally.first - 1}+({a.text}-1)*{across}+{b.text}",
        tally.first - 1 + (a.whole - 1) * across + b.whole,
    )
    return choose(f"MIN({a.text},{b.text})>0", min(a.whole, b.whole) > 0, id, Formula("0", 0))


def by_key(tables: DerivedTables, keys: KeyList, clue: Clue) -> Formula:
    """By EXACT, since MATCH and COUNTIF ignore case, and take `*` and `?` for wildcards."""

    def fold(text: str) -> str:
        return text if tables.settings.case_sensitive else matching.lower(text)

    text, unknown = clue.tidy.text, int(keys.unknown)
    key = fold(_without_zeros(text) if keys.has_integers else text)
    found = f"EXACT({keys.squeezed_cells},{key})*({keys.id_cells}+{-unknown})"
    if keys.has_spaces:
        # TRIM squeezes inner spaces too, so the key must also occur in the text as it was typed.
        found += f"*ISNUMBER(FIND({keys.exact_cells},{fold(matching.as_text(clue.source))}))"
    id = keys.ids.get(key_of(tables, str(clue.typed or "")), unknown)
    known = Formula(f"SUMPRODUCT({found})-{-unknown}", id)
    state = choose(clue.missing.text, clue.missing.result, clue.if_missing(keys.gap), known)
    if blank := keys.ids.get(""):
        state = choose(f'{text}=""', clue.tidy.result == "", Formula(str(blank), blank), state)
    return Formula(f"IF(ISERROR({text}),{State.UNREADABLE:d},{state.text})", state.result)


def _by_edge(index: Edges, keys: KeyList, x: Formula) -> Formula:
    passed = f"SUMPRODUCT(--({keys.exact_cells}<={x.text}))" if len(index.edges) else "0"
    place = int(np.searchsorted(index.edges, x.number, side="right"))
    return Formula(f"{keys.first}+{passed}", keys.first + place)


def _by_date(index: DatePart, keys: KeyList, x: Formula) -> Formula:
    moment = moment_of(x.number)
    match index.part:
        case "month":
            text, number = f"MONTH({x.text})", moment.month
        case "weekday":
            text, number = f"WEEKDAY({x.text},2)", moment.isoweekday()
        case "hour":
            text, number = f"HOUR({x.text})", moment.hour
        case _:
            assert_never(index.part)
    id = keys.first + index.numbers.index(number) if number in index.numbers else State.UNSEEN
    place = f"MATCH({text},{keys.exact_cells},0)"
    return Formula(f"IFERROR({keys.first - 1}+{place},{State.UNSEEN:d})", int(id))


def _without_zeros(text: str) -> str:
    """1.0 as 1."""
    point = f'FIND(".",{text}&".")'
    whole, rest = f"LEFT({text},{point}-1)", f"MID({text},{point}+1,LEN({text}))"
    return f'IF(AND({rest}<>"",SUBSTITUTE({rest},"0","")="",ISNUMBER(-{whole})),{whole},{text})'
