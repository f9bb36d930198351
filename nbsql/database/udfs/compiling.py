"""Compiled SQL for `nb_compile` and `nb_score`."""

from weakref import WeakValueDictionary

import duckdb

from nbsql.database.udfs.udf import Udf

CONNECTIONS: WeakValueDictionary[int, duckdb.DuckDBPyConnection] = WeakValueDictionary()
"""The registered connections, by the number that `_nb_connection()` gives."""

UDFS: tuple[Udf, ...] = ()
