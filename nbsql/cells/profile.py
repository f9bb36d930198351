"""Count the forms of cell in each text column, over all its rows, looking at each value once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import TypeVar

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbsql.cells.forms import BLANK, MISSING, CellType, Form, are_fractions, classify
from nbsql.engine.arrays import Indexes, flags, strings, to_arrow, to_numpy, whole
from nbsql.model.formats import GAPS, SPACES

Markers = tuple[str, ...]
Counts = NDArray[np.int64]
Result = TypeVar("Result")

# Below this many rows, neither threads nor codes repay the time that it takes to set them up.
MANY_ROWS = 20_000
MANY_WORDS = 200
_EXAMPLES = 30
_CELLS_AT_ONCE = 500_000
_CELLS_A_BATCH = 2_000_000


@dataclass(frozen=True)
class FormCount:
    """How many of a column's cells have one form."""

    form: Form
    n: int
    examples: tuple[str, ...]
    """The distinct cells, up to a limit that is above any number that a rule compares with."""


@dataclass(frozen=True)
class ColumnProfile:
    """A column's cells, counted by form. The methods that select cells return a profile too."""

    groups: tuple[FormCount, ...]

    def where(self, holds: Callable[[Form], object]) -> "ColumnProfile":
        return ColumnProfile(tuple(group for group in self.groups if holds(group.form)))

    def of(self, *types: CellType) -> "ColumnProfile":
        return self.where(lambda form: form.type in types)

    def without(self, *types: CellType) -> "ColumnProfile":
        return self.where(lambda form: form.type not in types)

    def are_plain(self, cell_type: CellType) -> bool:
        """Whether a cast reads every cell that is present, as a number or as a date."""
        return all(form.type == cell_type and form.plain for form in self.present.forms)

    @cached_property
    def unit(self) -> str | None:
        """The commonest unit, if any cell has one."""
        units = sorted({form.unit for form in self.forms} - {""})
        return max(units, key=lambda unit: self.in_unit(unit).n, default=None)

    def in_unit(self, unit: str | None) -> "ColumnProfile":
        return self.where(lambda form: form.unit == unit)

    @cached_property
    def gaps(self) -> "ColumnProfile":
        return self.of("blank", "missing")

    @cached_property
    def present(self) -> "ColumnProfile":
        return self.without("blank", "missing")

    @cached_property
    def numbers(self) -> "ColumnProfile":
        return self.of("number", "digits")

    @cached_property
    def words(self) -> "ColumnProfile":
        return self.present.without("number", "digits")

    @cached_property
    def n(self) -> int:
        return sum(group.n for group in self.groups)

    @cached_property
    def forms(self) -> list[Form]:
        return [group.form for group in self.groups]

    @cached_property
    def examples(self) -> list[str]:
        return [example for group in self.groups for example in group.examples]

    @cached_property
    def spellings(self) -> set[str]:
        return {example.strip(SPACES) for example in self.examples}

    @cached_property
    def distinct(self) -> int:
        return len(self.spellings)


def profile_columns(
    batches: Iterable[Sequence[pa.Array]], markers: Sequence[Markers]
) -> list[ColumnProfile]:
    """Return the profiles of text columns, given their rows and their markers of a missing cell."""
    found: list[dict[Form, FormCount]] = [{} for _ in markers]
    for batch in batches:
        for position, new in _groups(batch, markers):
            if old := found[position].get(new.form):
                examples = tuple(dict.fromkeys(old.examples + new.examples))
                new = FormCount(new.form, old.n + new.n, examples[: _most_examples(new.form)])
            found[position][new.form] = new
    return [ColumnProfile(tuple(groups[form] for form in sorted(groups))) for groups in found]


def _most_examples(form: Form) -> int | None:
    """Return how many examples to keep. Conversion needs every spelling of a gap."""
    if form in (BLANK, MISSING):
        return None
    return MANY_WORDS + 1 if form.type in ("word", "serial", "code") else _EXAMPLES


def _groups(
    columns: Sequence[pa.Array], markers: Sequence[Markers]
) -> Iterator[tuple[int, FormCount]]:
    """Yield each column's counts. Many are classified at once, as patterns are slow to compile."""
    for position, column in enumerate(columns):
        if column.null_count:
            yield position, FormCount(BLANK, column.null_count, ())
    rows = len(columns[0])
    cells, counts = zip(*_mapped(_counted, rows, columns, markers), strict=True)
    sizes = np.array([len(each) for each in cells])
    batches = (sizes.cumsum() - sizes) // _CELLS_AT_ONCE

    def classified(batch: int) -> list[tuple[int, FormCount]]:
        own = np.flatnonzero(batches == batch)
        part, owners = slice(own[0], own[-1] + 1), np.repeat(own, sizes[own])
        joined = pa.concat_arrays(cells[part]), np.concatenate(counts[part])
        return list(_classified(*joined, owners, markers))

    yield from chain.from_iterable(_mapped(classified, rows, np.unique(batches)))


