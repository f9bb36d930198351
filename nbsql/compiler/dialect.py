"""What an engine must be able to say. A dialect object writes one query."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nbsql.core.derived import Settings
from nbsql.core.terms import Floats, Lookup
from nbsql.engine import quoting

# A line break inside one expression of a select list.
BREAK = "\n      "


@dataclass(frozen=True)
class Stage:
    """One step of the calculation: new columns, by name, from the columns before."""

    name: str
    comment: str
    columns: Mapping[str, str]


class Dialect(ABC):
    """Methods take and return SQL expressions. Indexes count from 1."""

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
        """A bracketed expression, squared and scaled. A product is far faster than pow()."""
        return f"{x} * {x} * {self.double(scale)}"

    @abstractmethod
    def label(self, text: str, duckdb_type: str) -> str:
        """A class's text, as the target's type."""

    @abstractmethod
    def number(self, feature: str) -> str:
        """A column as `_nb_number` reads it: a double, NULL if missing, else an error."""

    @abstractmethod
    def value_index(self, lookup: Lookup, settings: Settings) -> str:
        """A column's value by `lookup.matches` and `_nb_key`; one past the last if skipped."""

    @abstractmethod
    def word_indexes(self, feature: str, words: Sequence[str], settings: Settings) -> str:
        """The list of a column's known `nb_tokens`, distinct unless the rule is multinomial.

        NULL if the cell is missing.
        """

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
