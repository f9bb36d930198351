"""Opening a caller's data for training or as evidence for a model."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import duckdb
import pyarrow as pa

from nbsql.cells.expressions import input_sql
from nbsql.database.connection import workspace
from nbsql.engine import private
from nbsql.engine.names import name_key
from nbsql.engine.quoting import call, literal
from nbsql.errors import NbsqlError
from nbsql.files import SUFFIXES, ColumnFormat, DatabaseTable, ReadOptions, Table, open_table
from nbsql.files.frames import is_instance
from nbsql.model.derived import DerivedTables, Input
from nbsql.model.kinds import KINDS
from nbsql.model.terms import Keys, Lookup

Known = Mapping[str, tuple[str, ...]]

_QUERY = re.compile(r"[\s(]*(select|from|with)\s", re.IGNORECASE)
_ROLES = {"label": "categorical", "number": "numeric", "text": "text", "date": "date"}
_KIND_ROLES = {kind.name: _ROLES[kind.read_as] for kind in KINDS if kind.read_as}

READ_TABLES: WeakKeyDictionary[duckdb.DuckDBPyRelation, "Data"] = WeakKeyDictionary()
"""The table behind each relation that `nbsql.read` returned."""


@dataclass(frozen=True)
class Data:
    """Rows as a caller gave them, and where and how to read them."""

    rows: object
    """A path, `-`, DataFrame, Arrow table, relation, dict or Series (one row), or list of dicts."""
    con: duckdb.DuckDBPyConnection | None = None
    """With a connection, a string that is not a file's path names a table or is a query."""
    read: ReadOptions | None = None

    def __post_init__(self) -> None:
        # As a relation, a query shows which files it reads, so that no output replaces one.
        if isinstance(self.rows, str) and _QUERY.match(self.rows) and not _is_file(self.rows):
            object.__setattr__(self, "rows", _relation(self.rows, self.con))

    def noted_formats(self) -> dict[str, ColumnFormat]:
        """How the file was read, if these rows are a table or relation that `nbsql.read` made."""
        rows = self.rows
        given = READ_TABLES.get(rows, self) if isinstance(rows, duckdb.DuckDBPyRelation) else self
        if given.con is None or not names_table(given.rows, given.con):
            return {}
        with workspace(given.con) as con:
            noted = con.sql(f"SELECT feature, detail FROM {call('_nb_noted_formats', given.rows)}")
            return {name: ColumnFormat.from_json(each) for name, each in noted.fetchall()}

    def _check_units(self, inputs: Sequence[Input]) -> None:
        noted = self.noted_formats() if inputs else {}
        units = {name_key(name): column_format.unit for name, column_format in noted.items()}
        checks = [
            f"_nb_check_unit({literal(unit)}, {input_sql(column)})"
            for column in inputs
            if column.read_as == "number" and (unit := units.get(name_key(column.name)))
        ]
        if checks:
            private.evaluate(f"[{', '.join(checks)}]", pa.nulls(1))

    @contextmanager
    def open(
        self,
        roles: Mapping[str, str],
        features: tuple[str, ...] | None = None,
        formats: Mapping[str, ColumnFormat] | None = None,
        inputs: Sequence[Input] = (),
        known: Known | None = None,
    ) -> Iterator[tuple[duckdb.DuckDBPyConnection, Table]]:
        """A connection with the nbsql functions, and the rows as views on it."""
        if is_instance(self.rows, "pyspark.sql", "DataFrame"):
            raise NbsqlError(
                "Only train and predict run in Spark. To bring all these rows to the driver"
                " instead, pass frame.toArrow()."
            )
        self._check_units(inputs)
        named = names_table(self.rows, self.con)
        rows = DatabaseTable(str(self.rows)) if named else as_frame(self.rows)
        read = self.read or ReadOptions()
        with (
            workspace(self.con) as con,
            open_table(
                con,
                rows,
                read,
                roles=_as_read(roles),
                features=features,
                formats=formats,
                inputs=inputs,
                known=known,
            ) as table,
        ):
            yield con, table

    @contextmanager
    def open_for(
        self, tables: DerivedTables, formats: Mapping[str, ColumnFormat], labelled: bool = False
    ) -> Iterator[tuple[duckdb.DuckDBPyConnection, Table]]:
        """`open`, with the inputs (and, if `labelled`, target and weight) read as in training."""
        roles = {column.name: _ROLES[column.read_as] for column in tables.inputs}
        if labelled:
            roles[tables.settings.target] = "target"
        if labelled and tables.settings.weight is not None:
            roles[tables.settings.weight] = "weight"
        trained = trained_formats(roles, formats)
        known = {tables.settings.target: tables.classes.labels} if labelled else None
        with self.open(roles, formats=trained, inputs=tables.inputs, known=known) as opened:
            yield opened


