"""Formulas that read one cell as a label, a text, a number or a date, by nbsql's rules.

Where a rule is a formula, such as `lower`, a twin such as `lowered` gives its stored result.
"""

import math
import re
from dataclasses import dataclass
from enum import IntEnum

from nbsql.model.derived import LARGEST_NUMBER, Input
from nbsql.workbook.contents import SKIP
from nbsql.workbook.formulas import IFNA, ZERO, Span, Working, choose, constant
from nbsql.workbook.grid import Formula, Value

# Spreadsheets agree on the days from March 1900 to the end of 9999.
_FIRST_DAY, _LAST_DAY = 61, 2_958_466


class State(IntEnum):
    """What became of a piece of evidence. A value that is found has its id, from 1 up, instead.

    Below UNSEEN, formulas cannot give nbsql's answer, so they give none.
    """

    USED = 1
    MISSING = 0
    OUTSIDE = -1
    UNSEEN = -2
    UNREADABLE = -3
    NOT_A_NUMBER = -4
    NOT_A_SHARE = -5
    NOT_A_COUNT = -6
    NOT_A_DATE = -7
    UNSPLITTABLE = -8
    TOO_LONG = -9
    LEFT_OUT = -10


REMARKS = {
    State.OUTSIDE: "far outside the training range",
    State.UNSEEN: "unseen in training, so skipped",
    State.UNREADABLE: "holds an error",
    State.NOT_A_NUMBER: "not a plain number",
    State.NOT_A_SHARE: "seems to lack its % sign",
    State.NOT_A_COUNT: "not a whole number, 0 or more",
    State.NOT_A_DATE: "not a date",
    State.UNSPLITTABLE: "has characters that formulas cannot split into words; use nbsql predict",
    State.TOO_LONG: "has more words than this sheet can score; use nbsql predict",
    State.LEFT_OUT: "may be among the values or words too many to keep here; use nbsql predict",
}
_SPACES = "\t\n\r\xa0\u3000"
TABBED = "\ta\nb"
"""In a cell of several lines, LibreOffice hands formulas another character for a tab."""
# Spreadsheets lower these by context or by locale, as Turkish does I; DuckDB does not.
_CAPITALS = {"Σ": "σ", "İ": "i", "I": "i"}


def remark(state: Formula) -> Formula:
    """The remark on a state below MISSING, or else a blank."""
    words = Formula(f"INDEX(remarks,-{state})", REMARKS.get(State(min(state.whole, 0))))
    return choose(state < 0, words)


def as_text(cell: str) -> str:
    """A cell's text, the same in every locale."""
    number = f'SUBSTITUTE({cell}&"",",",".")'
    other = f"IF(ISNUMBER({cell}),{number},{_text_or_gap(cell)})"
    return f'IF(ISLOGICAL({cell}),IF({cell},"true","false"),{other})'


def _text_or_gap(cell: str) -> str:
    """#N/A is a gap, and other errors stay errors."""
    return f'{IFNA}({cell}&"","?")'


def without(text: str, characters: str) -> str:
    """The text with a space in place of each of some characters."""
    for character in characters:
        if character < " ":
            written = f"CHAR({ord(character)})"
        else:
            written = '"' + character.replace('"', '""') + '"'
        text = f'SUBSTITUTE({text},{written}," ")'
    return text


def squeeze(text: str) -> str:
    """The text without outer spaces, and with one space for each inner run."""
    return f'TRIM(SUBSTITUTE({without(text, _SPACES)},LEFT(tabbed,1)," "))'


def squeezed(cell: Value) -> str:
    assert not isinstance(cell, float)
    return re.sub(f"[ {_SPACES}]+", " ", str(cell or "")).strip(" ")


def lower(text: str) -> str:
    for capital, small in _CAPITALS.items():
        text = f'SUBSTITUTE({text},"{capital}","{small}")'
    return f"LOWER({text})"


def lowered(text: str) -> str:
    return text.translate(str.maketrans(_CAPITALS)).lower()


@dataclass(frozen=True)
class Markers:
    """What marks a missing cell in a column, and the name of the working cells that list it."""

    name: str
    values: tuple[str | float, ...]


@dataclass(frozen=True)
class Entry:
    """One input cell of a row, and the working cell that tidies it."""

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
            return ZERO
        return Formula(f'IF({self.tidy}="{SKIP}",0,{gap})', gap * (self.tidy.result != SKIP))


