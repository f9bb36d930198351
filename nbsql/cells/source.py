"""A table's cells before they are interpreted, and what the user has said about them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import duckdb
import pyarrow as pa

from nbsql.cells.apply import input_sql
from nbsql.engine.names import name_key
from nbsql.engine.quoting import call, identifier, literal
from nbsql.engine.scratch import Scratch
from nbsql.errors import FileError
from nbsql.model.derived import Input
from nbsql.model.formats import NUMBER_ROLES, ColumnFormat

_NUMBER_TYPES = ("INT", "INTEGER", "FLOAT", "DOUBLE")


@dataclass(frozen=True)
class ReadOptions:
    """The options that settle an ambiguous file."""

    sheet: str | None = None
    """The sheet to read."""
    missing: tuple[str, ...] | None = None
    """The markers of a missing cell, in place of the usual ones. Blank and `?` always count."""
    decimal: str | None = None
    """The decimal mark, `.` or `,`, for numbers such as `1,200` that can be read both ways."""
    header_row: int | None = None
    """The row that names the columns, counting from 1 as a spreadsheet does. 0 for none."""
    footer: int | None = None
    """How many rows at the end to leave out. 0 says that what looks like a totals row is data."""
    encoding: str | None = None
    """For text that is not UTF-8, UTF-16 or Windows-1252."""
    stray_rows: str | None = None
    """`skip` or `keep` rows that look like totals, notes or more column names."""

    def __post_init__(self) -> None:
        if self.missing is not None:
            markers = [self.missing] if isinstance(self.missing, str) else self.missing
            object.__setattr__(self, "missing", tuple(str(each).strip() for each in markers))
        if self.decimal not in (None, ".", ","):
            raise FileError(f"--decimal is '.' or ',', not {self.decimal!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise FileError(
                f"--header-row counts from 1, or is 0 for none, so it cannot be {self.header_row}."
            )
        if self.footer is not None and self.footer < 0:
            raise FileError(f"--footer is a number of rows, so it cannot be {self.footer}.")
        if self.stray_rows not in (None, "skip", "keep"):
            raise FileError(f"--stray-rows is skip or keep, not {self.stray_rows!r}.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, UnicodeError):
                raise FileError(
                    f"--encoding {self.encoding!r} is unknown. Try a name such as cp1250."
                ) from None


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
    """A table of any file format or frame type."""

    label: str
    """What messages call it."""
    cells: str | pa.Table
    """Those below the header, in order: a view, or in memory. Columns are taken by position."""
    headers: tuple[str, ...]
    locate: Callable[[int, int], str] = lambda row, column: f"row {row + 1}"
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
    noted: Mapping[str, ColumnFormat] = field(default_factory=dict)
    """The `noted_formats` of a database table or a relation."""

    @property
    def arrays(self) -> pa.Table | None:
        return None if isinstance(self.cells, str) else self.cells

    @property
    def is_grid(self) -> bool:
        """Whether it is laid out by people, and so may have titles, gaps and totals."""
        return self.delimiter is not None or self.sheet is not None


@dataclass(frozen=True)
class SourceColumn:
    """One column of a source, with its role and what a trained model knows of it."""

    source: Source
    raw: str
    """The view that holds it."""
    position: int
    header: str
    """Its name in that view."""
    type: str
    name: str
    """Its name for the model."""
    role: str | None
    trained: ColumnFormat | None
    low: float | None = None
    high: float | None = None
    """Its training range."""
    known: tuple[str, ...] | None = None
    """Values that it had in training, if its rows are to be read together with those."""

    @property
    def cell(self) -> str:
        return identifier(self.header)

    @property
    def text(self) -> str:
        return self.cell if self.type == "VARCHAR" else f"{self.cell}::VARCHAR"

    @property
    def is_text(self) -> bool:
        return self.type.startswith(("VARCHAR", "ENUM(")) and not self.type.endswith("]")

    @property
    def is_number(self) -> bool:
        decimal = self.type.startswith("DECIMAL") and self.type.endswith(")")
        return decimal or self.type.endswith(_NUMBER_TYPES)

    @property
    def is_declared_category(self) -> bool:
        return self.type.startswith("ENUM(") or self.position in self.source.categories

    @property
    def must_be_number(self) -> bool:
        if self.role is None and self.trained:
            return self.trained.kind == "number"
        return self.role in NUMBER_ROLES

    @property
    def noted(self) -> ColumnFormat | None:
        """The format that `nbsql.read` found, if the column is one that it has read."""
        noted = self.source.noted.get(name_key(self.header))
        return noted if noted and (self.is_number or not noted.unit) else None

    @property
    def unit(self) -> str | None:
        """The unit that its type gives, or a sheet's number format such as `0.0%` or `[$€] 0`."""
        if self.type == "INTERVAL":
            return "day"
        if self.source.sheet is None:
            return None
        shown = self.source.sheet[self.position].number_format.replace("[$", "[")
        # A % between quotes or after a backslash is an ornament: it does not scale the number.
        if "%" in re.sub(r'"[^"]*"|\\.', "", shown):
            return "%"
        return next((symbol for symbol in "€£¥₹$" if symbol in shown), None)

    def input(self, column_format: ColumnFormat) -> str:
        """Return the `input` of the macros that read its cells in this format."""
        return input_sql(Input(self.name, "label", column_format, self.low, self.high))

    def refusal(self, scratch: Scratch, examples: Sequence[str], problem: str) -> FileError:
        """Return an error about the first cell that holds one of the examples."""
        [(row, value)] = scratch.con.sql(
            f"FROM (SELECT row_number() OVER () - 1, {self.text} AS cell FROM {self.raw}) "
            f"WHERE {is_among('cell', examples)} LIMIT 1"
        ).fetchall()
        shown = value if len(value) <= 60 else value[:57] + "..."
        location = self.source.locate(row, self.position)
        return FileError(
            f"{self.source.label}, {location}: {shown!r} in column {self.name!r} {problem}"
        )


def distinct_headers(headers: Sequence[str]) -> list[str]:
    """Return the headers, with a blank or a repeat renamed as DuckDB would rename it."""
    taken = {name_key(header) for header in headers}
    seen: Counter[str] = Counter()
    names = []
    for position, header in enumerate(headers):
        key, name = name_key(header), header
        if not key or seen[key]:
            stem = header.strip() or f"column{position}"
            name, repeat = stem, 0
            while name_key(name) in taken:
                repeat += 1
                name = f"{stem}_{repeat}"
            taken.add(name_key(name))
        seen[key] += 1
        names.append(name)
    return names


def noted_formats(rows: duckdb.DuckDBPyRelation) -> dict[str, ColumnFormat]:
    """Return the formats that `nbsql.read` found on the relation's connection, by `name_key`."""
    noted = call("_nb_formats_from_read", rows.sql_query())
    try:
        # A relation does not give its connection, but an expression over it runs there.
        asked = rows.limit(0).aggregate(f"count(*), (SELECT list(n) FROM {noted} n)")
    except duckdb.CatalogException:
        return {}  # The connection has no nbsql functions, so nothing was read into it.
    found = asked.fetchall()[0][1] or ()
    return {name_key(row["feature"]): ColumnFormat.from_json(row["detail"]) for row in found}


def is_among(text: str, spellings: Iterable[str]) -> str:
    """Return SQL for whether a text is exactly one of these, whatever the collation."""
    return f"""{text} COLLATE "C" IN ({", ".join(map(literal, spellings))})"""