def trained_formats(
    roles: Mapping[str, str], stored: Mapping[str, ColumnFormat]
) -> dict[str, ColumnFormat]:
    """A reading for each column in `roles`: the stored one, or else that of a model made in SQL."""
    known = {name_key(name): column_format for name, column_format in stored.items()}
    return {
        name: known.get(name_key(name), ColumnFormat.for_kind(role))
        for name, role in _as_read(roles).items()
    }


def _as_read(roles: Mapping[str, str]) -> dict[str, str]:
    """The roles as reading knows them, to which a binned column is numeric."""
    return {name: _KIND_ROLES.get(role, role) for name, role in roles.items()}


def known_values(tables: DerivedTables) -> Known:
    """For `open`, what rows that are to be added to this model must be read together with."""
    named = {role.feature for role in tables.roles if "named in the options" in (role.note or "")}
    # Whole numbers that nobody called numeric would be codes beside `007`. A 1 stands for them.
    known: dict[str, tuple[str, ...]] = {
        column.name: ("1",) if column.whole and column.name not in named else ()
        for column in tables.inputs
    }
    for term in tables.terms:
        if isinstance(term, Lookup) and isinstance(keys := term.index, Keys):
            known[keys.column] = keys.values[:-1] if keys.counts_gaps else keys.values
    return known | {tables.settings.target: tables.classes.labels}


def names_table(given: object, con: duckdb.DuckDBPyConnection | None) -> bool:
    """Whether `given` is the name of a table of `con` rather than a file or the rows themselves."""
    return con is not None and isinstance(given, str) and not _is_file(given)


def _is_file(name: str) -> bool:
    # Unlike Path.is_file, isfile takes a query that is too long to be a name.
    return name == "-" or Path(name).suffix.lower() in SUFFIXES or os.path.isfile(name)  # noqa: PTH113


def _relation(query: str, con: duckdb.DuckDBPyConnection | None) -> duckdb.DuckDBPyRelation:
    if con is None:
        raise NbsqlError(
            "A query needs a database to run in. Pass con=nbsql.connect(...), or --db FILE."
        )
    with workspace(con):
        if [each.type for each in con.extract_statements(query)] != [duckdb.StatementType.SELECT]:
            raise NbsqlError("A query that gives the rows must be one SELECT.")
        return con.sql(query)


def as_frame(rows: Any) -> Any:
    """A Series, array, dict or list as a DataFrame. Anything else is returned as it is."""
    if is_instance(rows, "numpy", "ndarray") and rows.ndim in (1, 2):
        columns = rows.T if rows.ndim == 2 else [rows]
        rows = {f"x{at}": cells for at, cells in enumerate(columns)}
    is_series = is_instance(rows, "pandas", "Series")
    if not (is_series or isinstance(rows, dict | list)):
        return rows
    import pandas as pd

    if is_series:
        return pd.DataFrame([rows.to_dict()], index=[rows.name or 0])
    is_one_row = isinstance(rows, dict) and not any(
        isinstance(cell, Sized) and not isinstance(cell, str | bytes) for cell in rows.values()
    )
    try:
        return pd.DataFrame([rows] if is_one_row else rows)
    except (ValueError, TypeError) as error:
        raise NbsqlError(f"Cannot read the {type(rows).__name__} as a table: {error}.") from error