@dataclass(frozen=True)
class Quantity:
    """A number, or a date as its count of days."""

    x: Formula
    """0 where there is none."""
    state: Formula

    @property
    def known(self) -> Formula:
        """Whether the state is USED or OUTSIDE."""
        return Formula(f"ABS({self.state})=1", abs(self.state.whole) == 1)


def read_cell(working: Working, column: Input, source: str, typed: Value, gaps: Markers) -> Entry:
    """Tidy the cell at `source`, which holds `typed`."""
    result = typed if isinstance(typed, float) else squeezed(typed)
    if column.read_as in ("number", "date"):
        spaced = without(_text_or_gap(source), "\xa0")
        text = f'IF(ISLOGICAL({source}),"true",IF(ISNUMBER({source}),N({source}),TRIM({spaced})))'
    else:
        text = squeeze(as_text(source))
    tidy = working.step(column.name, Formula(text, result))
    missing = Formula(f"SUMPRODUCT(--EXACT({tidy},{gaps.name}))>0", result in gaps.values)
    return Entry(column, source, typed, tidy, missing)


def read_quantity(entry: Entry, numbers: Span, states: Span, trained: Span | None) -> Quantity:
    """Fill the first of `numbers` and of `states`. `trained` has the ends of the training range."""
    cell, given = entry.tidy.text, entry.typed if isinstance(entry.typed, float) else 0.0
    dated = entry.column.read_as == "date"
    parsed = _iso_date(cell) if dated else f"VALUE({cell})"
    x = numbers.put(0, Formula(f"IF(ISNUMBER({cell}),{cell},IFERROR({parsed},0))", given))
    state = _date_state(cell, x) if dated else _number_state(entry, x, trained)
    text = f"IFERROR(IF({entry.missing},0,{state}),{State.UNREADABLE:d})"
    return Quantity(x, states.put(0, Formula(text, 0 if entry.missing.result else state.whole)))


def _number_state(entry: Entry, x: Formula, trained: Span | None) -> Formula:
    """Text counts only if it is spelled as the number itself would be: 95, but not 95K or 1,200."""
    cell, grouping = entry.tidy.text, "." if entry.column.format.decimal == "," else ","
    ungrouped = f'OR(ISNUMBER({cell}),ISERROR(FIND("{grouping}",{cell})))'
    plain = f"AND(EXACT({cell},{x}),{ungrouped},ABS({x})<{LARGEST_NUMBER:G})"
    state = _range_state(entry.column, x, trained) if trained else constant(1)
    return Formula(f"IF({plain},{state},{State.NOT_A_NUMBER:d})", state.result)


def _range_state(column: Input, x: Formula, trained: Span) -> Formula:
    low, high = column.believable
    beyond = f"OR({x}<2*{trained[0]}-{trained[1]},{x}>2*{trained[1]}-{trained[0]})"
    text = f"IF({beyond},{State.OUTSIDE:d},{State.USED:d})"
    if column.format.unit == "%":
        # The rule of `_nb_unit_fault`. Such a cell is refused on reading, so none is stored.
        share = f"AND({x}/100>={trained[0]},{x}/100<={trained[1]})"
        unusual = f"OR({x}<{trained[0]},{x}>{trained[1]}),OR(ABS({x})>=1,{beyond})"
        text = f"IF(AND({share},{unusual}),{State.NOT_A_SHARE:d},{text})"
    return Formula(text, int(State.USED if low <= x.number <= high else State.OUTSIDE))


def _iso_date(text: str) -> str:
    """2025-03-14 or 2025-03-14 09:30, in the middle of its hour. VALUE would follow the locale."""
    day = f"DATE(LEFT({text},4),MID({text},6,2),MID({text},9,2))"
    return f'{day}+("0"&MID({text},12,2))/24+1/48'


def _date_state(cell: str, x: Formula) -> Formula:
    spelt = f'YEAR({x})&"-"&RIGHT("0"&MONTH({x}),2)&"-"&RIGHT("0"&DAY({x}),2)'
    plain = f"IF(ISNUMBER({cell}),TRUE,AND(LEN({cell})<20,LEFT({cell},10)={spelt}))"
    valid = f"IF(AND({x}>={_FIRST_DAY},{x}<{_LAST_DAY}),{plain},FALSE)"
    state = State.USED if _FIRST_DAY <= math.floor(x.number) < _LAST_DAY else State.NOT_A_DATE
    return Formula(f"IF({valid},{State.USED:d},{State.NOT_A_DATE:d})", int(state))
