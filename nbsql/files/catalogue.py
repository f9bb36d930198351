"""Whether a table exists. A query that failed to find it would abort the caller's transaction."""

import duckdb

from nbsql.engine.quoting import literal

_TABLES = """SELECT database_name, schema_name, table_name FROM duckdb_tables()
  UNION ALL SELECT database_name, schema_name, view_name FROM duckdb_views()"""


def has_table(
    con: duckdb.DuckDBPyConnection,
    name: str,
    database: str | None = None,
    schema: str | None = None,
) -> bool:
    """Whether there is such a table or view. None stands for any database or schema."""
    parts = {"table_name": name, "database_name": database, "schema_name": schema}
    same = (f"lower({key}) = lower({literal(part)})" for key, part in parts.items() if part)
    return bool(con.sql(f"FROM ({_TABLES}) WHERE {' AND '.join(same)}").fetchall())
