"""What DuckDB takes each character to be, for engines whose own Unicode tables differ.

Theirs depend on a locale, a Java release or a build, so compiled SQL lists the characters outright.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from nbsql.engine import private

Ranges = tuple[tuple[int, int], ...]

# The planes that have letters or marks, without the surrogates.
_BLOCKS = ((1, 0xD800), (0xE000, 0x40000), (0xE0000, 0xE1000))


@dataclass(frozen=True)
class WordCharacters:
    """Ranges of code points. A word is one `alone`, or one `first` and any number of `later`."""

    alone: Ranges
    first: Ranges
    later: Ranges


def _ask(columns: str, condition: str) -> list[Any]:
    codes = np.concatenate([np.arange(*block, dtype=np.int32) for block in _BLOCKS])
    with private.session(pa.table({"code": codes})) as con:
        every = "SELECT code, chr(code) AS c FROM given"
        return con.sql(
            f"SELECT {columns} FROM ({every}) WHERE {condition} ORDER BY code"
        ).fetchall()


@cache
def spaces() -> str:
    """The characters of `_nb_space`."""
    return "".join(c for (c,) in _ask("c", "regexp_matches(c, _nb_space())"))


@cache
def folds(case_sensitive: bool) -> Mapping[str, str]:
    """Each character whose key, in NFC and perhaps lower case, is another one character."""
    key = "nfc_normalize(c)" if case_sensitive else "lower(nfc_normalize(c))"
    return dict(_ask(f"c, {key}", f"{key} <> c AND length({key}) = 1"))


@cache
def in_words() -> WordCharacters:
    """The characters of `_nb_word`, by whether they join a letter after them and before them."""
    joins = "regexp_extract({0}, _nb_word()) = {0}"
    asked = f"code, {joins.format('(c || chr(97))')}, {joins.format('(chr(97) || c)')}"
    codes, first, later = np.array(_ask(asked, "regexp_matches(c, _nb_word())")).T
    return WordCharacters(*(_ranges(codes[kept]) for kept in (first == 0, first == 1, later == 1)))


def _ranges(codes: np.ndarray[Any, Any]) -> Ranges:
    runs = np.split(codes, np.flatnonzero(np.diff(codes) > 1) + 1)
    return tuple((int(run[0]), int(run[-1])) for run in runs)
