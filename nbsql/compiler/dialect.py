"""What the engines have in common: a query as a chain of steps, and how its text is laid out."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from nbsql.engine import quoting
from nbsql.engine.arrays import Floats
from nbsql.model.formats import SPACES
from nbsql.model.terms import Keys, Part

# The steps of a query, in order, with the comment above each. Those that add nothing are left out.
STEPS = {
    "cells": "Each cell, read as in training",
    "numbers": "The numbers, after the checks that their own column needs",
    "codes": "Each value's position in its list; last if skipped",
    "long_codes": "The same for features with many values",
    "pair_codes": "The same for pairs of values",
    "likelihoods": "In logs, the prior times each likelihood",
    "odds": "NULL if both classes are impossible",
    "best": "NULL if every class is impossible",
    "products": "Divided by the largest, so that none underflows",
    "evidence": "Bayes' rule divides by their sum",
    "gains": "1 less each prediction's expected cost, in units of the largest cost",
    "choice": "The prediction is the first class to come within rounding of this",
}
WIDTH = 100
# The room that a string has on one line.
_STRING_WIDTH = 72
_OPENERS = {"WHEN", "THEN", "ELSE", "AND", "OR", "FROM", "FOR", "AS", "+", "-", "*", "||"}

TypeFamily = Literal["number", "float", "double", "zoned"]


@dataclass(frozen=True)
class Cell:
    """SQL for the cell that a rule is reading."""

    value: str = "cell.value"
    text: str = "cell.text"
    name: str = "cell.name"
    """The name of its column."""
    type: str = "cell.type"


@dataclass(frozen=True)
class Rule:
    """A way to read cells, which a query states once for all the columns that share it."""

    title: str
    """What its results are called, as in `number(age)`."""
    columns: Sequence[str]
    write: Callable[[Sequence[str], Cell], str]
    """Returns SQL that reads a cell of any of the given columns."""
    trims: bool = True
    """Whether the cell's text comes without its outer spaces."""
    shortcut: Callable[[str], str] | None = None
    """In DuckDB, a WHEN and THEN for the values that need not be read through their text."""
    lazy: bool = False
    """In DuckDB, whether to read only the cells whose result is used. Such a rule cannot fail."""


