from nbsql.cells.source import ReadOptions  # noqa: F401
