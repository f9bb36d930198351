"""Find rows of totals, averages and extremes, wherever they stand.

A label alone proves little: `Average` is a rating, and `Total` a kind of loss. So rows that are
alike in label and gaps are judged together, by whether their numbers add up.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from itertools import islice, product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.engine.arrays import Floats, flags, strings, to_arrow, to_numpy
from nbsql.files.grid import ColumnSample, Grid, is_numeric

_PLAIN = "(?:grand|sub)[- ]?totals?|sous-total|total général|zwischensumme|gesamtergebnis|小计|小計"
_SUMS = "totals?|totale|totaal|sum|summe|somme|suma|gesamt[a-z]*|итого|合计|合計|总计|総計"
_MEANS = "average|avg|mean|median|moyenne|durchschnitt|mittelwert|promedio|平均"
_EXTREMES = "min(?:imum)?|max(?:imum)?"
_KEYWORD = f"({_PLAIN}|{_SUMS}|{_MEANS}|{_EXTREMES})"
# A keyword with a few words before it or after it, as in `New York total` or `Sum of sales`.
_PHRASE = rf"(?:\S+ ){{1,4}}\(?{_KEYWORD}[:.)]?|{_KEYWORD}[:.]?(?: \S+){{0,4}}"
_LABEL = rf"(?i)^[\s*=]*(?:{_PHRASE})[\s*=]*$"
_SEARCHED_COLUMNS = 3
_JUDGED_ROWS = 20
_JUDGED_COLUMNS = 6


class _Pattern(NamedTuple):
    """What the rows that are judged together share."""

    keyword: str
    """In lower case, or '' for rows without a label."""
    alone: bool
    """The keyword is the whole cell, unlike in `North total`."""
    has_gaps: bool
    """At least half of the other columns of words are empty."""

    def says(self, keywords: str) -> bool:
        return bool(re.fullmatch(keywords, self.keyword))


_UNLABELLED = _Pattern("", False, True)


def find_totals(grid: Grid, columns: Sequence[ColumnSample], end: int) -> list[int]:
    """The rows, before row `end`, that sum up others."""
    search = _Search(grid, columns, end)
    groups = list(search.groups.items())
    if _is_largest(grid.texts([end - 1])[end - 1], columns):
        groups.append((_UNLABELLED, [end - 1]))  # Its label may be in any language.
    return sorted({row for group in groups if search.are_totals(*group) for row in group[1]})


def _is_largest(cells: Sequence[str], columns: Sequence[ColumnSample]) -> bool:
    """Whether a row's numbers exceed the first rows'. It takes two, or one beside a gap."""
    numbers = _numeric_columns(cells, columns)
    texts = ((columns[at], strings([cells[at], *columns[at].values])) for at in numbers)
    shown = (abs(to_numpy(_numbers(*each))) for each in texts)
    return len(numbers) + ("" in cells) > 1 and not any((each > each[0]).any() for each in shown)


def _numeric_columns(cells: Sequence[str], columns: Sequence[ColumnSample]) -> list[int]:
    """The first columns of numbers in which a row has one that is not 0."""
    return [
        at
        for at, cell in enumerate(cells)
        if columns[at].holds == "numbers" and is_numeric(cell) and re.search("[1-9]", cell)
    ][:_JUDGED_COLUMNS]


class _Search:
    """The rows that could be totals, grouped by their pattern, and the tests of each group."""

    def __init__(self, grid: Grid, columns: Sequence[ColumnSample], end: int) -> None:
        self.grid, self.columns, self.end = grid, columns, end
        steady = (at for at, each in enumerate(columns) if each.usually_filled)
        self.word_columns = [at for at in steady if columns[at].holds != "numbers"]
        self.groups = _suspects(grid, self.word_columns, end)
        self.labelled = np.zeros(end, bool)
        for pattern, rows in self.groups.items():
            self.labelled[rows] = bool(pattern.keyword)
        self.values = cache(self._column_values)

    def _column_values(self, at: int) -> Floats:
        return to_numpy(self.grid.map(at, partial(_numbers, self.columns[at])))[: self.end]

    def are_totals(self, pattern: _Pattern, rows: list[int]) -> bool:
        """Whether most of the first of these rows are totals."""
        judged = self.grid.texts(rows[:_JUDGED_ROWS])
        bounds = [-1, *rows, self.end]
        votes = sum(
            self._is_labelled_total(pattern, cells)
            or self._adds_up(pattern, cells, *bounds[at : at + 3])
            for at, cells in enumerate(judged.values())
        )
        return 2 * votes > len(judged)

    def _is_labelled_total(self, pattern: _Pattern, cells: list[str]) -> bool:
        """Whether the label and its position leave no doubt, whatever the numbers."""
        lettered = (at for at, cell in enumerate(cells) if any(map(str.isalpha, cell)))
        words = [at for at in lettered if not is_numeric(cells[at])]
        rows = self.groups.get(pattern, [])
        if pattern.says(_PLAIN) and pattern.alone:
            # Subtotal can be a category too, as in a subtotal resection.
            return (pattern.has_gaps or len(words) == 1) and 1 not in np.diff(rows[:_JUDGED_ROWS])
        is_also_data = pattern.has_gaps and pattern._replace(has_gaps=False) in self.groups
        is_label_and_numbers = len(words) == 1 and any(map(is_numeric, cells))
        if not pattern.keyword or is_also_data or not is_label_and_numbers:
            return False
        emptied = len(set(self.word_columns) - set(words)) if pattern.has_gaps else 0
        if emptied > 1 or self.columns[words[0]].holds == "numbers":
            return True
        is_last = self.end > 2 and rows == [self.end - 1]
        return pattern.says(_SUMS) and pattern.alone and (emptied > 0 or is_last)

    def _adds_up(
        self, pattern: _Pattern, cells: list[str], previous: int, row: int, following: int
    ) -> bool:
        """Whether its numbers sum up the rows since the last such row, all above, or the next."""
        numbers = _numeric_columns(cells, self.columns)
        # A row of sums may also hold rates, which do not add up.
        allowed = len(numbers) // 2 if pattern.says(f"{_PLAIN}|{_SUMS}") else 0
        spans = slice(previous + 1, row), slice(0, row), slice(row + 1, following)
        for span, bare in product(spans if numbers else (), (True, False)):
            kept = ~self.labelled[span] if bare else slice(None)
            columns = map(self.values, numbers)
            # Counted lazily, as each column's numbers take a pass over the file.
            misses = (0 for each in columns if not _sums_up(each[row], each[span][kept], pattern))
            if next(islice(misses, allowed, None), None) is None:
                return True
        return False


def _suspects(grid: Grid, word_columns: Sequence[int], end: int) -> dict[_Pattern, list[int]]:
    """The rows that have a label in one of the first columns of words, or have no words at all."""
    gaps = np.zeros(grid.height, np.int16)
    for at in word_columns:
        gaps += ~flags(grid.map(at, pc.is_valid))
    groups: dict[_Pattern, list[int]] = defaultdict(list)
    unseen = np.arange(grid.height) < end
    for at in dict.fromkeys([0, *word_columns[:_SEARCHED_COLUMNS]]):
        labels = grid.map(at, _labels)
        rows = np.flatnonzero(flags(labels.is_valid()) & unseen)
        unseen[rows] = False
        has_gaps = (gaps[rows] > 0) & (2 * gaps[rows] >= len(word_columns) - (at in word_columns))
        found = zip(labels.take(to_arrow(rows)).to_pylist(), has_gaps.tolist(), strict=True)
        for row, label in zip(rows.tolist(), found, strict=True):
            groups[_pattern(*label)].append(row)
    groups[_UNLABELLED] += np.flatnonzero(unseen & (gaps >= max(len(word_columns) - 1, 1))).tolist()
    return {pattern: sorted(rows) for pattern, rows in groups.items() if rows}


def _labels(cells: pa.Array) -> pa.Array:
    """The cells that could label a total, and NULL for the others."""
    none = pa.nulls(len(cells), pa.string())
    if not pa.types.is_string(cells.type):
        return none
    return pc.if_else(pc.match_substring_regex(cells, _LABEL), cells, none)


@lru_cache(maxsize=1024)
def _pattern(label: str, has_gaps: bool) -> _Pattern:
    found = re.search(f"(?i){_PLAIN}", label) or re.match(_LABEL, label)
    keyword = found[found.lastindex or 0].lower() if found else ""
    return _Pattern(keyword, label.strip(" :.*=").lower() == keyword, has_gaps)


def _numbers(column: ColumnSample, cells: pa.Array) -> pa.Array:
    """The cells as doubles, without their signs of currency or thousands. NULL for a word."""
    if not pa.types.is_floating(cells.type):
        commas = any(re.search(r",(?:\d\d?|\d{4,})\D*$", cell) for cell in column.values)
        ornaments = r"[^-\d,]" if commas else r"[^-\d.]"
        bare = pc.replace_substring_regex(cells.cast(pa.string()), ornaments, "")
        found = pc.extract_regex(pc.replace_substring(bare, ",", "."), r"(?P<n>-?\d*\.?\d+)")
        cells = pc.struct_field(found, "n").cast(pa.float64())
    return cells


def _sums_up(total: float, terms: Floats, pattern: _Pattern) -> bool:
    terms = terms[~np.isnan(terms)]
    # What is shown has been rounded, to this step.
    step = 10.0 ** -len(f"{total:.8f}".rstrip("0").partition(".")[2])
    if pattern.says(_EXTREMES):
        # Max is a name too, and may have the largest number by chance.
        extreme = np.min if pattern.keyword.startswith("min") else np.max
        return pattern.alone and len(terms) >= 3 and bool(total == extreme(terms))
    if pattern.says(_MEANS):
        if len(terms) < 3:
            return False
        mean = np.median(terms) if pattern.keyword == "median" else terms.mean()
        # A whole number must be near, or any middling row would pass.
        return bool(abs(mean - total) <= min(0.51 * step, 0.02 * abs(total) + 0.051 * (step < 1)))
    slack = min(step * np.sqrt(len(terms)), 0.005 * abs(total)) if pattern.keyword else 0
    enough = np.count_nonzero(terms) >= (2 if pattern.keyword else 3)
    return bool(enough and abs(terms.sum() - total) <= slack + 1e-6 * abs(total))
