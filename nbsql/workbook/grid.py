"""Sheets of cells, on top of XlsxWriter: text stays text, and a formula comes with its result."""

import math
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_range, xl_range_abs

from nbsql.workbook import styles
from nbsql.workbook.styles import Style

Value = str | float | bool | None

# Widths, in characters.
_NARROWEST, _WIDEST, _NOTE, _PORTRAIT, _LANDSCAPE = 12, 46, 96, 115, 200
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(frozen=True)
class Formula:
    text: str
    """Without the leading `=`. It holds references and nbsql's own words, never a user's."""
    result: Value


Content = Formula | Value


class Book:
    def __init__(self, path: str | Path) -> None:
        self.xlsx = xlsxwriter.Workbook(str(path))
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
            self._formats[style] = self.xlsx.add_format(properties)
        return self._formats[style]

    def close(self) -> None:
        for sheet in self._sheets:
            sheet.lay_out()
        self.xlsx.close()


class Sheet:
    """A worksheet whose columns fit their styled cells. Rows and columns count from 0."""

    def __init__(self, book: Book, name: str) -> None:
        self.book = book
        self.name = name
        self.xlsx = book.xlsx.add_worksheet(name)
        self._widths: dict[int, float] = {}
        self._notes: list[tuple[int, Content, Style, int]] = []

    def put(self, row: int, column: int, content: Content, style: Style | None = None) -> str:
        """Write one cell, and return its address as any sheet can use it."""
        self.write(row, column, content, style)
        if style:
            shown = content.result if isinstance(content, Formula) else content
            self.widen(column, min(_WIDEST, 1.1 * len(shown) + 2) if isinstance(shown, str) else 0)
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
        self.write(row, column, content, style)

    def write(self, row: int, column: int, content: Content, style: Style | None = None) -> None:
        """Write one cell without widening its column."""
        look = style and self.book.format(style)
        match content:
            case Formula(text, str() as result):
                # XlsxWriter escapes control characters in a cell's text, but not in a result.
                result = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", result)
                self.xlsx.write_formula(row, column, text, look, result)
            case Formula(text, result):
                self.xlsx.write_formula(row, column, text, look, result)
            case None | "":
                self.xlsx.write_blank(row, column, None, look)
            case str():
                self.xlsx.write_string(row, column, content, look)
            case bool():
                self.xlsx.write_boolean(row, column, content, look)
            case _:
                self.xlsx.write_number(row, column, content, look)

    def ref(self, row: int, column: int, rows: int = 1, columns: int = 1) -> str:
        return f"{self.name}!{xl_range_abs(row, column, row + rows - 1, column + columns - 1)}"

    def widen(self, column: int, width: float) -> None:
        self._widths[column] = max(self._widths.get(column, _NARROWEST), width)

    def even_out(self, columns: range) -> None:
        widest = max(self._widths.get(column, 0) for column in columns)
        for column in columns:
            self.widen(column, widest)

    def open_with(self, title: str, note: str) -> int:
        """Write the title and what the sheet is for; return the first free row."""
        self.write(0, 0, title, styles.TITLE)
        self.xlsx.set_row(0, 26)
        self.note(1, note)
        return 3

    def heading(self, row: int, text: str) -> None:
        self.write(row, 0, text, styles.HEADING)

    def note(self, row: int, content: Content, style: Style = styles.NOTE, lines: int = 1) -> None:
        """Run a sentence across the page, once the columns' widths are known."""
        self._notes.append((row, content, style, lines))

    def highlight(self, cells: str, condition: str, **look: object) -> None:
        """Give cells a look while a condition, written for the first of them, holds."""
        rule = {"type": "formula", "criteria": condition, "format": self.book.xlsx.add_format(look)}
        self.xlsx.conditional_format(cells, rule)

    def mark_near_certainty(self, row: int, column: int, rows: int = 1, columns: int = 1) -> None:
        """Show 99.998% rather than 100.0%."""
        first, cells = (
            xl_range(row, column, row, column),
            xl_range(row, column, row + rows - 1, column + columns - 1),
        )
        self.highlight(cells, f"=AND({first}>0.9995,{first}<0.999995)", num_format="0.000%")

    def lay_out(self) -> None:
        span, reach = 0, 0.0
        while reach < _NOTE - _NARROWEST:
            self.widen(span, 0)
            reach += self._widths[span]
            span += 1
        for row, content, style, lines in self._notes:
            self.put_across(row, 0, span, content, style)
            text = str(content.result if isinstance(content, Formula) else content)
            self.xlsx.set_row(row, 15.5 * min(26, max(lines, math.ceil(len(text) / reach))))
        for column, width in self._widths.items():
            self.xlsx.set_column(column, column, width)
        if self.xlsx.dim_rowmax and not self.xlsx.hidden:
            # A number format has room for two conditions, and DECIMAL and PERCENT use both.
            used = xl_range(0, 0, self.xlsx.dim_rowmax, max(self._widths))
            self.highlight(used, "=AND(ISNUMBER(A1),A1=0)", num_format="0")
        self._set_up_page(sum(self._widths.values()))

    def _set_up_page(self, width: float) -> None:
        self.xlsx.hide_gridlines(2)
        self.xlsx.set_paper(9)
        self.xlsx.set_margins(left=0.5, right=0.5, top=0.6, bottom=0.7)
        self.xlsx.set_footer("&L&A&RPage &P of &N")
        if width > _PORTRAIT:
            self.xlsx.set_landscape()
        self.xlsx.fit_to_pages(math.ceil(width / _LANDSCAPE), 0)
