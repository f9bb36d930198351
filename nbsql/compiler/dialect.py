"""What an engine must be able to say. A dialect object writes one query."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from nbsql.engine import quoting
from nbsql.model.terms import Floats, Keys, Part, Words

# A line break inside one expression of a select list.
BREAK = "\n      "

TypeFamily = Literal["number", "float", "double", "decimal"]


@dataclass(frozen=True)
class Stage:
    """One step of the calculation: new columns, by name, from the columns before."""

    name: str
    comment: str
    columns: Mapping[str, str]


class Dialect(ABC):
    """Methods take and return SQL expressions. Indexes count from 1."""

    DOUBLE: ClassVar[str] = "DOUBLE"
    END: ClassVar[str] = "$"
    """A pattern for the very end of a text."""

    def identifier(self, name: str) -> str:
        return quoting.identifier(name)

    def table(self, name: str) -> str:
        return ".".join(map(self.identifier, quoting.name_parts(name)))

    def string(self, text: str) -> str:
        return quoting.literal(text)

    def double(self, number: float) -> str:
        """A constant with every digit. The exponent keeps it from being read as a decimal."""
        if math.isinf(number):
            return "CAST('-Infinity' AS DOUBLE)"
        digits = repr(float(number))
        return digits if "e" in digits else f"{digits}e0"

    def exp(self, power: str) -> str:
        """e to a power of 0 or less, down to minus infinity. NULL stays NULL."""
        return f"exp({power})"

    def scaled_square(self, x: str, scale: float) -> str:
        """A name or a bracket, squared and scaled. A product is far faster than pow()."""
        return f"{x} * {x} * {self.double(scale)}"

    def bin(self, x: str, edges: Floats) -> str:
        """The place of a number's bin. Finding its run of bins first spares most comparisons."""
        bins = [f"WHEN {x} < {self.double(edge)} THEN" for edge in edges]
        run = max(math.isqrt(len(edges)) + 1, 6)
        cases = []
        for first in range(0, len(edges), run):
            *inner, outer = bins[first : first + run]
            last = first + len(inner) + 1
            within = "".join(f" {when} {place}" for place, when in enumerate(inner, first + 1))
            cases.append(f"{outer} CASE{within} ELSE {last} END" if inner else f"{outer} {last}")
        return f"CASE {BREAK.join(cases)} ELSE {len(edges) + 1} END" if cases else "1"

    def date_part(self, date: str, part: Part) -> str:
        """The number of a timestamp's month, weekday or hour."""
        return f"extract({'isodow' if part == 'weekday' else part} FROM {date})"

    @abstractmethod
    def error(self, message: str, cell: str) -> str:
        """Stop the query with a message that ends in the cell's value."""

    @abstractmethod
    def label(self, text: str, duckdb_type: str) -> str:
        """A class's text, as the target's type."""

    @abstractmethod
    def has_type(self, cell: str, family: TypeFamily) -> str:
        """Whether a cell's column has a type of that family."""

    @abstractmethod
    def text(self, cell: str) -> str:
        """A cell of any type as text that compares byte by byte."""

    @abstractmethod
    def trimmed(self, cell: str) -> str:
        """The same, without its outer spaces."""

    @abstractmethod
    def matches(self, text: str, pattern: str) -> str:
        """Whether a regular expression occurs in a text."""

    def without(self, text: str, pattern: str) -> str:
        """A text less every match of a regular expression."""
        return f"regexp_replace({text}, {self.string(pattern)}, '', 'g')"

    @abstractmethod
    def is_missing(self, cell: str) -> str:
        """`_nb_is_missing`."""

    @abstractmethod
    def parsed(self, cell: str, as_printed: bool = False) -> str:
        """`_nb_parse_number`. `as_printed` takes a FLOAT for the decimal that prints it."""

    def typed_dates(self, cell: str) -> list[tuple[str, str]]:
        """Tests for the types that are not to be read through their text, with their timestamps."""
        return []

    def timestamp(self, text: str) -> str:
        """An ISO date or time that has no zone."""
        return f"CAST({text} AS TIMESTAMP)"

    @abstractmethod
    def in_utc(self, text: str) -> str:
        """One that has a zone, as the time in UTC."""

    @abstractmethod
    def value_places(self, keys: Keys, case_sensitive: bool) -> tuple[str | None, str]:
        """A cell's place or NULL: by a quick look at its spelling, if any, and by `_nb_key`."""

    @abstractmethod
    def word_indexes(self, words: Words, is_gap: str) -> str:
        """The list of a column's known words, distinct unless the rule is multinomial.

        NULL where `is_gap` holds.
        """

    def size(self, indexes: str) -> str:
        """The length of the latest `word_indexes`: NULL or less than 1 if there are none."""
        return f"cardinality({indexes})"

    @abstractmethod
    def element(self, numbers: Floats, index: str) -> str:
        """One of the numbers."""

    @abstractmethod
    def total(self, numbers: Floats, indexes: str) -> str:
        """The sum of the numbers at the latest `word_indexes`; 0 for an empty or NULL list."""

    @abstractmethod
    def query(self, source: str, stages: Sequence[Stage], answers: Mapping[str, str]) -> str:
        """Every row and column of `source`, then the `answers`, by way of the stages."""


def select_list(columns: Mapping[str, str]) -> str:
    """`expression AS name`, each on a new line. The names are written as they are."""
    return ",".join(f"\n    {expression} AS {name}" for name, expression in columns.items())


def chain(source: str, stages: Sequence[Stage]) -> str:
    """The stages as CTEs, each adding its columns to those of the one before."""
    earlier = [source, *(stage.name for stage in stages)]
    return ",\n".join(
        f"-- {stage.comment}\n{stage.name} AS (\n  SELECT *,{select_list(stage.columns)}"
        f"\n  FROM {before})"
        for stage, before in zip(stages, earlier, strict=False)
    )
