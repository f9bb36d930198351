"""Building formulas together with their results, and the hidden working cells that hold them.

Formulas use only the functions that Excel 2016 and LibreOffice share.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from typing import Protocol

from xlsxwriter.utility import xl_col_to_name

from nbsql.workbook.grid import Content, Formula, Sheet, Value

# A cell cannot hold minus infinity, so this stands for the log of 0.
IMPOSSIBLE = -1e300
DASH = "–"
ZERO, BLANK = Formula("0", 0), Formula('""', "")
# Logs are rounded before they are ranked, so that every spreadsheet finds the same ties.
RANKED_DECIMALS = 8
_LOG_RANGE, _LOG_LIMIT = 690, 1e9
_column_name = cache(xl_col_to_name)


def number_text(value: float) -> str:
    """A number as `&` writes it."""
    if 1e-9 <= abs(value) < 1e-4:
        return format(Decimal(f"{value:.15G}"), "f")
    return f"{value:.15G}"


def rounded(number: Formula, places: int = 4) -> Formula:
    """A number as text. A spreadsheet rounds halves away from zero."""
    nearest = round(number.number * (1 + 1e-14), places) + 0.0
    return Formula(f"ROUND({number.text},{places})", number_text(nearest))


def significant(number: Formula, digits: int) -> Formula:
    """A number as text, rounded to some digits however large it is."""
    size = math.floor(math.log10(abs(number.number) + 1e-300))
    places = f"{digits - 1}-INT(LOG10(ABS({number.text})+1E-300))"
    return Formula(f"ROUND({number.text},{places})", rounded(number, digits - 1 - size).result)


def joined(pattern: str, *parts: Formula) -> Formula:
    """Text with each `{}` filled from a formula whose result is text."""
    text = '"' + pattern.format(*(f'"&{part.text}&"' for part in parts)) + '"'
    text = text.removeprefix('""&').removesuffix('&""')
    return Formula(text, pattern.format(*(part.result for part in parts)))


def constant(text: str) -> Formula:
    """A fixed text. It is not escaped, so it must never be a user's."""
    return Formula(f'"{text}"', text)


def choose(condition: str, holds: object, then: Formula, otherwise: Formula) -> Formula:
    """IF, given whether the condition holds in the workbook as it is written."""
    result = then.result if holds else otherwise.result
    return Formula(f"IF({condition},{then.text},{otherwise.text})", result)


def first_message(messages: Mapping[str, str]) -> Formula:
    """The first text expression whose condition holds. None holds in the workbook as written."""
    found = BLANK
    for condition, message in reversed(list(messages.items())):
        found = choose(condition, False, Formula(message, None), found)
    return found


def scientific(log: Formula) -> Formula:
    """The number with this natural log as text, such as 3.217E-412, however small it is."""
    power, exponent = log.number / math.log(10), f"INT({log.text}/LN(10))"
    digits = number_text(round(10 ** (power % 1), 3))
    text = Formula(
        f'ROUND(10^({log.text}/LN(10)-{exponent}),3)&"E"&{exponent}',
        f"{digits}E{math.floor(power)}",
    )
    return choose(
        f"{log.text}<-{_LOG_LIMIT:.0f}", log.number < -_LOG_LIMIT, constant("nearly 0"), text
    )


def from_log(log: Formula, plain: str | None = None) -> Formula:
    """The number with this log, worked out by `plain`; as text where no cell could hold it."""
    in_range = abs(log.number) < _LOG_RANGE
    number = Formula(plain or f"EXP({log.text})", math.exp(log.number) if in_range else None)
    beyond = choose(
        f"{log.text}<={IMPOSSIBLE:G}", log.number <= IMPOSSIBLE, Formula("0", 0), scientific(log)
    )
    return choose(f"ABS({log.text})<{_LOG_RANGE}", in_range, number, beyond)


def log_cell(expression: str, log: float) -> Formula:
    """A sum of logs, where LN(0) stands for an impossible class."""
    return Formula(f"IFERROR({expression},{IMPOSSIBLE:G})", max(float(log), IMPOSSIBLE))


@dataclass(frozen=True)
class Span:
    """Neighbouring cells in one row."""

    sheet: Sheet
    row: int
    column: int
    size: int
    relative: bool
    """Whether its addresses are relative, so that they follow the row when it is copied down."""

    def __getitem__(self, index: int) -> str:
        if self.relative:
            return f"{_column_name(self.column + index)}{self.row + 1}"
        return self.sheet.ref(self.row, self.column + index)

    def __str__(self) -> str:
        if self.relative:
            return f"{self[0]}:{self[self.size - 1]}"
        return self.sheet.ref(self.row, self.column, columns=self.size)

    @property
    def positions(self) -> str:
        """An array with each cell's position in the span, counting from 1."""
        return f"(COLUMN({self})-MIN(COLUMN({self}))+1)"

    def between(self, start: int, stop: int) -> "Span":
        return replace(self, column=self.column + start, size=stop - start)

    def keep(self, index: int, formula: Formula) -> Formula:
        """Write a formula, and return a reference to it."""
        return Formula(self.put(index, formula), formula.result)

    def put(self, index: int, content: Content) -> str:
        self.sheet.write(self.row, self.column + index, content)
        return self[index]

    def fill(self, contents: Iterable[Content]) -> "Span":
        for index, content in enumerate(contents):
            self.put(index, content)
        return self


class Working(Protocol):
    """Hands out hidden cells for the steps of a calculation."""

    def take(self, label: str, size: int = 1) -> Span: ...


def step(working: Working, label: str, formula: Formula) -> Formula:
    """Write one working cell, and return a reference to it."""
    return working.take(label).keep(0, formula)


def steps(working: Working, label: str, formulas: Sequence[Formula]) -> tuple[Span, list[Formula]]:
    """Write working cells side by side, and return their range and a reference to each."""
    cells = working.take(label, len(formulas))
    return cells, [cells.keep(index, formula) for index, formula in enumerate(formulas)]


def largest(
    working: Working,
    label: str,
    cells: Span,
    stored: Sequence[Value],
    count: int = 1,
    excluded: Sequence[Formula] = (),
) -> list[Formula]:
    """The positions, counting from 1, of the few largest cells. The first wins a tie."""
    scores = [round(s, RANKED_DECIMALS) if isinstance(s, float | int) else 0 for s in stored]
    found = list(excluded)
    for _ in range(min(count, cells.size - len(excluded))):
        ranked = f"IF(ISNUMBER({cells}),ROUND({cells},{RANKED_DECIMALS}),0)"
        if taken := "+".join(f"({cells.positions}={each.text})" for each in found):
            ranked = f"IF({taken},-1E+307,{ranked})"
        others = (i for i in range(cells.size) if all(i + 1 != each.whole for each in found))
        best = max(others, key=scores.__getitem__)
        position = Formula(f"MATCH(MAX({ranked}),{ranked},0)", best + 1, array=True)
        found.append(step(working, label, position))
    return found[len(excluded) :]


@dataclass
class WorkingSheet:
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


@dataclass
class WorkingRow:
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
