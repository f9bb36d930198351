"""Room for the working cells of one row's calculation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from xlsxwriter.utility import xl_rowcol_to_cell

from nbsql.workbook.grid import Content, Formula, Sheet


@dataclass(frozen=True)
class Span:
    """Neighbouring cells in one row."""

    sheet: Sheet
    row: int
    column: int
    size: int
    relative: bool
    """Addresses follow the row when it is copied down, and only this sheet can use them."""

    def __getitem__(self, index: int) -> str:
        if self.relative:
            return str(xl_rowcol_to_cell(self.row, self.column + index))
        return self.sheet.ref(self.row, self.column + index)

    def __str__(self) -> str:
        if self.relative:
            return f"{self[0]}:{self[self.size - 1]}"
        return self.sheet.ref(self.row, self.column, columns=self.size)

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


class Strip(Protocol):
    def take(self, label: str, size: int = 1) -> Span: ...


def step(strip: Strip, label: str, formula: Formula) -> Formula:
    """Write one working cell, and return a reference to it."""
    return strip.take(label).keep(0, formula)


def steps(strip: Strip, label: str, formulas: Sequence[Formula]) -> tuple[Span, list[Formula]]:
    """Write working cells side by side, and return their range and a reference to each."""
    cells = strip.take(label, len(formulas))
    return cells, [cells.keep(index, formula) for index, formula in enumerate(formulas)]


@dataclass
class Down:
    """Gives each step a labelled row of its own."""

    sheet: Sheet
    row: int = 0

    def take(self, label: str, size: int = 1) -> Span:
        self.sheet.write(self.row, 0, label)
        self.row += 1
        return Span(self.sheet, self.row - 1, 1, size, relative=False)

    def name(self, name: str, size: int = 1, rows: int = 1) -> list[Span]:
        """Room for a table that formulas reach by its name."""
        block = [self.take(name, size) for _ in range(rows)]
        if size:
            self.sheet.book.define(name, self.sheet.ref(block[0].row, 1, rows, size))
        return block


@dataclass
class Across:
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
