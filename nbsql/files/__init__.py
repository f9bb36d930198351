"""Tables in and out: files as people save them, DataFrames and database tables."""

from nbsql.files.replacing import refuse_overwrite, replacing

__all__ = ["refuse_overwrite", "replacing"]
