"""A file as a table, to query in SQL."""

import json
from collections.abc import Iterable
from uuid import uuid4

import duckdb

from nbsql.api.data import Data
from nbsql.cells.source import ReadOptions
from nbsql.database.connection import connect
from nbsql.engine.private import Connection
from nbsql.engine.quoting import identifier, literal
from nbsql.files.guard import FilePath


def read(
    path: FilePath,
    *,
    con: Connection | None = None,
    name: str | None = None,
    categorical: Iterable[str] = (),
    read: ReadOptions | None = None,
) -> duckdb.DuckDBPyRelation:
    """Read a file as `train` does, into a TEMP table of `con` or of a new connection.

    The `categorical` columns keep their spelling.
    """
    con, name = con or connect(), name or f"nbsql_read_{uuid4().hex}"
    store(Data(path, con, read), name, categorical)
    return con.sql(f"FROM temp.main.{identifier(name)}")


def store(data: Data, name: str, categorical: Iterable[str]) -> tuple[str, ...]:
    """Make the TEMP table, and return the notes on how the rows were read."""
    names = [categorical] if isinstance(categorical, str) else categorical
    with data.open(dict.fromkeys(names, "categorical")) as (con, table):
        rows = con.sql(f"FROM {table.name}")
        # Times that had a zone keep one, so that they are never taken for local times.
        zoned = {key for key, each in table.formats.items() if each.zoned}
        cells = ", ".join(
            f"timezone('UTC', {identifier(key)}) AS {identifier(key)}"
            if key in zoned and kind == "TIMESTAMP"
            else identifier(key)
            for key, kind in zip(rows.columns, map(str, rows.types), strict=True)
        )
        query = f"SELECT {cells} FROM {table.name}"
        con.execute(f"CREATE TEMP TABLE {identifier(name)} AS {query}").complete()
        # Training copies these formats into its model, and scoring checks their units.
        noted = [{"feature": key, "detail": each.to_json()} for key, each in table.formats.items()]
        comment = literal(json.dumps({"nbsql_readings": noted}))
        con.execute(f"COMMENT ON TABLE temp.main.{identifier(name)} IS {comment}").complete()
        has_units = literal(any(each.unit for each in table.formats.values()))
        so_far = "coalesce(_nb_has_units(), false)"
        con.execute(f"SET VARIABLE _nb_has_units = {so_far} OR {has_units}").complete()
        return table.notes
