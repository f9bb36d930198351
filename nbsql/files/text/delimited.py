"""CSV and TSV, parsed once into columns of text.

Arrow is quick, but passes over bad quotes and cannot name a line. So a file that is not
perfectly regular is first written again by Python's reader, which is strict.
"""

import csv
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nbsql.cells.options import ReadOptions
from nbsql.cells.source import Source
from nbsql.engine.arrays import flags
from nbsql.engine.scratch import Scratch
from nbsql.errors import FileError
from nbsql.files import limits
from nbsql.files.layout.grid import MOST_BREAKS, Grid
from nbsql.files.layout.header import HEAD_ROWS, filled, read_head
from nbsql.files.layout.stray_rows import without_strays
from nbsql.files.text.dialect import NO_DELIMITER, Punctuation, lines_of, numbered_rows, sniff

_BLOCK = 1 << 24


def read_delimited(
    scratch: Scratch, label: str, path: Path, options: ReadOptions, wanted: Collection[str]
) -> Source:
    marks = sniff(label, path, wanted)
    first = list(islice(numbered_rows(label, path, marks), HEAD_ROWS + (options.header_row or 0)))
    head = read_head(label, [row for _, row in first], wanted, options)
    width = len(head.names)
    limits.check_width(label, width)

    def below() -> Iterator[tuple[int, list[str]]]:
        return islice(numbered_rows(label, path, marks), head.rows, None)

    def place(row: int, column: int) -> str:
        # In a single column, `""` is a row with an empty cell.
        lines = (line for line, cells in below() if filled(cells) or (cells and width == 1))
        return f"line {next(islice(lines, row, None))}"

    grid = None
    if len(first) > head.rows and not marks.backslashes and not marks.padded:
        above = "".join(islice(lines_of(label, path), first[head.rows][0] - 1))
        with suppress(pa.ArrowInvalid):
            grid = _regular_grid(scratch, path, len(above.encode()), marks, width)
    grid = grid or grid_of(
        scratch, _even_rows(label, below(), head.names, options.footer or 0), width
    )
    source = Source(
        label,
        "",
        (),
        place=place,
        delimiter="" if marks.delimiter == NO_DELIMITER or width == 1 else marks.delimiter,
    )
    return without_strays(source, grid, head, options)


def grid_of(scratch: Scratch, rows: Iterable[Sequence[str]], width: int) -> Grid:
    """The grid of rows that all have this width."""
    path = scratch.path()
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
        file.write("\n")  # Arrow refuses an empty file.
    return _parse(scratch, path, 0, Punctuation(), width, limits.ROW_BYTES)


def _regular_grid(
    scratch: Scratch, path: Path, start: int, marks: Punctuation, width: int
) -> Grid | None:
    """The rows from this byte on, if each quote opens a cell, closes one, or is doubled."""
    is_edge = np.zeros(256, bool)
    is_edge[list(f'{marks.delimiter}"\r\n'.encode())] = True
    quotes = 0
    with path.open("rb") as file:
        start += 3 * (file.read(3) == b"\xef\xbb\xbf")
        file.seek(start)
        while marks.quotes and (block := file.read(_BLOCK)):
            if b'"' in block:
                text = np.frombuffer(b"\n" + block + b"\n", np.uint8)
                places = np.flatnonzero(text == ord('"'))
                opening, closing = places[quotes % 2 :: 2], places[1 - quotes % 2 :: 2]
                if not (is_edge[text[opening - 1]].all() and is_edge[text[closing + 1]].all()):
                    return None
                quotes += len(places)
    if quotes % 2:
        return None
    return _parse(scratch, path, start, replace(marks, quotes=quotes > 0), width, _BLOCK)


def _parse(
    scratch: Scratch, path: Path, start: int, marks: Punctuation, width: int, block: int
) -> Grid:
    schema = pa.schema((f"c{at}", pa.string()) for at in range(width))
    options = (
        pyarrow.csv.ReadOptions(column_names=schema.names, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=marks.delimiter,
            quote_char='"' if marks.quotes else False,
            newlines_in_values=marks.quotes,
            ignore_empty_lines=width == 1,
        ),
        pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
    )
    breaks: list[int] = []
    with pa.OSFile(str(path)) as file:
        file.seek(start)
        if file.size() <= limits.IN_MEMORY_BYTES:
            batches = _filled(pyarrow.csv.read_csv(file, *options).to_batches(), breaks)
            return Grid(scratch, schema, pa.Table.from_batches(batches, schema), breaks)
        return Grid(scratch, schema, _filled(pyarrow.csv.open_csv(file, *options), breaks), breaks)


def _filled(batches: Iterable[pa.RecordBatch], breaks: list[int]) -> Iterator[pa.RecordBatch]:
    """Without the rows that are only delimiters and spaces. Notes in `breaks` where they were.

    Only a batch that has such a row is copied, so an empty last line costs little.
    """
    done = 0
    for rows in batches:
        if (empty := _empty(rows)) is not None:
            places = np.flatnonzero(flags(empty))
            found = np.unique(done + places - np.arange(len(places)))
            breaks += found[: MOST_BREAKS - len(breaks)].tolist()
            rows = rows.filter(pc.invert(empty))
        done += len(rows)
        yield rows


def _empty(rows: pa.RecordBatch) -> pa.Array | None:
    """Which rows are empty, or None if none is."""
    empty = None
    for cells in rows.columns:
        blank = pc.or_kleene(cells.is_null(), pc.utf8_is_space(cells))
        empty = blank if empty is None else pc.and_(empty, blank)
        if rows.num_columns == 1 or not pc.any(empty).as_py():
            return None
    return empty


def _even_rows(
    label: str, rows: Iterable[tuple[int, list[str]]], names: Sequence[str], footer: int
) -> Iterator[list[str]]:
    """The rows, empty or as wide as the header. A ragged one is refused, but in the footer."""
    width = len(names)
    named = max(index for index, name in enumerate(names) if name.strip()) + 1
    ragged: deque[tuple[int, int, int]] = deque()
    index = -1
    for line, row in rows:
        if not filled(row):
            yield row[:1] if width == 1 else []
            continue
        index += 1
        if len(row) != width:
            if len(row) < named or filled(row[width:]):
                ragged.append((index, line, len(row)))
            row = (row + [""] * width)[:width]
        if ragged and ragged[0][0] <= index - footer:
            _, line, cells = ragged[0]
            raise FileError(
                f"{label}, line {line}: {cells} cell(s) under {named} column name(s). "
                "Correct the line, and quote any cell that holds the delimiter. For notes below "
                "the table pass --footer; if the names are in another row, --header-row."
            )
        yield row
