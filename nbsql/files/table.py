"""Open any table as two TEMP views: the input untouched, and the input cleaned."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from nbsql.cells.convert import coded_view
from nbsql.cells.infer import infer_formats
from nbsql.cells.profile import encoded
from nbsql.cells.source import ReadOptions, Source, SourceColumn, distinct_headers, noted_formats
from nbsql.engine.arrays import to_arrow
from nbsql.engine.names import name_key
from nbsql.engine.private import Connection
from nbsql.engine.quoting import identifier, select, table_name
from nbsql.engine.scratch import Scratch
from nbsql.errors import FileError, plain_errors
from nbsql.files import limits
from nbsql.files.formats import SUFFIXES, from_query, read_file
from nbsql.files.header import Wanted
from nbsql.model.derived import Input
from nbsql.model.formats import ColumnFormat

_DEFAULTS = ReadOptions()
_ROWS_A_BATCH = 20_000


@dataclass(frozen=True)
class DatabaseTable:
    """A table or view of the connection, such as `sales` or `archive.sales`."""

    name: str


@dataclass(frozen=True)
class Table:
    name: str
    """A view of the cleaned, typed columns."""
    raw: str
    """A view of the input's own headers and values, in order."""
    cleaned: Mapping[str, str]
    """Each column of `name`, and the SQL over `raw` that makes it."""
    formats: Mapping[str, ColumnFormat]
    """The format of each column that was interpreted."""
    notes: tuple[str, ...]
    """What was skipped or assumed, for the user to read."""
    source: Source
    decimal: str | None
    """The input's decimal mark, if it showed one."""
    coded: str
    """A view of the cells of `name` that is quicker to count: its labels may be ENUMs."""

    def sample(self, con: Connection, size: int) -> pa.Table:
        """So many of the cleaned rows, drawn at random but the same each time."""
        if (arrays := self.source.arrays) is not None:
            drawn = np.random.default_rng(0).choice(len(arrays), min(size, len(arrays)), False)
            with Scratch(con) as scratch:
                rows = scratch.register(arrays.take(to_arrow(drawn)))
                return con.sql(select(self.cleaned, rows)).to_arrow_table()
        # Choosing blocks first, with 250 times the rows wanted, spares reading most of a table.
        [(rows,)] = con.sql(f"SELECT count(*) FROM {self.raw}").fetchall()
        blocks = f"FROM {self.name} USING SAMPLE {min(100, 25_000 * size / rows):f}% (system, 0)"
        return con.sql(f"FROM ({blocks}) USING SAMPLE {size} ROWS (reservoir, 0)").to_arrow_table()


@contextmanager
def open_table(
    con: Connection,
    data: object,
    options: ReadOptions = _DEFAULTS,
    roles: Mapping[str, str] | None = None,
    features: Collection[str] | None = None,
    formats: Mapping[str, ColumnFormat] | None = None,
    inputs: Iterable[Input] = (),
    known: Mapping[str, tuple[str, ...]] | None = None,
    examples: Mapping[str, Sequence[str]] | None = None,
) -> Iterator[Table]:
    """Open a path, `-`, DataFrame, Arrow table, relation or `DatabaseTable`.

    `roles` says what the user called a column: categorical, numeric, text, date, ignored, target
    or weight. Given `features` or `formats`, only the columns named there or in `roles` are
    interpreted; the others pass through as they are. A named column that is absent is left out.

    The last three describe a model's training rows. `inputs` has their ranges, so that a number
    on the wrong scale is refused. A column in `known` is read as if it also held those values,
    and is refused if that would change them. `examples` help to tell data from headings.
    """
    named = {name_key(name): name for name in (*(features or ()), *(roles or ()), *(formats or ()))}
    with Scratch(con) as scratch:
        with plain_errors():
            wanted = {key: (examples or {}).get(name, ()) for key, name in named.items()}
            source = _read(scratch, data, options, wanted)
            limits.check_width(source.label, len(source.headers))
            if not source.is_grid and (options.header_row is not None or options.footer):
                raise FileError("--header-row and --footer are for CSV and xlsx files.")
            columns = _columns(scratch, source, named, roles or {}, formats or {}, inputs)
            if known:
                columns = [replace(each, known=known.get(each.name)) for each in columns]
            everything = features is None and formats is None
            needed = [
                column
                for column in columns
                if column.role != "ignored" and (everything or name_key(column.name) in named)
            ]
            _refuse_faults(source, needed)
            table = _table(scratch, columns, needed, options)
        yield table


def names_table(given: object, con: Connection | None) -> bool:
    """Whether `given` is the name of a table of `con` rather than a file or the rows themselves."""
    return con is not None and isinstance(given, str) and not names_file(given)


def names_file(name: str) -> bool:
    # Unlike Path.is_file, isfile takes a query that is too long to be a name.
    return name == "-" or Path(name).suffix.lower() in SUFFIXES or os.path.isfile(name)  # noqa: PTH113


