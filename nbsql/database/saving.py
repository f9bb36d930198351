"""Saving and loading a model: as a Parquet file, or as a table of a connection."""

import os
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from nbsql.core.stored import StoredModel
from nbsql.database.connection import workspace
from nbsql.database.sources import names_table
from nbsql.engine.quoting import call, table_name
from nbsql.errors import FileError, NbsqlError
from nbsql.files import replacing
from nbsql.files.replacing import user_path


def save(
    stored: StoredModel, target: str | os.PathLike[str], con: duckdb.DuckDBPyConnection | None
) -> None:
    if names_table(target, con):
        with workspace(con) as work:
            _save_table(work, stored, str(target))
        return
    if Path(target).suffix.lower() != ".parquet":
        raise FileError(f"A model is saved as Parquet, so {target} must end in .parquet.")
    if (path := user_path(target)).is_file() and _holds_other_data(path):
        raise FileError(f"{target} exists and is not a model. Choose another name.")
    with replacing(target) as draft:
        pq.write_table(stored.rows, draft, compression="zstd", write_page_checksum=True)


def _holds_other_data(path: Path) -> bool:
    try:
        return "squares" not in pq.read_schema(path).names
    except (pa.ArrowException, OSError):
        return False


def _save_table(con: duckdb.DuckDBPyConnection, stored: StoredModel, name: str) -> None:
    """Take the place of an older model, but of no other table."""
    [(columns,)] = con.sql(f"SELECT {call('_nb_known_columns', name)}").fetchall()
    if columns and [column["name"] for column in columns] != stored.rows.column_names:
        raise NbsqlError(f"Table '{name}' exists and is not a model. Choose another name.")
    with stored.view(con) as model:
        con.execute(f"CREATE OR REPLACE TABLE {table_name(name)} AS FROM {model}").complete()


def load(source: str | os.PathLike[str], con: duckdb.DuckDBPyConnection | None) -> StoredModel:
    name = os.fspath(source)
    if names_table(source, con):
        with workspace(con) as work:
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
    with workspace() as work:
        work.register("saved", rows)
        return StoredModel.open(work, "saved", name)
