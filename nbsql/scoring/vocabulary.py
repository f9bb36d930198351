"""Finding a vocabulary's words in documents, as `nb_tokens` splits them, on their bytes."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbsql.core.bayes import Indexes
from nbsql.core.derived import Settings
from nbsql.engine import private
from nbsql.scoring.fingerprints import ABSENT, PrintIndex, Prints, fingerprints, mixed, utf8


@cache
def _word_bytes() -> NDArray[np.uint8]:
    """What each byte is in a word, or 0 between words. nb_tokens decides, for all of ASCII.

    Other bytes stand as they are: text that has them is put through nb_tokens first.
    """
    tokens = private.tokens(pa.array([chr(byte) for byte in range(128)]))
    return np.array([*(ord(w[0]) if w else 0 for w in tokens), *range(128, 256)], np.uint8)


def _words(texts: pa.Array, longest: int) -> tuple[Indexes, Prints]:
    """The row and fingerprint of each word, in order. None past `longest` bytes need be read."""
    data, offsets = utf8(pc.binary_join_element_wise(texts, *pa.array(["", " "], texts.type)))
    data = _word_bytes().take(data)
    changes = np.flatnonzero(np.diff(data != 0, prepend=False))
    starts, ends = changes[::2], changes[1::2]
    rows = np.repeat(np.arange(len(texts)), np.diff(np.searchsorted(starts, offsets)))
    return rows, fingerprints(data, starts, np.minimum(ends - starts, longest + 1))


def _pairs(rows: Indexes, prints: Prints) -> tuple[Indexes, Prints]:
    """The same for each two words that follow each other in a row."""
    first = np.flatnonzero(rows[1:] == rows[:-1])
    return rows[first], mixed(mixed(prints[first]) + prints[first + 1])


class Vocabulary:
    def __init__(self, words: tuple[str, ...], settings: Settings) -> None:
        self._settings, self._size = settings, len(words)
        entries = pa.array(words, pa.string())
        self._longest: int = pc.max(pc.binary_length(entries)).as_py()
        rows, singles = _words(entries, self._longest)
        prints = np.empty(len(words), np.uint64)
        prints[rows] = singles
        paired, pairs = _pairs(rows, singles)
        prints[paired] = pairs
        self._index = PrintIndex(prints)

    def find(self, texts: pa.Array) -> tuple[Indexes, Indexes, NDArray[np.bool_]]:
        """The row and vocabulary index of each word that counts, and which texts are missing."""
        if texts.type not in (pa.string(), pa.large_string()):
            texts = private.evaluate("_nb_text(cell)", texts)
        missing = pc.match_substring_regex(texts, private.constant("_nb_gap")).fill_null(True)
        foreign = pc.invert(pc.string_is_ascii(texts)).fill_null(False)
        if foreign.true_count:
            spaced = "array_to_string(_nb_single_words(cell), ' ')"
            split = private.evaluate(spaced, texts.filter(foreign))
            texts = pc.replace_with_mask(texts, foreign, split.cast(texts.type))
        rows, prints = _words(texts, self._longest)
        if self._settings.ngrams == 2:
            paired, pairs = _pairs(rows, prints)
            rows, prints = np.concatenate([rows, paired]), np.concatenate([prints, pairs])
        words = self._index.find(prints)
        rows, words = rows[words != ABSENT], words[words != ABSENT]
        if self._settings.text_model != "multinomial":
            uses = np.sort(rows * self._size + words)
            rows, words = np.divmod(uses[np.diff(uses, prepend=-1) != 0], self._size)
        return rows, words, missing.to_numpy(zero_copy_only=False)
