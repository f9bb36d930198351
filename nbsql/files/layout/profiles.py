"""What a file's first rows show of each column, to tell rows of data from rows that are not."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

Rows = Sequence[Sequence[str]]
Holds = Literal["figures", "categories", "sentences", "other"]

# Loose on purpose: any amount, date or time. What a cell is worth is decided later.
_FIGURE = re.compile(r"\W*\d[\d\W]*(?:[eE][-+]?\d+|[kKM]|bn|T[\d\W]+Z?)?")
_SAMPLE_CELLS = 20_000
_SENTENCE = 4


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell.strip()))


@dataclass(frozen=True)
class Profile:
    holds: Holds
    """A column of ticks, of names, or of nothing is `other`."""
    cells: Counter[str]
    """Those that are not blank."""
    values: Counter[str]
    """Those that are no markers either."""
    markers: Collection[str]
    usually_filled: bool

    def is_usual(self, cell: str) -> bool:
        """Once is not enough: in a short table, the first rows include the one being judged."""
        return self.values[cell] > 1

    def fit(self, cell: str) -> int:
        """1 if the cell is like the column's own, -1 if it is unlike them, and 0 if neither."""
        cell = cell.strip()
        if not cell or cell in self.markers or self.holds == "other":
            return 0
        if self.holds == "sentences":
            return 1 if len(cell.split()) >= _SENTENCE else -1
        return 1 if cell in self.values or (self.holds == "figures" and is_figure(cell)) else -1


def profiles(rows: Rows, width: int, markers: Collection[str]) -> list[Profile]:
    sample = rows[: max(20, _SAMPLE_CELLS // width)]
    columns = list(zip_longest(*sample, [""] * width, fillvalue=""))[:width]
    return [_profile(cells[:-1], markers) for cells in columns]


def _profile(cells: Sequence[str], markers: Collection[str]) -> Profile:
    filled = Counter(filter(None, map(str.strip, cells)))
    values = Counter({cell: n for cell, n in filled.items() if cell not in markers})
    size, usually_filled = values.total(), filled.total() > 0.6 * len(cells)
    holds: Holds = "other"
    if sum(n for cell, n in values.items() if is_figure(cell)) >= max(2, 0.7 * size):
        holds = "figures"
    elif 1 < len(values) <= size / 2:
        holds = "categories"
    elif sum(len(cell.split()) >= _SENTENCE for cell in values) > max(1, len(values) / 2):
        holds = "sentences"
    return Profile(holds, filled, values, markers, usually_filled)
