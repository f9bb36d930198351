"""How wide a sheet's columns and how tall its rows must be, to show what they hold."""

import textwrap
from dataclasses import dataclass, field

# Widths are in characters, and heights in points.
ROW_HEIGHT = 15
_NARROWEST, _WIDEST, _LONGEST_WORD = 12, 46, 64
_MOST_LINES = 12
_BOLD = 1.15


@dataclass
class Sizes:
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
        """Those of the taller rows. LibreOffice does not fit rows to wrapped text on opening."""
        for (row, columns), text in self._wrapped.items():
            width = sum(map(self.width, columns))
            # Most letters are narrower than the digit that widths are measured in.
            room = max(1, int(width * 1.05 if len(columns) > 1 else width - 1))
            lines = sum(len(textwrap.wrap(line, room)) or 1 for line in text.splitlines())
            if lines > 1:
                self.heighten(row, ROW_HEIGHT * min(lines, _MOST_LINES) + 1)
        return self._heights
