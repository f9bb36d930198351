"""The rows below a header, held in memory or, if they are many, in a temporary Parquet file."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nbsql.engine.arrays import to_arrow
from nbsql.engine.scratch import Scratch, scan

# A file with more empty rows than this has them for spacing.
MOST_BREAKS = 100


class Grid:
    """Its columns are named c0, c1 and so on, and its rows count from 0."""

    def __init__(
        self,
        scratch: Scratch,
        schema: pa.Schema,
        rows: pa.Table | Iterable[pa.RecordBatch],
        breaks: Sequence[int],
    ) -> None:
        self._scratch = scratch
        self.breaks = breaks
        """The first few rows that stood right below an empty one."""
        self._table = rows if isinstance(rows, pa.Table) else None
        if self._table is None:
            self._path = scratch.path()
            # A column that soon outgrows a small dictionary is not worth hashing.
            with pq.ParquetWriter(
                self._path,
                schema,
                compression="lz4",
                write_statistics=False,
                dictionary_pagesize_limit=2**14,
            ) as writer:
                for piece in rows:
                    writer.write_batch(piece)
            self._file = scratch.enter_context(pq.ParquetFile(self._path))
            groups = map(self._file.metadata.row_group, range(self._file.num_row_groups))
            sizes = [group.num_rows for group in groups]
        else:
            sizes = [self._table.num_rows]
        *self._starts, self.height = accumulate(sizes, initial=0)

    def _piece(self, index: int, names: Sequence[str] | None = None) -> pa.Table:
        if self._table is None:
            return self._file.read_row_group(index, names)
        return self._table if names is None else self._table.select(names)

    def pieces(self, columns: Iterable[int]) -> Iterator[tuple[int, pa.Table]]:
        """These columns, some rows at a time, with the first row's number."""
        names = [f"c{column}" for column in sorted(set(columns))]
        return ((start, self._piece(index, names)) for index, start in enumerate(self._starts))

    def texts(self, rows: Iterable[int]) -> dict[int, list[str]]:
        """The cells of a few rows."""
        found, held, piece = {}, None, None
        for row in sorted(rows):
            if (index := bisect_right(self._starts, row) - 1) != held or piece is None:
                held, piece = index, self._piece(index)
            [cells] = piece.slice(row - self._starts[index], 1).to_pylist()
            found[row] = ["" if cell is None else str(cell).strip() for cell in cells.values()]
        return found

    def cells(self, columns: Iterable[int], without: Collection[int] = ()) -> str | pa.Table:
        """These columns without those rows, as a `Source` holds them."""
        names = [f"c{column}" for column in columns]
        if self._table is None:
            kept = f"WHERE file_row_number NOT IN {list(without)}" if without else ""
            rows = scan("read_parquet", self._path)
            return self._scratch.view(f"SELECT {', '.join(names)} FROM {rows} {kept}")
        table = self._table.select(names)
        if without:
            table = table.filter(to_arrow(~np.isin(np.arange(self.height), list(without))))
        return table
