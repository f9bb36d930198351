from nbsql.cells.source import SourceColumn, distinct_headers  # noqa: F401
