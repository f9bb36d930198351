"""Sheets of cells on top of XlsxWriter, with their column widths and their printed pages.

Text stays text, and every formula is stored with its result. Widths are in characters, and heights
and page sizes in points.
"""

import math
import re
import textwrap
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_col_to_name, xl_range

from nbsql.files.markup import writable
from nbsql.workbook import styles
from nbsql.workbook.styles import Style

ROW_HEIGHT = 15
_NARROWEST, _WIDEST, _LONGEST_WORD = 12, 46, 64
_MOST_LINES = 12
_BOLD = 1.15
Value = str | float | bool | None
Options = Mapping[str, object]

column_name = cache(xl_col_to_name)

CHART_ROWS = 15
_NOTE = 84
"""How many characters wide a sentence runs."""
_PORTRAIT, _LANDSCAPE = 150, 240
_CHARACTER = 5.3
_PORTRAIT_PAGE, _LANDSCAPE_PAGE = (523, 740), (770, 495)
_MOST_BREAKS = 1000
_MOST_SHRUNK = 1.5
"""A sheet of up to so many pages, down or across, is shrunk to print on one."""


@dataclass(slots=True)  # Not frozen, which would triple the cost of making one.
class Formula:
    """A formula and its result. In an f-string it gives its text, and comparing it gives a test."""

    text: str
    """Without the leading `=`. It holds references and nbsql's own words, never a user's."""
    result: Value
    array: bool = False
    """Whether it is an array formula, whose IFs work on whole ranges."""
    spill: Sequence[float] = ()
    """The results in the further cells, to its right, of an array formula that fills several."""

    def __format__(self, _: str) -> str:
        return self.text

    def __gt__(self, bound: float) -> "Formula":
        return Formula(f"{self.text}>{bound:G}", self.number > bound)

    def __lt__(self, bound: float) -> "Formula":
        return Formula(f"{self.text}<{bound:G}", self.number < bound)

    def __le__(self, bound: float) -> "Formula":
        return Formula(f"{self.text}<={bound:G}", self.number <= bound)

    def equals(self, number: float) -> "Formula":
        return Formula(f"{self.text}={number:G}", self.result == number)

    @property
    def number(self) -> float:
        assert isinstance(self.result, (float, int))
        return self.result

    @property
    def whole(self) -> int:
        """The result of a cell that holds an id, a state or a position."""
        return int(self.number)

    @property
    def index(self) -> int:
        """A position, such as a class's number, as Python counts it: from 0 and not from 1."""
        return int(self.number) - 1


Content = Formula | Value


def result_of(content: Content) -> Value:
    return content.result if isinstance(content, Formula) else content


def _shown(content: Content) -> str:
    """A cell's text. Numbers fit the narrowest column."""
    value = result_of(content)
    return value if isinstance(value, str) else ""


class Book:
    def __init__(self, path: str | Path) -> None:
        # Cells that are pasted from another program get the Normal style, and must stay unlocked.
        normal = {"font_name": "Calibri", "font_size": 11, "locked": False}
        self.xlsx = xlsxwriter.Workbook(str(path), {"default_format_properties": normal})
        self._sheets: list[Sheet] = []
        self.format = cache(self._add_format)

    def add(self, name: str, *, hidden: bool = False) -> "Sheet":
        sheet = Sheet(self, name)
        if hidden:
            sheet.xlsx.hide()
        self._sheets.append(sheet)
        return sheet

    def define(self, name: str, reference: str) -> None:
        self.xlsx.define_name(name, "=" + reference)

    def close(self) -> None:
        for sheet in self._sheets:
            sheet.lay_out()
            sheet.xlsx.protect(options=dict.fromkeys(sheet.allowed, True))
        try:
            # XlsxWriter leaves its temporary files behind if it fails.
            with TemporaryDirectory() as self.xlsx.tmpdir:
                self.xlsx.close()
        except FileCreateError as error:
            raise error.args[0] from None

    def _add_format(self, style: Style | None) -> Any:
        if style is None:
            return self.xlsx.add_format({"locked": True})
        properties = {name: value for name, value in asdict(style).items() if value}
        return self.xlsx.add_format(properties | {"locked": style.locked})


