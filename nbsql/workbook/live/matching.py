"""What a cell says, by nbsql's rules of matching: each as a formula, and for stored results."""

import re
from enum import IntEnum

from nbsql.workbook.formulas import choose, constant
from nbsql.workbook.grid import Formula, Value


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
MISSING = ("", "?", "nan", "NaN", "-nan")
SKIP = "(skip)"
"""Drops a factor where a missing cell would count as a value."""
_SPACES = "\t\n\r\xa0\u3000"
TABBED = "\ta\nb"
"""In a cell of several lines, LibreOffice hands formulas another character for a tab."""
# Spreadsheets lower these by context or by locale, as Turkish does I; DuckDB does not.
_CAPITALS = {"Σ": "σ", "İ": "i", "I": "i"}


def remark(state: Formula) -> Formula:
    """The words for a state below MISSING, and none for any other."""
    words = Formula(f"INDEX(remarks,-{state.text})", REMARKS.get(State(min(state.whole, 0))))
    return choose(f"{state.text}<0", state.whole < 0, words, constant(""))


def as_text(cell: str) -> str:
    """A cell's text, the same in every locale. #N/A is a gap, and other errors stay errors."""
    number = f'SUBSTITUTE({cell}&"",",",".")'
    other = f'IF(ISNUMBER({cell}),{number},IF(ISNA({cell}),"?",{cell}&""))'
    return f'IF(ISLOGICAL({cell}),IF({cell},"true","false"),{other})'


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
