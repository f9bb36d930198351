"""Rows that are in memory: their columns to Arrow, and new columns back beside them."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from nbsql.core.derived import DerivedTables
from nbsql.engine.arrays import to_numpy, whole
from nbsql.engine.names import name_key
from nbsql.scoring.cells import is_string
from nbsql.files.frames import as_array

if TYPE_CHECKING:
    import pandas as pd


def is_a(rows: object, library: str, name: str) -> bool:
    """Whether the rows are of a library's class. If they are, it has been imported."""
    return isinstance(rows, getattr(sys.modules.get(library), name, ()))


def as_frame(rows: Any, tables: DerivedTables) -> Any:
    """The rows as a pandas or Polars frame, or an Arrow table or batch. None if not in memory."""
    if isinstance(rows, pa.Table | pa.RecordBatch):
        return rows
    if is_a(rows, "pandas", "DataFrame") or is_a(rows, "polars", "DataFrame"):
        return rows
    if is_a(rows, "polars", "LazyFrame"):
        return rows.collect()
    if is_a(rows, "pandas", "Series"):
        is_column = name_key(str(rows.name)) in (name_key(each.name) for each in tables.inputs)
        return rows.to_frame() if is_column else rows.to_frame().T.infer_objects()
    if not isinstance(rows, dict | list):
        return None
    if isinstance(rows, dict) and not any(isinstance(cell, list) for cell in rows.values()):
        rows = [rows]
        # Arrow is many times as quick, but pandas takes any Python object.
        with suppress(pa.ArrowException, OverflowError, TypeError):
            return pa.RecordBatch.from_struct_array(pa.array(rows, from_pandas=True))
    import pandas as pd

    return pd.DataFrame(rows)


def headers(frame: Any) -> list[str]:
    if isinstance(frame, pa.Table | pa.RecordBatch):
        return list(frame.schema.names)
    return [str(name) for name in list(frame.columns)]


def columns_at(frame: Any, places: Mapping[str, int]) -> dict[str, pa.Array]:
    """The columns in these places, under these names."""
    if is_a(frame, "pandas", "DataFrame"):
        columns = [column for _, column in frame.items()]
        return {name: as_array(columns[place]) for name, place in places.items()}
    if is_a(frame, "polars", "DataFrame"):
        return {name: frame.to_series(place).to_arrow() for name, place in places.items()}
    return {name: frame.column(place) for name, place in places.items()}


def beside(frame: Any, added: Mapping[str, pa.ChunkedArray]) -> Any:
    """The frame and more columns: in Polars if it is, and otherwise in pandas."""
    if is_a(frame, "polars", "DataFrame"):
        return frame.with_columns(*type(frame)(pa.table(added)))
    if not is_a(frame, "pandas", "DataFrame"):
        return to_pandas([*frame.schema.names, *added], [*frame.columns, *added.values()])
    import pandas as pd

    answers = to_pandas(list(added), list(added.values()), frame.index)
    return pd.concat([frame, answers], axis=1).__finalize__(frame)


def to_pandas(names: list[str], columns: list[pa.Array], index: Any = None) -> "pd.DataFrame":
    """A DataFrame in which whole numbers stay whole among gaps, where floats would round an id."""
    import pandas as pd
    from pandas.api.internals import create_dataframe_from_blocks

    index = pd.RangeIndex(len(columns[0])) if index is None else index
    # One block a column. The constructor would take longer than scoring a thousand rows.
    places = np.arange(len(columns))[:, None]
    blocks = list(zip(map(_block, columns), places, strict=True))
    return create_dataframe_from_blocks(blocks, index, _header(*names).copy())


@lru_cache(maxsize=32)
def _header(*names: str) -> "pd.Index":
    import pandas as pd

    return pd.Index(names)


def _block(column: pa.Array | pa.ChunkedArray) -> Any:
    kind = column.type
    if is_string(kind):
        return _string_type().__from_arrow__(column)
    is_whole = pa.types.is_integer(kind) or pa.types.is_boolean(kind)
    if is_whole and column.null_count:
        import pandas as pd

        return pd.array(np.zeros(0, kind.to_pandas_dtype())).dtype.__from_arrow__(column)
    if is_whole or pa.types.is_floating(kind):
        values = column.to_numpy(zero_copy_only=False)[None]
        return values if values.flags.writeable else values.copy()
    series = column.to_pandas()
    return series.to_numpy(copy=True)[None] if isinstance(series.dtype, np.dtype) else series.array


@cache
def _string_type() -> Any:
    import pandas as pd

    return pd.StringDtype("pyarrow", np.nan)
