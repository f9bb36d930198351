"""The rules of `sql/cells/values.sql` and `tokens.sql`, for engines other than DuckDB.

The compiler does not know a column's type, so cells are read through their text.
"""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from nbsql.compiler import characters
from nbsql.compiler.dialect import BREAK, Dialect, TypeFamily
from nbsql.engine.private import constant
from nbsql.errors import NbsqlError
from nbsql.model.derived import LARGEST_NUMBER
from nbsql.model.terms import Keys

_NUMBER = "^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?"
_BINARY: Mapping[TypeFamily, type[np.floating[Any]]] = {"float": np.float32, "double": np.float64}


class Portable(Dialect):
    NAME: ClassVar[str]
    TYPES: ClassVar[Mapping[str, str]]
    """The engine's name for each DuckDB type that a class may have, without any precision."""
    FIRST_GROUP: ClassVar[str]
    """How a replacement names the first group of its pattern."""

    @abstractmethod
    def as_double(self, cell: str, text: str, as_printed: bool) -> str:
        """A cell whose `text` is a number, as a double."""

    @abstractmethod
    def equal_key(self, keys: Sequence[str], text: str, family: TypeFamily) -> str:
        """Of keys that are numbers, the one equal to a text when both are of that type; or NULL."""

    @abstractmethod
    def one_of(self, ranges: characters.Ranges) -> str:
        """A pattern for one of these code points."""

    @abstractmethod
    def nfc(self, text: str) -> str:
        """A text in Unicode's composed form."""

    @abstractmethod
    def find(self, indexes: Mapping[str, int], key: str) -> str:
        """A key's index, or NULL."""

    def refusal(self, what: str, way_out: str) -> NbsqlError:
        return NbsqlError(f"{self.NAME} cannot have {what}. {way_out}")

    def label(self, text: str, duckdb_type: str) -> str:
        kind, bracket, precision = duckdb_type.partition("(")
        if kind in ("VARCHAR", "ENUM"):
            return text
        if kind not in self.TYPES:
            raise self.refusal(f"classes of type {duckdb_type}", "Train on the target as text.")
        return f"CAST({text} AS {self.TYPES[kind]}{bracket}{precision})"

    def trimmed(self, cell: str) -> str:
        return f"btrim({self.text(cell)}, {self.string(characters.spaces())})"

    def shortened(self, text: str, ending: str) -> str:
        """A text with its `ending`, a pattern, cut down to that pattern's first group."""
        pattern, kept = self.string(ending + self.END), self.string(self.FIRST_GROUP)
        return f"regexp_replace({text},{BREAK}{pattern}, {kept})"

    def is_missing(self, cell: str) -> str:
        gap = constant("_nb_gap").replace(constant("_nb_space"), f"[{characters.spaces()}]")
        return f"({cell} IS NULL OR {self.matches(self.text(cell), gap[:-1] + self.END)})"

    def parsed(self, cell: str, as_printed: bool = False) -> str:
        text = self.trimmed(cell)
        x = self.as_double(cell, text, as_printed)
        is_number = f"{self.has_type(cell, 'number')} OR {self.matches(text, _NUMBER + self.END)}"
        return (
            f"CASE WHEN {is_number}"
            f"{BREAK}THEN CASE WHEN abs({x}) < {self.double(LARGEST_NUMBER)}{BREAK}THEN {x} END END"
        )

    def composed(self, text: str) -> str:
        return (
            f"CASE WHEN octet_length({text}) > length({text})"
            f"{BREAK}THEN {self.nfc(text)} ELSE {text} END"
        )

    def folded(self, text: str, case_sensitive: bool, wanted: Collection[str] | None) -> str:
        """A text in DuckDB's lower case, as far as it takes to tell it from the `wanted` ones."""
        alphabet = None if wanted is None else set("".join(wanted))
        folds = characters.folds(case_sensitive)
        old = "".join(c for c, new in folds.items() if alphabet is None or new in alphabet)
        new = "".join(folds[c] for c in old)
        return f"translate({text}, {self.string(old)}, {self.string(new)})" if old else text

    def word_pattern(self) -> str:
        kinds = characters.in_words()
        return f"{self.one_of(kinds.alone)}|{self.one_of(kinds.first)}{self.one_of(kinds.later)}*"

    def spelling(self, keys: Keys, cell: str) -> str:
        """`_nb_spelling`, as far as it takes to find the feature's values."""
        text = self.trimmed(cell)
        shorter = self.shortened(text, "([.][0-9]*[1-9])0+")
        whens = [f"WHEN {self.has_type(cell, 'decimal')} THEN {shorter}"]
        # Engines disagree on where exponents start, and then on the digits: 1e15 may come out as
        # 9.9999999E14. So those are found by value.
        for family, number in _BINARY.items():
            if far := [key for key in keys.matches if _is_far_from_one(key, number)]:
                whens.append(
                    f"WHEN {self.has_type(cell, family)} AND {self.matches(text, '[eE]')}"
                    f"{BREAK}THEN coalesce({self.equal_key(far, text, family)}, {text})"
                )
        return self.shortened(f"CASE {BREAK.join(whens)}{BREAK}ELSE {text} END", "^(-?[0-9]+)[.]0+")

    def value_places(self, keys: Keys, case_sensitive: bool) -> tuple[str | None, str]:
        cell, matches = self.identifier(keys.column), keys.matches
        key = self.trimmed(cell) if keys.all_words else self.spelling(keys, cell)
        # No letter and accent compose to ASCII, and `folded` does the characters that stand alone.
        if not "".join(matches).isascii():
            key = self.composed(key)
        key = self.folded(key, case_sensitive, matches)
        if "" in matches:
            key = f"coalesce({key}, '')"
        return None, self.find({text: index + 1 for text, index in matches.items()}, key)


def _is_far_from_one(key: str, number: type[np.floating[Any]]) -> bool:
    """Whether a key is DuckDB's spelling of such a number, and one that may get an exponent."""
    try:
        with np.errstate(over="ignore"):
            x = float(str(number(key)))
    except ValueError:
        return False
    return repr(x).removesuffix(".0") == key and (0 < abs(x) < 1e-3 or 1e6 <= abs(x) < np.inf)
