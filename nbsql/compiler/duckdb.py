"""DuckDB. The SELECT has no join on the rows, so it streams and keeps every one."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbsql.compiler.dialect import BREAK, Dialect, Stage, chain, select_list
from nbsql.engine import constant
from nbsql.quoting import literal
from nbsql.tables import LARGEST_NUMBER, Floats, Lookup, Settings

# DuckDB searches a list in order and rebuilds a constant one for every 2,048 rows. Past this
# length, an ENUM does the searching and the list is built once, in a table of one row.
LONGEST_INLINE_LIST = 64


class DuckDB(Dialect):
    def __init__(self) -> None:
        self._packed: dict[str, str] = {}
        self._unpacked: dict[str, str] = {}

    def table(self, name: str) -> str:
        return self.string(name) if "/" in name else super().table(name)

    def label(self, text: str, duckdb_type: str) -> str:
        return text if duckdb_type == "VARCHAR" else f"CAST({text} AS {duckdb_type})"

    def _is_missing(self, cell: str) -> str:
        return f"{cell} IS NULL OR regexp_matches({cell}::VARCHAR, {literal(constant('_nb_gap'))})"

    def _trimmed(self, text: str) -> str:
        space = constant("_nb_space")
        return f"regexp_replace({text}, '^{space}+|{space}+$', '', 'g')"

    def number(self, feature: str) -> str:
        cell = self.identifier(feature)
        as_is, trimmed = (
            f"TRY_CAST({x} AS DOUBLE)" for x in (cell, self._trimmed(f"{cell}::VARCHAR"))
        )
        fault = self.string(f"Column '{feature}' is numeric, but holds ")
        return (
            f"CASE WHEN abs({as_is}) < {LARGEST_NUMBER} THEN {as_is}"
            f"{BREAK}WHEN {self._is_missing(cell)} THEN NULL"
            f"{BREAK}WHEN abs({trimmed}) < {LARGEST_NUMBER}{BREAK}  THEN {trimmed}"
            f"{BREAK}ELSE error({fault} || {cell}::VARCHAR) END"
        )

    def value_index(self, lookup: Lookup, settings: Settings) -> str:
        cell, matches = self.identifier(lookup.name), lookup.matches
        # Each step of `_nb_key` is written only where this feature has a value that it could touch.
        text = f"{cell}::VARCHAR"
        if any(re.fullmatch(r"-?\d+\.\d+", key) for key in matches):
            shortened = rf"regexp_replace({text}, '(\.\d*[1-9])0+$', '\1')"
            text = f"if(typeof({cell}) LIKE 'DECIMAL%', {shortened}, {text})"
        key = self._trimmed(text)
        if not lookup.all_words:
            key = rf"regexp_replace({key}, '^(-?\d+)\.0+$', '\1')"
        key = f"nfc_normalize({key})" if settings.case_sensitive else f"lower(nfc_normalize({key}))"
        if "" in matches:
            key = f"coalesce({key}, '')"
        if matches.keys() & {"nan", "-nan"}:
            key = f"if(({self._is_missing(cell)}) AND {key} <> '', NULL, {key})"
        indexes = np.array(list(matches.values())) + 1
        # Most cells are spelt as in training, and need no key.
        tries = [
            self._position(lookup.values, text),
            f"{self._list(indexes)}[{self._position(list(matches), key)}]",
        ]
        if lookup.all_words:
            numeric = f"typeof({cell}) SIMILAR TO {literal(constant('_nb_number_types'))}"
            fault = self.string(lookup.numbers_for_words)
            tries.append(
                f"CASE WHEN {numeric} AND NOT isnan(TRY_CAST({cell} AS DOUBLE)){BREAK}  THEN error({fault}) END"
            )
        return f"coalesce({f',{BREAK}'.join(tries)}, {len(lookup.values) + 1})"

    def _position(self, texts: Sequence[str], text: str) -> str:
        if len(texts) <= LONGEST_INLINE_LIST:
            return f"list_position({literal(texts)}, {text})"
        return f"enum_code(TRY_CAST({text} AS {_enum(texts)}))::INTEGER + 1"

    def word_indexes(self, feature: str, words: Sequence[str], settings: Settings) -> str:
        cell = self.identifier(feature)
        tokens = f"regexp_extract_all(lower(nfc_normalize({cell}::VARCHAR)),{BREAK}  {literal(constant('_nb_word'))})"
        if settings.ngrams == 2:
            adjacent = "list_zip(_nb_words, _nb_words[2:], true)"
            pairs = f"[_nb_pair[1] || ' ' || _nb_pair[2] FOR _nb_pair IN {adjacent}]"
            tokens = f"[_nb_words || {pairs} FOR _nb_words IN [{tokens}]][1]"
        known = f"TRY_CAST({tokens}{BREAK}  AS {_enum(words)}[])"
        indexes = (
            f"[enum_code(_nb_word)::BIGINT + 1 FOR _nb_word IN {known} IF _nb_word IS NOT NULL]"
        )
        if settings.text_model != "multinomial":
            indexes = f"list_distinct({indexes})"
        return f"CASE WHEN NOT ({self._is_missing(cell)}){BREAK}THEN {indexes} END"

    def _list(self, numbers: NDArray[Any]) -> str:
        whole = numbers.dtype.kind == "i"
        if len(numbers) <= LONGEST_INLINE_LIST + 1:
            return f"[{', '.join(map(str if whole else self.double, numbers))}]"
        # As text, with the commonest number left blank: a class has never seen most words.
        levels, places, uses = np.unique(numbers, return_inverse=True, return_counts=True)
        spelt = np.array([repr(level) for level in levels.tolist()], object)
        usual, spelt[uses.argmax()] = spelt[uses.argmax()], ""
        name = f"_nb_list{len(self._packed) + 1}"
        self._packed[f"{name}_text"] = f"'{','.join(spelt[places])}'"
        self._unpacked[name] = (
            f"[coalesce(nullif(n, ''), '{usual}')::{'INTEGER' if whole else 'DOUBLE'}"
            f" FOR n IN string_split({name}_text, ',')]"
        )
        return name

    def element(self, numbers: Floats, index: str) -> str:
        return f"{self._list(numbers)}[{index}]"

    def total(self, numbers: Floats, indexes: str) -> str:
        return f"coalesce(list_sum(list_select({self._list(numbers)}, {indexes})), 0)"

    def query(self, source: str, stages: Sequence[Stage], answers: Mapping[str, str]) -> str:
        steps = []
        if self._packed:
            steps.append(
                "-- The long lists of the model\n"
                f"_nb_lists AS MATERIALIZED (\n  SELECT{select_list(self._unpacked)}"
                f"\n  FROM (SELECT{select_list(self._packed)}))"
            )
            source += ", _nb_lists"
        steps.append(chain(source, stages))
        source = stages[-1].name
        own = "COLUMNS(lambda name: NOT starts_with(name, '_nb_'))"
        return (
            "WITH\n" + ",\n".join(steps) + f"\nSELECT {own},{select_list(answers)}\nFROM {source}"
        )


def _enum(texts: Sequence[str]) -> str:
    return f"ENUM({', '.join(map(literal, texts))})"
