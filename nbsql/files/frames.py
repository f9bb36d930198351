"""Tables that are in memory or in a database already."""

import sys
from dataclasses import dataclass, replace
from typing import Any

import duckdb

from nbsql.engine.quoting import identifier, table_name
from nbsql.errors import NbsqlError
from nbsql.files.formats import from_query
from nbsql.files.scratch import Scratch, scan
from nbsql.files.source import Source


@dataclass(frozen=True)
class DatabaseTable:
    """A table or view of the connection, such as `sales` or `archive.sales`."""

    name: str


def read_frame(scratch: Scratch, data: Any) -> Source:
    if isinstance(data, DatabaseTable):
        return _read_database_table(scratch, data.name)
    if isinstance(data, duckdb.DuckDBPyRelation):
        return _read_relation(scratch, data)
    if "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame):
        return _read_pandas(scratch, data)
    if hasattr(data, "__arrow_c_stream__"):
        import pyarrow as pa

        table = pa.table(data)
        return _read_arrays(scratch, table.column_names, table.columns)
    raise NbsqlError(
        f"Cannot read a {type(data).__name__} as a table. "
        "Pass a file path, a DataFrame, an Arrow table or a DuckDB relation."
    )


def _read_database_table(scratch: Scratch, name: str) -> Source:
    label = f"Table {name!r}"
    try:
        return from_query(scratch, label, f"FROM {identifier(name)}")
    except duckdb.CatalogException:
        return from_query(scratch, label, f"FROM {table_name(name)}")


def _read_relation(scratch: Scratch, relation: duckdb.DuckDBPyRelation) -> Source:
    label, headers = "The relation", tuple(relation.columns)
    try:
        return Source(label, scratch.register(relation), headers)
    except duckdb.InvalidInputException:
        # It belongs to another database. Parquet carries its rows over, but not its ENUMs.
        path = scratch.path()
        relation.to_parquet(str(path))
    categories: dict[int, Any] = {
        index: kind.children[0][1] for index, kind in enumerate(relation.types) if kind.id == "enum"
    }
    view = scratch.view(f"FROM {scan('read_parquet', path)}")
    return Source(label, view, headers, categories=categories)


def _read_pandas(scratch: Scratch, frame: Any) -> Source:
    columns = [frame.iloc[:, index] for index in range(frame.shape[1])]
    source = _read_arrays(scratch, list(map(str, frame.columns)), list(map(_as_array, columns)))
    categories = {
        index: tuple(map(str, column.cat.categories))
        for index, column in enumerate(columns)
        if column.dtype == "category" and column.cat.categories.dtype.kind in "Oiuf"
    }
    return replace(source, label="The DataFrame", categories=categories)


def _as_array(column: Any) -> Any:
    """A Series in Arrow. One that mixes types, or has a type of pandas' own, becomes text."""
    import pyarrow as pa

    if hasattr(column.dtype, "freq"):
        column = column.dt.to_timestamp()
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        pass
    else:
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return array
    gaps = column.isna().to_numpy()
    return pa.array([str(value) for value in column], pa.string(), mask=gaps)


def _read_arrays(scratch: Scratch, headers: list[str], arrays: list[Any]) -> Source:
    import pyarrow as pa

    if not arrays:
        raise NbsqlError("The table has no columns.")
    unsupported = {pa.null(): pa.string(), pa.float16(): pa.float32()}
    columns = {
        f"c{index}": array.cast(unsupported[array.type]) if array.type in unsupported else array
        for index, array in enumerate(arrays)
    }
    return Source("The table", scratch.register(pa.table(columns)), tuple(headers))
