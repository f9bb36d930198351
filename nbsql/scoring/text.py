"""Cutting texts into tokens as `nb_tokens` does, but on their bytes, and scoring those tokens."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbsql.cells.apply import as_text, cached, distinct_cells
from nbsql.engine import private
from nbsql.engine.arrays import Flags, Floats, Indexes, flags, strings, to_arrow, to_numpy, utf8
from nbsql.engine.hashing import NOT_FOUND, Hashes, HashIndex, hash_slices, hash_strings, mixed
from nbsql.model.terms import Words, WordWeights

_SPACE = ord(" ")
# NumPy takes a step for every eight bytes of the longest word, so a checksum covers any longer one.
_LONG_WORD = 256
# A step of a loop in Python takes as long as adding this many numbers.
_CELLS_A_STEP = 2000
_MANY_CLASSES = 4
_SHORT_PIECE = 64


class Documents:
    """A column of texts. Each distinct text is cut into words once, for all the terms that read it.

    A phrase is what a reader is shown for a token: phrase `2 * i` is word `i`, and phrase
    `2 * i + 1` is the pair of words that begins there.
    """

    def __init__(self, column: pa.Array, markers: tuple[str, ...] = ()) -> None:
        distinct, self.text_of_row = distinct_cells(column)
        texts = as_text(distinct)
        gaps = _gap_pattern(markers)
        self.missing: Flags = flags(pc.match_substring_regex(texts, gaps)) | flags(texts.is_null())
        """For each distinct text, whether it is a missing value. Such a text has no words."""
        if self.missing.any():
            texts = texts.take(to_arrow(np.arange(len(texts)), self.missing))
        self._bytes, self._bounds, self._text_of_word = _split(_where_not_ascii(texts, _normalised))

    def cut(self, lengths: tuple[int, ...], letters: int = 0) -> tuple[Indexes, Indexes, Hashes]:
        """The distinct text, the phrase and the hash of each token, in the order of reading."""
        texts = self._text_of_word
        if letters:
            words, hashes = self._letter_runs(letters)
            return texts.take(words), 2 * words, hashes
        if lengths == (1,):
            return texts, np.arange(0, 2 * len(texts), 2), self._word_hashes
        wanted = np.zeros((len(texts), 2), bool)
        wanted[:, 0], wanted[:-1, 1] = 1 in lengths, texts[1:] == texts[:-1]
        phrases = np.flatnonzero(wanted)
        return texts.take(phrases >> 1), phrases, self._phrase_hashes.take(phrases)

    @cached_property
    def _phrase_hashes(self) -> Hashes:
        hashes = self._word_hashes.repeat(2)
        hashes[1:-1:2] = _hash_pairs(self._word_hashes)
        return hashes

    @cached_property
    def _word_hashes(self) -> Hashes:
        return _hash_words(self._bytes, self._bounds)

    def _letter_runs(self, size: int) -> tuple[Indexes, Hashes]:
        """The word and the hash of each run. The spaces around a word are its padding."""
        # In UTF-8, every byte of a character but the first is 10xxxxxx.
        characters = np.flatnonzero(np.append(self._bytes & 0xC0 != 0x80, True))
        is_ascii = len(characters) > len(self._bytes)
        bounds = self._bounds if is_ascii else characters.searchsorted(self._bounds)
        starts, ends = bounds[::2] - 1, bounds[1::2] + 1
        words, first = _ranges(starts, np.maximum(ends - starts - size + 1, 1))
        last = np.minimum(first + size, ends.take(words))
        first, last = characters.take(first), characters.take(last)
        return words, hash_slices(self._bytes, first, last - first)

    def spell(self, phrases: Indexes) -> tuple[pa.Array, Indexes]:
        """The distinct phrases as strings in sort order, and the index of each phrase in those."""
        distinct, which = distinct_cells(to_arrow(self._phrase_hashes.take(phrases)))
        example = np.empty(len(distinct), int)
        example[which] = phrases
        buffers = [
            None,
            pa.py_buffer(np.append(self._bounds, len(self._bytes))),
            pa.py_buffer(self._bytes),
        ]
        # The even pieces are the words, and the odd ones the spaces between them.
        pieces = pa.Array.from_buffers(pa.large_string(), len(self._bounds), buffers)
        first = pieces.take(to_arrow(example & ~1))
        second = pieces.take(to_arrow(example + 1, example & 1 == 0))
        words = pc.binary_join_element_wise(first, second, strings([" "])[0], null_handling="skip")
        order = pc.sort_indices(words)
        return words.take(order), to_numpy(order).argsort().take(which)

    def by_row(self, texts: Indexes) -> tuple[Indexes, Indexes]:
        """For items that are sorted by their distinct text: each row, and each item that it has."""
        if len(self.missing) == len(self.text_of_row):  # Every row has a text of its own.
            return texts, np.arange(len(texts))
        counts = np.bincount(texts, minlength=len(self.missing))
        starts = counts.cumsum() - counts
        return _ranges(starts.take(self.text_of_row), counts.take(self.text_of_row))


def _ranges(starts: Indexes, counts: Indexes) -> tuple[Indexes, Indexes]:
    """Ranges of whole numbers end to end: which range each number is in, and the number."""
    which = np.arange(len(counts)).repeat(counts)
    return which, np.arange(len(which)) + (starts + counts - counts.cumsum()).take(which)


def _hash_words(data: NDArray[np.uint8], bounds: Indexes) -> Hashes:
    starts, lengths = bounds[::2], bounds[1::2] - bounds[::2]
    hashes = hash_slices(data, starts, np.minimum(lengths, _LONG_WORD))
    for word in np.flatnonzero(lengths > _LONG_WORD):
        hashes[word] ^= zlib.crc32(data[starts[word] : starts[word] + lengths[word]].tobytes())
    return hashes


def _hash_pairs(words: Hashes) -> Hashes:
    """The hash of each word together with the next."""
    return mixed(mixed(words[:-1]) + words[1:])


def _gap_pattern(markers: tuple[str, ...]) -> str:
    """`_nb_gap`, with markers. One anchor for both, or the whole text would be searched."""
    gap, space = private.constant("_nb_gap").removeprefix("^"), private.constant("_nb_space")
    return f"^(?:{gap}|{space}*(?:{'|'.join(map(re.escape, markers))}){space}*$)"


def _split(texts: pa.Array) -> tuple[NDArray[np.uint8], Indexes, Indexes]:
    """The texts' bytes with spaces around words, each word's start and end, and its text."""
    empty, space = strings(["", " "]).cast(texts.type)
    data, offsets = utf8(pc.binary_join_element_wise(empty, texts, empty, space))
    data = np.frombuffer(data.tobytes().translate(_byte_table()), np.uint8)
    bounds = np.flatnonzero(np.diff(data != _SPACE, prepend=False))
    return data, bounds, np.arange(len(texts)).repeat(np.diff(bounds[::2].searchsorted(offsets)))


@cache
def _byte_table() -> bytes:
    """Each ASCII byte as `nb_tokens` has it in a word, or else a space. Other bytes stay."""
    tokens = private.evaluate("nb_tokens(cell)", strings(map(chr, range(128)))).to_pylist()
    return bytes([*(ord(w[0]) if w else _SPACE for w in tokens), *range(128, 256)])


def _where_not_ascii(texts: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """The texts, with those changed that are not all ASCII."""
    foreign = to_arrow(flags(pc.invert(pc.string_is_ascii(texts))))
    if not foreign.true_count:
        return texts
    return pc.replace_with_mask(texts, foreign, change(texts.filter(foreign)).cast(texts.type))


def _normalised(texts: pa.Array) -> pa.Array:
    """Each text as its words, with spaces between. SQL sees each piece between spaces once."""

    def words_of(pieces: pa.Array) -> pa.Array:
        distinct, which = distinct_cells(pieces)
        sql = "array_to_string(_nb_single_words(cell), ' ')"
        # In a script without spaces a piece is a whole text, which is not worth remembering.
        is_short = distinct.nbytes < _SHORT_PIECE * len(distinct)
        words = strings(cached(sql, distinct)) if is_short else private.evaluate(sql, distinct)
        return words.take(to_arrow(which))

    pieces = pc.split_pattern(texts, " ")
    changed = type(pieces).from_arrays(pieces.offsets, _where_not_ascii(pieces.values, words_of))
    return pc.binary_join(changed, strings([" "]).cast(texts.type)[0])


@dataclass(frozen=True, eq=False)
class Tokens:
    """One term's tokens in a column of texts, in the order of reading."""

    term: Words
    documents: Documents
    texts: Indexes
    """The distinct text that each is in."""
    phrases: Indexes
    codes: Indexes
    """Each one's index in the vocabulary, or NOT_FOUND."""

    def counted(self) -> tuple[Indexes, Indexes]:
        """The text and the code of each token that counts, sorted by text."""
        known = self.codes != NOT_FOUND
        texts, codes = self.texts[known], self.codes[known]
        if self.term.repeats:
            return texts, codes
        bits = len(self.term.words).bit_length()
        uses = np.sort(texts << bits | codes)
        uses = uses[np.diff(uses, prepend=-1) != 0]
        return uses >> bits, uses & (2**bits - 1)

    def counting(self) -> Flags:
        """Which tokens those are. Where a token counts once in a text, its first use does."""
        counts: Flags = self.codes != NOT_FOUND
        if not self.term.repeats:
            uses = self.texts * (len(self.term.words) + 1) + self.codes
            first = np.zeros_like(counts)
            first[np.unique(uses, return_index=True)[1]] = True
            counts &= first
        return counts

    def powers(self, texts: Indexes) -> Floats:
        """For each distinct text, the power of its tokens, from the texts of those that count."""
        powers = np.full(len(self.documents.missing), float(self.term.power))
        if self.term.rule == "damped":
            powers /= np.sqrt(np.bincount(texts, minlength=len(powers)).clip(1))
        return powers