class Dialect(ABC):
    """Writes one query. Methods take and return SQL expressions, and codes count from 1."""

    DOUBLE: ClassVar[str] = "DOUBLE"
    END: ClassVar[str] = "$"
    """A pattern for the very end of a text."""
    FIRST_GROUP: ClassVar[str] = r"\1"
    """How a replacement names the first group of its pattern."""
    QUOTED: ClassVar[str] = "'[^']*'|\"[^\"]*\""
    """A pattern for a string or a quoted name."""

    def __init__(self) -> None:
        self.steps: dict[str, dict[str, str]] = {step: {} for step in STEPS}
        """Each step's new columns, by name."""
        self._names: set[str] = set()

    def name(self, title: str, subject: str) -> str:
        """Return a new quoted name, such as `code(outlook)`, of a form that no source uses."""
        name = f"{title}({subject})"
        if name.lower() in self._names or not self.allows(name):
            name = f"{title} {len(self._names)}({subject if self.allows(name + '00000') else ''})"
        self._names.add(name.lower())
        return self.identifier(name)

    def allows(self, name: str) -> bool:
        """Return whether a column can have this name."""
        return True

    def add(self, step: str, title: str, subject: str, expression: str) -> str:
        """Add a column to a step, and return its name."""
        name = self.name(title, subject)
        self.steps[step][name] = expression
        return name

    def identifier(self, name: str) -> str:
        return quoting.identifier(name)

    def table(self, name: str) -> str:
        return ".".join(map(self.identifier, quoting.name_parts(name)))

    def quoted(self, lines: Sequence[str], joint: str) -> str:
        """Return the escaped lines between quotes, with `joint` between them."""
        return f"'{joint.join(quoting.literal(line)[1:-1] for line in lines)}'"

    def string(self, text: str) -> str:
        """Return a constant. A long one is cut into strings that the engine joins again."""
        starts = range(0, len(text), _STRING_WIDTH)
        return self.quoted([text[start : start + _STRING_WIDTH] for start in starts], "'\n'")

    def listed(self, items: Iterable[str], brackets: str) -> str:
        """Return a string of the items, which hold no line break, for the engine to parse.

        Engines parse that far faster than as many constants.
        """
        text = brackets[:1] + ",\n".join(items) + brackets[1:]
        lines = re.findall(rf"(?s)(.{{1,{_STRING_WIDTH}}}|[^\n]+)(?:\n|\Z)", text)
        return self.quoted([line.replace("\n", "") for line in lines], "\n")

    def double(self, number: float) -> str:
        """Return a constant with every digit. The exponent keeps it from being a decimal."""
        if not math.isfinite(number):
            return f"'{number}'::DOUBLE"
        digits = repr(float(number)).removesuffix(".0")
        return digits if "e" in digits else f"{digits}e0"

    def doubles(self, numbers: Floats) -> str:
        """Return the items of a list. The last is a DOUBLE, which makes the others so too."""
        *others, last = map(self.double, numbers)
        return ", ".join([*(other.removesuffix("e0") for other in others), last])

    def exp(self, power: str) -> str:
        """Return e to a power of 0 or less, down to minus infinity. NULL stays NULL."""
        return f"exp({power})"

    def chance(self, log_odds_against: str) -> str:
        """Return the probability that has these log odds against it, which may be infinite."""
        return f"1 / (1 + exp({log_odds_against}))"

    def log_fraction(self, counts: list[int], code: str) -> str:
        """Return the log of one of the counts over the last."""
        return f"ln({self.element(np.array(counts, float), code)} / {counts[-1]})"

    def square(self, x: str, scale: float, brief: bool) -> str:
        """Return the square of a name or a bracket, which the caller multiplies by `scale`.

        A product is faster, and pow() is more `brief`.
        """
        return f"pow({x[1:-1] if x[0] == '(' else x}, 2)" if brief else f"{x} * {x}"

    def bin(self, x: str, edges: Floats) -> str:
        """Return the code of a number's bin. Finding its run of bins first saves comparisons."""
        bins = [f"WHEN {x} < {self.double(edge)} THEN" for edge in edges]
        run = max(math.isqrt(len(edges)) + 1, 6)
        cases = []
        for first in range(0, len(edges), run):
            *inner, outer = bins[first : first + run]
            last = first + len(inner) + 1
            within = "".join(f" {when} {code}" for code, when in enumerate(inner, first + 1))
            cases.append(f"{outer} CASE{within} ELSE {last} END" if inner else f"{outer} {last}")
        return case(cases, str(len(edges) + 1))

    def date_part(self, date: str, part: Part) -> str:
        """Return the number of a timestamp's month, weekday or hour."""
        return f"extract({'isodow' if part == 'weekday' else part} FROM {date})"

    def timestamp(self, text: str) -> str:
        """Return an ISO date or time that has no zone as a timestamp."""
        return f"CAST({text} AS TIMESTAMP)"

    def trimmed(self, text: str) -> str:
        """Return a text without its outer spaces."""
        return f"btrim({text}, {self.string(SPACES)})"

    def cell(self, column: str, trims: bool = True) -> Cell:
        """Return the cell of one column."""
        value = self.identifier(column)
        text = self.trimmed(self.text(value)) if trims else self.text(value)
        return Cell(value, text, self.string(column), f"typeof({value})")

    def without(self, text: str, pattern: str) -> str:
        """Return a text without the matches of a regular expression."""
        return f"regexp_replace({text}, {self.string(pattern)}, '', 'g')"

    def shortened(self, text: str, ending: str) -> str:
        """Return a text with its `ending`, a pattern, cut down to that pattern's first group."""
        pattern, kept = self.string(ending + self.END), self.string(self.FIRST_GROUP)
        return f"regexp_replace({text}, {pattern}, {kept})"

    @abstractmethod
    def text(self, value: str) -> str:
        """Return a value of any type as text that compares byte by byte."""

    @abstractmethod
    def matches(self, text: str, pattern: str) -> str:
        """Return whether a regular expression occurs in a text."""

    @abstractmethod
    def has_type(self, cell: Cell, family: TypeFamily) -> str:
        """Return whether a cell's type is of that family, where its text would not show it."""

    @abstractmethod
    def is_number(self, text: str) -> str:
        """Return whether a text is a number that is not too large to use."""

    @abstractmethod
    def in_utc(self, text: str) -> str:
        """Return an ISO time that has a zone as the time in UTC."""

    @abstractmethod
    def error(self, message: str) -> str:
        """Stop the query with a message."""

    def text_error(self, message: str) -> str:
        """Stop the query where a text is expected."""
        return self.error(message)

    @abstractmethod
    def label(self, text: str, duckdb_type: str) -> str:
        """Return a class's text as the target's type."""

    @abstractmethod
    def key(self, cell: Cell, text: str, wanted: Sequence[str], case_sensitive: bool) -> str:
        """Return the `_nb_key` of a cell's `text`, as far as it takes to find the `wanted` keys."""

    @abstractmethod
    def words(self, text: str, wanted: Sequence[str]) -> str:
        """Return a text's words, as far as it takes to find the `wanted` tokens."""

    @abstractmethod
    def cut(self, words: str, ngrams: int, letters: int) -> str:
        """Return the list of `nb_tokens` from the `words` of a text."""

    @abstractmethod
    def apply(self, rule: Rule) -> list[str]:
        """Read the cells of a rule's columns, and return SQL for each result."""

    @abstractmethod
    def code(self, index: Keys, codes: Mapping[str, int], key: str, column: str | None) -> str:
        """Add a column for the code of a key, and return its name.

        If `column` is given, a cell of it that is spelt as one of the values has that value's code.
        """

    @abstractmethod
    def element(self, numbers: Floats, code: str) -> str:
        """Return one of the numbers."""

    @abstractmethod
    def totals(
        self, name: str, tokens: str, known: Sequence[str], weights: Sequence[Floats], once: bool
    ) -> tuple[str, list[str]]:
        """Return how many of the tokens are `known`, and their total in each list of weights.

        With `once`, only distinct tokens count. The first result may be NULL in place of 0.
        """

    @abstractmethod
    def query(self, source: str, answers: Mapping[str, str]) -> str:
        """Return every row and column of `source` with the `answers`, by way of the steps."""

    def layout(self, query: str) -> str:
        """Indent a query by its brackets, and break its lines where they pass WIDTH."""
        quoted = re.compile(self.QUOTED)
        lines: list[tuple[int, list[tuple[str, int]]]] = [(0, [])]
        depth = 0
        for token in re.findall(rf"--.*|\n *|(?:{self.QUOTED}|\S)+", query):
            if token.startswith("\n"):
                lines.append((2 * depth + len(token) - 1, []))
                continue
            lines[-1][1].append((token, depth))
            bare = "" if token.startswith("--") else quoted.sub("", token)
            depth += len(re.findall(r"[(\[{]", bare)) - len(re.findall(r"[)\]}]", bare))
        return "\n".join(part for indent, tokens in lines for part in _wrapped(tokens, indent))


