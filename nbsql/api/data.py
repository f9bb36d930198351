"""A caller's rows, opened for training or for a model.

Classes and weights may come beside the rows, as scikit-learn takes them, and become columns.
"""

import re
from collections.abc import Iterator, Mapping, Sequence, Set, Sized
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells.source import ReadOptions
from nbsql.database.connection import workspace
from nbsql.engine.names import name_key
from nbsql.engine.private import Connection
from nbsql.engine.scratch import plain_strings
from nbsql.errors import NbsqlError
from nbsql.files.table import DatabaseTable, Table, names_file, names_table, open_table
from nbsql.model.derived import DerivedTables, Input
from nbsql.model.formats import ColumnFormat
from nbsql.model.kinds import KINDS
from nbsql.model.stored import StoredModel
from nbsql.spark.prediction import is_spark

Known = Mapping[str, tuple[str, ...]]

_EXAMPLES = 1000
# The column that holds weights which came beside the rows, for the length of training.
_WEIGHTS = "(weights)"
_QUERY = re.compile(r"[\s(]*(select|from|with)\s", re.IGNORECASE)
_ROLES = {"label": "categorical", "number": "numeric", "text": "text", "date": "date"}
_KIND_ROLES = {kind.name: _ROLES[kind.read_as] for kind in KINDS if kind.read_as}


@dataclass(frozen=True)
class Data:
    """Rows as a caller gave them, and where and how to read them."""

    rows: object
    """A path, `-`, DataFrame, Arrow table, relation, dict or Series (one row), or list of dicts."""
    con: Connection | None = None
    """With a connection, a string that is not a file's path names a table or is a query."""
    read: ReadOptions | None = None

    def __post_init__(self) -> None:
        # As a relation, a query shows which files it reads, so that no output replaces one.
        if isinstance(self.rows, str) and _QUERY.match(self.rows) and not names_file(self.rows):
            object.__setattr__(self, "rows", _relation(self.rows, self.con))

    @contextmanager
    def open(
        self,
        roles: Mapping[str, str],
        features: tuple[str, ...] | None = None,
        formats: Mapping[str, ColumnFormat] | None = None,
        inputs: Sequence[Input] = (),
        known: Known | None = None,
        examples: Known | None = None,
    ) -> Iterator[tuple[Connection, Table]]:
        """A connection with the nbsql functions, and the rows as `open_table` opens them on it."""
        if is_spark(self.rows):
            raise NbsqlError(
                "Only train and predict run in Spark. To bring all these rows to the driver"
                " instead, pass frame.toArrow()."
            )
        rows = DatabaseTable(str(self.rows)) if names_table(self.rows, self.con) else self.rows
        read, roles = self.read or ReadOptions(), _as_read(roles)
        with (
            workspace(self.con) as con,
            plain_strings(con) if self.con else nullcontext(),
            open_table(con, rows, read, roles, features, formats, inputs, known, examples) as table,
        ):
            yield con, table

    @contextmanager
    def open_for(
        self, tables: DerivedTables, labelled: bool = False
    ) -> Iterator[tuple[Connection, Table]]:
        """`open`, with the inputs (and, if `labelled`, target and weight) read as in training."""
        roles = {column.name: _ROLES[column.read_as] for column in tables.inputs}
        if labelled:
            roles[tables.settings.target] = "target"
        if labelled and tables.settings.weight is not None:
            roles[tables.settings.weight] = "weight"
        trained = trained_formats(roles, tables.formats)
        known = {tables.settings.target: tables.classes.labels} if labelled else None
        with self.open(roles, None, trained, tables.inputs, known, _examples(tables)) as opened:
            yield opened


def trained_formats(
    roles: Mapping[str, str], stored: Mapping[str, ColumnFormat]
) -> dict[str, ColumnFormat]:
    """A format for each column in `roles`: the stored one, or else that of a model made in SQL."""
    known = {name_key(name): column_format for name, column_format in stored.items()}
    return {
        name: known.get(name_key(name), ColumnFormat.for_role(role))
        for name, role in _as_read(roles).items()
    }


def _as_read(roles: Mapping[str, str]) -> dict[str, str]:
    """The roles as `open_table` takes them, for which a binned column is numeric."""
    return {name: _KIND_ROLES.get(role, role) for name, role in roles.items()}


def _examples(tables: DerivedTables) -> Known:
    """Some cells of each of the model's columns: its categories, or else a number."""
    examples: dict[str, tuple[str, ...]] = {column.name: ("0",) for column in tables.inputs}
    for keys in tables.categories:
        # A tick is left out, since a survey heads its column with the same word.
        examples[keys.column] = keys.values[:_EXAMPLES] if "" not in keys.matches else ()
    return examples


def _relation(query: str, con: Connection | None) -> duckdb.DuckDBPyRelation:
    if con is None:
        raise NbsqlError(
            "A query needs a database to run in. Pass con=nbsql.connect(...), or --db FILE."
        )
    with workspace(con):
        if [each.type for each in con.extract_statements(query)] != [duckdb.StatementType.SELECT]:
            raise NbsqlError("A query that gives the rows must be one SELECT.")
        return con.sql(query)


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
        weight = weights.name if is_column and weights.name != target else _WEIGHTS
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
    replaced = {name_key(target), name_key(str(column.name))}
    return rows.loc[:, [key not in replaced for key in _keys(rows)]].assign(**{target: column})


def without_weight_column(stored: StoredModel) -> StoredModel:
    """The model with no weight column, if its weights came beside the rows."""
    details = stored.rows["detail"]
    if _WEIGHTS not in stored.section("setting")["detail"].to_pylist():
        return stored
    details = pc.if_else(pc.equal(details, _WEIGHTS), None, details)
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
    rows = in_memory(data.to_frame() if hasattr(type(data), "to_frame") else as_frame(data))
    if rows is None:
        return None
    rows = rows.copy(deep=False) if isinstance(rows, pd.DataFrame) else as_pandas(rows)
    rows.columns = rows.columns.to_flat_index()
    name = getattr(values, "name", None)
    if getattr(values, "shape", None) == (len(rows), 1):
        name, values = getattr(values, "columns", [None])[0], pd.DataFrame(values).iloc[:, 0]
    if getattr(values, "ndim", 1) != 1 or isinstance(values, Set) or len(values) != len(rows):
        raise NbsqlError(
            f"There are {len(rows):,} rows, so give one {what} for each, or a column's name."
        )
    if not isinstance(values, pd.Series):
        is_arrow = hasattr(values, "__arrow_c_stream__") or isinstance(values, pa.Array)
        values = (as_pandas if is_arrow else as_frame)({"values": values})["values"]
    return rows, values.set_axis(rows.index).rename(name)
