"""Opening a caller's data for training or as evidence for a model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import duckdb
from narwhals.dependencies import is_pyspark_connect_dataframe, is_pyspark_dataframe

from nbsql.database.connection import workspace
from nbsql.engine.names import name_key
from nbsql.engine.scratch import plain_strings
from nbsql.errors import NbsqlError
from nbsql.files import ColumnFormat, DatabaseTable, ReadOptions, Table, open_table
from nbsql.files.frames import as_frame as as_frame
from nbsql.files.table import names_file
from nbsql.files.table import names_table as names_table
from nbsql.model.derived import DerivedTables, Input
from nbsql.model.kinds import KINDS
from nbsql.model.terms import Keys, Lookup

Known = Mapping[str, tuple[str, ...]]

_EXAMPLES = 1000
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
        if isinstance(self.rows, str) and _QUERY.match(self.rows) and not names_file(self.rows):
            object.__setattr__(self, "rows", _relation(self.rows, self.con))

    def noted_formats(self) -> dict[str, ColumnFormat]:
        return {}

    @contextmanager
    def open(
        self,
        roles: Mapping[str, str],
        features: tuple[str, ...] | None = None,
        formats: Mapping[str, ColumnFormat] | None = None,
        inputs: Sequence[Input] = (),
        known: Known | None = None,
        examples: Known | None = None,
    ) -> Iterator[tuple[duckdb.DuckDBPyConnection, Table]]:
        """A connection with the nbsql functions, and the rows as views on it."""
        if is_pyspark_dataframe(self.rows) or is_pyspark_connect_dataframe(self.rows):
            raise NbsqlError(
                "Only train and predict run in Spark. To bring all these rows to the driver"
                " instead, pass frame.toArrow()."
            )
        named = names_table(self.rows, self.con)
        rows = DatabaseTable(str(self.rows)) if named else self.rows
        read = self.read or ReadOptions()
        with (
            workspace(self.con) as con,
            plain_strings(con) if self.con else nullcontext(),
            open_table(
                con,
                rows,
                read,
                roles=_as_read(roles),
                features=features,
                formats=formats,
                inputs=inputs,
                known=known,
                examples=examples,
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
        with self.open(roles, None, trained, tables.inputs, known, _examples(tables)) as opened:
            yield opened


def trained_formats(
    roles: Mapping[str, str], stored: Mapping[str, ColumnFormat]
) -> dict[str, ColumnFormat]:
    """A format for each column in `roles`: the stored one, or else that of a model made in SQL."""
    known = {name_key(name): column_format for name, column_format in stored.items()}
    return {
        name: known.get(name_key(name), ColumnFormat.for_kind(role))
        for name, role in _as_read(roles).items()
    }


def _as_read(roles: Mapping[str, str]) -> dict[str, str]:
    """The roles as `open_table` takes them, for which a binned column is numeric."""
    return {name: _KIND_ROLES.get(role, role) for name, role in roles.items()}


def known_values(tables: DerivedTables) -> Known:
    """Each column's training values, together with which the rows of an update are read."""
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


def _examples(tables: DerivedTables) -> Known:
    """Some cells of each of the model's columns: its categories, or else a number."""
    examples: dict[str, tuple[str, ...]] = {column.name: ("0",) for column in tables.inputs}
    for term in tables.terms:
        if isinstance(term, Lookup) and isinstance(keys := term.index, Keys):
            # A tick is left out, since a survey heads its column with the same word.
            examples |= {keys.column: keys.values[:_EXAMPLES] if "" not in keys.matches else ()}
    return examples


def _relation(query: str, con: duckdb.DuckDBPyConnection | None) -> duckdb.DuckDBPyRelation:
    if con is None:
        raise NbsqlError(
            "A query needs a database to run in. Pass con=nbsql.connect(...), or --db FILE."
        )
    with workspace(con):
        if [each.type for each in con.extract_statements(query)] != [duckdb.StatementType.SELECT]:
            raise NbsqlError("A query that gives the rows must be one SELECT.")
        return con.sql(query)
