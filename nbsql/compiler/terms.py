"""Each shape of term as SQL: the working columns that read a row, and its log factor per class."""

import re
from collections.abc import Callable, Hashable
from functools import partial
from typing import assert_never

import numpy as np

from nbsql.compiler.dialect import BREAK, Dialect, Stage
from nbsql.compiler.reading import CellReader
from nbsql.model.bayes import log
from nbsql.model.derived import DerivedTables
from nbsql.model.terms import (
    Curve,
    DatePart,
    Edges,
    Floats,
    Index,
    Keys,
    Lookup,
    Pair,
    Term,
    Words,
    WordWeights,
)

_STAGES = {
    "cell": (
        "_nb_evidence",
        "Each feature's cell: a number, a value's place, or a text's words",
    ),
    "number": ("_nb_numbers", "The numbers that neither mark a gap nor are refused"),
    "place": ("_nb_places", "The place of each number's bin, and of each part of a date"),
    "pair": ("_nb_pairs", "The place of each pair of values in its two-way table"),
}


def working_name(stem: str, number: int, title: str) -> str:
    """Such as `_nb_cell1_outlook`: readable, yet short and plain on any engine."""
    return f"_nb_{stem}{number}_{re.sub('[^a-z0-9]+', '_', title.lower())[:30]}".rstrip("_")


class TermWriter:
    """Writes terms' log factors, and gathers the working columns that those read.

    Places count from 1, and one past the last is a cell that is skipped.
    """

    def __init__(self, tables: DerivedTables, sql: Dialect) -> None:
        self._sql, self._settings = sql, tables.settings
        self._readers = {each.name: CellReader(each, sql) for each in tables.inputs}
        self._columns: dict[str, dict[str, str]] = {stem: {} for stem in _STAGES}
        self._names: dict[Hashable, str] = {}

    @property
    def stages(self) -> list[Stage]:
        return [Stage(*_STAGES[stem], columns) for stem, columns in self._columns.items()]

    def logs(self, term: Term) -> list[str]:
        """Per class, the power times the log likelihood; 0 where the cell is skipped."""
        match term:
            case Lookup():
                place = self._place(term.index)
                factors = (term.power * log(term.probability)).T
                return [self._sql.element(np.append(each, 0), place) for each in factors]
            case Curve():
                return self._curve(term)
            case Words():
                return self._words(term)
            case _:
                assert_never(term)

    def _column(self, stem: str, title: str, what: Hashable, write: Callable[[], str]) -> str:
        """The name of a working column, which is written once however many terms read it."""
        if (key := (stem, title, what)) not in self._names:
            expression, columns = write(), self._columns[stem]
            self._names[key] = name = working_name(stem, len(columns) + 1, title)
            columns[name] = expression
        return self._names[key]

    def _number(self, column: str, for_bins: bool = False, of_counts: bool = False) -> str:
        reader = self._readers[column]
        x = self._column("cell", column, for_bins, lambda: reader.number(for_bins))
        checked = reader.checked(x, of_counts)
        return self._column("number", column, x, lambda: checked) if checked else x

    def _place(self, index: Index) -> str:
        match index:
            case Keys(column):
                find = partial(self._readers[column].place, index, self._settings)
                return self._column("cell", column, index.values, find)
            case Edges(column):
                return self._column("place", column, index.values, lambda: self._bin(index))
            case DatePart(column):
                return self._column("place", column, index.part, lambda: self._date_part(index))
            case Pair(first, second):
                title = f"{first.column} {second.column}"
                return self._column("pair", title, index, lambda: self._pair(index))
            case _:
                assert_never(index)

    def _bin(self, index: Edges) -> str:
        x = self._number(index.column, for_bins=True)
        found = self._sql.bin(x, index.edges)
        return f"CASE WHEN {x} IS NULL THEN {len(index.edges) + 2}{BREAK}ELSE {found} END"

    def _date_part(self, index: DatePart) -> str:
        date = self._column("cell", index.column, "date", self._readers[index.column].date)
        seen = "".join(f" WHEN {n} THEN {place}" for place, n in enumerate(index.numbers, 1))
        return (
            f"CASE WHEN {date} IS NULL THEN {len(index.numbers) + 1}{BREAK}ELSE CASE"
            f" {self._sql.date_part(date, index.part)}{seen} ELSE {len(index.values) + 1} END END"
        )

    def _pair(self, index: Pair) -> str:
        first, second = self._place(index.first), self._place(index.second)
        rows, columns = len(index.first.values), len(index.second.values)
        return (
            f"CASE WHEN {first} > {rows} OR {second} > {columns} THEN {rows * columns + 1}"
            f"{BREAK}ELSE ({first} - 1) * {columns} + {second} END"
        )

    def _curve(self, curve: Curve) -> list[str]:
        # A count's ln x! is the same in every class, so it cancels.
        x = self._number(curve.name, of_counts=curve.family.of_counts)
        sql, shape = self._sql, curve.quadratic
        logs = []
        scaled = curve.power * np.array([shape.constant, shape.linear, shape.square])
        for centre, (constant, linear, square) in zip(shape.centre, scaled.T, strict=True):
            gap = f"({x} {'+' if centre < 0 else '-'} {sql.double(abs(centre))})" if centre else x
            parts = sql.double(constant)
            if linear:
                parts += f" + CASE WHEN {gap} = 0 THEN 0 ELSE {gap} * {sql.double(linear)} END"
            if square:
                parts += f" - {sql.scaled_square(gap, -square)}"
            logs.append(f"coalesce({parts}, 0)")
        return logs

    def _words(self, words: Words) -> list[str]:
        find = partial(self._sql.word_indexes, words, self._readers[words.column].is_gap)
        known = self._column("cell", words.name, None, find)
        weights = WordWeights.of(words, words.rule)
        return [
            self._text_log(words, known, words.power * start, words.power * each, required)
            for start, each, required in zip(
                weights.start, weights.each.T, weights.required.T.astype(float), strict=True
            )
        ]

    def _text_log(
        self, words: Words, known: str, start: float, each: Floats, required: Floats
    ) -> str:
        sql = self._sql
        total = sql.total(each, known)
        match words.rule:
            case "multinomial" | "presence":
                return total
            case "damped":
                return f"{total} / sqrt(greatest({sql.size(known)}, 1))"
            case "bernoulli":
                cases = f"WHEN {known} IS NULL THEN 0"
                if required.any():
                    lacks_one = f"{sql.total(required, known)} < {required.sum():.0f}"
                    cases += f" WHEN {lacks_one} THEN {sql.double(-np.inf)}"
                return f"CASE {cases} ELSE {sql.double(start)} + {total} END"
            case _:
                assert_never(words.rule)
