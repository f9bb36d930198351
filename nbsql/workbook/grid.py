"""Sheets of cells, on top of XlsxWriter: text stays text, and a formula comes with its result."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_range, xl_range_abs
from xlsxwriter.worksheet import Worksheet

from nbsql.workbook import styles
from nbsql.workbook.pages import set_up_pages
from nbsql.workbook.sizes import Sizes
from nbsql.workbook.styles import Style

Value = str | float | bool | None

_NOTE = 84
"""How many characters wide a sentence runs."""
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
        return formula.removeprefix("=")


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
            self._formats[style] = self.xlsx.add_format(properties | {"locked": style.locked})
        return self._formats[style]

    def close(self) -> None:
        for sheet in self._sheets:
            sheet.lay_out()
            sheet.xlsx.protect(options={"format_columns": True, "format_rows": True})
        try:
            # XlsxWriter leaves its temporary files behind if it fails.
            with TemporaryDirectory() as self.xlsx.tmpdir:
                self.xlsx.close()
        except FileCreateError as error:
            raise error.args[0] from None


class Sheet:
    """A worksheet whose columns fit their styled cells. Rows and columns count from 0."""

    def __init__(self, book: Book, name: str) -> None:
        self.book = book
        self.name = name
        self.xlsx = book.xlsx.add_worksheet(name, _PlainWorksheet)
        self.sizes = Sizes()
        self._notes: list[tuple[int, Content, Style]] = []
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
            self.sizes.fit(column, _shown(content))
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
        self.write(row, column, content, style, span)

    def write(
        self, row: int, column: int, content: Content, style: Style | None = None, span: int = 1
    ) -> None:
        """Write one cell without widening its column."""
        look = self.book.format(style) if style else self._plain
        if self._recording is not None:
            self._recording.append((column, content, style))
        if style and style.text_wrap:
            self.sizes.make_room(row, column, _shown(content), span)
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
        self._recording = []
        yield
        recorded, self._recording = self._recording, None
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

    def open_with(self, title: str, note: str) -> int:
        """Write the title and what the sheet is for; return the first free row."""
        self.write(0, 0, title, styles.TITLE)
        self.sizes.heighten(0, 26)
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
        sizes, span = self.sizes, 0
        while sum(map(sizes.width, range(span))) < _NOTE:
            sizes.widen(span, 0)
            span += 1
        for row, content, style in self._notes:
            self.put_across(row, 0, span, content, style)
        look = self.book.format(styles.OPEN) if self.takes_rows else None
        if look:
            self.xlsx.set_column(0, self.xlsx.xls_colmax - 1, None, look)
        for column in sizes.wanted:
            self.xlsx.set_column(column, column, sizes.width(column), look)
        for columns in sizes.hidden:
            self.xlsx.set_column(columns[0], columns[-1], None, look, {"hidden": True})
        for row, height in sizes.heights().items():
            self.xlsx.set_row(row, height)
        # A number format has room for two conditions, and DECIMAL and PERCENT use both.
        used = xl_range(0, 0, self.xlsx.dim_rowmax, max(sizes.wanted))
        self.highlight(used, "=AND(ISNUMBER(A1),A1=0)", num_format="0")
        self.xlsx.ignore_errors({"number_stored_as_text": used})
        self.xlsx.hide_gridlines(2)
        set_up_pages(self.xlsx, sizes, self._headings, self._printed_rows)
