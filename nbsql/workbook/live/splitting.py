"""Formulas that split a text into its words, and into pairs of them."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from nbsql.workbook.grid import Formula
from nbsql.workbook.live import matching
from nbsql.workbook.live.alphabet import Alphabet
from nbsql.workbook.live.matching import State
from nbsql.workbook.live.strip import Span, Strip, step
from nbsql.workbook.live.values import Clue

# How many different separators beyond ASCII one text may have; each takes a cell to remove.
_SWEEPS = 12
_PUNCTUATION = str.maketrans(string.punctuation, " " * len(string.punctuation))


@dataclass(frozen=True, eq=False)
class SplitText:
    state: Formula
    cells: Span
    """A cell for each word that there is room for, and then for each pair."""
    grams: Sequence[str]
    """Their stored results."""
    room: int

    def of(self, lengths: tuple[int, ...]) -> tuple[Span, Sequence[str]]:
        start, stop = (
            0 if 1 in lengths else self.room,
            len(self.grams) if 2 in lengths else self.room,
        )
        return self.cells.between(start, stop), self.grams[start:stop]


def split_text(strip: Strip, alphabet: Alphabet, clue: Clue, room: int, pairs: bool) -> SplitText:
    """Split a text of up to `room` words."""
    name = clue.column.name
    spaced, words = _separate(strip, alphabet, clue)
    size: int = len(words) if len(words) <= room else State.TOO_LONG
    if not alphabet.spells(words):
        size = State.UNSPLITTABLE
    strange = f'SUMPRODUCT(--ISERROR(FIND({_characters(spaced)}," "&letters)))>0'
    gaps = f'LEN({spaced})-LEN(SUBSTITUTE({spaced}," ",""))-1'
    counting = f"IF({strange},{State.UNSPLITTABLE:d},IF({gaps}>{room},{State.TOO_LONG:d},{gaps}))"
    counting = f'IFERROR(IF({spaced}="  ",0,{counting}),{State.UNREADABLE:d})'
    count = step(strip, f"{name}: word count", Formula(counting, int(size))).text

    singles = (words if size > 0 else []) + [""] * (room - max(size, 0))
    grams = [Formula(_word(spaced, count, place), word) for place, word in enumerate(singles, 1)]
    cells = strip.take(f"{name}: words", 2 * room - 1 if pairs else room)
    if pairs:
        grams += [
            Formula(f'IF({cells[i + 1]}="","",{cells[i]}&" "&{cells[i + 1]})', b and f"{a} {b}")
            for i, (a, b) in enumerate(pairwise(singles))
        ]
    state = Formula(
        f"IF({count}<0,{count},IF({clue.missing.text},{State.MISSING:d},{State.USED:d}))",
        int(size if size < 0 else not clue.missing.result),
    )
    return SplitText(state, cells.fill(grams), [str(gram.result) for gram in grams], room)


def _places(text: str) -> str:
    return f"ROW(Working!$A$1:INDEX(Working!$A:$A,LEN({text})))"


def _characters(text: str) -> str:
    return f"MID({text},{_places(text)},1)"


def _separate(strip: Strip, alphabet: Alphabet, clue: Clue) -> tuple[str, list[str]]:
    """A cell with the text in lower case and one space on each side of every word; the words."""
    cells = strip.take(f"{clue.column.name}: separated", _SWEEPS + 2)
    plain = matching.without(matching.lower(clue.tidy.text), string.punctuation)
    result = " "
    if not clue.missing.result:
        result += matching.lowered(str(clue.tidy.result)).translate(_PUNCTUATION)
    before = clue.tidy.text
    now = cells.put(0, Formula(f'" "&IF({clue.missing.text},"",{plain})', result))
    for sweep in range(1, _SWEEPS + 1):
        # Blank out the last separator wherever it occurs. With none left, place 1 is a space.
        places = f"ISNUMBER(FIND({_characters(now)},separators))*{_places(now)}"
        swept = f'SUBSTITUTE({now},MID({now},MAX(1,SUMPRODUCT(MAX({places}))),1)," ")'
        result = result.replace(alphabet.last_separator(result) or " ", " ")
        formula = Formula(f"IF(EXACT({now},{before}),{now},{swept})", result)
        before, now = now, cells.put(sweep, formula)
    words = [word for word in result.split(" ") if word]
    return cells.put(_SWEEPS + 1, Formula(f'" "&TRIM({now})&" "', f" {' '.join(words)} ")), words


def _word(spaced: str, count: str, place: int) -> str:
    before, after = (f'FIND("|",SUBSTITUTE({spaced}," ","|",{n}))' for n in (place, place + 1))
    return f'IF({count}<{place},"",MID({spaced},{before}+1,{after}-{before}-1))'
