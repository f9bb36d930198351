"""Formulas that cut a text into its tokens: words, word pairs and runs of letters."""

import string
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from nbsql.model.terms import Words
from nbsql.workbook import limits
from nbsql.workbook.contents import runs_of, tokens_of
from nbsql.workbook.formulas import ZERO, Span, Working, choose, constant
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.cells import Entry, State, lower, lowered, without

_BLOCK = 128
# Latin, Greek and Cyrillic; punctuation and symbols; variation selectors; emoji.
_ALWAYS = ((0, 0x580), (0x1E00, 0x2C00), (0x3000, 0x3080), (0xFE00, 0xFE80), (0x1F000, 0x1FB00))
_VIRAMA = 9
_MOST_LETTERS = 30_000
# How many different separators beyond ASCII one text may have; each takes a cell to remove.
_SWEEPS = 12
_PUNCTUATION = str.maketrans(string.punctuation, " " * len(string.punctuation))


@dataclass(frozen=True)
class Alphabet:
    """The characters that formulas can sort into letters and separators exactly as nbsql does."""

    letters: str
    """Lower-case characters that are part of a word wherever they stand."""
    separators: str
    """Characters beyond ASCII that are never part of a word."""

    def last_separator(self, text: str) -> str | None:
        beyond_ascii = (each for each in reversed(text) if not each.isascii())
        return next((each for each in beyond_ascii if each in self.separators), None)


