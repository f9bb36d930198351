"""The rows below a header, and what the first of them show about each column."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nbsql.cells.profile import encoded
from nbsql.engine.arrays import to_arrow, whole
from nbsql.engine.scratch import Scratch, scan

Rows = Sequence[Sequence[str]]

# A file with more empty rows than this has them for spacing.
MOST_BREAKS = 100
# Loose on purpose: any amount, date or time. Its value is parsed later, in nbsql.cells.
_NUMERIC = re.compile(r"\s*+\W*\d[\d\W]*(?:[eE][-+]?\d+|[kKM]|bn|T[\d\W]+Z?)?\s*")
_WORDS_IN_A_SENTENCE = 4


class Grid:
    """Rows in memory or, if they come in batches, in a temporary Parquet file.

    The columns are named c0, c1 and so on, and the rows count from 0.
    """

    def __init__(
        self,
        scratch: Scratch,
        schema: pa.Schema,
        rows: pa.Table | Iterable[pa.RecordBatch],
        breaks: Sequence[int],
    ) -> None:
        self._scratch, self._table = scratch, None
        self.breaks = breaks
        """The first few rows that stood right below an empty one."""
        if isinstance(rows, pa.Table):
            self._table = pa.table(encoded(rows.columns), schema.names)
            sizes = [len(rows)]
        else:
            self._path = scratch.path()
            # A column that soon outgrows a small dictionary is not worth hashing.
            quickly = {"compression": "lz4", "dictionary_pagesize_limit": 2**14}
            with pq.ParquetWriter(self._path, schema, write_statistics=False, **quickly) as writer:
                for batch in rows:
                    writer.write_batch(batch)
            self._file = scratch.enter_context(pq.ParquetFile(self._path))
            groups = map(self._file.metadata.row_group, range(self._file.num_row_groups))
            sizes = [group.num_rows for group in groups]
        *self._starts, self.height = accumulate(sizes, initial=0)

    def _row_group(self, index: int, names: Sequence[str] | None = None) -> pa.Table:
        if self._table is None:
            return self._file.read_row_group(index, names)
        return self._table if names is None else self._table.select(names)

    def map(self, column: int, function: Callable[[pa.Array], pa.Array]) -> pa.Array:
        """Apply an Arrow function to a column, or only to its dictionary if it has one."""
        results = []
        for index in range(len(self._starts)):
            for cells in self._row_group(index, [f"c{column}"])[0].chunks:
                if pa.types.is_dictionary(cells.type):
                    results.append(function(cells.dictionary).take(cells.indices))
                else:
                    results.append(function(cells))
        return whole(pa.chunked_array(results or [function(pa.nulls(0, pa.string()))]))

    def texts(self, rows: Iterable[int]) -> dict[int, list[str]]:
        """The cells of a few rows as trimmed text, by row number."""
        found, loaded, group = {}, None, None
        for row in sorted(rows):
            if (index := bisect_right(self._starts, row) - 1) != loaded or group is None:
                loaded, group = index, self._row_group(index)
            cells = (column[row - self._starts[index]].as_py() for column in group.columns)
            found[row] = ["" if cell is None else str(cell).strip() for cell in cells]
        return found

    def cells(self, columns: Iterable[int], without: Collection[int] = ()) -> str | pa.Table:
        """These columns without those rows, as a `Source` holds them."""
        names = [f"c{column}" for column in columns]
        if self._table is None:
            kept = f"WHERE file_row_number NOT IN {list(without)}" if without else ""
            rows = scan("read_parquet", self._path)
            return self._scratch.view(f"SELECT {', '.join(names)} FROM {rows} {kept}")
        table = self._table.select(names)
        if not without:
            return table
        table = table.filter(to_arrow(~np.isin(np.arange(self.height), list(without))))
        # A dictionary would still list the values of the rows that were left out.
        plain = [each.cast(getattr(each.type, "value_type", each.type)) for each in table.columns]
        return pa.table(plain, names)


def filled(row: Iterable[str]) -> int:
    """How many of a row's cells are not blank."""
    return sum(map(bool, map(str.strip, row)))


def is_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell))


def _is_sentence(cell: str) -> bool:
    return len(cell.split()) >= _WORDS_IN_A_SENTENCE


@dataclass(frozen=True)
class ColumnSample:
    """A column's first cells, by which rows of data are told from rows that are not."""

    first: Sequence[str]
    markers: Collection[str] = ()
    """What stands for a missing cell."""
    known: Sequence[str] = ()
    """Values that the column had in training."""

    @cached_property
    def cells(self) -> Counter[str]:
        """The cells that are not blank."""
        return Counter(filter(None, map(str.strip, self.first)))

    @cached_property
    def values(self) -> Counter[str]:
        """The cells that are not missing, and the known values, each twice so as to be usual."""
        values = Counter({cell: n for cell, n in self.cells.items() if cell not in self.markers})
        values.update([*self.known, *self.known] if len(self.known) > 1 else ())
        return values

    @cached_property
    def holds(self) -> Literal["numbers", "categories", "sentences", "other"]:
        """A column of ticks, of names, or of nothing is `other`."""
        values, size = self.values, self.values.total()
        if sum(n for cell, n in values.items() if _NUMERIC.fullmatch(cell)) >= max(2, 0.7 * size):
            return "numbers"
        if 1 < len(values) <= size / 2:
            return "categories"
        return "sentences" if sum(map(_is_sentence, values)) > max(1, len(values) / 2) else "other"

    @property
    def usually_filled(self) -> bool:
        return self.cells.total() > 0.6 * len(self.first)

    def is_usual(self, cell: str) -> bool:
        """Whether the value recurs. Once is not enough: that may be the row being judged."""
        return self.values[cell] > 1

    def fit(self, cell: str) -> int:
        """1 if the cell is like the column's own, -1 if it is unlike them, and 0 if neither."""
        cell = cell.strip()
        if not cell or cell in self.markers or self.holds == "other":
            return 0
        if self.holds == "sentences":
            return 1 if _is_sentence(cell) else -1
        return 1 if cell in self.values or (self.holds == "numbers" and is_numeric(cell)) else -1

    def is_foreign(self, cell: str) -> bool:
        """Whether the cell is a word or two of a kind that this column does not usually hold."""
        if cell in self.markers or is_numeric(cell):
            return False
        if self.holds == "sentences":
            return not _is_sentence(cell)
        return self.holds == "numbers" or not self.is_usual(cell)

    @property
    def novelty(self) -> float:
        """The chance that a cell of data is foreign, by the Good-Turing estimate."""
        foreign = sum(map(self.is_foreign, self.cells))
        return 1.0 if self.holds == "other" else (foreign + 1) / (self.cells.total() + 1)