class Sheet:
    """A worksheet whose columns fit their styled cells. Rows and columns count from 0."""

    def __init__(self, book: Book, name: str) -> None:
        self.book = book
        self.name = name
        self.xlsx = book.xlsx.add_worksheet(name)
        self.sizes = Sizes()
        self.allowed = ["format_columns", "format_rows"]
        """What the sheet's protection lets people do, by XlsxWriter's names."""
        self.printed_rows: int | None = None
        """If set, at most so many rows print, with as many columns as one page holds."""
        self.prints_one_page = False
        self._rows = 0
        self._notes: list[tuple[int, Content, Style]] = []
        self._headings: list[int] = []
        self._recording: list[tuple[int, Content, Style | None]] | None = None

    def put(self, row: int, column: int, content: Content, style: Style) -> str:
        """Write one cell, widen its column, and return its address as any sheet can use it."""
        self.write(row, column, content, style)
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
        look = self.book.format(style)
        self._rows = max(self._rows, row + 1)
        if self._recording is not None:
            self._recording.append((column, content, style))
        if style and style.text_wrap:
            self.sizes.make_room(row, column, _shown(content), span)
        match content:
            case Formula(text, result, array, spill):
                if result and isinstance(result, str):
                    # XlsxWriter escapes control characters in a cell's text, but not in a result.
                    result = writable(result)
                if array:
                    cells = row, column, row, column + len(spill)
                    self.xlsx.write_array_formula(*cells, text, look, result)
                    for at, number in enumerate(spill, column + 1):
                        if number:  # XlsxWriter has filled these cells with 0.
                            self.xlsx.write_number(row, at, number, look)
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
                    text = str(row + 1).join(pieces)
                    content = Formula(text, content.result, content.array, content.spill)
                self.write(row, column, content, style)

    def put_chart(
        self, row: int, chart: Any, title: str | None, x_axis: Options, y_axis: Options
    ) -> None:
        """Put a chart at the left of a row, over the next CHART_ROWS rows."""
        font = {"size": 10, "bold": False}
        axis = {"name_font": font, "num_format": "General", "line": {"color": "#999999"}}
        gridlines = {"visible": True, "line": {"color": "#E5E5E5"}}
        chart.set_x_axis({**axis, "crossing": "min", **x_axis})
        chart.set_y_axis({**axis, "major_gridlines": gridlines, **y_axis})
        chart.set_title({"name": title, "name_font": font} if title else {"none": True})
        chart.set_size({"width": 620, "height": 20 * CHART_ROWS - 10})
        chart.set_chartarea({"border": {"none": True}})
        self.xlsx.insert_chart(row, 0, chart, {"x_offset": 2})
        self._rows = max(self._rows, row + CHART_ROWS)

    def ref(self, row: int, column: int, rows: int = 1, columns: int = 1) -> str:
        """An absolute address, with the sheet's name."""
        first = f"{self.name}!${column_name(column)}${row + 1}"
        if rows == columns == 1:
            return first
        return f"{first}:${column_name(column + columns - 1)}${row + rows}"

    def area(self, row: int, column: int, rows: int = 1, columns: int = 1) -> str:
        """A relative address, for formulas on this sheet."""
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

    def lay_out(self) -> None:
        """Write the notes, widths and heights, once every other cell is written."""
        if self.xlsx.hidden:
            return
        sizes, span = self.sizes, 0
        while sum(map(sizes.width, range(span))) < _NOTE:
            sizes.widen(span, 0)
            span += 1
        for row, content, style in self._notes:
            self.put_across(row, 0, span, content, style)
        for column in sizes.wanted:
            self.xlsx.set_column(column, column, sizes.width(column))
        for columns in sizes.hidden:
            self.xlsx.set_column(columns[0], columns[-1], options={"hidden": True})
        heights = sizes.heights()
        for row, height in heights.items():
            self.xlsx.set_row(row, height)
        # A number format has room for two conditions, and DECIMAL and PERCENT use both.
        used = xl_range(0, 0, self._rows - 1, max(sizes.wanted))
        self.highlight(used, "=AND(ISNUMBER(A1),A1=0)", num_format="0")
        self.xlsx.ignore_errors({"number_stored_as_text": used})
        self.xlsx.hide_gridlines(2)
        self._set_up_pages(
            [sizes.width(column) for column in range(max(sizes.wanted) + 1)],
            [heights.get(row, ROW_HEIGHT) for row in range(self._rows)][: self.printed_rows],
        )

    def _set_up_pages(self, widths: list[float], heights: list[float]) -> None:
        """Print on A4, with each table kept on one page where it fits."""
        xlsx, cropped = self.xlsx, self.printed_rows or self.prints_one_page
        if cropped:
            widths = widths[: max(1, bisect(list(accumulate(widths)), _LANDSCAPE))]
        width = sum(widths)
        across = math.ceil(width / _LANDSCAPE / _MOST_SHRUNK)
        page_width, page_height = _LANDSCAPE_PAGE if width > _PORTRAIT else _PORTRAIT_PAGE
        room = page_height * max(1, width * _CHARACTER / across / page_width)
        footer = "&L&A&RPage &P of &N"
        if self.prints_one_page and sum(heights) > room * _MOST_SHRUNK:
            heights = heights[: bisect(list(accumulate(heights)), room)]
            footer += "&CThe sheet goes on. To print it all, clear its print area."
        if cropped:
            xlsx.print_area(0, 0, len(heights) - 1, len(widths) - 1)
        if width > _PORTRAIT:
            xlsx.set_landscape()
        xlsx.set_paper(9)
        xlsx.set_margins(left=0.5, right=0.5, top=0.6, bottom=0.7)
        xlsx.set_footer(footer)
        if sum(heights) <= room * _MOST_SHRUNK:
            xlsx.fit_to_pages(across, 1)
            return
        xlsx.fit_to_pages(across, 0)
        breaks, used = [], 0.0
        starts = {0, *(row for row in self._headings if row < len(heights)), len(heights)}
        for start, stop in pairwise(sorted(starts)):
            height = sum(heights[start:stop])
            if used + height > room and used > room / 2 and height <= room:
                breaks.append(start)
                used = 0
            used = (used + height) % room
        xlsx.set_h_pagebreaks(breaks[:_MOST_BREAKS])


