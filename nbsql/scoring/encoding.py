"""From rows of cells to what the terms read of them: numbers, places and words."""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, assert_never

import numpy as np
import pyarrow as pa

from nbsql.engine.arrays import Flags, whole
from nbsql.model.bayes import Indexes
from nbsql.model.derived import LARGEST_NUMBER, DerivedTables
from nbsql.model.terms import DatePart, Edges, Floats, Index, Keys, Lookup, Pair
from nbsql.scoring import cells
from nbsql.scoring.columns import alike, find_columns
from nbsql.scoring.places import ByEdges, ByKeys, by_date
from nbsql.scoring.vocabulary import Documents

Rows: TypeAlias = pa.Table | pa.RecordBatch | pa.StructArray
Single: TypeAlias = Keys | Edges | DatePart

# The cells in a table of sides by keys, and in a table of sides by edges.
_KEYS_AT_ONCE = 2**18
_EDGES_AT_ONCE = 2**8


@dataclass(frozen=True, eq=False)
class Encoded:
    """A batch of rows, as one model's `Observer` read them."""

    size: int
    cells: Mapping[str, pa.Array]
    """The model's columns as they were given. An absent one is left out."""
    numbers: Floats
    """`Observer.numbers` by rows; NaN where missing or absent."""
    outside: Flags
    """Which of those are beyond belief."""
    places: Indexes
    """`Observer.sides` by rows: a place, or MISSING or UNSEEN."""
    documents: Mapping[str, Documents]


def sides_of(index: Index) -> tuple[Single, ...]:
    return (index.first, index.second) if isinstance(index, Pair) else (index,)


class Encoder:
    """Reads rows for a model: by its stored readings if they are `raw`, or else as they are."""

    def __init__(self, tables: DerivedTables, raw: bool) -> None:
        self.tables = tables
        self.inputs = {c.name: c if raw else replace(c, column_format=None) for c in tables.inputs}
        numbers = [each for each in tables.inputs if each.read_as == "number"]
        self.numbers = {each.name: at for at, each in enumerate(numbers)}
        lookups = (term for term in tables.terms if isinstance(term, Lookup))
        sides = dict.fromkeys(side for term in lookups for side in sides_of(term.index))
        self.sides = {side: at for at, side in enumerate(sides)}
        largest = np.nextafter(LARGEST_NUMBER, 0)
        believable = np.reshape([each.believable for each in numbers], (-1, 2))
        self._low, self._high = believable.clip(-largest, largest).T[:, :, None]
        # A query's batches all have one type, so their work is planned once.
        self._plan = functools.lru_cache(maxsize=16)(self._new_plan)

    def __call__(self, rows: Rows, partial: bool = False) -> Encoded:
        if isinstance(rows, pa.StructArray):
            names, columns = rows.type.names, rows.flatten()
        else:
            names, columns = rows.schema.names, [whole(column) for column in rows.columns]
        plan = self._plan(tuple(names), tuple(column.type for column in columns), partial)
        given = {name: columns[place] for name, place in plan.found.items()}
        numbers = np.full((len(self.numbers), len(rows)), np.nan)
        for group, at in plan.typed:
            together = cells.doubles(pa.concat_arrays([given[name] for name in group]))
            numbers[at] = together.reshape(len(group), -1)
        for name in plan.written:
            numbers[self.numbers[name]] = cells.read_numbers(given[name], self.inputs[name])
        outside = (numbers < self._low) | (numbers > self._high)
        if outside.any():
            too_large = (np.abs(numbers) >= LARGEST_NUMBER).any(axis=1)
            for name in itertools.compress(self.numbers, too_large):
                cells.read_numbers(given[name], self.inputs[name])  # Refuses it.
        places = np.full((len(self.sides), len(rows)), cells.MISSING, np.int32)
        for by_keys, at in plan.keys:
            places[at] = by_keys(given)
        for by_edges, source, at in plan.edges:
            places[at] = by_edges(numbers[source])
        for name, parts in plan.dates.items():
            hours = cells.read_hours(given[name], self.inputs[name])
            places[[self.sides[part] for part in parts]] = [by_date(part, hours) for part in parts]
        documents = {
            name: Documents(given[name], self.inputs[name].column_format) for name in plan.texts
        }
        return Encoded(len(rows), given, numbers, outside, places, documents)

    def _new_plan(
        self, names: Sequence[str], kinds: Sequence[pa.DataType], partial: bool
    ) -> "_Plan":
        found = find_columns(self.tables, names, partial)
        return _Plan(self, found, {name: kinds[place] for name, place in found.items()})

    def unseen(self, seen: Encoded) -> Iterator[tuple[str, Flags]]:
        """Each column that has values which training never saw, and the rows that have them."""
        if seen.places.min(initial=0) == cells.UNSEEN:
            unseen = seen.places == cells.UNSEEN
            sides = itertools.compress(self.sides, unseen.any(axis=1))
            for group in alike(sides, lambda side: side.column):
                yield group[0].column, unseen[[self.sides[side] for side in group]].any(axis=0)


class _Plan:
    """How rows of one type are read: which columns go together, and where their results go."""

    def __init__(
        self, encoder: Encoder, found: Mapping[str, int], kinds: Mapping[str, pa.DataType]
    ) -> None:
        tables, inputs, numbers = encoder.tables, encoder.inputs, encoder.numbers
        self.found = found
        self.texts = [c.name for c in tables.inputs if c.read_as == "text" and c.name in found]
        typed = {
            name: kind
            for name, kind in kinds.items()
            if name in numbers
            and cells.is_plain(inputs[name])
            and (cells.is_number(kind) or pa.types.is_null(kind))
        }
        self.typed = [
            (group, np.array([numbers[name] for name in group]))
            for group in alike(typed, typed.get)
        ]
        self.written = [name for name in numbers if name in found and name not in typed]
        keys: list[Keys] = []
        edges: list[Edges] = []
        self.dates: dict[str, list[DatePart]] = {}
        for side in (side for side in encoder.sides if side.column in found):
            match side:
                case Keys():
                    keys.append(side)
                case Edges():
                    edges.append(side)
                case DatePart():
                    self.dates.setdefault(side.column, []).append(side)
                case _:
                    assert_never(side)

        def places(sides: Sequence[Single]) -> Indexes:
            return np.array([encoder.sides[side] for side in sides])

        def is_single(side: Edges) -> bool:
            return bool(kinds[side.column] == pa.float32())

        case = tables.settings.case_sensitive
        self.keys = [
            (ByKeys(group, case, inputs[group[0].column].column_format), places(group))
            for group in alike(
                keys,
                lambda side: (kinds[side.column], inputs[side.column].column_format),
                lambda side: len(side.matches) + 1,
                area=_KEYS_AT_ONCE,
            )
        ]
        self.edges = [
            (
                ByEdges(group, is_single(group[0])),
                np.array([numbers[side.column] for side in group]),
                places(group),
            )
            for group in alike(
                edges,
                lambda side: (is_single(side), len(side.edges).bit_length()),
                lambda side: len(side.edges) + 1,
                area=_EDGES_AT_ONCE,
            )
        ]
