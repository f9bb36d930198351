"""Classes and weights that come beside the rows, as scikit-learn takes them, made into columns."""

from collections.abc import Mapping, Sized
from typing import Any

import pyarrow as pa

from nbsql.database.sources import as_frame
from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError
from nbsql.files.frames import is_instance


def with_columns(
    data: object, target: object, options: Mapping[str, Any]
) -> tuple[object, object, dict[str, Any]]:
    """The same arguments, where a `target` or `weight` that held values names a column of them."""
    data, target = _with_column(data, target, "class")
    data, weight = _with_column(data, options.get("weight"), "weight")
    return data, target, {**options, "weight": weight}


def with_classes(data: object, classes: object, target: str) -> object:
    """The rows with any `classes` as their column `target`."""
    if classes is None:
        return data
    rows, name = _with_column(data, classes, "class")
    if rows is data:
        raise NbsqlError(
            f"Give the rows alone, with their classes in the column '{target}'. Only beside rows"
            " in memory may the classes come as a second argument, one for each row."
        )
    others = [each for each in rows if each != name and name_key(str(each)) == name_key(target)]
    return rows.drop(columns=others).rename(columns={name: target})


def _with_column(data: Any, values: Any, usual_name: str) -> tuple[Any, object]:
    if isinstance(values, str) or not isinstance(values, Sized) or (rows := _frame(data)) is None:
        return data, values
    import pandas as pd

    if getattr(values, "shape", None) == (len(rows), 1):
        values = pd.DataFrame(values).iloc[:, 0].rename(getattr(values, "columns", [None])[0])
    if len(values) != len(rows) or getattr(values, "ndim", 1) != 1:
        raise NbsqlError(
            f"There are {len(rows):,} rows, so give one {usual_name} for each, or a column's name."
        )
    column = pd.Series(values).set_axis(rows.index)
    own = getattr(values, "name", None)
    taken = {name_key(str(name)) for name in rows.columns}
    # A Series that is named after a column takes its place, or that column would give it away.
    name = usual_name if own in (None, "") else own
    while name != own and name_key(name) in taken:
        name += "_"
    rows = rows.copy(deep=False)
    rows[name] = column
    return rows, name


def _frame(data: Any) -> Any:
    """Rows that are in memory as a pandas DataFrame, or else None."""
    # Beside its classes, a Series is one column rather than one row.
    rows = data.to_frame() if is_instance(data, "pandas", "Series") else as_frame(data)
    if is_instance(rows, "pandas", "DataFrame"):
        return rows
    is_arrow = isinstance(rows, pa.Table) or is_instance(rows, "polars", "DataFrame")
    return pa.table(rows).to_pandas() if is_arrow else None
