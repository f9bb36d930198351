"""Find rows of totals, averages and extremes, wherever they stand.

A label alone proves little: `Average` is a rating, and `Total` a kind of loss. So rows that are
alike in label and gaps are judged together, by whether their numbers add up.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbsql.engine.arrays import flags, strings, to_arrow, to_numpy, whole
from nbsql.files.layout.grid import Grid
from nbsql.files.layout.profiles import Profile, is_figure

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
_JUDGED_FIGURES = 6

Numbers = NDArray[np.float64]


class _Sort(NamedTuple):
    """What the rows that are judged together share."""

    keyword: str
    """In lower case, or '' for rows without a label."""
    alone: bool
    """The keyword is the whole cell, unlike in `North total`."""
    has_gaps: bool
    """At least half of the other columns of words are empty."""


_UNLABELLED = _Sort("", False, True)


def find_totals(grid: Grid, columns: Sequence[Profile], end: int) -> list[int]:
    """The rows, before row `end`, that sum up others."""
    judge = _Judge(grid, columns, end)
    groups = list(judge.sorts.items())
    if _towers(grid.texts([end - 1])[end - 1], columns):
        groups.append((_UNLABELLED, [end - 1]))  # Its label may be in any language.
    return sorted({row for sort, rows in groups if judge.are_totals(sort, rows) for row in rows})


def _towers(cells: Sequence[str], columns: Sequence[Profile]) -> bool:
    """Whether a row has figures as large as any of the first rows': two, or one beside a gap."""
    figures = _figures(cells, columns)
    shown = (
        abs(_numbers(strings([cells[at], *columns[at].values]), columns[at])) for at in figures
    )
    return len(figures) + ("" in cells) > 1 and not any((each > each[0]).any() for each in shown)


def _figures(cells: Sequence[str], columns: Sequence[Profile]) -> list[int]:
    """The first columns of figures in which a row has one that is not 0."""
    return [
        at
        for at, cell in enumerate(cells)
        if columns[at].holds == "figures" and is_figure(cell) and re.search("[1-9]", cell)
    ][:_JUDGED_FIGURES]


class _Judge:
    def __init__(self, grid: Grid, columns: Sequence[Profile], end: int) -> None:
        self.grid, self.columns, self.end = grid, columns, end
        self.worded = [
            at for at, each in enumerate(columns) if each.holds != "figures" and each.usually_filled
        ]
        self.sorts = _suspects(grid, columns, self.worded, end)
        self.labelled = np.zeros(end, bool)
        for sort, rows in self.sorts.items():
            self.labelled[rows] = bool(sort.keyword)
        self.numbers = cache(self._column_numbers)

    def _column_numbers(self, at: int) -> Numbers:
        pieces = self.grid.pieces([at])
        return np.concatenate([_numbers(each[0], self.columns[at]) for _, each in pieces])[
            : self.end
        ]

    def are_totals(self, sort: _Sort, rows: list[int]) -> bool:
        """Whether most of the first of these rows are."""
        judged = self.grid.texts(rows[:_JUDGED_ROWS])
        bounds = [-1, *rows, self.end]
        votes = sum(
            self._stands_out(sort, cells) or self._adds_up(sort, cells, *bounds[at : at + 3])
            for at, cells in enumerate(judged.values())
        )
        return 2 * votes > len(judged)

    def _stands_out(self, sort: _Sort, cells: list[str]) -> bool:
        """Whether the label and its place leave no doubt, whatever the numbers."""
        words = [
            at
            for at, cell in enumerate(cells)
            if any(map(str.isalpha, cell)) and not is_figure(cell)
        ]
        rows = self.sorts.get(sort, [])
        if _is(_PLAIN, sort) and sort.alone:
            # Surgeons call a resection subtotal.
            return (sort.has_gaps or len(words) == 1) and 1 not in np.diff(rows[:_JUDGED_ROWS])
        is_also_data = sort.has_gaps and sort._replace(has_gaps=False) in self.sorts
        if not sort.keyword or len(words) != 1 or is_also_data or not any(map(is_figure, cells)):
            return False
        emptied = len(set(self.worded) - set(words)) if sort.has_gaps else 0
        is_last = self.end > 2 and rows == [self.end - 1]
        among_figures = self.columns[words[0]].holds == "figures"
        return (
            among_figures
            or emptied > 1
            or (_is(_SUMS, sort) and sort.alone and (emptied > 0 or is_last))
        )

    def _adds_up(
        self, sort: _Sort, cells: list[str], previous: int, row: int, following: int
    ) -> bool:
        """Whether its figures sum up the rows since the last such row, all above, or the next."""
        figures = _figures(cells, self.columns)
        # A sum can stand beside a rate.
        allowed = len(figures) // 2 if _is(f"{_PLAIN}|{_SUMS}", sort) else 0
        spans = slice(previous + 1, row), slice(0, row), slice(row + 1, following)
        for span, bare in product(spans if figures else (), (True, False)):
            kept = ~self.labelled[span] if bare else slice(None)
            columns = map(self.numbers, figures)
            misses = (0 for each in columns if not _sums_up(each[row], each[span][kept], sort))
            if next(islice(misses, allowed, None), None) is None:
                return True
        return False


