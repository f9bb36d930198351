"""Spark 4 SQL. The SELECT has no join and no shuffle."""

import zlib
from collections.abc import Mapping, Sequence
from typing import ClassVar

from nbsql.compiler.dialect import Cell, Rule, TypeFamily, case, chain, select_list
from nbsql.compiler.portable import Portable, Ranges, json_entries
from nbsql.compiler.reading import is_missing, read_date
from nbsql.engine.arrays import Floats
from nbsql.model.derived import LARGEST_NUMBER
from nbsql.model.formats import ColumnFormat
from nbsql.model.terms import Part

# Spark searches a map in order, and Java a character class, so long ones are cut into buckets.
_BUCKET = 24
# A longer list is written as one string, which is quicker to parse.
_LONGEST_ARRAY = 64
_NUMBER_TYPES = "^((tiny|small|big)?int$|float|double|decimal)"
_ESCAPES = str.maketrans(
    {"\\": r"\\", "'": r"\'", "\t": r"\t", "\n": r"\n", "\r": r"\r", "\0": r"\u0000"}
)


class Spark(Portable):
    NAME = "Spark"
    END = r"\z"
    FIRST_GROUP = "$1"
    QUOTED = r"'[^'\\]*(?:\\.[^'\\]*)*'|`[^`]*`"
    TYPES: ClassVar[Mapping[str, str]] = {
        **{same: same for same in ("BOOLEAN", "TINYINT", "FLOAT", "DOUBLE", "DECIMAL", "DATE")},
        **dict.fromkeys(("UTINYINT", "SMALLINT"), "SMALLINT"),
        **dict.fromkeys(("USMALLINT", "INTEGER"), "INTEGER"),
        **dict.fromkeys(("UINTEGER", "BIGINT"), "BIGINT"),
        "UBIGINT": "DECIMAL(20, 0)",
        "TIMESTAMP": "TIMESTAMP_NTZ",
    }

    def allows(self, name: str) -> bool:
        return "${" not in name

    def identifier(self, name: str) -> str:
        if not self.allows(name):
            raise self.refusal(
                f"the name {name!r}: it reads ${{...}} as a variable",
                "Rename the table, column or class.",
            )
        return "`" + name.replace("`", "``") + "`"

    def quoted(self, lines: Sequence[str], joint: str) -> str:
        # Spark substitutes ${name} before it parses, even inside a string.
        escaped = (line.translate(_ESCAPES).replace("${", r"\u0024{") for line in lines)
        return f"'{joint.join(escaped)}'"

    def date_part(self, date: str, part: Part) -> str:
        return f"weekday({date}) + 1" if part == "weekday" else super().date_part(date, part)

    def timestamp(self, text: str) -> str:
        return f"try_cast({text} AS TIMESTAMP_NTZ)"

    def without(self, text: str, pattern: str) -> str:
        return f"regexp_replace({text}, {self.string(pattern)}, '')"

    def text(self, value: str) -> str:
        return f"string({value})"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} RLIKE {self.string(pattern)}"

    def has_type(self, cell: Cell, family: TypeFamily) -> str:
        if family == "number":
            return self.matches(cell.type, _NUMBER_TYPES)
        # The text of a `timestamp` is in the session's zone, and does not say so.
        return f"{cell.type} = '{'timestamp' if family == 'zoned' else family}'"

    def in_utc(self, text: str) -> str:
        micros = f"unix_micros(try_cast({text} AS TIMESTAMP))"
        return f"timestampadd(SECOND, floor({micros} / 1e6), TIMESTAMP_NTZ '1970-01-01')"

    def error(self, message: str) -> str:
        return f"raise_error({message})"

    def equal_key(self, keys: Sequence[str], text: str, family: TypeFamily) -> str:
        listed = f"split({self.string(','.join(keys))}, ',')"
        at = f"array_position(CAST({listed} AS ARRAY<{family}>), try_cast({text} AS {family}))"
        return f"get({listed}, int({at}) - 1)"

    def one_of(self, ranges: Ranges) -> str:
        def spans(chosen: Ranges) -> str:
            return "".join(rf"\x{{{low:x}}}-\x{{{high:x}}}" for low, high in chosen)

        buckets = (ranges[start : start + _BUCKET] for start in range(0, len(ranges), _BUCKET))
        return f"[{''.join(f'[[{spans(((b[0][0], b[-1][1]),))}]&&[{spans(b)}]]' for b in buckets)}]"

    def nfc(self, text: str) -> str:
        # Spark SQL has no such function, but Spark 4 carries ICU for its collations.
        return f"reflect('com.ibm.icu.text.Normalizer', 'compose', {text}, false)"

    def find(self, codes: Mapping[str, int], key: str) -> str:
        if len(codes) <= _BUCKET:
            entries = (f"{self.string(text)}, {code}" for text, code in codes.items())
            return f"map({', '.join(entries)})[{key}]"
        buckets: list[dict[str, int]] = [{} for _ in range(len(codes) // _BUCKET + 1)]
        for text, code in codes.items():
            buckets[zlib.crc32(text.encode()) % len(buckets)][text] = code
        maps = ("{" + "\n".join(json_entries(bucket)) + "}" for bucket in buckets)
        listed = self.listed("\n".join(maps).split("\n"), "[]")
        bucket = f"int(crc32({key}) % {len(buckets)})"
        return f"from_json({listed},\n'array<map<string, int>>')[{bucket}][{key}]"

    def all_matches(self, text: str, pattern: str) -> str:
        return f"regexp_extract_all({text},\n{self.string(pattern)}, 0)"

    def cut(self, words: str, ngrams: int, letters: int) -> str:
        if letters:
            starts = f"sequence(1, greatest(length(word) + {3 - letters}, 1))"
            runs = f"transform({starts}, start -> substr(' ' || word || ' ', start, {letters}))"
            return f"flatten(transform({words}, word -> {runs}))"
        pairs = "transform(words, (word, n) -> word || ' ' || get(words, n + 1))"
        with_pairs = f"transform(array({words}), words -> array_compact(words || {pairs}))[0]"
        return with_pairs if ngrams == 2 else words

    def token_codes(self, codes: Mapping[str, int], tokens: str, once: bool) -> str:
        found = f"array_compact(transform({tokens},\ntoken -> {self.find(codes, 'token')}))"
        return f"array_distinct({found})" if once else found

    def element(self, numbers: Floats, code: str) -> str:
        if len(numbers) <= _LONGEST_ARRAY:
            return f"element_at(array({self.doubles(numbers)}), {code})"
        listed = self.listed(map(repr, numbers.tolist()), "")
        return f"element_at(CAST(split({listed}, ',') AS ARRAY<DOUBLE>), {code})"

    def total(self, numbers: Floats, codes: str) -> str:
        add = f"(total, code) -> total + {self.element(numbers, 'code')}"
        return f"coalesce(aggregate({codes}, 0e0, {add}), 0)"

    def apply(self, rule: Rule) -> list[str]:
        read = rule.write(rule.columns, Cell())
        fields = ["name"] * (Cell.name in read) + ["type"] * (Cell.type in read)
        rows = []
        for cell in map(self.cell, rule.columns):
            known = [*(getattr(cell, field) for field in fields), self.text(cell.value)]
            rows.append(f"\narray({', '.join(known)})")
        text = self.trimmed(f"c[{len(fields)}]") if rule.trims else f"c[{len(fields)}]"
        named = [*(f"c[{at}] AS {field}" for at, field in enumerate(fields)), f"{text} AS text"]
        cells = f"transform(array({','.join(rows)}),\nc -> struct({', '.join(named)}))"
        results = self.add("cells", rule.title, "", f"transform({cells},\ncell -> {read})")
        return [f"{results}[{position}]" for position in range(len(rule.columns))]

    def columns(self, answers: Mapping[str, str]) -> str:
        """Return the answers as one item of a select list.

        Spark moves a filter on plain columns down to the source, pasting in every step that it
        passes, which takes minutes with many classes. It stops at a generator.
        """
        return f"inline(array(struct({select_list(answers)})))"

    def query(self, source: str, answers: Mapping[str, str]) -> str:
        ctes, last = chain(source, self.steps, {})
        working = ", ".join(name for columns in self.steps.values() for name in columns)
        select = f"SELECT * EXCEPT ({working}), {self.columns(answers)}"
        return "WITH\n" + ",\n".join(ctes) + f"\n{select}\nFROM {last}"

    # Training in Spark reads single cells with these.
    def is_missing(self, value: str) -> str:
        """Return `_nb_is_missing`."""
        return is_missing(self, self.text(value))

    def parsed(self, value: str, as_printed: bool = False) -> str:
        """Return `_nb_parse_number`. `as_printed` takes a FLOAT for the decimal that prints it."""
        text, x = self.trimmed(self.text(value)), f"try_cast({value} AS DOUBLE)"
        typed = self.has_type(Cell(type=f"typeof({value})"), "double" if as_printed else "number")
        return case(
            [
                f"WHEN {typed} THEN if(abs({x}) < {LARGEST_NUMBER}, {x}, NULL)",
                f"WHEN {self.is_number(text)} THEN CAST({text} AS DOUBLE)",
            ]
        )

    def date(self, column: str) -> str:
        """Return `_nb_read_date` of a column that has no format."""
        return read_date(self, {column: ColumnFormat.for_role("date")}, self.cell(column))

    def tokens(self, value: str, ngrams: int, letters: int = 0) -> str:
        """Return `nb_tokens`."""
        return self.cut(self.words(self.text(value), None), ngrams, letters)


class SparkFrame(Spark):
    """Expressions for a DataFrame. Nobody reads these, so each column has its own copy of a rule,
    which Spark runs faster than a lambda."""

    def apply(self, rule: Rule) -> list[str]:
        return [
            self.add("cells", rule.title, name, rule.write([name], self.cell(name, rule.trims)))
            for name in rule.columns
        ]
