"""What PostgreSQL and Spark share: DuckDB's keys and words, in SQL that has no such functions.

Their own Unicode tables depend on a locale, a Java release or a build, so the query lists the
characters as DuckDB knows them.
"""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from nbsql.compiler.dialect import Cell, Dialect, TypeFamily, case
from nbsql.engine import private
from nbsql.engine.arrays import Floats
from nbsql.errors import NbsqlError
from nbsql.model.derived import LARGEST_NUMBER
from nbsql.model.terms import Keys

Ranges = tuple[tuple[int, int], ...]

_NUMBER = "^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?"
_BINARY: Mapping[TypeFamily, type[np.floating[Any]]] = {"float": np.float32, "double": np.float64}
# The planes that have letters or marks, without the surrogates.
_BLOCKS = ((1, 0xD800), (0xE000, 0x40000), (0xE0000, 0xE1000))


class Portable(Dialect):
    NAME: ClassVar[str]
    TYPES: ClassVar[Mapping[str, str]]
    """The engine's name for each DuckDB type that a class may have, without any precision."""

    @abstractmethod
    def equal_key(self, keys: Sequence[str], text: str, family: TypeFamily) -> str:
        """Return the key that equals a text when both are numbers of that type, or NULL."""

    @abstractmethod
    def one_of(self, ranges: Ranges) -> str:
        """Return a pattern for one of these code points."""

    @abstractmethod
    def nfc(self, text: str) -> str:
        """Return a text in Unicode's composed form."""

    @abstractmethod
    def find(self, codes: Mapping[str, int], key: str) -> str:
        """Return a key's code, or NULL."""

    @abstractmethod
    def all_matches(self, text: str, pattern: str) -> str:
        """Return the matches of a pattern, in the form that `cut` takes."""

    @abstractmethod
    def token_codes(self, codes: Mapping[str, int], tokens: str, once: bool) -> str:
        """Return the list of the known tokens' codes."""

    @abstractmethod
    def total(self, numbers: Floats, codes: str) -> str:
        """Return the sum of the numbers at a list of codes; 0 if that is empty or NULL."""

    def refusal(self, what: str, way_out: str) -> NbsqlError:
        return NbsqlError(f"{self.NAME} cannot have {what}. {way_out}")

    def label(self, text: str, duckdb_type: str) -> str:
        kind, bracket, precision = duckdb_type.partition("(")
        if kind in ("VARCHAR", "ENUM"):
            return text
        if kind not in self.TYPES:
            raise self.refusal(f"classes of type {duckdb_type}", "Train on the target as text.")
        return f"CAST({text} AS {self.TYPES[kind]}{bracket}{precision})"

    def is_number(self, text: str) -> str:
        # AND promises no order, and the cast fails on other text.
        usable = f"abs(CAST({text} AS {self.DOUBLE})) < {LARGEST_NUMBER}"
        return f"CASE WHEN {self.matches(text, _NUMBER + self.END)} THEN {usable} END"

    def _composed(self, text: str) -> str:
        return case([f"WHEN octet_length({text}) > length({text}) THEN {self.nfc(text)}"], text)

    def _folded(self, text: str, case_sensitive: bool, wanted: Sequence[str] | None) -> str:
        """Return a text in DuckDB's lower case, as far as it takes to find the `wanted` ones."""
        alphabet, folds = None if wanted is None else set("".join(wanted)), _folds(case_sensitive)
        old = "".join(c for c, new in folds.items() if alphabet is None or new in alphabet)
        new = "".join(folds[c] for c in old)
        return f"translate({text}, {self.string(old)}, {self.string(new)})" if old else text

    def key(self, cell: Cell, text: str, wanted: Sequence[str], case_sensitive: bool) -> str:
        # Engines disagree on where exponents start, and then on the digits: 1e15 may come out as
        # 9.9999999E14. So those numbers are found by value.
        by_value = [
            f"WHEN {self.has_type(cell, family)} AND {self.matches(cell.text, '[eE]')}"
            f" THEN {self.equal_key(far, cell.text, family)}"
            for family, number in _BINARY.items()
            if (far := [key for key in dict.fromkeys(wanted) if _is_far_from_one(key, number)])
        ]
        # No letter and accent compose to ASCII, and `_folded` does the characters that stand alone.
        if not "".join(wanted).isascii():
            text = self._composed(text)
        return case(by_value, self._folded(text, case_sensitive, wanted))

    def words(self, text: str, wanted: Sequence[str] | None) -> str:
        alone, first, later = map(self.one_of, _word_characters())
        folded = self._folded(self._composed(text), False, wanted)
        return self.all_matches(folded, f"{alone}|{first}{later}*")

    def code(self, index: Keys, codes: Mapping[str, int], key: str, column: str | None) -> str:
        found = f"coalesce({self.find(codes, key)}, {len(index.values) + 1})"
        return self.add("codes", "code", index.column, found)

    def totals(
        self, name: str, tokens: str, known: Sequence[str], weights: Sequence[Floats], once: bool
    ) -> tuple[str, list[str]]:
        vocabulary = {token: code for code, token in enumerate(known, 1)}
        codes = self.add("codes", "codes", name, self.token_codes(vocabulary, tokens, once))
        return f"cardinality({codes})", [self.total(each, codes) for each in weights]


def json_entries(codes: Mapping[str, int]) -> list[str]:
    """Return `"key":code` for each key."""
    return json.dumps(codes, ensure_ascii=False, separators=("\n", ":"))[1:-1].split("\n")


def _is_far_from_one(key: str, number: type[np.floating[Any]]) -> bool:
    """Return whether a key is DuckDB's spelling of such a number, and may get an exponent."""
    try:
        with np.errstate(over="ignore"):
            x = float(str(number(key)))
    except ValueError:
        return False
    return repr(x).removesuffix(".0") == key and (0 < abs(x) < 1e-3 or 1e6 <= abs(x) < np.inf)


def _characters(columns: str, condition: str) -> list[Any]:
    """Return these columns of each `code` and its character `c` that meet the condition."""
    codes = np.concatenate([np.arange(*block, dtype=np.int32) for block in _BLOCKS])
    every = "SELECT code, chr(code) AS c FROM codes"
    with private.cursor(codes=pa.table({"code": codes})) as con:
        found = con.sql(f"SELECT {columns} FROM ({every}) WHERE {condition} ORDER BY code")
        return found.fetchall()


@cache
def _folds(case_sensitive: bool) -> Mapping[str, str]:
    """Return each character whose key, in NFC and perhaps lower case, is another one character."""
    key = "nfc_normalize(c)" if case_sensitive else "lower(nfc_normalize(c))"
    return dict(_characters(f"c, {key}", f"{key} <> c AND length({key}) = 1"))


@cache
def _word_characters() -> list[Ranges]:
    """Return the characters that are a word alone, that may start one, and that may follow."""
    joins = "regexp_extract({0}, _nb_word()) = {0}"
    asked = f"code, {joins.format('(c || chr(97))')}, {joins.format('(chr(97) || c)')}"
    codes, first, later = np.array(_characters(asked, "regexp_matches(c, _nb_word())")).T
    groups = (codes[kept] for kept in (first == 0, first == 1, later == 1))
    runs = (np.split(group, np.flatnonzero(np.diff(group) > 1) + 1) for group in groups)
    return [tuple((int(run[0]), int(run[-1])) for run in each) for each in runs]