def _is(keywords: str, sort: _Sort) -> bool:
    return bool(re.fullmatch(keywords, sort.keyword))


def _suspects(
    grid: Grid, columns: Sequence[Profile], worded: Sequence[int], end: int
) -> dict[_Sort, list[int]]:
    """The rows that have a label in one of the first columns of words, or have no words at all."""
    sorts: dict[_Sort, list[int]] = defaultdict(list)
    searched = dict.fromkeys([0, *worded[:_SEARCHED_COLUMNS]])
    for start, piece in grid.pieces([0, *worded]):
        piece = piece.slice(0, max(end - start, 0))
        gaps = np.zeros(len(piece), np.int16)
        for cells in (piece[f"c{at}"] for at in worded):
            if cells.null_count:
                gaps += flags(whole(cells.is_null()))
        seen = np.zeros(len(piece), bool)
        for at in searched:
            has_gaps = (gaps > 0) & (2 * gaps >= len(worded) - (at in worded))
            for (keyword, alone), found in _labels(piece[f"c{at}"], columns[at]).items():
                for gapped in (False, True):
                    rows = start + np.flatnonzero(found & ~seen & (has_gaps == gapped))
                    sorts[_Sort(keyword, alone, gapped)] += rows.tolist()
                seen |= found
        wordless = ~seen & (gaps >= max(len(worded) - 1, 1))
        sorts[_UNLABELLED] += (start + np.flatnonzero(wordless)).tolist()
    return {sort: sorted(rows) for sort, rows in sorts.items() if rows}


def _labels(cells: pa.ChunkedArray, column: Profile) -> dict[tuple[str, bool], NDArray[np.bool_]]:
    """For each keyword in the cells, alone or among other words: the rows that have it."""
    if not pa.types.is_string(cells.type):
        return {}
    values = pc.unique(cells) if column.holds == "categories" else cells
    labels = pc.unique(values.filter(pc.match_substring_regex(values, _LABEL)))
    places = defaultdict(list)
    for place, label in enumerate(labels.to_pylist()):
        if found := re.search(f"(?i){_PLAIN}", label) or re.match(_LABEL, label):
            keyword = found[found.lastindex or 0].lower()
            places[keyword, label.strip(" :.*=").lower() == keyword].append(place)
    chosen = {key: labels.take(to_arrow(np.array(each))) for key, each in places.items()}
    return {key: flags(whole(pc.is_in(cells, each))) for key, each in chosen.items()}


def _numbers(cells: pa.Array | pa.ChunkedArray, profile: Profile) -> Numbers:
    """A column's figures, without their signs of currency or thousands. NaN where there is none."""
    if not pa.types.is_floating(cells.type):
        commas = any(re.search(r",(?:\d\d?|\d{4,})\D*$", cell) for cell in profile.values)
        ornaments = r"[^-\d,]" if commas else r"[^-\d.]"
        bare = pc.replace_substring_regex(cells.cast(pa.string()), ornaments, "")
        found = pc.extract_regex(pc.replace_substring(bare, ",", "."), r"(?P<n>-?\d*\.?\d+)")
        cells = pc.struct_field(found, "n").cast(pa.float64())
    return to_numpy(whole(cells))


def _sums_up(figure: float, terms: Numbers, sort: _Sort) -> bool:
    terms = terms[~np.isnan(terms)]
    # What is shown has been rounded, to this step.
    step = 10.0 ** -len(f"{figure:.8f}".rstrip("0").partition(".")[2])
    if _is(_EXTREMES, sort):
        # Max is a name too, and may have the largest number by chance.
        extreme = np.min if sort.keyword.startswith("min") else np.max
        return sort.alone and len(terms) >= 3 and bool(figure == extreme(terms))
    if _is(_MEANS, sort):
        if len(terms) < 3:
            return False
        mean = np.median(terms) if sort.keyword == "median" else terms.mean()
        # A whole number must be near, or any middling row would pass.
        return bool(abs(mean - figure) <= min(0.51 * step, 0.02 * abs(figure) + 0.051 * (step < 1)))
    slack = min(step * np.sqrt(len(terms)), 0.005 * abs(figure)) if sort.keyword else 0
    enough = np.count_nonzero(terms) >= (2 if sort.keyword else 3)
    return bool(enough and abs(terms.sum() - figure) <= slack + 1e-6 * abs(figure))
