"""Write a query's rows as CSV, TSV, Parquet or xlsx, in the style of their input."""

import csv
import io
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb

from nbsql.cells.profile import encoded_batches, profile_columns
from nbsql.cells.source import SheetColumn
from nbsql.engine.quoting import identifier, literal
from nbsql.engine.scratch import Scratch, copy_in_order
from nbsql.errors import plain_errors
from nbsql.files.guard import PREDICTIONS, RESULT, SCRIPT, FilePath, Product, guarded
from nbsql.files.table import Table
from nbsql.model.formats import USUAL_MISSING

# What a spreadsheet would calculate, unless it is a signed number or signs alone.
_FORMULA = r"(?s)\s*[-+=@].+"
_HARMLESS = r"\s*[-+][\d.,]+(?:[eE][-+]?\d+)?%?|-+|\++"
# A sheet's text was no formula there. It is marked only if it would run, unlike `@name` or `-ve`.
_CALL = r"(?s)\s*(?:=.+|[-+@]\S*[(|].*)"
_PROBABILITY = re.compile(r"(?s)p_.*|confidence(?:_\d+)?")


def write_table(
    con: duckdb.DuckDBPyConnection,
    query: str,
    path: FilePath | None,
    *,
    like: Table | None = None,
    product: Product = PREDICTIONS,
) -> None:
    """Write the rows in order, by the path's extension, or as CSV to standard output for None.

    `like` is the open input. Its columns are written as they came, and its style is kept.
    """
    with Scratch(con) as scratch, plain_errors():
        rows = scratch.view(query)
        if path is None:
            _write_delimited(con, rows, draft := scratch.path(), like)
            print_file(draft)
            return
        suffix = Path(path).suffix.lower()
        inputs = [con.sql(f"FROM {like.raw}")] if like and not like.source.is_grid else []
        with guarded(path, product, *inputs) as draft:
            if suffix == ".xlsx":
                _write_xlsx(scratch, rows, draft, like)
            elif suffix == ".parquet":
                _write_parquet(con, rows, draft, like)
            else:
                # A query's result has no input to show that Excel will open it.
                bom = like.source.needs_bom if like else product is RESULT
                _write_delimited(con, rows, draft, like, tabs=suffix == ".tsv", bom=bom)


def write_sql(text: str, path: FilePath, *inputs: object) -> None:
    """Write a script in UTF-8. It replaces only one that nbsql wrote and nobody edited."""
    with guarded(path, SCRIPT, *inputs) as draft:
        draft.write_bytes(f"{text.rstrip()}\n".encode())


def print_file(path: Path) -> None:
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
    else:
        sys.stdout.write(path.read_bytes().decode())
    sys.stdout.flush()


@dataclass(frozen=True)
class _Column:
    name: str
    type: str
    """As `DuckDBPyType.id` gives it."""
    header: str
    """The name, or the input's blank or repeated one, which SQL cannot hold."""
    position: int | None
    """Its position in the input, or None if it is new."""

    @property
    def cell(self) -> str:
        return identifier(self.name)


def _columns(con: duckdb.DuckDBPyConnection, rows: str, like: Table | None) -> list[_Column]:
    inputs = (
        {name: at for at, name in enumerate(con.sql(f"FROM {like.raw}").columns)} if like else {}
    )
    relation = con.sql(f"FROM {rows}")
    return [
        _Column(
            name,
            kind.id,
            like.source.headers[inputs[name]] if like and name in inputs else name,
            inputs.get(name),
        )
        for name, kind in zip(relation.columns, relation.types, strict=True)
    ]


def _decimal_mark(like: Table | None) -> str:
    if like is None:
        return "."
    return like.decimal or ("," if like.source.delimiter == ";" else ".")


def _number_types(
    con: duckdb.DuckDBPyConnection, like: Table | None, markers: tuple[str, ...] = ()
) -> dict[str, str]:
    """BIGINT or DOUBLE for each column of a CSV input that is plain numbers or empty.

    CSV has no types, so these lose nothing as numbers. A column with a code in it stays text,
    and so does one with a written gap, unless `markers` are given.
    """
    if like is None or like.source.delimiter is None:
        return {}
    mark, raw, arrays = _decimal_mark(like), con.sql(f"FROM {like.raw}"), like.source.arrays
    # Where the mark is a guess, three digits after it could be thousands.
    is_sure = like.decimal is not None or like.source.delimiter in (",", "")
    allowed = {("", ""), (mark, ""), ("", mark if is_sure else "")}
    batches = encoded_batches(raw) if arrays is None else [arrays.columns]
    types = {}
    for name, cells in zip(
        raw.columns, profile_columns(batches, [markers] * len(raw.columns)), strict=True
    ):
        marks = {(form.mark, form.doubt) for form in cells.present.forms}
        has_written_gaps = cells.gaps.examples and not markers
        if marks and marks <= allowed and cells.are_plain("number") and not has_written_gaps:
            types[name] = "BIGINT" if marks == {("", "")} else "DOUBLE"
    return types


def _write_delimited(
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
    columns = _columns(con, rows, like)
    headers = ", ".join(_not_a_formula(literal(column.header), column, like) for column in columns)
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerows(con.sql(f"SELECT {headers}").fetchall())
    prefix = "\ufeff" * bom + line.getvalue().removesuffix("\r\n") + "\n"
    commas = delimiter != "," and _decimal_mark(like) == ","
    cells = []
    for column in columns:
        if column.type in ("varchar", "enum"):
            cells.append(_not_a_formula(f"{column.cell}::VARCHAR", column, like))
        elif column.type in ("double", "float") and commas:
            cells.append(f"replace({column.cell}::VARCHAR, '.', ',')")
        else:
            cells.append(column.cell)
    style = f"DELIMITER {literal(delimiter)}, HEADER false, PREFIX {literal(prefix)}, SUFFIX '\n'"
    copy_in_order(con, f"SELECT {', '.join(cells)} FROM {rows}", path, f"FORMAT csv, {style}")
    if path.stat().st_size == len(prefix.encode()) + 1:
        path.write_bytes(prefix.encode())  # With no rows, the suffix would be an empty line.


def _not_a_formula(text: str, column: _Column, like: Table | None) -> str:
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


def _write_xlsx(scratch: Scratch, rows: str, path: Path, like: Table | None) -> None:
    from nbsql.files.xlsx import write_sheet

    columns = _columns(scratch.con, rows, like)
    numbers = _number_types(scratch.con, like, USUAL_MISSING)

    def style(column: _Column) -> SheetColumn:
        if like and like.source.sheet and column.position is not None:
            return like.source.sheet[column.position]
        if column.position is None and column.type == "double":
            return SheetColumn("0.0%" if _PROBABILITY.fullmatch(column.name) else "General", {})
        return SheetColumn("General", {}, _decimal_mark(like) if column.name in numbers else None)

    write_sheet(scratch, rows, path, [each.header for each in columns], list(map(style, columns)))


def _write_parquet(
    con: duckdb.DuckDBPyConnection, rows: str, path: Path, like: Table | None
) -> None:
    types = _number_types(con, like)
    cells = ", ".join(
        f"replace({column.cell}, ',', '.')::{types[column.name]} AS {column.cell}"
        if column.name in types
        else column.cell
        for column in _columns(con, rows, like)
    )
    copy_in_order(con, f"SELECT {cells} FROM {rows}", path, "FORMAT parquet")
