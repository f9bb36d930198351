"""Room for the working cells of one row's calculation."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from xlsxwriter.utility import xl_rowcol_to_cell

from nbsql.workbook.grid import Content, Sheet


@dataclass(frozen=True)
class Cells:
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
        return self.between(0, self.size)

    def between(self, start: int, stop: int) -> str:
        if self.relative:
            return f"{self[start]}:{self[stop - 1]}"
        return self.sheet.ref(self.row, self.column + start, columns=stop - start)

    def put(self, index: int, content: Content) -> str:
        self.sheet.write(self.row, self.column + index, content)
        return self[index]

    def fill(self, contents: Iterable[Content]) -> "Cells":
        for index, content in enumerate(contents):
            self.put(index, content)
        return self


class Strip(Protocol):
    def take(self, label: str, size: int = 1) -> Cells: ...


def add(strip: Strip, label: str, content: Content) -> str:
    """Write one working cell and return its address."""
    return strip.take(label).put(0, content)


@dataclass
class Down:
    """Gives each step a labelled row of its own."""

    sheet: Sheet
    row: int = 0

    def take(self, label: str, size: int = 1) -> Cells:
        self.sheet.write(self.row, 0, label)
        self.row += 1
        return Cells(self.sheet, self.row - 1, 1, size, relative=False)


@dataclass
class Across:
    """Keeps every step in one row, so that copying the row copies its calculation."""

    sheet: Sheet
    row: int
    column: int
    label_row: int | None

    def take(self, label: str, size: int = 1) -> Cells:
        if size and self.label_row is not None:
            self.sheet.write(self.label_row, self.column, label)
        self.column += size
        return Cells(self.sheet, self.row, self.column - size, size, relative=True)
