"""Formulas that read a category or a number from its cell."""

import numpy as np

from nbsql.core.derived import LARGEST_NUMBER, DerivedTables
from nbsql.core.terms import Lookup
from nbsql.workbook.grid import Formula, Value
from nbsql.workbook.live import matching
from nbsql.workbook.live.matching import State
from nbsql.workbook.live.strip import Cells, Strip, add
from nbsql.workbook.live.tallies import Tally, key_of


def read_category(
    strip: Strip, tables: DerivedTables, tally: Tally, source: str, cell: Value
) -> Formula:
    """The value's id or state.

    EXACT does the matching, since MATCH and COUNTIF ignore case and take `*`, `?` and `~` for
    wildcards.
    """
    name, typed = tally.term.name, str(cell or "")
    spelling = matching.squeezed(typed)

    def fold(text: str) -> str:
        return text if tables.settings.case_sensitive else matching.lower(text)

    raw = add(strip, f"{name}: text", Formula(matching.as_text(source), typed))
    text = add(strip, f"{name}: squeezed", Formula(matching.squeeze(raw), spelling))
    folded = Formula(
        fold(_without_zeros(text) if tally.has_integers else text), key_of(tables, spelling)
    )
    found = f"EXACT({tally.squeezed_keys},{add(strip, f'{name}: key', folded)})*{tally.key_ids}"
    if tally.has_spaces:
        # TRIM squeezes inner spaces too, so the key must also occur in the text as it was typed.
        found += f"*ISNUMBER(FIND({tally.exact_keys},{fold(raw)}))"
    id = tally.keys.get(key_of(tables, typed), 0) if typed else 0
    match = add(strip, f"{name}: match", Formula(f'IF({text}="",0,SUMPRODUCT({found}))', id))

    blank = tally.keys.get("", State.MISSING)
    known = f"IF({match}=0,{tally.unknown:d},{match})"
    state = f'IF({text}="",{blank:d},IF({matching.is_missing(text)},{State.MISSING:d},{known}))'
    if spelling in matching.MISSING:
        id = State.MISSING if spelling else blank
    elif not id:
        id = tally.unknown
    return Formula(f"IFERROR({state},{State.UNREADABLE:d})", int(id))


def read_number(strip: Strip, name: str, source: str, cell: Value, x: Cells, index: int) -> Formula:
    """Put the number in `x[index]`, or 0 if there is none, and return its state.

    Text counts only if it is spelled as the number itself would be: 95, but not 95K or 1,200.
    """
    given = isinstance(cell, float)
    as_text = matching.squeeze(f'IF(ISNA({source}),"?",{source}&"")')
    text = add(
        strip,
        f"{name}: text",
        Formula(f'IF(ISNUMBER({source}),"",{as_text})', "" if given else cell or ""),
    )
    number = x.put(
        index,
        Formula(f"IF(ISNUMBER({source}),{source},IFERROR(VALUE({text}),0))", cell if given else 0),
    )
    plain = f'AND(OR(ISNUMBER({source}),{text}={number}&""),ABS({number})<{LARGEST_NUMBER:G})'
    gap = f"AND(NOT(ISNUMBER({source})),{matching.is_missing(text)})"
    state = f"IF({gap},{State.MISSING:d},IF({plain},{State.USED:d},{State.NOT_A_NUMBER:d}))"
    refusal = f"IF(ISLOGICAL({source}),{State.NOT_A_NUMBER:d},{state})"
    return Formula(
        f"IFERROR({refusal},{State.UNREADABLE:d})", int(State.USED if given else State.MISSING)
    )


def read_bin(strip: Strip, tally: Tally, source: str, cell: Value) -> Formula:
    """The id of the number's bin, or its state."""
    term = tally.term
    assert isinstance(term, Lookup)
    assert term.edges is not None
    x = strip.take(f"{term.name}: number")
    state = add(strip, f"{term.name}: state", read_number(strip, term.name, source, cell, x, 0))
    passed = f"SUMPRODUCT(--({tally.exact_keys}<={x[0]}))" if len(term.edges) else "0"
    id = int(State.MISSING)
    if isinstance(cell, float):
        id = tally.first_id + int(np.searchsorted(term.edges, cell, side="right"))
    return Formula(f"IF({state}={State.USED:d},{tally.first_id}+{passed},{state})", id)


def _without_zeros(text: str) -> str:
    """1.0 as 1."""
    point = f'FIND(".",{text}&".")'
    whole, rest = f"LEFT({text},{point}-1)", f"MID({text},{point}+1,LEN({text}))"
    return f'IF(AND({rest}<>"",SUBSTITUTE({rest},"0","")="",ISNUMBER(-{whole})),{whole},{text})'
