"""Write CSV and TSV in the input's style, adding no formula."""

import csv
import io
from pathlib import Path

import duckdb

from nbsql.engine.copying import copy_in_order
from nbsql.engine.quoting import literal
from nbsql.files.output.likeness import OutputColumn, decimal_mark, output_columns
from nbsql.files.table import Table

# What a spreadsheet would calculate, unless it is a signed number or signs alone.
_FORMULA = r"(?s)\s*[-+=@].+"
_HARMLESS = r"\s*[-+][\d.,]+(?:[eE][-+]?\d+)?%?|-+|\++"
# A sheet's text was no formula there. It is marked only if it would run, unlike `@name` or `-ve`.
_CALL = r"(?s)\s*(?:=.+|[-+@]\S*[(|].*)"


def write_delimited(
    con: duckdb.DuckDBPyConnection,
    rows: str,
    path: Path,
    like: Table | None,
    *,
    tabs: bool = False,
    bom: bool = False,
) -> None:
    semicolons = like is not None and like.source.delimiter == ";"
    delimiter = "\t" if tabs else ";" if semicolons else ","
    columns = output_columns(con, rows, like)
    headers = ", ".join(_inert(literal(column.header), column, like) for column in columns)
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerows(con.sql(f"SELECT {headers}").fetchall())
    prefix = "\ufeff" * bom + line.getvalue().removesuffix("\r\n") + "\n"
    commas = delimiter != "," and decimal_mark(like) == ","
    cells = []
    for column in columns:
        if column.type in ("varchar", "enum"):
            cells.append(_inert(f"{column.cell}::VARCHAR", column, like))
        elif column.type in ("double", "float") and commas:
            cells.append(f"replace({column.cell}::VARCHAR, '.', ',')")
        else:
            cells.append(column.cell)
    style = f"DELIMITER {literal(delimiter)}, HEADER false, PREFIX {literal(prefix)}, SUFFIX '\n'"
    copy_in_order(con, f"SELECT {', '.join(cells)} FROM {rows}", path, f"FORMAT csv, {style}")
    if path.stat().st_size == len(prefix.encode()) + 1:
        path.write_bytes(prefix.encode())  # With no rows, the suffix would be an empty line.


def _inert(text: str, column: OutputColumn, like: Table | None) -> str:
    """Put an apostrophe before text that would be a formula which the input did not have."""
    if column.position is None:
        is_formula = f"{_matches(text, _FORMULA)} AND NOT {_matches(text, _HARMLESS)}"
    elif like and like.source.sheet:
        is_formula = _matches(text, _CALL)
    else:
        return text
    return f"""CASE WHEN {is_formula} THEN {literal("'")} || {text} ELSE {text} END"""


def _matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"