@dataclass
class Sizes:
    """The widths and heights that a sheet's cells need, to show what they hold."""

    wanted: dict[int, float] = field(default_factory=dict)
    """By column, the width that its cells ask for."""
    hidden: list[range] = field(default_factory=list)
    _fixed: dict[int, float] = field(default_factory=dict)
    _words: dict[int, float] = field(default_factory=dict)
    _wrapped: dict[tuple[int, range], str] = field(default_factory=dict)
    _heights: dict[int, float] = field(default_factory=dict)

    def widen(self, column: int, width: float) -> None:
        self.wanted[column] = max(self.wanted.get(column, _NARROWEST), width)

    def fit(self, column: int, text: str) -> None:
        self.widen(column, min(_WIDEST, 1.1 * len(text) + 2))

    def even_out(self, columns: range, widest: float) -> None:
        """Give columns one width: that of the widest, up to a limit."""
        width = min(widest, max(self.width(column) for column in columns))
        self._fixed |= dict.fromkeys(columns, width)

    def heighten(self, row: int, height: float) -> None:
        self._heights[row] = max(self._heights.get(row, 0), height)

    def make_room(self, row: int, column: int, text: str, span: int = 1) -> None:
        """Let a wrapped cell show this text with no word broken, whatever it holds now."""
        cell = row, range(column, column + span)
        if len(text) > max(_NARROWEST - 2, len(self._wrapped.get(cell, ""))):
            self._wrapped[cell] = text
        if span == 1:
            longest = _BOLD * max(map(len, text.split()), default=0) + 2
            self._words[column] = max(self._words.get(column, 0), min(_LONGEST_WORD, longest))

    def width(self, column: int) -> float:
        if any(column in columns for columns in self.hidden):
            return 0
        width = self._fixed.get(column) or self.wanted.get(column, _NARROWEST)
        return max(width, self._words.get(column, 0))

    def heights(self) -> dict[int, float]:
        """The height of each tall row. LibreOffice does not fit rows to wrapped text by itself."""
        for (row, columns), text in self._wrapped.items():
            width = sum(map(self.width, columns))
            # Most letters are narrower than the digit that widths are measured in.
            room = max(1, int(width * 1.05 if len(columns) > 1 else width - 1))
            lines = sum(len(textwrap.wrap(line, room)) or 1 for line in text.splitlines())
            if width and lines > 1:
                self.heighten(row, ROW_HEIGHT * min(lines, _MOST_LINES) + 1)
        return self._heights
