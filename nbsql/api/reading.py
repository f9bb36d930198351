"""A file as a table, to query in SQL."""

import json
from collections.abc import Iterable
from uuid import uuid4
from weakref import WeakKeyDictionary

import duckdb

from nbsql.core.readings import Reading
from nbsql.database.connection import connect
from nbsql.database.sources import Data, names_table
from nbsql.engine.quoting import call, identifier, literal
from nbsql.files import ReadOptions
from nbsql.files.replacing import FilePath

_TABLES: WeakKeyDictionary[duckdb.DuckDBPyRelation, Data] = WeakKeyDictionary()
"""The table behind each relation that `read` returned."""


def read(
    path: FilePath,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    name: str | None = None,
    categorical: Iterable[str] = (),
    read: ReadOptions | None = None,
) -> duckdb.DuckDBPyRelation:
    """A file's rows, read as `train` reads them, in a TEMP table of `con` or of a new connection.

    The `categorical` columns keep their spelling.
    """
    con, name = con or connect(), name or f"nbsql_read_{uuid4().hex}"
    store(Data(path, con, read), name, categorical)
    relation = con.sql(f"FROM temp.main.{identifier(name)}")
    _TABLES[relation] = Data(name, con)
    return relation


def noted_readings(given: Data) -> dict[str, Reading]:
    """How the file was read, if these rows are a table or relation that `read` made."""
    if isinstance(given.rows, duckdb.DuckDBPyRelation):
        given = _TABLES.get(given.rows, given)
    if given.con is None or not names_table(given.rows, given.con):
        return {}
    noted = f"SELECT feature, detail FROM {call('_nb_noted_readings', given.rows)}"
    return {name: Reading.from_json(each) for name, each in given.con.sql(noted).fetchall()}


def store(given: Data, name: str, categorical: Iterable[str]) -> tuple[str, ...]:
    """Make the TEMP table, and return what reading the rows did that their owner should hear."""
    names = [categorical] if isinstance(categorical, str) else categorical
    with given.open(dict.fromkeys(names, "categorical")) as (con, table):
        con.execute(f"CREATE TEMP TABLE {identifier(name)} AS FROM {table.name}").complete()
        # For nb_train, which copies them into its model.
        rows = [{"feature": key, "detail": each.to_json()} for key, each in table.readings.items()]
        comment = literal(json.dumps({"nbsql_readings": rows}))
        con.execute(f"COMMENT ON TABLE temp.main.{identifier(name)} IS {comment}").complete()
        return table.notes
