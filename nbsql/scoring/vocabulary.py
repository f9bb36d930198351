"""Finding a vocabulary's words in documents, as `nb_tokens` splits them, on their bytes."""

import re
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbsql.engine import private
from nbsql.engine.arrays import Flags, flags, strings, to_arrow, utf8
from nbsql.model.bayes import Indexes
from nbsql.model.formats import ColumnFormat
from nbsql.model.terms import Words
from nbsql.scoring import cells
from nbsql.scoring.fingerprints import ABSENT, PrintIndex, Prints, fingerprints, mixed


@cache
def _word_bytes() -> NDArray[np.uint8]:
    """What each byte is in a word, or 0 between words. nb_tokens decides, for all of ASCII.

    Other bytes stand as they are: text that has them is put through nb_tokens first.
    """
    tokens = private.tokens(strings(map(chr, range(128))))
    return np.array([*(ord(w[0]) if w else 0 for w in tokens), *range(128, 256)], np.uint8)


def _gap_pattern(markers: tuple[str, ...]) -> str:
    """`_nb_gap`, with markers. One anchor for both, or the whole text would be searched."""
    gap, space = private.constant("_nb_gap").removeprefix("^"), private.constant("_nb_space")
    return f"^(?:{gap}|{space}*(?:{'|'.join(map(re.escape, markers))}){space}*$)"


def _words(texts: pa.Array, longest: int) -> tuple[Indexes, Prints]:
    """The row and fingerprint of each word, in order. None past `longest` bytes need be read."""
    data, offsets = utf8(pc.binary_join_element_wise(texts, *strings(["", " "]).cast(texts.type)))
    data = _word_bytes().take(data)
    changes = np.flatnonzero(np.diff(data != 0, prepend=False))
    starts, ends = changes[::2], changes[1::2]
    rows = np.repeat(np.arange(len(texts)), np.diff(np.searchsorted(starts, offsets)))
    return rows, fingerprints(data, starts, np.minimum(ends - starts, longest + 1))


def _pairs(rows: Indexes, prints: Prints) -> tuple[Indexes, Prints]:
    """The same for each two words that follow each other in a row."""
    first = np.flatnonzero(rows[1:] == rows[:-1])
    return rows[first], mixed(mixed(prints[first]) + prints[first + 1])


def _where_foreign(texts: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """The texts, with those changed that are not all ASCII."""
    foreign = to_arrow(flags(pc.invert(pc.string_is_ascii(texts))))
    if not foreign.true_count:
        return texts
    return pc.replace_with_mask(texts, foreign, change(texts.filter(foreign)).cast(texts.type))


def _spaced_by_piece(texts: pa.Array) -> pa.Array:
    """The texts with a space between words. No word spans one, so SQL need see each piece once."""

    def spaced(pieces: pa.Array) -> pa.Array:
        distinct, places = cells.distinct_cells(pieces)
        words = private.evaluate("array_to_string(_nb_single_words(cell), ' ')", distinct)
        return words.take(to_arrow(places))

    pieces = pc.split_pattern(texts, " ")
    changed = type(pieces).from_arrays(pieces.offsets, _where_foreign(pieces.values, spaced))
    return pc.binary_join(changed, strings([" "]).cast(texts.type)[0])


class Documents:
    """A column of texts, which is split once for all the terms that read it."""

    def __init__(self, column: pa.Array, column_format: ColumnFormat | None) -> None:
        self.texts = cells.as_text(column)
        gaps = pc.match_substring_regex(
            self.texts, _gap_pattern(column_format.missing if column_format else ())
        )
        self.missing: Flags = flags(gaps) | flags(self.texts.is_null())
        self._split: dict[int, tuple[Indexes, Prints]] = {}

    @cached_property
    def _spaced(self) -> pa.Array:
        return _where_foreign(self.texts, _spaced_by_piece)

    def words(self, longest: int) -> tuple[Indexes, Prints]:
        if longest not in self._split:
            self._split[longest] = _words(self._spaced, longest)
        return self._split[longest]


class Vocabulary:
    def __init__(self, term: Words) -> None:
        self._term = term
        entries = strings(term.words)
        # Rounded up, so that the terms of one column are likely to share its split.
        self._longest = (pc.max(pc.binary_length(entries)).as_py() or 0) | 255
        rows, singles = _words(entries, self._longest)
        prints = np.empty(len(entries), np.uint64)
        prints[rows] = singles
        paired, pairs = _pairs(rows, singles)
        prints[paired] = pairs
        self._index = PrintIndex(prints)

    def find(self, documents: Documents) -> tuple[Indexes, Indexes]:
        """The row and vocabulary index of each word that counts."""
        singles = documents.words(self._longest)
        parts = [singles if length == 1 else _pairs(*singles) for length in self._term.lengths]
        rows, prints = (
            parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        )
        words = self._index.find(prints)
        counts = words != ABSENT
        if documents.missing.any():
            counts &= ~documents.missing[rows]
        rows, words = rows[counts], words[counts]
        if self._term.rule == "multinomial":
            return rows, words
        bits = len(self._term.words).bit_length()
        uses = np.sort(rows << bits | words)
        uses = uses[np.diff(uses, prepend=-1) != 0]
        return uses >> bits, uses & (2**bits - 1)