class Vocabulary:
    """A term's tokens, indexed by their hashes."""

    def __init__(self, term: Words) -> None:
        self._term = term
        entries = strings(term.words)
        if term.letters:
            hashes = hash_strings(entries)
        else:
            data, bounds, entry_of_word = _split(entries)
            hashes, words = np.zeros(len(entries), np.uint64), _hash_words(data, bounds)
            pairs = np.flatnonzero(entry_of_word[1:] == entry_of_word[:-1])
            hashes[entry_of_word] = words
            hashes[entry_of_word[pairs]] = _hash_pairs(words)[pairs]
        self._index = HashIndex(hashes)

    def find(self, documents: Documents) -> Tokens:
        texts, phrases, hashes = documents.cut(self._term.lengths, self._term.letters)
        return Tokens(self._term, documents, texts, phrases, self._index.find(hashes))


def word_weights(term: Words) -> WordWeights:
    """The term's log likelihoods, laid out in memory as `_sums` reads them."""
    weights = WordWeights.of(term, term.rule)
    order: Literal["C", "F"] = "C" if term.n.shape[1] >= _MANY_CLASSES else "F"
    return replace(weights, each=np.asarray(weights.each, order=order))


def text_logs(tokens: Tokens, weights: WordWeights) -> Floats:
    """Rows by classes: the log of a term's factor, which is a sum over the tokens that count."""
    texts, codes = tokens.counted()
    documents = tokens.documents
    counts = np.bincount(texts, minlength=len(documents.missing))
    logs = _sums(weights.each, codes, counts) + weights.start
    if tokens.term.rule == "bernoulli":
        for label in np.flatnonzero(weights.required.any(axis=0)):
            required = weights.required[:, label]
            logs[np.bincount(texts, required[codes], len(counts)) < required.sum(), label] = -np.inf
    logs[documents.missing] = 0
    logs *= tokens.powers(texts)[:, None]
    return logs.take(documents.text_of_row, axis=0)


def _sums(table: Floats, codes: Indexes, counts: Indexes) -> Floats:
    """For each text, the sum of the table's rows at its codes. It has `counts` of them."""
    sums, starts = np.zeros((len(counts), table.shape[1])), counts.cumsum() - counts
    width, steps = table.shape[1], counts.max(initial=0)
    if width < _MANY_CLASSES or (steps - width) * _CELLS_A_STEP > len(codes) * width:
        texts = np.flatnonzero(counts)
        for label, column in enumerate(table.T):
            sums[texts, label] = np.add.reduceat(column[codes], starts[texts])
        return sums
    # With many classes it is several times as quick to add whole rows: every text's first token,
    # then every text's second, and so on. The longest texts come first, so those left are a prefix.
    order = np.argsort(-counts, kind="stable")
    starts, left = starts[order], len(counts) - np.bincount(counts).cumsum()[:-1]
    for step, size in enumerate(left.tolist()):
        sums[:size] += table.take(codes.take(starts[:size] + step), axis=0)
    return sums.take(order.argsort(), axis=0)
