"""Saving and loading a model: as a Parquet file, or as a table of a connection."""

import os

import pyarrow as pa
import pyarrow.parquet as pq

from nbsql.database.connection import workspace
from nbsql.engine import private
from nbsql.engine.private import Connection
from nbsql.engine.quoting import call
from nbsql.engine.scratch import plain_strings
from nbsql.errors import FileError
from nbsql.files.guard import MODEL, check_table, guarded, user_path
from nbsql.files.table import names_table
from nbsql.model.stored import StoredModel


def save(stored: StoredModel, target: str | os.PathLike[str], con: Connection | None) -> None:
    """Write the model. It may replace an older model, but no other file or table."""
    if names_table(target, con):
        with workspace(con) as work, stored.view(work) as model:
            table = check_table(work, str(target), MODEL)
            work.execute(f"CREATE OR REPLACE TABLE {table} AS FROM {model}").complete()
        return
    with guarded(target, MODEL) as draft:
        pq.write_table(stored.rows, draft, compression="zstd", write_page_checksum=True)


def load(source: str | os.PathLike[str], con: Connection | None) -> StoredModel:
    name = os.fspath(source)
    if names_table(source, con):
        with workspace(con) as work, plain_strings(work):
            return StoredModel.open(work, call("query_table", name), name)
    if not (path := user_path(source)).is_file():
        raise FileError(f"There is no model file {name}.")
    try:
        # Read here, not by DuckDB, which would pass over the checksums of a damaged file.
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            if "section" not in file.schema_arrow.names:
                raise FileError(f"{name} is not an nbsql model. Make one with nbsql train.")
            rows = file.read()
    except (pa.ArrowException, OSError) as error:
        raise FileError(f"{name} is not an nbsql model, or is damaged: {error}") from error
    with private.cursor(saved=rows) as work:
        return StoredModel.open(work, "saved", name)
