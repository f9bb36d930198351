"""PostgreSQL, on a UTF8 database. Each step is a LATERAL subquery beside the source's row."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from nbsql.compiler.dialect import STEPS, Cell, Rule, TypeFamily, case, select_list
from nbsql.compiler.portable import Portable, Ranges, json_entries
from nbsql.engine.arrays import Floats

LONGEST_NAME = 63
MOST_COLUMNS = 1600
_FAMILIES = {"number": "int2,int4,int8,float4,float8,numeric", "float": "real", "double": "float8"}
_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


class Postgres(Portable):
    NAME = "PostgreSQL"
    DOUBLE = "float8"
    TYPES: ClassVar[Mapping[str, str]] = {
        **{same: same for same in ("BOOLEAN", "DECIMAL", "DATE", "TIME", "TIMESTAMP", "UUID")},
        **dict.fromkeys(("TINYINT", "UTINYINT", "SMALLINT"), "SMALLINT"),
        **dict.fromkeys(("USMALLINT", "INTEGER"), "INTEGER"),
        **dict.fromkeys(("UINTEGER", "BIGINT"), "BIGINT"),
        **dict.fromkeys(("UBIGINT", "HUGEINT", "UHUGEINT"), "NUMERIC"),
        "FLOAT": "REAL",
        "DOUBLE": "DOUBLE PRECISION",
    }

    def allows(self, name: str) -> bool:
        # PostgreSQL would cut a longer name short, and two names might then be one.
        return 0 < len(name.encode()) <= LONGEST_NAME and "\0" not in name

    def identifier(self, name: str) -> str:
        if not self.allows(name):
            raise self.refusal(
                f"the name {name!r}: its names are 1 to {LONGEST_NAME} bytes, none of them zero",
                "Rename the table, column or class.",
            )
        return super().identifier(name)

    def _check(self, text: str) -> None:
        if "\0" in text:
            raise self.refusal(f"the NUL character in {text!r}", "Remove it, and train again.")

    def quoted(self, lines: Sequence[str], joint: str) -> str:
        self._check("".join(lines))
        # An E string reads alike under either setting of standard_conforming_strings.
        escaped = [line.translate(_ESCAPES) for line in lines]
        return "E" * (escaped != lines) + super().quoted(escaped, joint)

    def double(self, number: float) -> str:
        return f"'{_digits(number)}'::float8"

    # A result too small for a double is an error here, where other engines give 0.
    def exp(self, power: str) -> str:
        return f"CASE WHEN {power} < -690 THEN 0 ELSE exp({power}) END"

    def chance(self, log_odds_against: str) -> str:
        beyond = f"WHEN abs({log_odds_against}) > 690 THEN ({log_odds_against} < 0)::int"
        return case([beyond], super().chance(log_odds_against))

    def square(self, x: str, scale: float, brief: bool) -> str:
        return f"(abs({x}) + {max(1e-100 / scale**0.5, 1e-160):.0e}) ^ 2"

    def text(self, value: str) -> str:
        return f'{value}::text COLLATE "C"'

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ {self.string(pattern)}"

    def has_type(self, cell: Cell, family: TypeFamily) -> str:
        types = _FAMILIES.get(family)
        return f"{cell.type} = ANY('{{{types}}}'::regtype[])" if types else "false"

    def in_utc(self, text: str) -> str:
        return f"(CAST({text} AS timestamptz) AT TIME ZONE 'UTC')"

    def error(self, message: str) -> str:
        # A SELECT has no way to raise an error but to fail, and a failed cast quotes its text.
        return f"({message})::int"

    def text_error(self, message: str) -> str:
        return f"{self.error(message)}::text"

    def equal_key(self, keys: Sequence[str], text: str, family: TypeFamily) -> str:
        listed, kind = self.listed(keys, "{}"), _FAMILIES[family]
        return f"({listed}::text[])[array_position({listed}::{kind}[], {text}::{kind})]"

    def one_of(self, ranges: Ranges) -> str:
        return "[" + "".join(rf"\x{low:x}-\x{high:x}" for low, high in ranges) + "]"

    def nfc(self, text: str) -> str:
        return f"normalize({text})"

    def find(self, codes: Mapping[str, int], key: str) -> str:
        for text in codes:
            self._check(text)
        return f"({self.listed(json_entries(codes), '{}')}::jsonb ->> {key})::int"

    def all_matches(self, text: str, pattern: str) -> str:
        # An array cannot hold arrays of different lengths, so the words are joined by spaces.
        found = f"regexp_matches({text},\n{self.string(pattern)}, 'g') word"
        return f"array_to_string(ARRAY(SELECT word[1] FROM {found}), ' ')"

    def cut(self, words: str, ngrams: int, letters: int) -> str:
        each = f"string_to_array({words}, ' ')"
        if letters:
            starts = f"generate_series(1, greatest(length(word) + {3 - letters}, 1)) start"
            run = f"substr(' ' || word || ' ', start, {letters})"
            return f"ARRAY(SELECT {run}\nFROM unnest({each}) word, {starts})"
        pairs = f"SELECT a || ' ' || b FROM unnest({each}, ({each})[2:]) pair(a, b)"
        return f"{each} || ARRAY({pairs})" if ngrams == 2 else each

    def token_codes(self, codes: Mapping[str, int], tokens: str, once: bool) -> str:
        found = f"SELECT {'DISTINCT ' * once}{self.find(codes, 'token')}"
        return f"array_remove(ARRAY({found}\nFROM unnest({tokens}) token), NULL)"

    def element(self, numbers: Floats, code: str) -> str:
        return f"({self.listed(map(_digits, numbers.tolist()), '{}')}::float8[])[{code}]"

    def total(self, numbers: Floats, codes: str) -> str:
        return f"(SELECT coalesce(sum({self.element(numbers, 'i')}), 0) FROM unnest({codes}) i)"

    def apply(self, rule: Rule) -> list[str]:
        read = rule.write(rule.columns, Cell())
        fields = ["name"] * (Cell.name in read) + ["type"] * (Cell.type in read)
        rows = []
        for column in rule.columns:
            value = self.identifier(column)
            known = {"name": self.string(column), "type": f"pg_typeof({value})"}
            rows.append(f"\n({', '.join([*map(known.__getitem__, fields), f'{value}::text'])})")
        text = self.trimmed('raw COLLATE "C"') if rule.trims else 'raw COLLATE "C"'
        cells = f"SELECT *, {text} AS text FROM (VALUES{','.join(rows)})"
        each = f"ARRAY(SELECT\n{read}\nFROM ({cells} v({', '.join([*fields, 'raw'])})) cell)"
        results = self.add("cells", rule.title, "", each)
        return [f"{results}[{position}]" for position in range(1, len(rule.columns) + 1)]

    def query(self, source: str, answers: Mapping[str, str]) -> str:
        if (width := len(self.steps["codes"]) + len(answers)) > MOST_COLUMNS:
            raise self.refusal(
                f"{width:,} columns of features and classes: its limit is {MOST_COLUMNS:,}",
                "Train on fewer features.",
            )
        # OFFSET 0 keeps a step from being pasted into every place that uses it. Starting from a
        # copy of the one row keeps the planner from caching each step by all of its inputs, and
        # from trying a cast on a constant cell outside its CASE.
        steps = "".join(
            f",\n-- {STEPS[step]}\nLATERAL (SELECT{select_list(columns)} OFFSET 0) {step}"
            for step, columns in self.steps.items()
            if columns
        )
        return (
            f"SELECT * FROM {source} source, LATERAL (SELECT{select_list(answers)}"
            f"\nFROM (SELECT source.* OFFSET 0) copy{steps}\nOFFSET 0) posteriors"
        )


def _digits(number: float) -> str:
    return repr(float(number)).removesuffix(".0")
