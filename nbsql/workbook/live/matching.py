"""What a cell says, by nbsql's rules of matching: each as a formula, and for stored results."""

import re
from enum import IntEnum

from nbsql.workbook.grid import Value


class State(IntEnum):
    """What became of a piece of evidence. A value that is found has its id, from 1 up, instead.

    Below UNSEEN, formulas cannot give nbsql's answer, so they give none.
    """

    USED = 1
    MISSING = 0
    UNSEEN = -1
    UNREADABLE = -2
    NOT_A_NUMBER = -3
    UNSPLITTABLE = -4
    TOO_LONG = -5
    LEFT_OUT = -6


REMARKS = {
    State.UNSEEN: "unseen in training, so skipped",
    State.UNREADABLE: "holds an error",
    State.NOT_A_NUMBER: "not a plain number",
    State.UNSPLITTABLE: "has characters that formulas cannot split into words; use nbsql predict",
    State.TOO_LONG: "has more words than this sheet can score; use nbsql predict",
    State.LEFT_OUT: "may be among the values or words too many to keep here; use nbsql predict",
}
MISSING = ("", "?", "nan", "NaN", "-nan")
# LibreOffice hands formulas U+0001 for a tab in a cell of several lines.
_SPACES = "\t\n\r\xa0\u3000\x01"
# Spreadsheets lower these two by context and by locale; DuckDB does not.
_CAPITALS = {"Σ": "σ", "İ": "i"}


def remark(state: str) -> str:
    """The words for a state below MISSING."""
    return f"INDEX(remarks,-{state})"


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
    return f"TRIM({without(text, _SPACES)})"


def squeezed(cell: Value) -> str:
    assert not isinstance(cell, float)
    return re.sub(f"[ {_SPACES}]+", " ", str(cell or "")).strip(" ")


def lower(text: str) -> str:
    for capital, small in _CAPITALS.items():
        text = f'SUBSTITUTE({text},"{capital}","{small}")'
    return f"LOWER({text})"


def lowered(text: str) -> str:
    return text.translate(str.maketrans(_CAPITALS)).lower()


def is_missing(text: str) -> str:
    spellings = ",".join(f'"{spelling}"' for spelling in MISSING)
    return f"OR(EXACT({text},{{{spellings}}}))"
