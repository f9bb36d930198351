"""The characters that formulas can sort into letters and separators exactly as nbsql does."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from nbsql.model.terms import Words
from nbsql.workbook.evidence import words_of
from nbsql.workbook.live.matching import lowered

_BLOCK = 128
# Latin, Greek and Cyrillic; punctuation and symbols; variation selectors; emoji.
_ALWAYS = ((0, 0x580), (0x1E00, 0x2C00), (0x3000, 0x3080), (0xFE00, 0xFE80), (0x1F000, 0x1FB00))
_VIRAMA = 9
_MOST_LETTERS = 30_000


@dataclass(frozen=True)
class Alphabet:
    letters: str
    """Lower-case characters that are part of a word wherever they stand."""
    separators: str
    """Characters beyond ASCII that are never part of a word."""

    def spells(self, words: Sequence[str]) -> bool:
        return all(letter in self.letters for letter in set("".join(words)))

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
    split = dict(zip(characters, words_of([f"a{each}a" for each in characters]), strict=True))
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