def alphabet_for(texts: Sequence[Words]) -> Alphabet:
    """The common scripts, and the Unicode blocks that the vocabularies use."""
    blocks = {block for start, stop in _ALWAYS for block in range(start // _BLOCK, stop // _BLOCK)}
    for term in texts:
        blocks |= {
            ord(letter) // _BLOCK for letter in set("".join(term.words)) if letter < "\uffff"
        }
    characters = [
        character
        for block in sorted(blocks)
        for character in map(chr, range(block * _BLOCK, (block + 1) * _BLOCK))
        if character > " " and _is_stable(character)
    ]
    split = dict(zip(characters, tokens_of([f"a{each}a" for each in characters]), strict=True))
    # Excel reads a character past U+FFFF in two halves, which other characters share.
    letters = [each for each, words in split.items() if len(words) == 1 and each < "\uffff"]
    separators = [each for each, words in split.items() if len(words) == 2 and not each.isascii()]
    return Alphabet("".join(letters[:_MOST_LETTERS]), "".join(separators))


def _is_stable(character: str) -> bool:
    """Whether neither lower-casing nor Unicode normalisation changes it, beside any neighbour."""
    return (
        unicodedata.category(character) not in ("Cn", "Cs", "Co")
        and unicodedata.combining(character) in (0, _VIRAMA)
        and unicodedata.normalize("NFC", lowered(character)) == character
        and character not in _combiners()
    )


@cache
def _combiners() -> frozenset[str]:
    """The characters that normalisation may merge into the one before."""
    pairs = (unicodedata.decomposition(chr(code)).split() for code in range(0x3100))
    seconds = {chr(int(pair[1], 16)) for pair in pairs if len(pair) == 2 and "<" not in pair[0]}
    return frozenset(seconds | set(map(chr, range(0x1160, 0x1200))))


@dataclass(frozen=True, eq=False)
class SplitText:
    state: Formula
    spaced: Formula
    """The cell with the text in lower case, and one space on each side of every word."""
    room: int
    """The most words that the text may have."""
    grams: Span
    """A cell for each word, and then for each word pair if the model has those."""
    runs: Span | None
    """If the model has letters, a cell for the run that starts at each character of `spaced`."""

    def grams_of(self, term: Words) -> range:
        """Which of `grams` a term counts. Letters are shown under the words."""
        start = 0 if 1 in term.lengths else self.room
        return range(start, self.grams.size if 2 in term.lengths else self.room)

    def tokens_of(self, term: Words) -> Span:
        if term.letters and self.runs:
            return self.runs
        return self.grams.between(self.grams_of(term).start, self.grams_of(term).stop)

    def word_numbers(self, positions: str) -> str:
        """For some positions in `spaced`, the number of the word whose run starts there."""
        before = f"LEFT({self.spaced},{positions})"
        return f'(LEN({before})-LEN(SUBSTITUTE({before}," ","")))'

    @property
    def stored_word_numbers(self) -> list[int]:
        """The results of `word_numbers`, for every run that has a word."""
        words = filter(None, self.grams.results[: self.room])
        return [number for number, word in enumerate(words, 1) for _ in range(len(word) + 1)]


def split_text(
    working: Working, alphabet: Alphabet, entry: Entry, room: int, terms: Sequence[Words]
) -> SplitText:
    """Cut a text of up to `room` words into the tokens that its terms count."""
    name, letters = entry.column.name, max(term.letters for term in terms)
    characters = room * limits.CHARACTERS_A_WORD
    spaced = _separate(working, alphabet, entry)
    words = [word for word in str(spaced.result).split(" ") if word]
    spaces = f'LEN({spaced})-LEN(SUBSTITUTE({spaced}," ",""))-1'
    long, is_long = f"{spaces}>{room}", len(words) > room
    if letters:
        long = f"OR({long},LEN({spaced})>{characters + 1})"
        is_long |= len(" ".join(words)) >= characters
    counting = choose(Formula(long, is_long), constant(State.TOO_LONG), Formula(spaces, len(words)))
    strange = f'SUMPRODUCT(--ISERROR(FIND({_characters(spaced)}," "&letters)))>0'
    is_strange = any(letter not in alphabet.letters for letter in set("".join(words)))
    counting = choose(Formula(strange, is_strange), constant(State.UNSPLITTABLE), counting)
    text = f'IFERROR(IF({spaced}="  ",0,{counting}),{State.UNREADABLE:d})'
    count = working.step(f"{name}: word count", Formula(text, counting.result))
    if count.whole < 0:
        words = []

    padded = words + [""] * (room - len(words))
    grams = [Formula(_word(spaced, count, n), word) for n, word in enumerate(padded, 1)]
    pairs = any(2 in term.lengths for term in terms)
    cells = working.take(f"{name}: words", 2 * room - 1 if pairs else room)
    if pairs:
        grams += [
            Formula(f'IF({cells[i + 1]}="","",{cells[i]}&" "&{cells[i + 1]})', b and f"{a} {b}")
            for i, (a, b) in enumerate(pairwise(padded))
        ]
    runs = None
    if letters:
        stored = [run for word in words for run in _by_start(word, letters)]
        stored += [""] * (characters - len(stored))
        each = (Formula(_run(spaced, count, at, letters), run) for at, run in enumerate(stored, 1))
        runs = working.steps(f"{name}: letters", each)
    state = choose(count < 0, count, choose(entry.missing, ZERO, constant(State.USED)))
    return SplitText(state, spaced, room, cells.fill(grams), runs)


def _positions(text: Formula) -> str:
    """A column of the numbers from 1 to the text's length."""
    return f"ROW(Working!$A$1:INDEX(Working!$A:$A,LEN({text})))"


def _characters(text: Formula) -> str:
    return f"MID({text},{_positions(text)},1)"


def _separate(working: Working, alphabet: Alphabet, entry: Entry) -> Formula:
    """A cell with the text in lower case, and one space on each side of every word."""
    cells = working.take(f"{entry.column.name}: separated", _SWEEPS + 2)
    plain = without(lower(entry.tidy.text), string.punctuation)
    result = " "
    if not entry.missing.result:
        result += lowered(str(entry.tidy.result)).translate(_PUNCTUATION)
    before = entry.tidy
    now = cells.put(0, Formula(f'" "&IF({entry.missing},"",{plain})', result))
    for sweep in range(1, _SWEEPS + 1):
        # Blank out the last separator wherever it occurs. With none left, the first is a space.
        found = f"ISNUMBER(FIND({_characters(now)},separators))*{_positions(now)}"
        swept = f'SUBSTITUTE({now},MID({now},MAX(1,SUMPRODUCT(MAX({found}))),1)," ")'
        result = result.replace(alphabet.last_separator(result) or " ", " ")
        formula = Formula(f"IF(EXACT({now},{before}),{now},{swept})", result)
        before, now = now, cells.put(sweep, formula)
    words = " ".join(filter(None, result.split(" ")))
    return cells.put(_SWEEPS + 1, Formula(f'" "&TRIM({now})&" "', f" {words} "))


def _word(spaced: Formula, count: Formula, number: int) -> str:
    before, after = (f'FIND("|",SUBSTITUTE({spaced}," ","|",{n}))' for n in (number, number + 1))
    return f'IF({count}<{number},"",MID({spaced},{before}+1,{after}-{before}-1))'


def _run(spaced: Formula, count: Formula, at: int, size: int) -> str:
    """The run that starts at a character. It may end short only if it is a whole padded word."""
    reach = f'FIND(" ",{spaced},{at + 1})-{at - 1}'
    fits = f'OR({reach}>={size},MID({spaced},{at},1)=" ")'
    run = f'IF({fits},MID({spaced},{at},MIN({size},{reach})),"")'
    return f'IF(OR({count}<1,LEN({spaced})<={at}),"",{run})'


def _by_start(word: str, size: int) -> list[str]:
    """The results of `_run` for the space before a word, and for each of its characters."""
    runs = runs_of(word, size)
    return (runs + [""] * len(word))[: len(word) + 1]
