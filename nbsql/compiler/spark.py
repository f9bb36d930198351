"""Spark 4 SQL. The SELECT has no join and no shuffle."""

import json
import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar

from nbsql.compiler.characters import Ranges
from nbsql.compiler.dialect import BREAK, Stage, TypeFamily, chain, select_list
from nbsql.compiler.portable import Portable
from nbsql.model.terms import Floats, Part, Words

# Spark searches a map in order, and Java a character class, so long ones are cut into buckets.
_BUCKET = 24
_NUMBER_TYPES = "((tiny|small|big)?int$|float|double|decimal)"
_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", **{c: rf"\u{ord(c):04x}" for c in "\0\t\n\r"}})


class Spark(Portable):
    NAME = "Spark"
    END = r"\z"
    FIRST_GROUP = "$1"
    TYPES: ClassVar[Mapping[str, str]] = {
        **{same: same for same in ("BOOLEAN", "TINYINT", "FLOAT", "DOUBLE", "DECIMAL", "DATE")},
        **dict.fromkeys(("UTINYINT", "SMALLINT"), "SMALLINT"),
        **dict.fromkeys(("USMALLINT", "INTEGER"), "INTEGER"),
        **dict.fromkeys(("UINTEGER", "BIGINT"), "BIGINT"),
        "UBIGINT": "DECIMAL(20, 0)",
        "TIMESTAMP": "TIMESTAMP_NTZ",
    }

    def identifier(self, name: str) -> str:
        if "${" in name:
            raise self.refusal(
                f"the name {name!r}: it reads ${{...}} as a variable",
                "Rename the table, column or class.",
            )
        return "`" + name.replace("`", "``") + "`"

    def string(self, text: str) -> str:
        # Spark substitutes ${name} before it parses, even inside a string.
        return "'" + text.translate(_ESCAPES).replace("${", r"\u0024{") + "'"

    def text(self, cell: str) -> str:
        return f"CAST({cell} AS STRING)"

    def has_type(self, cell: str, family: TypeFamily) -> str:
        return self.matches(
            f"typeof({cell})", f"^{_NUMBER_TYPES if family == 'number' else family}"
        )

    def as_double(self, cell: str, text: str, as_printed: bool) -> str:
        typed = self.has_type(cell, "double" if as_printed else "number")
        return f"if({typed}, try_cast({cell} AS DOUBLE), try_cast({text} AS DOUBLE))"

    def without(self, text: str, pattern: str) -> str:
        return f"regexp_replace({text}, {self.string(pattern)}, '')"

    def typed_dates(self, cell: str) -> list[tuple[str, str]]:
        # Its text is in the session's zone, and does not say so.
        return [(f"typeof({cell}) = 'timestamp'", self.in_utc(self.text(cell)))]

    def timestamp(self, text: str) -> str:
        return f"try_cast({text} AS TIMESTAMP_NTZ)"

    def in_utc(self, text: str) -> str:
        micros = f"unix_micros(try_cast({text} AS TIMESTAMP))"
        return f"timestampadd(SECOND, floor({micros} / 1e6), TIMESTAMP_NTZ '1970-01-01')"

    def date_part(self, date: str, part: Part) -> str:
        return f"weekday({date}) + 1" if part == "weekday" else super().date_part(date, part)

    def error(self, message: str, cell: str) -> str:
        return f"raise_error({self.string(message)} || {self.text(cell)})"

    def equal_key(self, keys: Sequence[str], text: str, family: TypeFamily) -> str:
        listed = f"split('{','.join(keys)}', ',')"
        at = f"array_position(CAST({listed} AS ARRAY<{family}>), try_cast({text} AS {family}))"
        return f"get({listed}, int({at}) - 1)"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} RLIKE {self.string(pattern)}"

    def one_of(self, ranges: Ranges) -> str:
        def spans(chosen: Ranges) -> str:
            return "".join(rf"\x{{{low:x}}}-\x{{{high:x}}}" for low, high in chosen)

        buckets = (ranges[start : start + _BUCKET] for start in range(0, len(ranges), _BUCKET))
        return f"[{''.join(f'[[{spans(((b[0][0], b[-1][1]),))}]&&[{spans(b)}]]' for b in buckets)}]"

    def nfc(self, text: str) -> str:
        # Spark SQL has no such function, but Spark 4 carries ICU for its collations.
        return f"reflect('com.ibm.icu.text.Normalizer', 'compose', {text}, false)"

    def find(self, indexes: Mapping[str, int], key: str) -> str:
        buckets: list[dict[str, int]] = [{} for _ in range(len(indexes) // _BUCKET + 1)]
        for text, index in indexes.items():
            buckets[zlib.crc32(text.encode()) % len(buckets)][text] = index
        listed = self.string(json.dumps(buckets, ensure_ascii=False))
        bucket = f"int(crc32({key}) % {len(buckets)})" if len(buckets) > 1 else "0"
        return f"from_json({listed}, 'array<map<string, int>>'){BREAK}[{bucket}][{key}]"

    def tokens(self, cell: str, ngrams: int, wanted: Collection[str] | None = None) -> str:
        """`nb_tokens`, as far as it takes to find the `wanted` words, by default all."""
        text = self.folded(self.composed(self.text(cell)), False, wanted)
        words = f"regexp_extract_all({text},{BREAK}{self.string(self.word_pattern())}, 0)"
        if ngrams == 1:
            return words
        pairs = (
            "transform(_nb_all, (_nb_one, _nb_at) -> _nb_one || ' ' || get(_nb_all, _nb_at + 1))"
        )
        return f"transform(array({words}), _nb_all -> array_compact(_nb_all || {pairs}))[0]"

    def word_indexes(self, words: Words, is_gap: str) -> str:
        cell = self.identifier(words.column)
        index = self.find({word: place for place, word in enumerate(words.words, 1)}, "_nb_word")
        tokens = self.tokens(cell, max(words.lengths), words.words)
        indexes = f"array_compact(transform({tokens},{BREAK}_nb_word -> {index}))"
        if words.rule != "multinomial":
            indexes = f"array_distinct({indexes})"
        return f"CASE WHEN NOT {is_gap}{BREAK}THEN {indexes} END"

    def element(self, numbers: Floats, index: str) -> str:
        listed = ",".join(map(repr, numbers.tolist()))
        return f"element_at(CAST(split('{listed}', ',') AS ARRAY<DOUBLE>), {index})"

    def total(self, numbers: Floats, indexes: str) -> str:
        add = f"(_nb_so_far, _nb_at) -> _nb_so_far + {self.element(numbers, '_nb_at')}"
        return f"coalesce(aggregate({indexes}, 0e0, {add}), 0)"

    def columns(self, answers: Mapping[str, str]) -> str:
        """The answers as one item of a select list.

        Spark moves a filter on plain columns down to the source, pasting in every stage that it
        passes, which takes minutes with many classes. It stops at a generator.
        """
        return f"inline(array(struct({select_list(answers)})))"

    def query(self, source: str, stages: Sequence[Stage], answers: Mapping[str, str]) -> str:
        working = ", ".join(name for stage in stages for name in stage.columns)
        return (
            f"WITH\n{chain(source, stages)}\nSELECT * EXCEPT ({working}),"
            f"\n  {self.columns(answers)}\nFROM {stages[-1].name}"
        )
