"""Classes and weights that come beside the rows, as scikit-learn takes them, made into columns."""

from collections.abc import Mapping, Sized
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError
from nbsql.model.stored import StoredModel

WEIGHTS = "(weights)"
"""The column that holds such weights during training."""


def with_columns(
    data: object, target: object, options: Mapping[str, Any]
) -> tuple[object, object, dict[str, Any]]:
    """The same arguments, where a `target` or `weight` that held values names a column of them."""
    if found := _beside(data, target, "class"):
        rows, classes = found
        # A Series that is named after a column replaces it, or that column would give it away.
        target = "class" if classes.name in (None, "") else classes.name
        while target != classes.name and name_key(str(target)) in _keys(rows):
            target = f"{target}_"
        rows[target] = classes
        data = rows
    weight = options.get("weight")
    if found := _beside(data, weight, "weight"):
        rows, weights = found
        # pandas names a result after the column that it came from, which must stay a feature.
        is_column = weights.name in list(rows.columns) and weights.equals(rows[weights.name])
        weight = weights.name if is_column and weights.name != target else WEIGHTS
        rows[weight] = weights
        data = rows
    return data, target, {**options, "weight": weight}


def with_classes(data: object, classes: object, target: str) -> object:
    """The rows with any `classes` as their column `target`."""
    if classes is None:
        return data
    if not (found := _beside(data, classes, "class")):
        raise NbsqlError(
            f"Give the rows alone, with their classes in the column '{target}'. Only beside rows"
            " in memory may the classes come as a second argument, one for each row."
        )
    rows, column = found
    rows = rows.loc[
        :, [key not in map(name_key, (target, str(column.name))) for key in _keys(rows)]
    ]
    return rows.assign(**{target: column})


def without_weight_column(stored: StoredModel) -> StoredModel:
    """The model with no weight column, if its weights came beside the rows."""
    details = stored.rows["detail"]
    if WEIGHTS not in stored.section("setting")["detail"].to_pylist():
        return stored
    details = pc.if_else(pc.equal(details, WEIGHTS), None, details)
    position = stored.rows.column_names.index("detail")
    return replace(stored, rows=stored.rows.set_column(position, "detail", details))


def _keys(rows: Any) -> list[str]:
    return [name_key(str(name)) for name in rows.columns]


def _beside(data: Any, values: Any, what: str) -> tuple[Any, Any] | None:
    """A copy of rows in memory as a DataFrame, and `values` as a Series. None for a mere name."""
    if isinstance(values, str) or not isinstance(values, Sized):
        return None
    import pandas as pd

    from nbsql.files.frames import as_frame, as_pandas, in_memory

    # Beside its classes, a Series is one column rather than one row.
    rows = in_memory(data.to_frame() if isinstance(data, pd.Series) else as_frame(data))
    if rows is None:
        return None
    rows = rows.copy(deep=False) if isinstance(rows, pd.DataFrame) else as_pandas(rows)
    name = getattr(values, "name", None)
    if getattr(values, "shape", None) == (len(rows), 1):
        name, values = getattr(values, "columns", [None])[0], pd.DataFrame(values).iloc[:, 0]
    if len(values) != len(rows) or getattr(values, "ndim", 1) != 1:
        raise NbsqlError(
            f"There are {len(rows):,} rows, so give one {what} for each, or a column's name."
        )
    if not isinstance(values, pd.Series):
        is_arrow = hasattr(values, "__arrow_c_stream__") or isinstance(values, pa.Array)
        values = (as_pandas if is_arrow else as_frame)({"values": values})["values"]
    return rows, values.set_axis(rows.index).rename(name)
