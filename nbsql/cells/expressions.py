from nbsql.cells.apply import format_sql as read_sql
from nbsql.cells.apply import input_sql

__all__ = ["input_sql", "read_sql"]
