"""Opening a caller's data for training or as evidence for a model."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from nbsql.core.derived import DerivedTables
from nbsql.database.connection import workspace
from nbsql.errors import NbsqlError
from nbsql.files import DatabaseTable, Reading, ReadOptions, Table, open_table
from nbsql.spark.prediction import is_spark


@dataclass(frozen=True)
class Data:
    """Rows as a caller gave them, and where and how to read them."""

    rows: object
    """A path, `-`, DataFrame, Arrow table, relation, dict (one row) or list of dicts."""
    con: duckdb.DuckDBPyConnection | None = None
    """With a connection, a string that is not a file's path names a table."""
    read: ReadOptions | None = None

    @contextmanager
    def open(
        self,
        roles: Mapping[str, str],
        features: tuple[str, ...] | None = None,
        readings: Mapping[str, Reading] | None = None,
    ) -> Iterator[tuple[duckdb.DuckDBPyConnection, Table]]:
        """A connection with the nbsql functions, and the rows as views on it."""
        rows, read = self.rows, self.read or ReadOptions()
        if is_spark(rows):
            raise NbsqlError(
                "Only train and predict run in Spark. To bring all these rows to the driver"
                " instead, pass frame.toArrow()."
            )
        if isinstance(rows, dict | list):
            import pandas as pd

            rows = pd.DataFrame([rows] if _is_one_row(rows) else rows)
        elif names_table(rows, self.con):
            rows = DatabaseTable(str(rows))
        with (
            workspace(self.con) as con,
            open_table(con, rows, read, roles=roles, features=features, readings=readings) as table,
        ):
            yield con, table

    @contextmanager
    def open_for(
        self, tables: DerivedTables, readings: Mapping[str, Reading], labelled: bool = False
    ) -> Iterator[tuple[duckdb.DuckDBPyConnection, Table]]:
        """`open`, with a model's features (and, if `labelled`, its target) read as in training."""
        roles: dict[str, str] = {r.feature: r.kind for r in tables.roles if r.kind != "ignored"}
        if labelled:
            roles[tables.settings.target] = "target"
        with self.open(roles, readings=trained_readings(roles, readings)) as opened:
            yield opened


def trained_readings(roles: Mapping[str, str], stored: Mapping[str, Reading]) -> dict[str, Reading]:
    """A reading for each column in `roles`: the stored one, or else that of a model made in SQL."""
    known = {name.lower(): reading for name, reading in stored.items()}
    return {name: known.get(name.lower(), Reading.for_kind(role)) for name, role in roles.items()}


def names_table(given: object, con: duckdb.DuckDBPyConnection | None) -> bool:
    """Whether `given` is the name of a table of `con` rather than a file or the rows themselves."""
    if con is None or not isinstance(given, str) or given == "-":
        return False
    return Path(given).suffix.lower() not in _FILE_SUFFIXES and not Path(given).is_file()


_FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".jsonl", ".ndjson", ".json", ".xlsx")


def _is_one_row(rows: object) -> bool:
    return isinstance(rows, dict) and not any(isinstance(cell, list) for cell in rows.values())
