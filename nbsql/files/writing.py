"""Write a query's rows as CSV, TSV, Parquet or xlsx, in the style of their input."""

import csv
import io
import re
import shutil
import sys
from pathlib import Path

from nbsql.cells.profile import encoded_batches, profile_columns
from nbsql.cells.source import SheetColumn, Source
from nbsql.engine.private import Connection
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
    con: Connection,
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
        writer = _Writer(scratch, query, like)
        if path is None:
            writer.delimited(draft := scratch.path(), bom=False)
            print_file(draft)
            return
        inputs = [con.sql(f"FROM {like.raw}")] if like and not like.source.is_grid else []
        with guarded(path, product, *inputs) as draft:
            if draft.suffix.lower() == ".xlsx":
                writer.xlsx(draft)
            elif draft.suffix.lower() == ".parquet":
                writer.parquet(draft)
            else:
                # A query's result has no input to show that Excel will open it.
                writer.delimited(draft, bom=writer.source.needs_bom or product is RESULT)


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


class _Writer:
    """A query's rows, and what each format takes over from the table that they came from."""

    def __init__(self, scratch: Scratch, query: str, like: Table | None) -> None:
        self.scratch, self.con, self.like = scratch, scratch.con, like
        self.source = like.source if like else Source("", "", ())
        self.decimal = (like and like.decimal) or ("," if self.source.delimiter == ";" else ".")
        self.rows = scratch.view(query)
        relation = self.con.sql(f"FROM {self.rows}")
        self.types = dict(zip(relation.columns, (each.id for each in relation.types), strict=True))
        inputs = self.con.sql(f"FROM {like.raw}").columns if like else []
        self.positions = {name: at for at, name in enumerate(inputs)}
        # The input's headers may be blank or repeated, which names in SQL cannot be.
        headers = dict(zip(inputs, self.source.headers, strict=True))
        self.headers = {name: headers.get(name, name) for name in self.types}

    def delimited(self, path: Path, bom: bool) -> None:
        delimiter = ";" if self.source.delimiter == ";" else ","
        delimiter = "\t" if path.suffix.lower() == ".tsv" else delimiter
        headers = (self._escaped(name, literal(text)) for name, text in self.headers.items())
        [header] = self.con.sql(f"SELECT {', '.join(headers)}").fetchall()
        csv.writer(line := io.StringIO(), delimiter=delimiter).writerow(header)
        prefix = "\ufeff" * bom + line.getvalue().removesuffix("\r\n") + "\n"
        cells = []
        for name, kind in self.types.items():
            cell = identifier(name)
            if kind in ("varchar", "enum"):
                cell = self._escaped(name, f"{cell}::VARCHAR")
            elif kind in ("double", "float") and self.decimal == "," and delimiter != ",":
                cell = f"replace({cell}::VARCHAR, '.', ',')"
            cells.append(cell)
        style = f"DELIMITER {literal(delimiter)}, PREFIX {literal(prefix)}, SUFFIX '\n'"
        query = f"SELECT {', '.join(cells)} FROM {self.rows}"
        copy_in_order(self.con, query, path, f"FORMAT csv, HEADER false, {style}")
        if path.stat().st_size == len(prefix.encode()) + 1:
            path.write_bytes(prefix.encode())  # With no rows, the suffix would be an empty line.

    def _escaped(self, name: str, text: str) -> str:
        """SQL that puts an apostrophe before a formula which the input did not have."""
        if name not in self.positions:
            is_formula = f"{_matches(text, _FORMULA)} AND NOT {_matches(text, _HARMLESS)}"
        elif self.source.sheet:
            is_formula = _matches(text, _CALL)
        else:
            return text
        return f"""CASE WHEN {is_formula} THEN {literal("'")} || {text} ELSE {text} END"""

    def parquet(self, path: Path) -> None:
        numbers, cells = self._number_types(), {name: identifier(name) for name in self.types}
        for name in numbers.keys() & cells:
            cells[name] = f"replace({cells[name]}, ',', '.')::{numbers[name]} AS {cells[name]}"
        query = f"SELECT {', '.join(cells.values())} FROM {self.rows}"
        copy_in_order(self.con, query, path, "FORMAT parquet")

    def xlsx(self, path: Path) -> None:
        from nbsql.files.xlsx import write_sheet

        numbers, styles = self._number_types(USUAL_MISSING), []
        for name, kind in self.types.items():
            if name in self.positions and self.source.sheet:
                styles.append(self.source.sheet[self.positions[name]])
            elif name not in self.positions and kind == "double" and _PROBABILITY.fullmatch(name):
                styles.append(SheetColumn("0.0%", {}))
            else:
                shown = "[h]:mm:ss" if kind == "interval" else "General"
                styles.append(SheetColumn(shown, {}, self.decimal if name in numbers else None))
        write_sheet(self.scratch, self.rows, path, list(self.headers.values()), styles)

    def _number_types(self, markers: tuple[str, ...] = ()) -> dict[str, str]:
        """BIGINT or DOUBLE for each column of a CSV input that is plain numbers or empty.

        CSV has no types, so these lose nothing as numbers. A column with a code in it stays text,
        and so does one with a written gap, unless `markers` are given.
        """
        if self.like is None or self.source.delimiter is None:
            return {}
        # Where the mark is a guess, three digits after it could be thousands.
        is_sure = self.like.decimal is not None or self.source.delimiter in (",", "")
        allowed = {("", ""), (self.decimal, ""), ("", self.decimal if is_sure else "")}
        raw, arrays = self.con.sql(f"FROM {self.like.raw}"), self.source.arrays
        batches = encoded_batches(raw) if arrays is None else [arrays.columns]
        profiles, types = profile_columns(batches, [markers] * len(self.positions)), {}
        for name, cells in zip(self.positions, profiles, strict=True):
            marks = {(form.mark, form.doubt) for form in cells.present.forms}
            has_written_gaps = cells.gaps.examples and not markers
            if marks and marks <= allowed and cells.are_plain("number") and not has_written_gaps:
                types[name] = "BIGINT" if marks == {("", "")} else "DOUBLE"
        return types


def _matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"
