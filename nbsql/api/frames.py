"""Rows that are in memory: their columns to Arrow, and new columns back beside them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import duckdb
import numpy as np
import pyarrow as pa

from nbsql.database.sources import as_frame
from nbsql.engine.quoting import identifier
from nbsql.files.frames import as_array, is_instance
from nbsql.scoring.cells import is_string

if TYPE_CHECKING:
    import pandas as pd

_LONG_WHOLE = re.compile(r"U?HUGEINT|DECIMAL\((1[6-9]|[23]\d), ?0\)")
_PLAIN = (str, int, float, type(None))


def in_memory(rows: Any) -> Any:
    """The rows as a pandas or Polars frame, or an Arrow table or batch. None for any others."""
    if isinstance(rows, dict) and rows and all(isinstance(cell, _PLAIN) for cell in rows.values()):
        # Arrow is many times as quick for one row, but only pandas takes any number and any name.
        with suppress(pa.ArrowException, OverflowError):
            return pa.RecordBatch.from_struct_array(pa.array([rows], from_pandas=True))
    if isinstance(rows, pa.Table | pa.RecordBatch) or is_instance(rows, "polars", "DataFrame"):
        return rows
    frame = rows.collect() if is_instance(rows, "polars", "LazyFrame") else as_frame(rows)
    return frame if frame is not rows or is_instance(rows, "pandas", "DataFrame") else None


def headers(frame: Any) -> list[str]:
    if isinstance(frame, pa.Table | pa.RecordBatch):
        return list(frame.schema.names)
    return [str(name) for name in list(frame.columns)]


def columns_at(frame: Any, places: Mapping[str, int]) -> dict[str, pa.Array]:
    """The columns in these places, under these names."""
    if is_instance(frame, "pandas", "DataFrame"):
        columns = [column for _, column in frame.items()]
        return {name: as_array(columns[place]) for name, place in places.items()}
    if is_instance(frame, "polars", "DataFrame"):
        return {name: frame.to_series(place).to_arrow() for name, place in places.items()}
    return {name: frame.column(place) for name, place in places.items()}


def beside(frame: Any, added: Mapping[str, pa.ChunkedArray]) -> Any:
    """The frame and more columns: in Polars if it is, and otherwise in pandas."""
    if is_instance(frame, "polars", "DataFrame"):
        return frame.with_columns(*type(frame)(pa.table(added)))
    if not is_instance(frame, "pandas", "DataFrame"):
        return to_pandas([*frame.schema.names, *added], [*frame.columns, *added.values()])
    import pandas as pd

    answers = to_pandas(list(added), list(added.values()), frame.index)
    return pd.concat([frame, answers], axis=1).__finalize__(frame)


def to_pandas(names: list[str], columns: list[pa.Array], index: Any = None) -> "pd.DataFrame":
    """A DataFrame in which whole numbers stay whole among gaps, where floats would round an id."""
    import pandas as pd

    frame = pd.DataFrame(dict(enumerate(map(_values, columns))), index, copy=False)
    frame.columns = _header(*names).view()
    return frame


def fetched(relation: duckdb.DuckDBPyRelation) -> "pd.DataFrame":
    """`relation.df()`, but for whole numbers of the types that it would round."""
    kinds = zip(relation.columns, map(str, relation.types), strict=True)
    long = [name for name, kind in kinds if _LONG_WHOLE.fullmatch(kind)]
    texts = ", ".join(f"{name}::VARCHAR AS {name}" for name in map(identifier, long))
    frame = (relation.select(f"* REPLACE ({texts})") if long else relation).df()
    for name in long:
        cells = [int(cell) if isinstance(cell, str) else None for cell in frame[name]]
        frame[name] = np.array(cells, object)
    return frame


@lru_cache(maxsize=32)
def _header(*names: str) -> "pd.Index":
    import pandas as pd

    return pd.Index(names)


@cache
def _text_type() -> Any:
    import pandas as pd

    return pd.StringDtype("pyarrow", np.nan)


def _values(column: pa.Array | pa.ChunkedArray) -> Any:
    """The commonest types are converted here, as `to_pandas` is slow to start."""
    import pandas as pd

    kind = column.type
    if is_string(kind):
        return _text_type().__from_arrow__(column)
    is_whole = pa.types.is_integer(kind) or pa.types.is_boolean(kind)
    if is_whole and column.null_count:
        return pd.array(np.zeros(0, kind.to_pandas_dtype())).dtype.__from_arrow__(column)
    if is_whole or pa.types.is_floating(kind):
        values = column.to_numpy(zero_copy_only=False)
        return values if values.flags.writeable else values.copy()
    return column.to_pandas().array.copy()
