"""Paragraphs and tables on standard output. A terminal wraps them, and nothing is cut off."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nbsql.cli.terminal import visible

_GAP = 3
# A column of longer text wraps rather than push its neighbours on to a second table.
_WRAP_AT = 26
_LONGEST_WORD = 50
# In a pipe or a file, a line is as long as it needs to be.
_UNBOUNDED = 100_000


@dataclass(frozen=True)
class Styled:
    text: str
    style: str


Cell = str | Styled


@dataclass(frozen=True)
class TextColumn:
    heading: str
    cells: Sequence[Cell]
    right: bool = False
    lines: bool = False
    """Whether a line break in a cell starts a new line, or is shown as an escape."""

    @cached_property
    def texts(self) -> list[Text]:
        return [_text(cell, self.lines) for cell in (self.heading, *self.cells)]

    @cached_property
    def width(self) -> int:
        return max(cell_len(line) for text in self.texts for line in text.plain.split("\n"))

    @cached_property
    def least_width(self) -> int:
        """The width that breaks no figure and, within reason, no word."""
        if self.width <= _WRAP_AT:
            return self.width
        if self.right:
            return max([_WRAP_AT, *(text.cell_len for text in self.texts[1:])])
        longest = max(cell_len(word) for text in self.texts for word in text.plain.split(" "))
        return min(max(longest, _WRAP_AT), _LONGEST_WORD, self.width)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def _console() -> Console:
    on_terminal = sys.stdout.isatty()
    return _Console(force_terminal=on_terminal, width=None if on_terminal else _UNBOUNDED)


def _text(cell: Cell, lines: bool = False) -> Text:
    text, style = (cell.text, cell.style) if isinstance(cell, Styled) else (cell, "")
    return Text(visible(text, lines=lines), style)


def width() -> int:
    return _console().width


def say(text: str = "", style: str = "") -> None:
    _console().print(_text(Styled(text, style)))


def code(text: str) -> None:
    """A command or a query, which only the terminal wraps, so that it can be copied."""
    _console().print(_text(Styled(text, "cyan"), lines=True), soft_wrap=True)


def heading(text: str) -> None:
    say()
    say(text, "bold")


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def fitting(columns: Iterable[TextColumn], room: int) -> list[TextColumn]:
    """As many of the first columns as `room` holds."""
    taken = []
    for column in columns:
        room -= column.least_width + _GAP
        if room < -_GAP:
            break
        taken.append(column)
    return taken


def room_beside(columns: Iterable[TextColumn]) -> int:
    return width() - sum(column.least_width + _GAP for column in columns)


def table(columns: Sequence[TextColumn], *, repeat: int = 1, rules: Sequence[int] = ()) -> None:
    """Print a table. One too wide goes on below, with its first `repeat` columns again.

    A line is drawn above each row in `rules`.
    """
    console = _console()
    for number, part in enumerate(_parts(columns[:repeat], columns[repeat:])):
        drawn = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, border_style="dim")
        for column, wide in zip(part, _widths(part), strict=True):
            side: Literal["left", "right"] = "right" if column.right else "left"
            drawn.add_column(column.texts[0], justify=side, overflow="fold", width=wide)
        for at, row in enumerate(zip(*(c.texts[1:] for c in part), strict=True), 1):
            drawn.add_row(*row, end_section=at in rules)
        if number:
            console.print()
        console.print(drawn)


def figures(headings: Sequence[str], rows: Iterable[Sequence[Cell]], labels: int = 1) -> None:
    """Print a table from its rows, each of which has so many `labels` and then figures."""
    columns = enumerate(zip(headings, *rows, strict=False))
    drawn = [TextColumn(str(name), cells, at >= labels) for at, (name, *cells) in columns]
    table(drawn, repeat=labels)


def fits(columns: Iterable[TextColumn]) -> bool:
    return room_beside(columns) >= -_GAP


def _widths(columns: Sequence[TextColumn]) -> list[int | None]:
    """Each column's least width, plus a share of the spare room. None leaves it to Rich."""
    spare = room_beside(columns) + _GAP
    if spare < 0:
        return [None] * len(columns)
    wanted = [column.width - column.least_width for column in columns]
    share = min(spare / (sum(wanted) or 1), 1)
    return [c.least_width + int(more * share) for c, more in zip(columns, wanted, strict=True)]


def _parts(
    repeated: Sequence[TextColumn], rest: Sequence[TextColumn]
) -> Iterator[list[TextColumn]]:
    room = room_beside(repeated)
    while True:
        taken = fitting(rest, room) or rest[:1]
        yield [*repeated, *taken]
        if not (rest := rest[len(taken) :]):
            return