def _counted(column: pa.Array, markers: Markers) -> tuple[pa.Array, Counts]:
    """Return a column's values and their counts. One with no dictionary is mostly distinct."""
    if not pa.types.is_dictionary(column.type):
        return _without_most_fractions(column.drop_null(), markers)
    column = whole(column)
    values = column.dictionary.cast(pa.large_string())
    counts = np.bincount(to_numpy(column.indices.drop_null()), minlength=len(values))
    used = (counts > 0) & flags(values.is_valid())
    return values.filter(to_arrow(used)), counts[used]


def _without_most_fractions(cells: pa.Array, markers: Markers) -> tuple[pa.Array, Counts]:
    """Return the cells and their counts, where a few ordinary fractions stand for the rest."""
    alike = are_fractions(cells) & flags(whole(pc.invert(pc.is_in(cells, strings(markers)))))
    indexes = np.flatnonzero(alike)
    alike[indexes[:MANY_WORDS]] = False
    kept = np.flatnonzero(~alike)
    counts = np.ones(len(kept), np.int64)
    if len(kept) < len(cells):
        counts[np.searchsorted(kept, indexes[0])] += len(cells) - len(kept)
        cells = cells.filter(to_arrow(~alike))
    return whole(cells.cast(pa.large_string())), counts


def _classified(
    cells: pa.Array, counts: Counts, owners: Indexes, markers: Sequence[Markers]
) -> Iterator[tuple[int, FormCount]]:
    """Yield the counts of several columns' cells. `owners` has each cell's column."""
    trimmed = pc.utf8_trim(cells, SPACES)
    blank = to_numpy(pc.binary_length(trimmed)) == 0
    missing = np.zeros_like(blank)
    for listed in set(markers):
        applies = np.array([each == listed for each in markers])[owners]
        missing |= applies & flags(pc.is_in(trimmed, strings((*GAPS, *listed)))) & ~blank
    forms = classify(cells, trimmed, np.flatnonzero(~(blank | missing)))
    forms |= {BLANK: np.flatnonzero(blank), MISSING: np.flatnonzero(missing)}
    for form, indexes in forms.items():
        starts = np.flatnonzero(np.diff(owners[indexes], prepend=-1))
        for start, end in pairwise([*starts, len(indexes)]):
            own = indexes[start:end]
            examples = _examples(cells, own, _most_examples(form))
            yield int(owners[own[0]]), FormCount(form, int(counts[own].sum()), examples)


def _examples(cells: pa.Array, indexes: Indexes, most: int | None) -> tuple[str, ...]:
    examples = pc.unique(cells.take(to_arrow(indexes[: most and 2 * most])))
    if most and len(examples) < most and len(indexes) > 2 * most:
        examples = pc.unique(cells.take(to_arrow(indexes)))
    return tuple(examples[:most].to_pylist())


def encoded(columns: Sequence[pa.Array | pa.ChunkedArray]) -> list[pa.Array | pa.ChunkedArray]:
    """Return the columns, with a dictionary for each text whose values repeat."""
    return _mapped(_encoded, max(map(len, columns), default=0), columns)


def _mapped(work: Callable[..., Result], rows: int, *arguments: Iterable[object]) -> list[Result]:
    """`map`, in threads if the table has many rows."""
    if rows < MANY_ROWS:
        return list(map(work, *arguments))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, *arguments))


def encoded_batches(texts: duckdb.DuckDBPyRelation) -> Iterator[list[pa.Array]]:
    """Yield a relation's columns, `encoded`, in bounded memory."""
    rows = min(_CELLS_A_BATCH // len(texts.columns), 100_000)
    return (encoded(batch.columns) for batch in texts.to_arrow_reader(rows))


def _encoded(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if column.type not in (pa.string(), pa.large_string()):
        return column
    if len(column) > MANY_ROWS and len(pc.unique(column[:MANY_ROWS])) > 0.9 * MANY_ROWS:
        return column
    return whole(pc.dictionary_encode(column))
