"""From a column of evidence to the numbers and value indexes that a model looks up."""

from collections.abc import Callable, Hashable, Mapping
from typing import Generic, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.core.bayes import Indexes
from nbsql.core.derived import LARGEST_NUMBER
from nbsql.core.terms import Floats
from nbsql.engine import private
from nbsql.engine.quoting import literal

MISSING = -1
UNSEEN = -2
_REMEMBERED = 1_000_000

Meaning = TypeVar("Meaning")


class Memory(Generic[Meaning]):
    """What distinct cells mean. SQL defines that, so it is asked once per cell and remembered."""

    def __init__(self, ask: Callable[[pa.Array], list[Meaning]]) -> None:
        self._ask = ask
        # By type, because True, 1 and 1.0 are one key to a dict.
        self._known: dict[int, dict[Hashable, Meaning]] = {}

    def recall(self, distinct: pa.Array) -> list[Meaning]:
        if not _is_plain(distinct.type):
            distinct = private.evaluate("_nb_text(cell)", distinct)
        known = self._known.get(distinct.type.id)
        if known is None or len(known) > _REMEMBERED:
            # A new dict, not clear(): another thread may be reading the old one.
            known = self._known[distinct.type.id] = {}
        cells = distinct.to_pylist()
        try:
            return [known[cell] for cell in cells]
        except KeyError:
            new = [place for place, cell in enumerate(cells) if cell not in known]
            answers = self._ask(distinct.take(new))
            known.update(zip((cells[place] for place in new), answers, strict=True))
            return [known[cell] for cell in cells]


def is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _is_plain(kind: pa.DataType) -> bool:
    """Whether cells of this type always become hashable Python values."""
    return not (pa.types.is_temporal(kind) or pa.types.is_nested(kind))


def distinct_cells(column: pa.Array) -> tuple[pa.Array, Indexes]:
    """A column's distinct cells, NULL among them, and each row's place in those."""
    if pa.types.is_dictionary(column.type):
        used, places = distinct_cells(column.indices)
        return column.dictionary.take(used), places
    if pa.types.is_null(column.type) or not _is_plain(column.type):
        column = private.evaluate("_nb_text(cell)", column)
    encoded = column.dictionary_encode("encode")
    return encoded.dictionary, encoded.indices.to_numpy()


def index_memory(matches: Mapping[str, int], case_sensitive: bool) -> Memory[int]:
    """A memory of each cell's index in `matches`, or MISSING or UNSEEN."""
    gaps = {"": MISSING, "?": MISSING}
    return Memory(
        lambda cells: [
            matches.get(key, gaps.get(key, UNSEEN)) for key in private.keys(cells, case_sensitive)
        ]
    )


def numbers(column: pa.Array, feature: str) -> Floats:
    """A numeric feature's cells, NaN where missing. Anything else is an error naming it."""
    if is_number(column.type):
        doubles = column if column.type == pa.float64() else pc.cast(column, "float64", safe=False)
        x: Floats = doubles.to_numpy(zero_copy_only=False)
        if not (np.abs(x) >= LARGEST_NUMBER).any():
            return x
    parsed = private.evaluate(f"_nb_number(cell, {literal(feature)})", column)
    return np.asarray(parsed.to_numpy(zero_copy_only=False))
