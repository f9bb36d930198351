"""Formulas that read a cell as a label, a text, a number or a date."""

import math
from dataclasses import dataclass

from nbsql.model.derived import LARGEST_NUMBER, Input
from nbsql.workbook.grid import Formula, Value
from nbsql.workbook.live import matching
from nbsql.workbook.live.matching import SKIP, State
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.strip import Span, Strip, step

# Spreadsheets agree on the days from March 1900 to the end of 9999.
_FIRST_DAY, _LAST_DAY = 61, 2_958_466


@dataclass(frozen=True)
class Clue:
    """One cell of a row."""

    column: Input
    source: str
    """An expression for the cell."""
    typed: Value
    tidy: Formula
    """A working cell with its text less any outer spaces, or with its number."""
    missing: Formula

    def if_missing(self, gap: int) -> Formula:
        """The id or state of a missing cell, given the id of a gap."""
        if not gap:
            return Formula("0", 0)
        return Formula(f'IF({self.tidy.text}="{SKIP}",0,{gap})', gap * (self.tidy.result != SKIP))


@dataclass(frozen=True)
class Quantity:
    """A number, or a date as its count of days."""

    x: Formula
    """0 where there is none."""
    state: Formula

    @property
    def known(self) -> Formula:
        """USED or OUTSIDE."""
        return Formula(f"ABS({self.state.text})=1", abs(self.state.whole) == 1)


def read_cell(
    strip: Strip, parameters: Parameters, column: Input, source: str, typed: Value
) -> Clue:
    result = typed if isinstance(typed, float) else matching.squeezed(typed)
    if column.read_as in ("number", "date"):
        spaced = matching.without(f'IF(ISNA({source}),"?",{source}&"")', "\xa0")
        text = f"TRIM({spaced})"
        text = f'IF(ISLOGICAL({source}),"true",IF(ISNUMBER({source}),{source},{text}))'
    else:
        text = matching.squeeze(matching.as_text(source))
    tidy = step(strip, column.name, Formula(text, result))
    name, markers = parameters.markers[column.name]
    missing = Formula(f"SUMPRODUCT(--EXACT({tidy.text},{name}))>0", result in markers)
    return Clue(column, source, typed, tidy, missing)


def read_quantity(clue: Clue, numbers: Span, states: Span, trained: Span | None) -> Quantity:
    """Fill the first of `numbers` and of `states`. `trained` has the ends of the training range."""
    cell, given = clue.tidy.text, clue.typed if isinstance(clue.typed, float) else 0.0
    dated = clue.column.read_as == "date"
    parsed = _iso_date(cell) if dated else f"VALUE({cell})"
    x = numbers.keep(0, Formula(f"IF(ISNUMBER({cell}),{cell},IFERROR({parsed},0))", given))
    state = _date_state(cell, x) if dated else _number_state(clue, x, trained)
    text = f"IFERROR(IF({clue.missing.text},0,{state.text}),{State.UNREADABLE:d})"
    return Quantity(x, states.keep(0, Formula(text, 0 if clue.missing.result else state.whole)))


def _number_state(clue: Clue, x: Formula, trained: Span | None) -> Formula:
    """Text counts only if it is spelled as the number itself would be: 95, but not 95K or 1,200."""
    cell, column_format = clue.tidy.text, clue.column.column_format
    grouping = "." if column_format and column_format.decimal == "," else ","
    ungrouped = f'OR(ISNUMBER({cell}),ISERROR(FIND("{grouping}",{cell})))'
    plain = f"AND(EXACT({cell},{x.text}),{ungrouped},ABS({x.text})<{LARGEST_NUMBER:G})"
    state = _range_state(clue.column, x, trained) if trained else Formula("1", 1)
    return Formula(f"IF({plain},{state.text},{State.NOT_A_NUMBER:d})", state.result)


def _range_state(column: Input, x: Formula, trained: Span) -> Formula:
    low, high = column.believable
    beyond = f"OR({x.text}<2*{trained[0]}-{trained[1]},{x.text}>2*{trained[1]}-{trained[0]})"
    text = f"IF({beyond},{State.OUTSIDE:d},{State.USED:d})"
    if column.column_format and column.column_format.unit == "%":
        # The rule of `_nb_unit_fault`. Such a cell is refused on reading, so none is stored.
        share = f"AND({x.text}/100>={trained[0]},{x.text}/100<={trained[1]})"
        unusual = f"OR({x.text}<{trained[0]},{x.text}>{trained[1]}),OR(ABS({x.text})>=1,{beyond})"
        text = f"IF(AND({share},{unusual}),{State.NOT_A_SHARE:d},{text})"
    return Formula(text, int(State.USED if low <= x.number <= high else State.OUTSIDE))


def _iso_date(text: str) -> str:
    """2025-03-14 or 2025-03-14 09:30, in the middle of its hour. VALUE would follow the locale."""
    day = f"DATE(LEFT({text},4),MID({text},6,2),MID({text},9,2))"
    return f'{day}+("0"&MID({text},12,2))/24+1/48'


def _date_state(cell: str, x: Formula) -> Formula:
    spelt = f'YEAR({x.text})&"-"&RIGHT("0"&MONTH({x.text}),2)&"-"&RIGHT("0"&DAY({x.text}),2)'
    plain = f"IF(ISNUMBER({cell}),TRUE,AND(LEN({cell})<20,LEFT({cell},10)={spelt}))"
    valid = f"IF(AND({x.text}>={_FIRST_DAY},{x.text}<{_LAST_DAY}),{plain},FALSE)"
    state = State.USED if _FIRST_DAY <= math.floor(x.number) < _LAST_DAY else State.NOT_A_DATE
    return Formula(f"IF({valid},{State.USED:d},{State.NOT_A_DATE:d})", int(state))
