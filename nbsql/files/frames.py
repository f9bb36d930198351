"""Rows that are in memory: their columns to Arrow, and answers back as a DataFrame.

pandas is imported only where it is used, since that takes longer than most commands do.
"""

import re
import sys
from collections.abc import Iterable, Mapping, Sized
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import duckdb
import numpy as np
import pyarrow as pa

from nbsql.cells.apply import is_string
from nbsql.cells.source import Source
from nbsql.engine.arrays import whole
from nbsql.engine.quoting import identifier
from nbsql.errors import NbsqlError

if TYPE_CHECKING:
    import pandas as pd

_LONG_WHOLE = re.compile(r"U?HUGEINT|DECIMAL\((1[6-9]|[23]\d), ?0\)")
_PLAIN = (str, int, float, type(None))
_STAND_INS = {
    pa.null(): pa.string(),
    pa.float16(): pa.float32(),
    pa.string_view(): pa.large_string(),
}


def read_frame(data: Any) -> Source:
    """Read a DataFrame, Series, array, dict or list, or anything that streams Arrow batches."""
    frame = as_frame(data)
    if is_a(frame, "pandas.DataFrame"):
        return _read_pandas(frame)
    if hasattr(frame, "__arrow_c_stream__"):
        # A single column has this too, and is refused below.
        with suppress(pa.ArrowInvalid):
            return _read_arrow(pa.RecordBatchReader.from_stream(frame).read_all())
    raise NbsqlError(
        f"Cannot read a {type(data).__name__} as a table. "
        "Pass a file path, a DataFrame, an Arrow table or a DuckDB relation."
    )


def is_a(rows: object, kind: str) -> bool:
    """`isinstance` for a class such as `polars.DataFrame`, without importing its library."""
    library, _, name = kind.partition(".")
    return isinstance(rows, getattr(sys.modules.get(library), name, ()))


def as_frame(rows: Any) -> Any:
    """A Series, array, dict, list or LazyFrame as a DataFrame. Anything else stays as it is."""
    if is_a(rows, "polars.LazyFrame"):
        return rows.collect()
    if isinstance(rows, np.ndarray) and rows.dtype.names:
        rows = {name: rows[name] for name in rows.dtype.names}
    elif isinstance(rows, np.ndarray) and rows.ndim in (1, 2):
        rows = {f"x{at}": cells for at, cells in enumerate(rows.T if rows.ndim == 2 else [rows])}
    if not (is_a(rows, "pandas.Series") or isinstance(rows, dict | list)):
        return rows
    import pandas as pd

    if isinstance(rows, pd.Series):
        return pd.DataFrame([rows.to_dict()], index=[rows.name or 0])
    is_one_row = isinstance(rows, dict) and not any(
        isinstance(cell, Sized) and not isinstance(cell, str | bytes) for cell in rows.values()
    )
    try:
        frame = pd.DataFrame(table := [rows] if is_one_row else rows)
    except (ValueError, TypeError) as error:
        raise NbsqlError(f"Cannot read the {type(rows).__name__} as a table: {error}.") from error
    # Beside a None, pandas makes floats of whole numbers, which would merge long codes.
    for name, column in frame.items():
        if column.dtype == float and (abs(column.to_numpy()) >= 2**53).any():
            frame[name] = pd.DataFrame(table, dtype=object)[name]
    return frame


def in_memory(rows: Any) -> Any:
    """The rows as a pandas or Polars frame, or an Arrow table or batch. None for any others."""
    if isinstance(rows, dict) and rows and all(isinstance(cell, _PLAIN) for cell in rows.values()):
        # Arrow is many times as quick for one row, but only pandas takes any number and any name.
        with suppress(pa.ArrowException, OverflowError):
            return pa.RecordBatch.from_struct_array(pa.array([rows], from_pandas=True))
    frame = as_frame(rows)
    is_frame = is_a(frame, "pandas.DataFrame") or is_a(frame, "polars.DataFrame")
    return frame if is_frame or isinstance(frame, pa.Table | pa.RecordBatch) else None


def headers(frame: Any) -> list[str]:
    names = frame.schema.names if isinstance(frame, pa.Table | pa.RecordBatch) else frame.columns
    return list(map(str, list(names)))


