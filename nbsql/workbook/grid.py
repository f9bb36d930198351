"""Sheets of cells, on top of XlsxWriter: text stays text, and a formula comes with its result."""

import re
import textwrap
from bisect import bisect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_range, xl_range_abs
from xlsxwriter.worksheet import Worksheet

from nbsql.workbook import styles
from nbsql.workbook.pages import LANDSCAPE, ROW_HEIGHT, set_up_pages
from nbsql.workbook.styles import Style

Value = str | float | bool | None

# Widths, in characters.
_NARROWEST, _WIDEST, _NOTE = 12, 46, 84
_MOST_LINES, _LONGEST_WORD = 12, 64
_BOLD = 1.15
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(frozen=True)
class Formula:
    text: str
    """Without the leading `=`. It holds references and nbsql's own words, never a user's."""
    result: Value
    array: bool = False
    """Its IFs work on whole ranges."""

    @property
    def number(self) -> float:
        assert isinstance(self.result, float | int)
        return self.result

    @property
    def whole(self) -> int:
        """The stored result of a cell that holds an id, a state or a class's number."""
        return int(self.number)


Content = Formula | Value


def _shown(content: Content) -> str:
    """A cell's text. Numbers fit the narrowest column."""
    value = content.result if isinstance(content, Formula) else content
    return value if isinstance(value, str) else ""


class _PlainWorksheet(Worksheet):  # type: ignore[misc]
    def _prepare_formula(self, formula: str, *_: object) -> str:
        """No function here needs a prefix, and looking for one takes a quarter of an export."""
        return formula


class Book:
    def __init__(self, path: str | Path) -> None:
        self.xlsx = xlsxwriter.Workbook(str(path), {"in_memory": True})
        self._sheets: list[Sheet] = []
        self._formats: dict[Style, Any] = {}

    def add(self, name: str, *, hidden: bool = False) -> "Sheet":
        sheet = Sheet(self, name)
        if hidden:
            sheet.xlsx.hide()
        self._sheets.append(sheet)
        return sheet

    def define(self, name: str, reference: str) -> None:
        self.xlsx.define_name(name, "=" + reference)

    def format(self, style: Style) -> Any:
        if style not in self._formats:
            properties = {name: value for name, value in asdict(style).items() if value}
            self._formats[style] = self.xlsx.add_format(properties | {"locked": style.locked})
        return self._formats[style]

    def close(self) -> None:
        for sheet in self._sheets:
            sheet.lay_out()
            sheet.xlsx.protect(options={"format_columns": True, "format_rows": True})
        try:
            self.xlsx.close()
        except FileCreateError as error:
            raise error.args[0] from None


