"""A dbt-duckdb plugin. Name this module under `plugins` in profiles.yml."""

from dbt.adapters.duckdb.plugins import BasePlugin

from nbsql.database.connection import register
from nbsql.engine.private import Connection


class Plugin(BasePlugin):
    """Gives every dbt model and test the nbsql functions."""

    def configure_connection(self, conn: Connection) -> None:
        # The UDFs are shared by the database, so they go on the connection that outlives the rest.
        register(conn)

    def configure_cursor(self, cursor: Connection) -> None:
        # The macros are TEMP, and dbt opens a cursor per model.
        register(cursor)
