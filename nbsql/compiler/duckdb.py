"""DuckDB. Short lists stand in the expressions; long ones, and vocabularies, are joined in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbsql.compiler.dialect import BREAK, Dialect, Stage, TypeFamily, chain, select_list
from nbsql.compiler.packing import pack_numbers, split_texts
from nbsql.engine.private import constant
from nbsql.engine.quoting import literal
from nbsql.model.derived import LARGEST_NUMBER
from nbsql.model.terms import Floats, Keys, Words

# DuckDB searches a list in order, and builds a constant one anew for every 2,048 rows.
_LONGEST_SEARCHED = 64
_LONGEST_CONSTANT = 256


@dataclass(frozen=True)
class _Text:
    """A text feature: its rows' words are joined to its vocabulary, and their weights summed."""

    name: str
    tokens: str
    words: Sequence[str]
    weights: dict[str, Floats] = field(default_factory=dict)

    def table(self) -> str:
        columns = {"word": f"unnest({split_texts(self.words)})"}
        for name, numbers in self.weights.items():
            packed, usual = pack_numbers(numbers)
            each = f"unnest(string_split({packed}, ','))"
            columns[name] = f"coalesce(nullif({each}, ''), {usual})::DOUBLE"
        sums = select_list({name: f"sum({name})" for name in self.weights})
        return (
            f"-- Per row, the sum of its words' weights in each class\n{self.name} AS (\n"
            f"  SELECT _nb_row, count(*) AS {self.name}_size,{sums}\n"
            f"  FROM (SELECT _nb_row, unnest({self.tokens}) AS word FROM _nb_rows)\n"
            f"  JOIN (SELECT{select_list(columns)}) USING (word)\n  GROUP BY _nb_row)"
        )


