"""Building formulas together with their results, and the hidden working cells that hold them.

Formulas use only the functions that Excel 2016 and LibreOffice share.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nbsql.engine.arrays import Floats
from nbsql.workbook.grid import Content, Formula, Sheet, Value, column_name, result_of

# A cell cannot hold minus infinity, so this stands for the log of 0.
IMPOSSIBLE = -1e300
# A function that is newer than Excel 2007 has a prefix in the file.
IFNA = "_xlfn.IFNA"
DASH = "–"
ZERO, BLANK, DASHED = Formula("0", 0), Formula('""', ""), Formula(f'"{DASH}"', DASH)
# Logs are rounded before they are ranked, so that every spreadsheet finds the same ties.
RANKED_DECIMALS = 8
_LOG_RANGE, _LOG_LIMIT = 690, 1e9


def number_text(value: float) -> str:
    """A number as `&` writes it."""
    if 1e-9 <= abs(value) < 1e-4:
        return format(Decimal(f"{value:.15G}"), "f")
    return f"{value:.15G}"


def rounded(number: Formula, places: int = 4) -> Formula:
    """A number as text. A spreadsheet rounds halves away from zero."""
    nearest = round(number.number * (1 + 1e-14), places) + 0.0
    return Formula(f"ROUND({number},{places})", number_text(nearest))


def significant(number: Formula, digits: int) -> Formula:
    """A number as text, rounded to some digits however large it is."""
    size = math.floor(math.log10(abs(number.number) + 1e-300))
    places = f"{digits - 1}-INT(LOG10(ABS({number})+1E-300))"
    return Formula(f"ROUND({number},{places})", rounded(number, digits - 1 - size).result)


def joined(pattern: str, *parts: Formula) -> Formula:
    """Text with each `{}` filled from a formula whose result is text."""
    text = '"' + pattern.format(*(f'"&{part}&"' for part in parts)) + '"'
    text = text.removeprefix('""&').removesuffix('&""')
    return Formula(text, pattern.format(*(part.result for part in parts)))


def constant(value: str | int) -> Formula:
    """A fixed whole number or text. A text is not escaped, so it must never be a user's."""
    return Formula(f'"{value}"', value) if isinstance(value, str) else Formula(f"{value:d}", +value)


def pick(cells: str, position: Formula, results: Sequence[Value] | Floats) -> Formula:
    """The cell at a position of a range that holds these results."""
    return Formula(f"INDEX({cells},{position})", results[position.index])


def top_indexes(scores: ArrayLike, count: int) -> list[int]:
    """The indexes of the few largest scores, largest first. The first wins a tie."""
    return list(np.argsort(np.negative(scores), kind="stable")[:count].tolist())


def choose(test: Formula, then: Formula, otherwise: Formula = BLANK) -> Formula:
    result = then.result if test.result else otherwise.result
    return Formula(f"IF({test.text},{then.text},{otherwise.text})", result)


def is_number(cell: Formula) -> Formula:
    return Formula(f"ISNUMBER({cell})", not isinstance(cell.result, str))


def first_message(messages: Mapping[str, str]) -> Formula:
    """The first text expression whose condition holds. None holds in the workbook as written."""
    found = BLANK
    for condition, message in reversed(list(messages.items())):
        found = choose(Formula(condition, False), Formula(message, None), found)
    return found


def scientific(log: Formula) -> Formula:
    """The number with this natural log as text, such as 3.217E-412, however small it is."""
    power, exponent = log.number / math.log(10), f"INT({log}/LN(10))"
    digits = number_text(round(10 ** (power % 1), 3))
    text = Formula(
        f'ROUND(10^({log}/LN(10)-{exponent}),3)&"E"&{exponent}',
        f"{digits}E{math.floor(power)}",
    )
    return choose(log < -_LOG_LIMIT, constant("nearly 0"), text)


def from_log(log: Formula, plain: str | None = None) -> Formula:
    """The number with this log, worked out by `plain`; as text where no cell could hold it."""
    in_range = abs(log.number) < _LOG_RANGE
    number = Formula(plain or f"EXP({log})", math.exp(log.number) if in_range else None)
    beyond = choose(log <= IMPOSSIBLE, ZERO, scientific(log))
    return choose(Formula(f"ABS({log})<{_LOG_RANGE}", in_range), number, beyond)


def log_cell(expression: str, log: float) -> Formula:
    """A sum of logs, where LN(0) stands for an impossible class."""
    return Formula(f"IFERROR({expression},{IMPOSSIBLE:G})", max(float(log), IMPOSSIBLE))


