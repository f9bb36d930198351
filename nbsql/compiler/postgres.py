"""PostgreSQL, on a UTF8 database. Each stage is a LATERAL subquery beside the source's row."""

import json
from collections.abc import Mapping, Sequence
from typing import ClassVar

from nbsql.compiler.characters import Ranges
from nbsql.compiler.dialect import BREAK, Stage, TypeFamily, select_list
from nbsql.compiler.portable import Portable
from nbsql.model.terms import Floats, Words

LONGEST_NAME = 63
MOST_COLUMNS = 1600
_FAMILIES = {
    "number": "int2,int4,int8,float4,float8,numeric",
    "float": "float4",
    "double": "float8",
    "decimal": "numeric",
}


class Postgres(Portable):
    NAME = "PostgreSQL"
    DOUBLE = "float8"
    FIRST_GROUP = r"\1"
    TYPES: ClassVar[Mapping[str, str]] = {
        **{same: same for same in ("BOOLEAN", "DECIMAL", "DATE", "TIME", "TIMESTAMP", "UUID")},
        **dict.fromkeys(("TINYINT", "UTINYINT", "SMALLINT"), "SMALLINT"),
        **dict.fromkeys(("USMALLINT", "INTEGER"), "INTEGER"),
        **dict.fromkeys(("UINTEGER", "BIGINT"), "BIGINT"),
        **dict.fromkeys(("UBIGINT", "HUGEINT", "UHUGEINT"), "NUMERIC"),
        "FLOAT": "REAL",
        "DOUBLE": "DOUBLE PRECISION",
    }

    def identifier(self, name: str) -> str:
        # PostgreSQL would cut a longer name short, and two names might then be one.
        if not 0 < len(name.encode()) <= LONGEST_NAME or "\0" in name:
            raise self.refusal(
                f"the name {name!r}: its names are 1 to {LONGEST_NAME} bytes, none of them zero",
                "Rename the table, column or class.",
            )
        return super().identifier(name)

    def string(self, text: str) -> str:
        if "\0" in text:
            raise self.refusal(f"the NUL character in {text!r}", "Remove it, and train again.")
        # An E string reads alike under either setting of standard_conforming_strings.
        escaped = text.translate({92: r"\\", 9: r"\t", 10: r"\n", 13: r"\r"})
        return "E" * (escaped != text) + super().string(escaped)

    def double(self, number: float) -> str:
        return f"'{float(number)!r}'::float8"

    # A result too small for a double is an error here, where other engines give 0.
    def exp(self, power: str) -> str:
        return f"CASE WHEN {power} < -690 THEN 0 ELSE exp({power}) END"

    def scaled_square(self, x: str, scale: float) -> str:
        tiny = self.double(max(1e-100 / scale**0.5, 1e-160))
        return f"CASE WHEN abs({x}) < {tiny} THEN 0 ELSE {super().scaled_square(x, scale)} END"

    def text(self, cell: str) -> str:
        return f'{cell}::text COLLATE "C"'

    def has_type(self, cell: str, family: TypeFamily) -> str:
        return f"pg_typeof({cell}) = ANY('{{{_FAMILIES[family]}}}'::regtype[])"

    def as_double(self, cell: str, text: str, as_printed: bool) -> str:
        if as_printed:
            return f"{text}::float8"
        real = f"{self.has_type(cell, 'float')} THEN {cell}::text::real"
        return f"CASE WHEN {real} ELSE {text}::float8 END"

    def in_utc(self, text: str) -> str:
        return f"(CAST({text} AS timestamptz) AT TIME ZONE 'UTC')"

    def error(self, message: str, cell: str) -> str:
        # A SELECT has no way to raise an error but to fail, and a failed cast quotes its text.
        return f"concat({self.string(message)}, {cell})::integer"

    def equal_key(self, keys: Sequence[str], text: str, family: TypeFamily) -> str:
        listed, kind = f"'{{{','.join(keys)}}}'", _FAMILIES[family]
        return f"({listed}::text[])[array_position({listed}::{kind}[], {text}::{kind})]"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ {self.string(pattern)}"

    def one_of(self, ranges: Ranges) -> str:
        return "[" + "".join(rf"\x{low:x}-\x{high:x}" for low, high in ranges) + "]"

    def nfc(self, text: str) -> str:
        return f"normalize({text})"

    def find(self, indexes: Mapping[str, int], key: str) -> str:
        for text in indexes:
            self.string(text)
        return (
            f"({self.string(json.dumps(indexes, ensure_ascii=False))}::jsonb{BREAK}->> {key})::int"
        )

    def word_indexes(self, words: Words, is_gap: str) -> str:
        cell = self.identifier(words.column)
        text = self.folded(self.composed(self.text(cell)), False, words.words)
        found = (
            f"regexp_matches({text},{BREAK}{self.string(self.word_pattern())}, 'g')"
            f"{BREAK}WITH ORDINALITY AS _nb_words(word, place)"
        )
        token = "word[1]"
        if 2 in words.lengths:
            token = "unnest(ARRAY[word[1], word[1] || ' ' || lead(word[1]) OVER (ORDER BY place)])"
        index = self.find({word: place for place, word in enumerate(words.words, 1)}, "token")
        distinct = "" if words.rule == "multinomial" else "DISTINCT "
        return (
            f"CASE WHEN NOT {is_gap}{BREAK}THEN array_remove(ARRAY("
            f"SELECT {distinct}{index}{BREAK}FROM (SELECT {token} AS token FROM {found}) _nb_tokens"
            "), NULL) END"
        )

    def element(self, numbers: Floats, index: str) -> str:
        return f"('{{{','.join(map(repr, numbers.tolist()))}}}'::float8[])[{index}]"

    def total(self, numbers: Floats, indexes: str) -> str:
        return f"(SELECT coalesce(sum({self.element(numbers, 'i')}), 0) FROM unnest({indexes}) i)"

    def query(self, source: str, stages: Sequence[Stage], answers: Mapping[str, str]) -> str:
        if (width := len(stages[0].columns) + len(answers)) > MOST_COLUMNS:
            raise self.refusal(
                f"{width:,} columns of features and classes: its limit is {MOST_COLUMNS:,}",
                "Train on fewer features.",
            )
        # OFFSET 0 keeps a step from being pasted into every place that uses it. Starting from a
        # copy of the one row keeps the planner from caching each step by all of its inputs, and
        # from trying a cast on a constant cell outside its CASE.
        steps = "".join(
            f"\n-- {stage.comment}\nCROSS JOIN LATERAL (\n  SELECT{select_list(stage.columns)}"
            f"\n  OFFSET 0) {stage.name}"
            for stage in stages
        )
        return (
            f"SELECT * FROM {source} _nb_source CROSS JOIN LATERAL (\nSELECT{select_list(answers)}"
            f"\nFROM (SELECT _nb_source.* OFFSET 0) _nb_row{steps}\nOFFSET 0) _nb_answers"
        )
