"""Count the forms of cell in each text column, over all its rows, looking at each value once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbsql.cells.dictionaries import each_column
from nbsql.cells.shapes import (
    BLANK,
    MISSING,
    Form,
    Places,
    Shape,
    are_fractions,
    sort_cells,
)
from nbsql.engine.arrays import flags, strings, to_arrow, to_numpy, whole

Markers = tuple[str, ...]

MANY_WORDS = 200
_EXAMPLES = 30
_CELLS_AT_ONCE = 500_000
# What `_nb_space` and `_nb_gap` match.
SPACES = " \t\r\n\u00a0\u3000"
GAPS = ("?", "nan", "-nan", "NaN")


@dataclass(frozen=True)
class Alike:
    """A column's cells of one form."""

    form: Form
    n: int
    examples: tuple[str, ...]
    """Every spelling, up to a number that is past any that a rule asks about."""


@dataclass(frozen=True)
class ColumnProfile:
    groups: tuple[Alike, ...]

    def where(self, holds: Callable[[Form], object]) -> "ColumnProfile":
        return ColumnProfile(tuple(group for group in self.groups if holds(group.form)))

    def of(self, *shapes: Shape) -> "ColumnProfile":
        return self.where(lambda form: form.shape in shapes)

    def without(self, *shapes: Shape) -> "ColumnProfile":
        return self.where(lambda form: form.shape not in shapes)

    def are_plain(self, shape: Shape) -> bool:
        """Whether a cast reads every cell that is present, as a number or as a date."""
        return all(form.shape == shape and form.plain for form in self.present.forms)

    @property
    def unit(self) -> str | None:
        """The commonest, if any cell has one."""
        units = sorted({form.unit for form in self.forms} - {""})
        return max(units, key=lambda unit: self.in_unit(unit).n, default=None)

    def in_unit(self, unit: str | None) -> "ColumnProfile":
        return self.where(lambda form: form.unit == unit)

    @property
    def gaps(self) -> "ColumnProfile":
        return self.of("blank", "missing")

    @property
    def present(self) -> "ColumnProfile":
        return self.without("blank", "missing")

    @property
    def numbers(self) -> "ColumnProfile":
        return self.of("number", "digits")

    @property
    def words(self) -> "ColumnProfile":
        return self.present.without("number", "digits")

    @property
    def n(self) -> int:
        return sum(group.n for group in self.groups)

    @property
    def forms(self) -> list[Form]:
        return [group.form for group in self.groups]

    @property
    def examples(self) -> list[str]:
        return [example for group in self.groups for example in group.examples]

    @property
    def spellings(self) -> set[str]:
        return {example.strip(SPACES) for example in self.examples}

    @property
    def distinct(self) -> int:
        return len(self.spellings)


def survey(
    batches: Iterable[Sequence[pa.Array]], markers: Sequence[Markers]
) -> list[ColumnProfile]:
    """ColumnProfile text columns, each with its markers of a missing cell, from batches of their rows."""
    found: list[dict[Form, Alike]] = [{} for _ in markers]
    for batch in batches:
        for position, new in _groups(batch, markers):
            if old := found[position].get(new.form):
                examples = tuple(dict.fromkeys(old.examples + new.examples))
                new = Alike(new.form, old.n + new.n, examples[: _kept(new.form)])
            found[position][new.form] = new
    return [ColumnProfile(tuple(groups[form] for form in sorted(groups))) for groups in found]


def _kept(form: Form) -> int | None:
    """How many examples to keep. Cleaning needs every spelling of a gap."""
    if form in (BLANK, MISSING):
        return None
    return MANY_WORDS + 1 if form.shape in ("word", "serial", "code") else _EXAMPLES


def _groups(columns: Sequence[pa.Array], markers: Sequence[Markers]) -> Iterator[tuple[int, Alike]]:
    """Columns are sorted many at once, since each pattern takes a while to compile."""
    waiting: list[tuple[pa.Array, NDArray[np.int64]]] = []
    size = 0
    for position, (column, counted) in enumerate(
        zip(columns, each_column(_counted, columns, markers), strict=True)
    ):
        if column.null_count:
            yield position, Alike(BLANK, column.null_count, ())
        waiting.append(counted)
        size += len(waiting[-1][0])
        if size > _CELLS_AT_ONCE or position == len(columns) - 1:
            cells, counts = zip(*waiting, strict=True)
            start = position + 1 - len(waiting)
            owners = np.repeat(np.arange(start, position + 1), [len(each) for each in cells])
            yield from _stacked(pa.concat_arrays(cells), np.concatenate(counts), owners, markers)
            waiting, size = [], 0


def _counted(column: pa.Array, markers: Markers) -> tuple[pa.Array, NDArray[np.int64]]:
    """A column's values and their rows. One that has no dictionary is mostly distinct."""
    if not pa.types.is_dictionary(column.type):
        return _folded(column.drop_null(), markers)
    column = whole(column)
    values = column.dictionary.cast(pa.large_string())
    counts = np.bincount(to_numpy(column.indices.drop_null()), minlength=len(values))
    used = (counts > 0) & flags(values.is_valid())
    return values.filter(to_arrow(used)), counts[used]


def _folded(cells: pa.Array, markers: Markers) -> tuple[pa.Array, NDArray[np.int64]]:
    """Cells that hardly repeat. Ordinary fractions are all alike, so a few stand for the rest."""
    alike = are_fractions(cells) & flags(whole(pc.invert(pc.is_in(cells, strings(markers)))))
    places = np.flatnonzero(alike)
    alike[places[:MANY_WORDS]] = False
    kept = np.flatnonzero(~alike)
    counts = np.ones(len(kept), np.int64)
    if len(kept) < len(cells):
        counts[np.searchsorted(kept, places[0])] += len(cells) - len(kept)
        cells = cells.filter(to_arrow(~alike))
    return whole(cells.cast(pa.large_string())), counts


def _stacked(
    cells: pa.Array,
    counts: NDArray[np.int64],
    owners: NDArray[np.int64],
    markers: Sequence[Markers],
) -> Iterator[tuple[int, Alike]]:
    trimmed = pc.utf8_trim(cells, SPACES)
    blank = to_numpy(pc.binary_length(trimmed)) == 0
    missing = np.zeros_like(blank)
    for listed in set(markers):
        applies = np.array([each == listed for each in markers])[owners]
        missing |= applies & flags(pc.is_in(trimmed, strings((*GAPS, *listed)))) & ~blank
    forms = sort_cells(cells, trimmed, np.flatnonzero(~(blank | missing)))
    forms |= {BLANK: np.flatnonzero(blank), MISSING: np.flatnonzero(missing)}
    for form, places in forms.items():
        starts = np.flatnonzero(np.diff(owners[places], prepend=-1))
        for start, end in pairwise([*starts, len(places)]):
            own = places[start:end]
            examples = _examples(cells, own, _kept(form))
            yield int(owners[own[0]]), Alike(form, int(counts[own].sum()), examples)


def _examples(cells: pa.Array, places: Places, most: int | None) -> tuple[str, ...]:
    examples = pc.unique(cells.take(to_arrow(places[: most and 2 * most])))
    if most and len(examples) < most and len(places) > 2 * most:
        examples = pc.unique(cells.take(to_arrow(places)))
    return tuple(examples[:most].to_pylist())
