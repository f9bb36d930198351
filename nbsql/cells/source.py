"""What every format is read into, before any cell is interpreted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa


@dataclass(frozen=True)
class SheetColumn:
    """What a column of a sheet holds that its DuckDB type cannot."""

    number_format: str
    cells: Mapping[str, tuple[object, str]]
    """In a column of mixed types: the value and number format behind each text."""
    decimal: str | None = None
    """In a column of numbers that came as text: their decimal mark."""


@dataclass(frozen=True)
class Source:
    label: str
    """What messages call it."""
    cells: str | pa.Table
    """Those below the header, in order: a view, or in memory. Columns are taken by position."""
    headers: tuple[str, ...]
    place: Callable[[int, int], str] = lambda row, column: f"row {row + 1}"
    """Where a user finds a cell, given its row and column among the cells, from 0."""
    notes: tuple[str, ...] = ()
    faults: Mapping[int, str] = field(default_factory=dict)
    """Why a column cannot be used. It matters only if the column is needed."""
    categories: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """The values, in order, of each column that was declared categorical."""
    delimiter: str | None = None
    """Of a CSV or TSV file; '' if it has one column."""
    sheet: tuple[SheetColumn, ...] | None = None
    """Of a workbook."""
    needs_bom: bool = False
    """Its user's spreadsheet would misread UTF-8 that has no byte-order mark."""

    @property
    def arrays(self) -> pa.Table | None:
        return None if isinstance(self.cells, str) else self.cells

    @property
    def is_grid(self) -> bool:
        """Whether it is laid out by people, and so may have titles, gaps and totals."""
        return self.delimiter is not None or self.sheet is not None