def _read(scratch: Scratch, data: object, options: ReadOptions, wanted: Wanted) -> Source:
    if isinstance(data, str | os.PathLike):
        return read_file(scratch, os.fspath(data), options, wanted)
    if isinstance(data, DatabaseTable):
        return _read_database_table(scratch, data.name)
    if isinstance(data, duckdb.DuckDBPyRelation):
        return _read_relation(scratch, data)
    from nbsql.files.frames import read_frame

    return read_frame(data)


def _read_database_table(scratch: Scratch, name: str) -> Source:
    try:
        # Only bound: a statement that failed would abort a transaction.
        relation = scratch.con.sql(query := f"FROM {identifier(name)}")
    except duckdb.CatalogException:
        relation = scratch.con.sql(query := f"FROM {table_name(name)}")
    return replace(from_query(scratch, f"Table {name!r}", query), noted=noted_formats(relation))


def _read_relation(scratch: Scratch, relation: duckdb.DuckDBPyRelation) -> Source:
    label, headers, noted = "The relation", tuple(relation.columns), noted_formats(relation)
    try:
        return Source(label, scratch.register(relation), headers, noted=noted)
    except duckdb.InvalidInputException:
        # It belongs to another database. Its rows are streamed into a file, which loses ENUMs.
        stream = scratch.register(relation.to_arrow_reader(_ROWS_A_BATCH))
    categories: dict[int, Any] = {
        index: kind.children[0][1] for index, kind in enumerate(relation.types) if kind.id == "enum"
    }
    view = scratch.view(f"FROM {scratch.spool(f'FROM {stream}')}")
    return Source(label, view, headers, categories=categories, noted=noted)


def _columns(
    scratch: Scratch,
    source: Source,
    named: Mapping[str, str],
    roles: Mapping[str, str],
    formats: Mapping[str, ColumnFormat],
    inputs: Iterable[Input],
) -> list[SourceColumn]:
    headers = distinct_headers(source.headers)
    if isinstance(source.cells, str):
        raw = scratch.view(f"FROM {source.cells} AS cells({', '.join(map(identifier, headers))})")
    else:
        source = replace(source, cells=pa.table(encoded(source.cells.columns), headers))
        raw = scratch.register(source.cells)
    types = scratch.con.sql(f"FROM {raw}").types
    role_of = {name_key(name): role for name, role in roles.items()}
    format_of = {name_key(name): column_format for name, column_format in formats.items()}
    range_of = {name_key(each.name): (each.low, each.high) for each in inputs}
    columns = []
    for position, (header, kind) in enumerate(zip(headers, types, strict=True)):
        key, name = name_key(header), header.strip()
        # SQL matches names by case alone, so any looser match takes the caller's spelling.
        if key in format_of or named.get(key, name).lower() != name.lower():
            name = named[key]
        role = role_of.get(key, role_of.get(name_key(source.headers[position])))
        trained = format_of.get(key), *range_of.get(key, (None, None))
        columns.append(SourceColumn(source, raw, position, header, str(kind), name, role, *trained))
    return columns


def _refuse_faults(source: Source, needed: list[SourceColumn]) -> None:
    keys = [name_key(header) for header in source.headers]
    uses = Counter(keys)
    for column in needed:
        key = keys[column.position]
        if key and uses[key] > 1:
            numbers = " and ".join(str(at + 1) for at, other in enumerate(keys) if other == key)
            raise FileError(
                f"{source.label}: columns {numbers} are each named {column.name!r}. "
                "Rename one, or leave them out with --exclude."
            )
        if column.position in source.faults:
            raise FileError(source.faults[column.position])


def _table(
    scratch: Scratch, columns: list[SourceColumn], needed: list[SourceColumn], options: ReadOptions
) -> Table:
    source, raw = columns[0].source, columns[0].raw
    conversions, decimal = infer_formats(scratch, needed, options)
    cleaned = {column.name: column.cell for column in columns}
    formats, texts, notes = {}, {}, list(source.notes)
    if options.footer:
        notes.append(f"Left out the last {options.footer} row(s).")
    for column, conversion in zip(needed, conversions, strict=True):
        cleaned[column.name] = conversion.sql
        formats[column.name] = conversion.column_format
        if conversion.note and column.trained is None:
            notes.append(conversion.note)
        if column.is_text:
            texts[column.position] = conversion
    coded = None if source.arrays is None else coded_view(scratch, source.arrays, cleaned, texts)
    # The user knows a doubled name as one, so excluding it leaves out the renamed copies too.
    for column in columns:
        header = source.headers[column.position]
        if column.role == "ignored" and header.strip() and column.header != header:
            del cleaned[column.name]
            if coded:
                coded = scratch.view(f"SELECT * EXCLUDE ({identifier(column.name)}) FROM {coded}")
    name = scratch.view(select(cleaned, raw))
    return Table(name, raw, cleaned, formats, tuple(notes), source, decimal, coded or name)