def columns_at(frame: Any, positions: Mapping[str, int]) -> dict[str, pa.Array]:
    """The columns at these positions in Arrow, under these names."""
    if is_a(frame, "pandas.DataFrame"):
        columns = [column for _, column in frame.items()]
        return {name: _as_array(columns[at]) for name, at in positions.items()}
    if is_a(frame, "polars.DataFrame"):
        return {name: frame.to_series(at).to_arrow() for name, at in positions.items()}
    return {name: frame.column(at) for name, at in positions.items()}


def _read_pandas(frame: Any) -> Source:
    columns = [column for _, column in frame.items()]
    categories = {
        index: tuple(map(str, column.cat.categories))
        for index, column in enumerate(columns)
        if column.dtype.name == "category" and column.cat.categories.dtype.kind in "Oiuf"
    }
    cells = _cells(map(_as_array, columns))
    return Source("The DataFrame", cells, tuple(headers(frame)), categories=categories)


def _as_array(column: Any) -> Any:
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
    cells = _cells(table.columns)
    return Source("The table", cells, tuple(table.column_names), categories=categories)


def _cells(columns: Iterable[Any]) -> pa.Table:
    if not (arrays := {f"c{at}": _supported(column) for at, column in enumerate(columns)}):
        raise NbsqlError("The table has no columns.")
    return pa.table(arrays)


def _supported(column: Any) -> Any:
    """The column in a type that both DuckDB and Arrow's own functions take."""
    if pa.types.is_dictionary(column.type) and column.type.value_type == pa.string_view():
        return column.cast(pa.dictionary(pa.int32(), pa.large_string()))
    return column.cast(_STAND_INS[column.type]) if column.type in _STAND_INS else column


def beside(frame: Any, added: Mapping[str, pa.ChunkedArray]) -> Any:
    """The frame with more columns: in Polars if it is, and otherwise in pandas."""
    if is_a(frame, "polars.DataFrame"):
        return frame.with_columns(*type(frame)(pa.table(added)))
    if not is_a(frame, "pandas.DataFrame"):
        return to_pandas([*frame.schema.names, *added], [*frame.columns, *added.values()])
    import pandas as pd

    answers = to_pandas(list(added), list(added.values()), frame.index)
    return pd.concat([frame, answers], axis=1).__finalize__(frame)


def as_pandas(frame: Any) -> "pd.DataFrame":
    """A Polars or Arrow table in pandas, with no whole number rounded."""
    table = pa.table(frame)
    return to_pandas(table.column_names, list(map(_supported, table.columns)))


def to_pandas(names: list[str], columns: list[pa.Array], index: Any = None) -> "pd.DataFrame":
    """A DataFrame in which whole numbers stay whole among gaps, where floats would round an id."""
    import pandas as pd

    frame = pd.DataFrame(dict(enumerate(map(_values, columns))), index, copy=False)
    frame.columns = _column_index(*names).view()
    return frame


def fetched(relation: duckdb.DuckDBPyRelation) -> "pd.DataFrame":
    """`relation.df()`, except that long whole numbers are not rounded."""
    types = zip(relation.columns, map(str, relation.types), strict=True)
    long = [name for name, kind in types if _LONG_WHOLE.fullmatch(kind)]
    texts = ", ".join(f"{name}::VARCHAR AS {name}" for name in map(identifier, long))
    frame = (relation.select(f"* REPLACE ({texts})") if long else relation).df()
    for name in long:
        cells = [int(cell) if isinstance(cell, str) else None for cell in frame[name]]
        frame[name] = np.array(cells, object)
    return frame


@lru_cache(maxsize=32)
def _column_index(*names: str) -> "pd.Index":
    """Cached, as making an Index is a large part of scoring one row."""
    import pandas as pd

    return pd.Index(names)


def _values(column: pa.Array | pa.ChunkedArray) -> Any:
    """A column for pandas. Arrow's own conversion is slow to start, so it gets the rare types."""
    import pandas as pd

    kind = column.type
    if is_string(kind):
        return pd.StringDtype("pyarrow", np.nan).__from_arrow__(column)
    is_whole = pa.types.is_integer(kind) or pa.types.is_boolean(kind)
    if is_whole and column.null_count:
        return pd.array(np.zeros(0, kind.to_pandas_dtype())).dtype.__from_arrow__(column)
    if is_whole or pa.types.is_floating(kind):
        values = column.to_numpy(zero_copy_only=False)
        return values if values.flags.writeable else values.copy()
    return column.to_pandas().array.copy()