@dataclass(slots=True, eq=False)
class Span:
    """Neighbouring cells in one row, which remember the results that were put in them."""

    sheet: Sheet
    row: int
    column: int
    size: int
    relative: bool
    """Whether its addresses are relative, so that they follow the row when it is copied down."""
    stored: dict[int, Value] = field(default_factory=dict)
    """By column. The parts of a span share it."""

    def __getitem__(self, index: int) -> Formula:
        """A reference to one cell."""
        return Formula(self._address(index), self.stored.get(self.column + index))

    def __iter__(self) -> Iterator[Formula]:
        return map(self.__getitem__, range(self.size))

    def __str__(self) -> str:
        if self.relative:
            return f"{self._address(0)}:{self._address(self.size - 1)}"
        return self.sheet.ref(self.row, self.column, columns=self.size)

    @property
    def results(self) -> list[Any]:
        return [self.stored.get(self.column + index) for index in range(self.size)]

    @property
    def positions(self) -> str:
        """An array with each cell's position in the span, counting from 1."""
        return f"(COLUMN({self})-MIN(COLUMN({self}))+1)"

    def at(self, position: Formula) -> Formula:
        """The cell at a position that a formula works out."""
        return Formula(f"INDEX({self},{position})", self.stored.get(self.column + position.index))

    def between(self, start: int, stop: int) -> "Span":
        column = self.column + start
        return Span(self.sheet, self.row, column, stop - start, self.relative, self.stored)

    def put(self, index: int, content: Content) -> Formula:
        """Write one cell, and return a reference to it."""
        self.sheet.write(self.row, self.column + index, content)
        self.stored[self.column + index] = result_of(content)
        return self[index]

    def fill(self, contents: Iterable[Content]) -> "Span":
        for column, content in enumerate(contents, self.column):
            self.sheet.write(self.row, column, content)
            self.stored[column] = result_of(content)
        return self

    def fill_array(self, text: str, results: Sequence[float]) -> "Span":
        """Fill the cells with one array formula."""
        self.fill([Formula(text, results[0], array=True, spill=results[1:])])
        self.stored.update(enumerate(results, self.column))
        return self

    def _address(self, index: int) -> str:
        if self.relative:
            return f"{column_name(self.column + index)}{self.row + 1}"
        return self.sheet.ref(self.row, self.column + index)


class Working(ABC):
    """Hands out hidden cells for the steps of a calculation."""

    @abstractmethod
    def take(self, label: str, size: int = 1) -> Span: ...

    def step(self, label: str, formula: Formula) -> Formula:
        """Write one cell, and return a reference to it."""
        return self.take(label).put(0, formula)

    def steps(self, label: str, contents: Iterable[Content]) -> Span:
        """Write cells side by side."""
        listed = list(contents)
        return self.take(label, len(listed)).fill(listed)

    def largest(
        self, label: str, cells: Span, count: int = 1, excluded: Sequence[Formula] = ()
    ) -> list[Formula]:
        """The positions, counting from 1, of the few largest cells. The first wins a tie."""
        scores = [round(result or 0, RANKED_DECIMALS) for result in cells.results]
        found = list(excluded)
        for _ in range(min(count, cells.size - len(excluded))):
            ranked = f"IF(ISNUMBER({cells}),ROUND({cells},{RANKED_DECIMALS}),0)"
            if taken := "+".join(f"({cells.positions}={each})" for each in found):
                ranked = f"IF({taken},-1E+307,{ranked})"
            skipped = {each.index for each in found}
            best = max((i for i in range(cells.size) if i not in skipped), key=scores.__getitem__)
            position = Formula(f"MATCH(MAX({ranked}),{ranked},0)", best + 1, array=True)
            found.append(self.step(label, position))
        return found[len(excluded) :]


@dataclass
class WorkingSheet(Working):
    """Gives each step a labelled row of its own."""

    sheet: Sheet
    row: int = 0

    def take(self, label: str, size: int = 1) -> Span:
        self.sheet.write(self.row, 0, label)
        self.row += 1
        return Span(self.sheet, self.row - 1, 1, size, relative=False)

    def name(self, name: str, size: int = 1, rows: int = 1) -> list[Span]:
        """The rows of a new table that formulas reach by its name."""
        block = [self.take(name, size) for _ in range(rows)]
        if size:
            self.sheet.book.define(name, self.sheet.ref(block[0].row, 1, rows, size))
        return block

    def name_row(self, name: str, contents: Sequence[Content]) -> None:
        self.name(name, len(contents))[0].fill(contents)


@dataclass
class WorkingRow(Working):
    """Keeps every step in one row, so that copying the row copies its calculation."""

    sheet: Sheet
    row: int
    column: int
    label_row: int | None

    def take(self, label: str, size: int = 1) -> Span:
        if size and self.label_row is not None:
            self.sheet.write(self.label_row, self.column, label)
        self.column += size
        return Span(self.sheet, self.row, self.column - size, size, relative=True)