class DuckDB(Dialect):
    def __init__(self) -> None:
        self._joins: list[str] = []
        self._texts: list[_Text] = []
        self._packed: dict[str, str] = {}
        self._unpacked: dict[str, str] = {}

    def table(self, name: str) -> str:
        return self.string(name) if "/" in name else super().table(name)

    def label(self, text: str, duckdb_type: str) -> str:
        return text if duckdb_type == "VARCHAR" else f"CAST({text} AS {duckdb_type})"

    def error(self, message: str, cell: str) -> str:
        return f"error({self.string(message)} || {cell}::VARCHAR)"

    def has_type(self, cell: str, family: TypeFamily) -> str:
        types = constant("_nb_number_types") if family == "number" else f"{family.upper()}.*"
        return f"typeof({cell}) SIMILAR TO {literal(types)}"

    def text(self, cell: str) -> str:
        return f'({cell}::VARCHAR COLLATE "C")'

    def trimmed(self, cell: str) -> str:
        space = constant("_nb_space")
        return self.without(self.text(cell), f"^{space}+|{space}+$")

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_matches({text}, {literal(pattern)})"

    def is_missing(self, cell: str) -> str:
        return f"({cell} IS NULL OR {self.matches(self.text(cell), constant('_nb_gap'))})"

    def parsed(self, cell: str, as_printed: bool = False) -> str:
        as_is, trimmed = (f"TRY_CAST({x} AS DOUBLE)" for x in (cell, self.trimmed(cell)))
        is_printed = f"{self.has_type(cell, 'float')} OR " * as_printed
        return (
            f"CASE WHEN NOT ({is_printed}abs({as_is}) >= {LARGEST_NUMBER}) THEN {as_is}"
            f"{BREAK}WHEN abs({trimmed}) < {LARGEST_NUMBER}{BREAK}  THEN {trimmed} END"
        )

    def typed_dates(self, cell: str) -> list[tuple[str, str]]:
        return [(f"typeof({cell}) IN ('DATE', 'TIMESTAMP')", self.timestamp(cell))]

    def timestamp(self, text: str) -> str:
        return f"TRY_CAST({text} AS TIMESTAMP)"

    def in_utc(self, text: str) -> str:
        return f"make_timestamp(epoch_us(TRY_CAST({text} AS TIMESTAMPTZ)))"

    def value_places(self, keys: Keys, case_sensitive: bool) -> tuple[str | None, str]:
        cell, matches = self.identifier(keys.column), keys.matches
        # Each step of `_nb_key` is written only where this feature has a value that it could touch.
        if any(re.fullmatch(r"-?\d+\.\d+", key) for key in matches):
            shortened = rf"regexp_replace({cell}::VARCHAR, '(\.\d*[1-9])0+$', '\1')"
            cell = f"if({self.has_type(cell, 'decimal')}, {shortened}, {cell}::VARCHAR)"
        key = self.trimmed(cell)
        if not keys.all_words:
            key = rf"regexp_replace({key}, '^(-?\d+)\.0+$', '\1')"
        key = f"nfc_normalize({key})" if case_sensitive else f"lower(nfc_normalize({key}))"
        if "" in matches:
            key = f"coalesce({key}, '')"
        places = np.array(list(matches.values())) + 1
        # Most cells are spelt as in training, and need no key.
        spelt = self._position(keys.values[: len(keys.values) - keys.counts_gaps], self.text(cell))
        if len(matches) > _LONGEST_SEARCHED:
            key = f"CASE WHEN {spelt} IS NULL THEN {key} END"
        return spelt, f"{self._list(places)}[{self._position(list(matches), key)}]"

    def _position(self, texts: Sequence[str], text: str) -> str:
        if len(texts) <= _LONGEST_SEARCHED:
            return f"list_position({literal(texts)}, {text})"
        name, listed = f"_nb_value{len(self._joins) + 1}", split_texts(texts)
        places = f"unnest(range(1, {len(texts) + 1})) AS {name}_place"
        self._joins.append(
            f"LEFT JOIN (SELECT {places}, unnest({listed}) AS {name}){BREAK}ON {name} = {text}"
        )
        return f"{name}_place"

    def word_indexes(self, words: Words, is_gap: str) -> str:
        """The words go to a table of their own, so this only tells whether the text is there."""
        cell, pattern = self.identifier(words.column), literal(constant("_nb_word"))
        tokens = f"regexp_extract_all(lower(nfc_normalize({self.text(cell)})),{BREAK}{pattern})"
        if 2 in words.lengths:
            adjacent = "list_zip(_nb_words, _nb_words[2:], true)"
            pairs = f"[_nb_pair[1] || ' ' || _nb_pair[2] FOR _nb_pair IN {adjacent}]"
            tokens = f"[_nb_words || {pairs} FOR _nb_words IN [{tokens}]][1]"
        if words.rule != "multinomial":
            tokens = f"list_distinct({tokens})"
        present = f"CASE WHEN NOT {is_gap}{BREAK}THEN"
        name = f"_nb_text{len(self._texts) + 1}"
        self._texts.append(_Text(name, f"{present} {tokens} END", words.words))
        self._joins.append(f"LEFT JOIN {name} USING (_nb_row)")
        return f"{present} true END"

    def _list(self, numbers: NDArray[Any]) -> str:
        whole = numbers.dtype.kind == "i"
        if len(numbers) <= _LONGEST_CONSTANT:
            return f"[{', '.join(map(str if whole else self.double, numbers))}]"
        name = f"_nb_list{len(self._packed) + 1}"
        self._packed[f"{name}_text"], usual = pack_numbers(numbers)
        number = f"coalesce(nullif(n, ''), {usual})::{'INTEGER' if whole else 'DOUBLE'}"
        self._unpacked[name] = f"[{number} FOR n IN string_split({name}_text, ',')]"
        return name

    def element(self, numbers: Floats, index: str) -> str:
        return f"{self._list(numbers)}[{index}]"

    def total(self, numbers: Floats, indexes: str) -> str:
        text = self._texts[-1]
        name = f"{text.name}_sum{len(text.weights) + 1}"
        text.weights[name] = numbers
        return f"coalesce({name}, 0)"

    def size(self, indexes: str) -> str:
        return f"{self._texts[-1].name}_size"

    def query(self, source: str, stages: Sequence[Stage], answers: Mapping[str, str]) -> str:
        steps, joins = [], self._joins
        if self._texts:
            numbered = f"SELECT row_number() OVER () AS _nb_row, * FROM {source}"
            steps += [f"_nb_rows AS MATERIALIZED ({numbered})", *map(_Text.table, self._texts)]
            source = "_nb_rows"
        if self._packed:
            steps.append(
                "-- The long lists of the model\n"
                f"_nb_lists AS MATERIALIZED (\n  SELECT{select_list(self._unpacked)}"
                f"\n  FROM (SELECT{select_list(self._packed)}))"
            )
            joins = [*joins, "CROSS JOIN _nb_lists"]
        steps.append(chain("\n  ".join([source, *joins]), stages))
        own = "COLUMNS(lambda name: NOT starts_with(name, '_nb_'))"
        select = f"SELECT {own},{select_list(answers)}\nFROM {stages[-1].name}"
        return (
            "WITH\n"
            + ",\n".join(steps)
            + f"\n{select}"
            + "\nORDER BY _nb_row ASC" * bool(self._texts)
        )
