"""Tables that are in memory or in a database already."""

import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import duckdb
import pyarrow as pa

from nbsql.cells.source import Source
from nbsql.engine.arrays import whole
from nbsql.engine.quoting import identifier, table_name
from nbsql.engine.scratch import Scratch
from nbsql.errors import NbsqlError
from nbsql.files.formats import from_query

_ROWS_A_BATCH = 20_000
_STAND_INS = {
    pa.null(): pa.string(),
    pa.float16(): pa.float32(),
    pa.string_view(): pa.large_string(),
}


@dataclass(frozen=True)
class DatabaseTable:
    """A table or view of the connection, such as `sales` or `archive.sales`."""

    name: str


def read_frame(scratch: Scratch, data: Any) -> Source:
    if isinstance(data, DatabaseTable):
        return _read_database_table(scratch, data.name)
    if isinstance(data, duckdb.DuckDBPyRelation):
        return _read_relation(scratch, data)
    if is_instance(data, "pandas", "DataFrame"):
        return _read_pandas(data)
    if is_instance(data, "polars", "LazyFrame"):
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__"):
        # A Series or an array has this too, and is refused below.
        with suppress(pa.ArrowInvalid):
            return _read_arrow(pa.RecordBatchReader.from_stream(data).read_all())
    raise NbsqlError(
        f"Cannot read a {type(data).__name__} as a table. "
        "Pass a file path, a DataFrame, an Arrow table or a DuckDB relation."
    )


def is_instance(data: object, module: str, kind: str) -> bool:
    """`isinstance`, for a class of a library that is not worth importing to find out."""
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], kind))


def _read_database_table(scratch: Scratch, name: str) -> Source:
    query = f"FROM {identifier(name)}"
    try:
        scratch.con.sql(query)  # Only bound: a statement that failed would abort a transaction.
    except duckdb.CatalogException:
        query = f"FROM {table_name(name)}"
    return from_query(scratch, f"Table {name!r}", query)


def _read_relation(scratch: Scratch, relation: duckdb.DuckDBPyRelation) -> Source:
    label, headers = "The relation", tuple(relation.columns)
    try:
        return Source(label, scratch.register(relation), headers)
    except duckdb.InvalidInputException:
        # It belongs to another database. Its rows are streamed into a file, which loses ENUMs.
        stream = scratch.register(relation.to_arrow_reader(_ROWS_A_BATCH))
    categories: dict[int, Any] = {
        index: kind.children[0][1] for index, kind in enumerate(relation.types) if kind.id == "enum"
    }
    view = scratch.view(f"FROM {scratch.spool(f'FROM {stream}')}")
    return Source(label, view, headers, categories=categories)


def _read_pandas(frame: Any) -> Source:
    columns = [column for _, column in frame.items()]
    source = _read_arrays(list(map(str, frame.columns)), list(map(as_array, columns)))
    categories = {
        index: tuple(map(str, column.cat.categories))
        for index, column in enumerate(columns)
        if column.dtype.name == "category" and column.cat.categories.dtype.kind in "Oiuf"
    }
    return replace(source, label="The DataFrame", categories=categories)


def as_array(column: Any) -> Any:
    """A Series in Arrow. One that mixes types, or has a type of pandas' own, becomes text."""
    if hasattr(column.dtype, "freq"):
        column = column.dt.to_timestamp()
    with suppress(pa.ArrowException, OverflowError):
        array = pa.array(column.values if column.dtype.kind != "M" else column, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return array
    gaps = column.isna().to_numpy()
    return pa.array([str(value) for value in column], pa.string(), mask=gaps)


def _read_arrow(table: pa.Table) -> Source:
    """An ordered dictionary, which is how a Polars Enum comes, declares its categories."""
    categories = {
        index: tuple(map(str, whole(column).dictionary.to_pylist()))
        for index, column in enumerate(table.columns)
        if pa.types.is_dictionary(column.type) and column.type.ordered
    }
    return replace(_read_arrays(table.column_names, table.columns), categories=categories)


def _read_arrays(headers: list[str], columns: list[Any]) -> Source:
    if not columns:
        raise NbsqlError("The table has no columns.")
    arrays = pa.table(list(map(_supported, columns)), [f"c{at}" for at in range(len(columns))])
    return Source("The table", arrays, tuple(headers))


def _supported(column: Any) -> Any:
    """The column in a type that both DuckDB and Arrow's own functions take."""
    if pa.types.is_dictionary(column.type) and column.type.value_type == pa.string_view():
        return column.cast(pa.dictionary(pa.int32(), pa.large_string()))
    return column.cast(_STAND_INS[column.type]) if column.type in _STAND_INS else column
