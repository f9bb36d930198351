"""Write a query's rows as CSV, TSV, Parquet or xlsx."""

import os
import shutil
import sys
from pathlib import Path

import duckdb

from nbsql.errors import FileError, plain_errors
from nbsql.files.copying import copy_in_order
from nbsql.files.delimited_output import write_delimited
from nbsql.files.likeness import decimal_mark, number_types, output_columns
from nbsql.files.numbers import plain_value
from nbsql.files.replacing import replacing
from nbsql.files.scratch import Scratch
from nbsql.files.table import Table

_FORMATS = (".csv", ".tsv", ".parquet", ".xlsx")


def check_output(path: str | os.PathLike[str] | None) -> None:
    """Refuse a name that `write_table` has no format for, before any work is done."""
    if path is not None and Path(path).suffix.lower() not in _FORMATS:
        raise FileError(f"Cannot tell the format of {path}. End it in {', '.join(_FORMATS)}.")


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
    check_output(path)
    with Scratch(con) as scratch, plain_errors():
        rows = scratch.view(query)
        if path is None:
            draft = scratch.path()
            write_delimited(con, rows, draft, like)
            _print(draft)
            return
        suffix = Path(path).suffix.lower()
        with replacing(path) as draft:
            if suffix == ".xlsx":
                from nbsql.files.sheet_output import write_sheet

                write_sheet(scratch, rows, draft, like)
            elif suffix == ".parquet":
                _write_parquet(con, rows, draft, like)
            else:
                bom = like is not None and like.source.needs_bom
                write_delimited(con, rows, draft, like, tabs=suffix == ".tsv", bom=bom)


def _print(path: Path) -> None:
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
        f"{plain_value(column.cell, decimal_mark(like))}::{types[column.name]} AS {column.cell}"
        if column.name in types
        else column.cell
        for column in output_columns(con, rows, like)
    )
    copy_in_order(con, f"SELECT {cells} FROM {rows}", path, "FORMAT parquet")
