from nbsql.files.frames import beside, columns_at, fetched, headers, in_memory, to_pandas

__all__ = ["beside", "columns_at", "fetched", "headers", "in_memory", "to_pandas"]
