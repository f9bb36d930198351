"""The SQL macros, installed as `nbsql.sql`."""