class Sheet:
    """A worksheet whose columns fit their styled cells. Rows and columns count from 0."""

    def __init__(self, book: Book, name: str) -> None:
        self.book = book
        self.name = name
        self.xlsx = book.xlsx.add_worksheet(name, _PlainWorksheet)
        self._widths: dict[int, float] = {}
        self._fixed: dict[int, float] = {}
        self._wrapped: dict[tuple[int, int], str] = {}
        self._notes: list[tuple[int, Content, Style]] = []
        self._words: dict[int, float] = {}
        self._hidden: list[range] = []
        self._heights: dict[int, float] = {}
        self._headings: list[int] = []
        self._printed_rows = 0
        self._recording: list[tuple[int, Content, Style | None]] | None = None
        self._plain = book.xlsx.add_format()
        self.takes_rows = False
        """Its empty cells are unlocked, so that rows can be pasted and copied down."""

    def put(self, row: int, column: int, content: Content, style: Style | None = None) -> str:
        """Write one cell, and return its address as any sheet can use it."""
        self.write(row, column, content, style)
        if style:
            self.widen(column, min(_WIDEST, 1.1 * len(_shown(content)) + 2))
        return self.ref(row, column)

    def put_row(self, row: int, column: int, contents: Iterable[Content], style: Style) -> None:
        for offset, content in enumerate(contents):
            self.put(row, column + offset, content, style)

    def put_header(self, row: int, contents: Iterable[Content]) -> None:
        for column, content in enumerate(contents):
            self.put(row, column, content, styles.HEADER if column else styles.CORNER)

    def put_across(self, row: int, column: int, span: int, content: Content, style: Style) -> None:
        """Write one cell that spans several columns."""
        if span == 1:
            self.put(row, column, content, style)
            return
        self.xlsx.merge_range(row, column, row, column + span - 1, "", self.book.format(style))
        words = self._words.copy()
        self.write(row, column, content, style)
        self._words = words
        if column:
            self._wrapped.pop((row, column), None)

    def write(self, row: int, column: int, content: Content, style: Style | None = None) -> None:
        """Write one cell without widening its column."""
        look = self.book.format(style) if style else self._plain
        if self._recording is not None:
            self._recording.append((column, content, style))
        if style and style.text_wrap:
            self.make_room(row, column, _shown(content))
        match content:
            case Formula(text, result, array):
                if isinstance(result, str):
                    # XlsxWriter escapes control characters in a cell's text, but not in a result.
                    result = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", result)
                if array:
                    self.xlsx.write_array_formula(row, column, row, column, text, look, result)
                else:
                    self.xlsx.write_formula(row, column, text, look, result)
            case None | "":
                self.xlsx.write_blank(row, column, None, look if style else None)
            case str():
                self.xlsx.write_string(row, column, content, look)
            case bool():
                self.xlsx.write_boolean(row, column, content, look)
            case _:
                self.xlsx.write_number(row, column, content, look)

    @contextmanager
    def filling_down(self, rows: range) -> Iterator[None]:
        """Copy what the block writes in the first of some rows to the others, as a person would."""
        self._recording = recorded = []
        yield
        self._recording = None
        own_row = re.compile(rf"(?<=[A-Z]){rows[0] + 1}(?![\d(])")
        for column, content, style in recorded:
            pieces = own_row.split(content.text) if isinstance(content, Formula) else []
            for row in rows[1:]:
                if isinstance(content, Formula):
                    content = Formula(str(row + 1).join(pieces), content.result, content.array)
                self.write(row, column, content, style)

    def ref(self, row: int, column: int, rows: int = 1, columns: int = 1) -> str:
        return f"{self.name}!{xl_range_abs(row, column, row + rows - 1, column + columns - 1)}"

    def area(self, row: int, column: int, rows: int = 1, columns: int = 1) -> str:
        """The same cells, as only this sheet can use them."""
        return str(xl_range(row, column, row + rows - 1, column + columns - 1))

    def widen(self, column: int, width: float) -> None:
        self._widths[column] = max(self._widths.get(column, _NARROWEST), width)

    def heighten(self, row: int, height: float) -> None:
        self._heights[row] = max(self._heights.get(row, 0), height)

    def even_out(self, columns: range, widest: float) -> None:
        """Give columns one width: that of the widest, up to a limit."""
        width = min(widest, max(self._width(column) for column in columns))
        self._fixed |= dict.fromkeys(columns, width)

    def make_room(self, row: int, column: int, text: str) -> None:
        """Let a wrapped cell show this text, whatever it holds now."""
        if len(text) > max(_NARROWEST - 2, len(self._wrapped.get((row, column), ""))):
            self._wrapped[row, column] = text
        if len(text) > self._words.get(column, 0) / _BOLD - 2:
            longest = max(map(len, text.split()), default=0)
            self._words[column] = max(self._words.get(column, 0), _BOLD * longest + 2)

    def hide(self, columns: range) -> None:
        self._hidden.append(columns)

    def open_with(self, title: str, note: str) -> int:
        """Write the title and what the sheet is for; return the first free row."""
        self.write(0, 0, title, styles.TITLE)
        self.heighten(0, 26)
        self.note(1, note)
        return 3

    def heading(self, row: int, text: str) -> None:
        self.write(row, 0, text, styles.HEADING)
        self._headings.append(row)

    def note(self, row: int, content: Content, style: Style = styles.NOTE) -> None:
        """Run a sentence across the page, once the columns' widths are known."""
        self._notes.append((row, content, style))

    def highlight(self, cells: str, condition: str, **look: object) -> None:
        """Give cells a look while a condition, written for the first of them, holds."""
        rule = {"type": "formula", "criteria": condition, "format": self.book.xlsx.add_format(look)}
        self.xlsx.conditional_format(cells, rule)

    def mark_near_certainty(self, cells: str, num_format: str = "0.000%") -> None:
        """Show 99.998% rather than 100.0%."""
        first = cells.partition(":")[0]
        self.highlight(cells, f"=AND({first}>0.9995,{first}<0.999995)", num_format=num_format)

    def print_only(self, rows: int) -> None:
        """Print so many rows, and as many columns as one page holds."""
        self._printed_rows = rows

    def lay_out(self) -> None:
        if self.xlsx.hidden:
            return
        span, reach = 0, 0.0
        while reach < _NOTE:
            self.widen(span, 0)
            reach += self._width(span)
            span += 1
        for row, content, style in self._notes:
            self.put_across(row, 0, span, content, style)
        look = self.book.format(styles.OPEN) if self.takes_rows else None
        if look:
            self.xlsx.set_column(0, self.xlsx.xls_colmax - 1, None, look)
        for column in self._widths:
            self.xlsx.set_column(column, column, self._width(column), look)
        for columns in self._hidden:
            self.xlsx.set_column(columns[0], columns[-1], None, look, {"hidden": True})
        self._fit_rows({row: reach for row, _, _ in self._notes})
        # A number format has room for two conditions, and DECIMAL and PERCENT use both.
        used = xl_range(0, 0, self.xlsx.dim_rowmax, max(self._widths))
        self.highlight(used, "=AND(ISNUMBER(A1),A1=0)", num_format="0")
        self.xlsx.ignore_errors({"number_stored_as_text": used})
        self.xlsx.hide_gridlines(2)
        self._set_up_pages()

    def _width(self, column: int) -> float:
        """Never so narrow that a wrapped word breaks."""
        if any(column in columns for columns in self._hidden):
            return 0
        width = self._fixed.get(column) or self._widths.get(column, _NARROWEST)
        return max(width, min(_LONGEST_WORD, self._words.get(column, 0)))

    def _fit_rows(self, merged: dict[int, float]) -> None:
        """Make rows as tall as their wrapped text, which LibreOffice does not do on opening."""
        for (row, column), text in self._wrapped.items():
            # Most letters are narrower than the digit that widths are measured in.
            room = int(merged[row] * 1.05 if row in merged else self._width(column) - 1)
            needed = sum(len(textwrap.wrap(line, max(1, room))) or 1 for line in text.splitlines())
            if needed > 1:
                self.heighten(row, ROW_HEIGHT * min(needed, _MOST_LINES) + 1)
        for row, height in self._heights.items():
            self.xlsx.set_row(row, height)

    def _set_up_pages(self) -> None:
        widths = [self._width(column) for column in range(max(self._widths) + 1)]
        rows = self._printed_rows or self.xlsx.dim_rowmax + 1
        if self._printed_rows:
            widths = widths[: max(1, bisect(list(accumulate(widths)), LANDSCAPE))]
            self.xlsx.print_area(0, 0, rows - 1, len(widths) - 1)
        starts = sorted({0, *(row for row in self._headings if row < rows), rows})
        set_up_pages(self.xlsx, sum(widths), starts, self._heights)
