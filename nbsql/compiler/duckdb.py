"""DuckDB. Short lists stand in the expressions. Long ones and vocabularies are joined in."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbsql.compiler.dialect import Cell, Dialect, Rule, TypeFamily, case, chain, select_list
from nbsql.engine.arrays import Floats
from nbsql.engine.private import constant
from nbsql.engine.quoting import literal
from nbsql.model.derived import LARGEST_NUMBER
from nbsql.model.terms import Keys

# DuckDB searches a list in order, and builds a constant one anew for every 2,048 rows.
_LONGEST_SEARCHED = 64
_LONGEST_CONSTANT = 256
# A cross join copies a list for every 2,048 rows too, so a longer one is joined as a table.
_LONGEST_COPIED = 10_000
# In `cell.text`, a column named `cell` would hide the lambda's parameter.
_CELL = Cell("cell['value']", "cell['text']", "cell['name']", "cell['type']")
_ROW = '"row number()"'


class DuckDB(Dialect):
    def __init__(self, keeps_order: bool = False) -> None:
        """With `keeps_order`, categories are looked up without a join, which reorders rows."""
        super().__init__()
        self._keeps_order = keeps_order
        self.can_fail = False
        """Whether any rule refuses a cell."""
        self.hidden: list[str] = []
        """The working columns, which the result leaves out."""
        self._joins: dict[str, list[str]] = defaultdict(list)
        self._lists: dict[tuple[str, str], str] = {}
        self._unnested: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        self._words: dict[str, str] = {}
        self._texts: list[str] = []

    def table(self, name: str) -> str:
        return self.string(name) if "/" in name else super().table(name)

    def text(self, value: str) -> str:
        return f'{value}::TEXT COLLATE "C"'

    def trimmed(self, text: str) -> str:
        # This is twice as fast as trim() with a list of characters.
        space = constant("_nb_space")
        return self.without(text, f"^{space}+|{space}+$")

    def matches(self, text: str, pattern: str) -> str:
        escaped = pattern.translate({9: r"\t", 10: r"\n", 13: r"\r"})
        return f"regexp_matches({text}, {self.string(escaped)})"

    def has_type(self, cell: Cell, family: TypeFamily) -> str:
        if family == "number":
            return f"{cell.type} SIMILAR TO {self.string(constant('_nb_number_types'))}"
        return f"{cell.type} = 'FLOAT'" if family == "float" else "false"

    def is_number(self, text: str) -> str:
        return f"abs(TRY_CAST({text} AS DOUBLE)) < {LARGEST_NUMBER}"

    def timestamp(self, text: str) -> str:
        return f"TRY_CAST({text} AS TIMESTAMP)"

    def in_utc(self, text: str) -> str:
        return f"make_timestamp(epoch_us(TRY_CAST({text} AS TIMESTAMPTZ)))"

    def error(self, message: str) -> str:
        self.can_fail = True
        return f"error({message})"

    def label(self, text: str, duckdb_type: str) -> str:
        return text if duckdb_type == "VARCHAR" else f"CAST({text} AS {duckdb_type})"

    def key(self, cell: Cell, text: str, wanted: Sequence[str], case_sensitive: bool) -> str:
        return f"nfc_normalize({text})" if case_sensitive else f"lower(nfc_normalize({text}))"

    def words(self, text: str, wanted: Sequence[str]) -> str:
        pattern = self.string(constant("_nb_word"))
        return f"regexp_extract_all(lower(nfc_normalize({text})),\n{pattern})"

    def cut(self, words: str, ngrams: int, letters: int) -> str:
        if letters:
            starts = f"range(1, greatest(length(word) + {4 - letters}, 2))"
            runs = f"[substr(' ' || word || ' ', start, {letters}) FOR start IN {starts}]"
            return f"flatten([{runs} FOR word IN {words}])"
        pairs = f"[pair[1] || ' ' || pair[2] FOR pair IN list_zip({words}, {words}[2:], true)]"
        return f"{words} || {pairs}" if ngrams == 2 else words

    def apply(self, rule: Rule) -> list[str]:
        """COLUMNS() repeats an expression for each of its columns, and `\\0` is that one's name."""
        # A name in the same SELECT stands for its expression, and is worked out only where used.
        step = self.steps["codes" if rule.lazy else "cells"]
        if is_text := rule.title == "words":
            step = self._words
        each = f"COLUMNS({literal(list(rule.columns))})"
        text = self.trimmed(self.text(each)) if rule.trims else self.text(each)
        # Without concat(), alias() would give the name of the struct's field.
        cell = Cell(each, text, f"concat(alias({each}))", f"typeof({each})")
        read = rule.write(rule.columns, _CELL)
        if read.count(_CELL.text) > 1:
            fields = (f"{name}: {x}" for name, x in vars(cell).items() if f"cell['{name}']" in read)
            read = f"[{read}\nFOR cell IN [{{" + ",\n".join(fields) + "}]][1]"
        else:
            read = rule.write(rule.columns, cell)
        title = self.identifier(rf"{rule.title}(\0)")
        step[title] = case([rule.shortcut(each)], read) if rule.shortcut else read
        names = [self.identifier(f"{rule.title}({column})") for column in rule.columns]
        self.hidden += [] if is_text else names
        return names

    def add(self, step: str, title: str, subject: str, expression: str) -> str:
        self.hidden.append(super().add(step, title, subject, expression))
        return self.hidden[-1]

    def code(self, index: Keys, codes: Mapping[str, int], key: str, column: str | None) -> str:
        values, step = index.present, "codes"
        spelt = [self._position(step, values, self.text(self.identifier(column)))] if column else []
        if max(len(codes), len(values)) > _LONGEST_SEARCHED:
            # A join cannot use a name of its own SELECT, so the keys are found in the next step.
            if spelt:
                key = f"CASE WHEN {spelt[0]} IS NULL THEN {key} END"
                spelt = [self.add(step, "spelt", index.column, spelt[0])]
            key, step = self.add(step, "unspelt", index.column, key), "long_codes"
        keys = sorted(codes, key=codes.__getitem__)
        found, numbers = self._position(step, keys, key), np.array(sorted(codes.values()))
        if not np.array_equal(numbers, np.arange(len(keys)) + 1):
            found = self._item(step, numbers, found)
        each = ", ".join([*spelt, found])
        return self.add(step, "code", index.column, f"coalesce({each}, {len(index.values) + 1})")

    def _position(self, step: str, texts: Sequence[str], text: str) -> str:
        """Return the position of a text among the texts, or NULL."""
        if len(texts) <= _LONGEST_SEARCHED:
            return f"list_position({literal(texts)}, {text})"
        if self._keeps_order:
            self._join_long_lists(step)
            return f"{self._hash_table(texts)}[(hash({text}) % {len(texts)})::INT + 1][{text}]"
        listed, number = self._long_texts(texts), self._next_join()
        value, position = self.name("value", number), self.name("position", number)
        self._joins[step].append(
            f"LEFT JOIN (SELECT unnest({listed}) AS {value},"
            f"\nunnest(range(1, {len(texts) + 1})) AS {position} FROM long_lists)"
            f"\n  ON {value} = {text}"
        )
        return position

    def _next_join(self) -> str:
        """Return the number that tells the next join's columns from those of the others."""
        return str(sum(map(len, self._joins.values())) + 1)

    def _long_list(self, items: Iterable[str], reading: str) -> str:
        """Return the name of a list in `long_lists`, which `reading` makes from a JSON string."""
        key = (self.listed(items, "[]"), reading)
        if key not in self._lists:
            self._lists[key] = self.name("list", str(len(self._lists) + 1))
        return self._lists[key]

    def _long_texts(self, texts: Sequence[str], reading: str = "{0}::JSON::TEXT[]") -> str:
        items = json.dumps(texts, ensure_ascii=False, separators=("\n", ":"))[1:-1].split("\n")
        return self._long_list(items, reading)

    def _hash_table(self, texts: Sequence[str]) -> str:
        """Return the name of a list that has, for each hash, a MAP from text to position."""
        size = len(texts)
        entries = f"SELECT unnest({{0}}::JSON::TEXT[]) AS key, unnest(range({size})) + 1 AS value"
        buckets = (
            "SELECT bucket, map_from_entries(list((key, value)) FILTER (value > 0)) AS entries"
            f" FROM range({size}) r(bucket) LEFT JOIN ({entries} FROM long_strings)"
            f" ON bucket = hash({self.text('key')}) % {size} GROUP BY bucket"
        )
        return self._long_texts(texts, f"(SELECT list(entries ORDER BY bucket) FROM ({buckets}))")

    def _join_long_lists(self, step: str) -> None:
        if "CROSS JOIN long_lists" not in self._joins[step]:
            self._joins[step].append("CROSS JOIN long_lists")

    def _long_numbers(self, numbers: NDArray[Any]) -> str:
        """Many values share a count, and so a likelihood: each distinct number is written once."""
        levels, which, uses = np.unique(numbers, return_inverse=True, return_counts=True)
        order = np.argsort(-uses, kind="stable")
        kind = "INTEGER" if numbers.dtype.kind == "i" else "DOUBLE"
        distinct = self._long_list(map(repr, levels[order].tolist()), f"{{0}}::{kind}[]")
        positions = map(str, (order.argsort()[which] + 1).tolist())
        return self._long_list(positions, f"list_select({distinct}::{kind}[], {{0}}::INTEGER[])")

    def _item(self, step: str, numbers: NDArray[Any], position: str) -> str:
        """Return the number at a position in the list, counting from 1."""
        if len(numbers) <= _LONGEST_CONSTANT:
            listed = f"[{self.doubles(numbers)}]" if numbers.dtype == float else numbers.tolist()
            return f"{listed}[{position}]"
        if len(numbers) <= _LONGEST_COPIED or self._keeps_order:
            self._join_long_lists(step)
            return f"{self._long_numbers(numbers)}[{position}]"
        name = self.name("item", str(sum(map(len, self._unnested.values())) + 1))
        self._unnested[step, position][name] = self._long_numbers(numbers)
        return name

    def _join_unnested(self, step: str, position: str, lists: Mapping[str, str]) -> None:
        key = self.name("position", self._next_join())
        columns = {key: f"generate_subscripts({min(lists.values())}, 1)"}
        columns |= {name: f"unnest({listed})" for name, listed in lists.items()}
        self._joins[step].append(
            f"LEFT JOIN (SELECT{select_list(columns)}\nFROM long_lists) ON {key} = {position}"
        )

    def log_fraction(self, counts: list[int], code: str) -> str:
        # The list is a constant, so its logs are taken once and not for each row.
        return f"[ln(n / {counts[-1]}e0) FOR n IN {counts}][{code}]"

    def element(self, numbers: Floats, code: str) -> str:
        return self._item("likelihoods", numbers, code)

    def totals(
        self, name: str, tokens: str, known: Sequence[str], weights: Sequence[Floats], once: bool
    ) -> tuple[str, list[str]]:
        table, size = self.name("totals", name), self.name("tokens", name)
        lists = {self.name(f"total {n}", name): each for n, each in enumerate(weights, 1)}
        columns = {"token": self._long_texts(known)}
        columns |= {total: self._long_numbers(each) for total, each in lists.items()}
        vocabulary = select_list({column: f"unnest({each})" for column, each in columns.items()})
        sums = select_list({size: "count(*)"} | {total: f"sum({total})" for total in lists})
        tokens = f"list_distinct({tokens})" if once else tokens
        self._texts.append(
            f"-- Per row, the total of its tokens' log likelihoods in each class\n{table} AS ("
            f"\nSELECT {_ROW},{sums}\nFROM (SELECT {_ROW}, unnest({tokens}) AS token FROM words)"
            f"\nJOIN (SELECT{vocabulary}\nFROM long_lists) USING (token)\nGROUP BY {_ROW})"
        )
        self._joins["likelihoods"].append(f"LEFT JOIN {table} USING ({_ROW})")
        return size, [f"coalesce({total}, 0)" for total in lists]

    def query(self, source: str, answers: Mapping[str, str]) -> str:
        first, working, order = [], self.hidden, ""
        for (step, position), unnested in self._unnested.items():
            self._join_unnested(step, position, unnested)
        if self._lists:
            # As constants, the lists would be built while planning, which is far slower.
            strings = select_list({name: text for (text, _), name in self._lists.items()})
            lists = select_list({name: x.format(name) for (_, x), name in self._lists.items()})
            first += [
                f"-- The model's long lists\nlong_strings AS MATERIALIZED (\nSELECT{strings})",
                f"long_lists AS MATERIALIZED (\nSELECT{lists}\nFROM long_strings)",
            ]
        if self._texts:
            first = [
                f"numbered AS MATERIALIZED (\nSELECT row_number() OVER () AS {_ROW}, *"
                f"\nFROM {source})",
                f"words AS NOT MATERIALIZED (\nSELECT {_ROW},{select_list(self._words)}"
                "\nFROM numbered)",
                *first,
                *self._texts,
            ]
            source, working, order = "numbered", [_ROW, *working], f"\nORDER BY {_ROW} ASC"
        ctes, last = chain(source, self.steps, self._joins)
        select = f"SELECT * EXCLUDE ({', '.join(working)}),{select_list(answers)}"
        return "WITH\n" + ",\n".join([*first, *ctes]) + f"\n{select}\nFROM {last}{order}"
