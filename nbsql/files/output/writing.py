"""Write a query's rows as CSV, TSV, Parquet or xlsx."""

import os
import shutil
import sys
from pathlib import Path

import duckdb

from nbsql.engine.copying import copy_in_order
from nbsql.engine.scratch import Scratch
from nbsql.errors import plain_errors
from nbsql.files.guard import PREDICTIONS, guarded
from nbsql.files.output.delimited import write_delimited
from nbsql.files.output.likeness import number_types, output_columns
from nbsql.files.table import Table


def write_table(
    con: duckdb.DuckDBPyConnection,
    query: str,
    path: str | os.PathLike[str] | None,
    *,
    like: Table | None = None,
) -> None:
    """Write the rows in order, by the path's extension, or as CSV to standard output for None.

    `like` is the open input. Its columns are written as they came, and its style is kept.
    """
    with Scratch(con) as scratch, plain_errors():
        rows = scratch.view(query)
        if path is None:
            draft = scratch.path()
            write_delimited(con, rows, draft, like)
            print_file(draft)
            return
        suffix = Path(path).suffix.lower()
        inputs = [con.sql(f"FROM {like.raw}")] if like and not like.source.is_grid else []
        with guarded(path, PREDICTIONS, *inputs) as draft:
            if suffix == ".xlsx":
                from nbsql.files.output.sheet import write_sheet

                write_sheet(scratch, rows, draft, like)
            elif suffix == ".parquet":
                _write_parquet(con, rows, draft, like)
            else:
                bom = like is not None and like.source.needs_bom
                write_delimited(con, rows, draft, like, tabs=suffix == ".tsv", bom=bom)


def print_file(path: Path) -> None:
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
    else:
        sys.stdout.write(path.read_bytes().decode())
    sys.stdout.flush()


def _write_parquet(
    con: duckdb.DuckDBPyConnection, rows: str, path: Path, like: Table | None
) -> None:
    types = number_types(con, like)
    cells = ", ".join(
        f"replace({column.cell}, ',', '.')::{types[column.name]} AS {column.cell}"
        if column.name in types
        else column.cell
        for column in output_columns(con, rows, like)
    )
    copy_in_order(con, f"SELECT {cells} FROM {rows}", path, "FORMAT parquet")
