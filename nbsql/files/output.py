"""Write a query's rows as CSV, TSV, Parquet or xlsx."""

import csv
import io
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

import duckdb

from nbsql.errors import FileError, plain_errors
from nbsql.files.cleaning import is_missing
from nbsql.files.numbers import matches, plain_value
from nbsql.files.reading import USUAL_MISSING
from nbsql.files.replacing import replacing
from nbsql.files.scratch import Scratch
from nbsql.files.source import SheetColumn
from nbsql.files.table import Table
from nbsql.quoting import identifier, literal

_FORMATS = (".csv", ".tsv", ".parquet", ".xlsx")
# What a spreadsheet would calculate: not a signed number, and not a sign alone.
_FORMULA = r"(?s)\s*[-+=@].+"
_SIGNED_NUMBER = r"\s*[-+][\d.,]+(?:[eE][-+]?\d+)?%?|-+|\++"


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
            _write_text(con, rows, draft, like, tabs=False, bom=False)
            _print(draft)
            return
        suffix = Path(path).suffix.lower()
        with replacing(path) as draft:
            if suffix == ".xlsx":
                _write_xlsx(scratch, rows, draft, like)
            elif suffix == ".parquet":
                _write_parquet(con, rows, draft, like)
            else:
                bom = like is not None and like.source.needs_bom
                _write_text(con, rows, draft, like, tabs=suffix == ".tsv", bom=bom)


def _inputs(con: duckdb.DuckDBPyConnection, like: Table | None) -> dict[str, int]:
    """The input's columns, and the position of each."""
    names = con.sql(f"FROM {like.raw}").columns if like else []
    return {name: position for position, name in enumerate(names)}


def _headers(con: duckdb.DuckDBPyConnection, rows: str, like: Table | None) -> list[str]:
    """The column names, with the blanks and repeats of the input's that SQL cannot hold."""
    inputs = _inputs(con, like)
    return [
        like.source.headers[inputs[name]] if like and name in inputs else name
        for name in con.sql(f"FROM {rows}").columns
    ]


def _copy(con: duckdb.DuckDBPyConnection, query: str, path: Path, options: str) -> None:
    con.execute(f"COPY ({query}) TO {literal(path)} ({options}, PRESERVE_ORDER true)").complete()


def _write_text(
    con: duckdb.DuckDBPyConnection,
    rows: str,
    path: Path,
    like: Table | None,
    *,
    tabs: bool,
    bom: bool,
) -> None:
    semicolons = like is not None and like.source.delimiter == ";"
    delimiter = "\t" if tabs else ";" if semicolons else ","
    mark = (like.decimal if like else None) or ("," if semicolons else ".")
    inputs, relation = _inputs(con, like), con.sql(f"FROM {rows}")
    cells = []
    for name, kind in zip(relation.columns, relation.types, strict=True):
        cell = identifier(name)
        if name not in inputs and kind.id in ("varchar", "enum"):
            cell = _inert(f"{cell}::VARCHAR")
        elif kind.id in ("double", "float") and mark == "," and delimiter != ",":
            cell = f"replace({cell}::VARCHAR, '.', ',')"
        cells.append(cell)
    header = io.StringIO()
    csv.writer(header, delimiter=delimiter).writerow(_headers(con, rows, like))
    prefix = "\ufeff" * bom + header.getvalue().removesuffix("\r\n") + "\n"
    options = f"FORMAT csv, DELIMITER {literal(delimiter)}, HEADER false, PREFIX {literal(prefix)}"
    _copy(con, f"SELECT {', '.join(cells)} FROM {rows}", path, options + ", SUFFIX '\n'")
    if path.stat().st_size == len(prefix.encode()) + 1:
        path.write_bytes(prefix.encode())  # With no rows, the suffix would be an empty line.


def _inert(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    is_formula = f"{matches(text, _FORMULA)} AND NOT {matches(text, _SIGNED_NUMBER)}"
    return f"CASE WHEN {is_formula} THEN '''' || {text} ELSE {text} END"


def _print(path: Path) -> None:
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
    else:
        sys.stdout.write(path.read_bytes().decode())
    sys.stdout.flush()


def _number_columns(
    con: duckdb.DuckDBPyConnection, like: Table | None, markers: tuple[str, ...] | None
) -> tuple[Mapping[str, bool], str]:
    """The columns of a CSV input that are plain numbers, whether each is whole, and their mark.

    CSV has no types, so these lose nothing as numbers. A column with a code in it stays text.
    """
    if like is None or like.source.delimiter is None:
        return {}, "."
    unsure = like.decimal is None and like.source.delimiter not in (",", "")
    mark = like.decimal or ("," if like.source.delimiter == ";" else ".")
    whole = r"-?(?:0|[1-9]\d{0,14})"
    # Where the mark is a guess, three digits after it could be thousands.
    fraction = r"(?:\d\d?|\d{4,17})" if unsure else r"\d{1,17}"
    checks = []
    for name in (names := list(_inputs(con, like))):
        cell = identifier(name)
        gap = f"WHEN {is_missing(cell, markers)} THEN NULL" if markers else ""
        checks.append(
            f"max(CASE WHEN {cell} IS NULL THEN NULL WHEN {matches(cell, whole)} THEN 'integer' "
            f"WHEN {matches(cell, f'{whole}[{mark}]{fraction}')} THEN 'real' {gap} ELSE 'text' END)"
        )
    [found] = con.sql(f"SELECT {', '.join(checks)} FROM {like.raw}").fetchall()
    kinds = dict(zip(names, found, strict=True))
    return {
        name: kind == "integer" for name, kind in kinds.items() if kind in ("integer", "real")
    }, mark


def _write_parquet(
    con: duckdb.DuckDBPyConnection, rows: str, path: Path, like: Table | None
) -> None:
    numbers, mark = _number_columns(con, like, None)
    cells = []
    for name in con.sql(f"FROM {rows}").columns:
        cell = identifier(name)
        if name in numbers:
            cell = plain_value(cell, mark) + "::BIGINT" * numbers[name]
        cells.append(f"{cell} AS {identifier(name)}")
    _copy(con, f"SELECT {', '.join(cells)} FROM {rows}", path, "FORMAT parquet")


def _write_xlsx(scratch: Scratch, rows: str, path: Path, like: Table | None) -> None:
    from nbsql.files.sheet_output import check_fits, write_sheet

    con = scratch.con
    check_fits(scratch, rows)
    numbers, mark = _number_columns(con, like, USUAL_MISSING)
    inputs = _inputs(con, like)
    columns = [
        like.source.sheet[inputs[name]]
        if like and like.source.sheet and name in inputs
        else SheetColumn("General", {}, mark if name in numbers else None)
        for name in con.sql(f"FROM {rows}").columns
    ]
    write_sheet(con, rows, path, _headers(con, rows, like), columns)