def _wrapped(tokens: list[tuple[str, int]], indent: int) -> Iterator[str]:
    """Yield a line in parts that fit. Each token comes with the number of brackets around it.

    A break goes in the second half of a part, within as few brackets as possible, and there before
    a keyword or after a comma.
    """
    start, margin = 0, indent
    while start < len(tokens):
        column, end, breaks = margin - 1, start, []
        while end < len(tokens):
            token, depth = tokens[end]
            if end > start:
                is_clean = token in _OPENERS or tokens[end - 1][0].endswith(",")
                breaks.append((column < WIDTH / 2, 2 * depth + 3 * (not is_clean), -end))
            column += 1 + len(token.partition("\n")[0])
            if column > WIDTH and breaks:
                end = -min(breaks)[-1]
                break
            if "\n" in token:
                column, breaks = len(token.rpartition("\n")[2]), []
            end += 1
        yield " " * margin + " ".join(token for token, _ in tokens[start:end])
        start, margin = end, indent + 2


def case(clauses: Sequence[str], otherwise: str | None = None) -> str:
    """Return a CASE expression, with each `WHEN ... THEN ...` on a line of its own."""
    if not clauses:
        return otherwise or "NULL"
    lines = [*clauses, f"ELSE {otherwise}"] if otherwise else clauses
    return "CASE " + "\n  ".join(lines) + " END"


def select_list(columns: Mapping[str, str]) -> str:
    """Return `expression AS name` for each column, on lines of their own if there are several."""
    start = "\n  " if len(columns) > 1 or "\n" in "".join(columns.values()) else " "
    return ",".join(f"{start}{expression} AS {name}" for name, expression in columns.items())


def chain(
    source: str, steps: Mapping[str, Mapping[str, str]], joins: Mapping[str, Sequence[str]]
) -> tuple[list[str], str]:
    """Return the steps as CTEs that each add columns to the one before, and the last one's name."""
    ctes = []
    for step, columns in steps.items():
        if columns:
            joined = "".join(f"\n{join}" for join in joins.get(step, ()))
            star, alias = ("earlier.*", " earlier") if joined else ("*", "")
            select = f"SELECT {star},{select_list(columns)}\nFROM {source}{alias}{joined}"
            body = f"\n{select}" if select.count("\n") > 1 else select.replace("\n", " ")
            ctes.append(f"-- {STEPS[step]}\n{step} AS ({body})")
            source = step
    return ctes, source
