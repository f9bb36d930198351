"""CSV and TSV. One pass parses the file into a temporary Parquet file of text.

Everything after that reads single columns of it, in constant memory.
"""

import csv
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import duckdb

from nbsql.errors import FileError
from nbsql.files import limits
from nbsql.files.dialect import NO_DELIMITER, Dialect, numbered_rows, sniff
from nbsql.files.header import HEAD_ROWS, filled, find_header, title_notes
from nbsql.files.options import ReadOptions
from nbsql.files.scratch import Scratch, scan
from nbsql.files.source import Source

# Keeping rows in order holds many buffers at once, so they are small unless a row needs more.
_USUAL_ROW_BYTES = 2_000_000


@dataclass(frozen=True)
class _Layout:
    label: str
    path: Path
    dialect: Dialect
    skip: int
    """The rows down to and including the header."""
    headers: list[str]

    def body(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that hold data. In a single column, `""` is a row with an empty cell."""
        for line, row in islice(
            numbered_rows(self.label, self.path, self.dialect), self.skip, None
        ):
            if filled(row) or (row and len(self.headers) == 1):
                yield line, row


def read_delimited(
    scratch: Scratch, label: str, path: Path, options: ReadOptions, wanted: Collection[str]
) -> Source:
    dialect = sniff(scratch, label, path, wanted)
    first = islice(numbered_rows(label, path, dialect), max(HEAD_ROWS, options.header_row or 0))
    head = [row for _, row in first]
    header = find_header(label, head, wanted, options.header_row)
    # Python's reader leaves the quotes on a name that follows a space.
    headers = [name[2:-1] if name[:2] + name[-1:] == ' ""' else name for name in head[header]]
    limits.check_width(label, len(headers))
    layout = _Layout(label, path, dialect, header + 1, headers)
    cells = _parse(scratch, layout, options.footer or 0)
    kept = [
        index
        for index, name in enumerate(headers)
        if name.strip()
        or scratch.con.sql(f"SELECT 1 FROM {cells} WHERE trim(c{index}) <> '' LIMIT 1").fetchall()
    ]
    select = f"SELECT {', '.join(f'c{index}' for index in kept)} FROM {cells}"
    return Source(
        label,
        scratch.view(select),
        tuple(headers[index] for index in kept),
        place=lambda row, column: f"line {next(islice(layout.body(), row, None))[0]}",
        notes=title_notes(head, header),
        last_row=scratch.view(f"{select} WHERE row = {scratch.count(cells) - 1}"),
        delimiter=""
        if dialect.delimiter == NO_DELIMITER or len(headers) == 1
        else dialect.delimiter,
    )


def _parse(scratch: Scratch, layout: _Layout, footer: int) -> str:
    """Return a view of the cells, as c0, c1 and so on, and of `row`, their index."""
    if _suits_duckdb(layout):
        with suppress(duckdb.InvalidInputException, duckdb.NotImplementedException):
            return _spool(scratch, layout, footer, _USUAL_ROW_BYTES)
    tidy = replace(layout, path=scratch.path(), dialect=Dialect(), skip=0)
    with tidy.path.open("w", encoding="utf-8", newline="") as file:
        # An empty first line shows DuckDB the line ending before any cell can mislead it.
        file.write("\r\n")
        csv.writer(file).writerows(_even_rows(layout, footer))
    return _spool(scratch, tidy, 0, limits.ROW_BYTES)


def _suits_duckdb(layout: _Layout) -> bool:
    """Rule out the kinds of file from which DuckDB's reader loses rows without an error."""
    # While it skips to the data, it takes the first line break, even in a cell, for the only kind.
    above = islice(numbered_rows(layout.label, layout.path, layout.dialect), layout.skip)
    if any("\n" in cell or "\r" in cell for _, row in above for cell in row):
        return False
    with layout.path.open(encoding="utf-8", newline="") as text:
        if len({line[len(line.rstrip("\r\n")) :] for line in islice(text, layout.skip)}) > 1:
            return False
    # It drops a last line that is longer than its buffers.
    size = _USUAL_ROW_BYTES // 2
    with layout.path.open("rb") as file:
        blocks = iter(lambda: file.read(size), b"")
        return all(b"\n" in block or b"\r" in block or len(block) < size for block in blocks)


def _spool(scratch: Scratch, layout: _Layout, footer: int, row_bytes: int) -> str:
    names = [f"c{index}" for index in range(len(layout.headers))]
    call = scan(
        "read_csv",
        layout.path,
        dict.fromkeys(names, "VARCHAR"),
        auto_detect=False,
        header=False,
        compression="none",
        skip=layout.skip,
        delim=layout.dialect.delimiter,
        quote=layout.dialect.quote,
        escape=layout.dialect.escape,
        allow_quoted_nulls=len(names) > 1,
        max_line_size=row_bytes,
        buffer_size=row_bytes,
    )
    any_cell = f"regexp_matches(concat({', '.join(names)}), '[^\\s\\pZ]')"
    has_data = f"CASE WHEN c0 BETWEEN '!' AND '~' THEN true ELSE {any_cell} END"
    spool = scratch.spool(f"FROM {call} WHERE {has_data if len(names) > 1 else 'c0 IS NOT NULL'}")
    cut = f" WHERE file_row_number < {scratch.count(spool) - footer}" if footer else ""
    return scratch.view(f"SELECT *, file_row_number AS row FROM {spool}{cut}")


def _even_rows(layout: _Layout, footer: int) -> Iterator[list[str]]:
    """The rows of a file that DuckDB cannot take as it is. A ragged one is refused."""
    width = len(layout.headers)
    named = max(index for index, name in enumerate(layout.headers) if name.strip()) + 1
    waiting: deque[tuple[int, list[str]]] = deque()
    for numbered in layout.body():
        waiting.append(numbered)
        if len(waiting) > footer:
            line, row = waiting.popleft()
            if len(row) < named or filled(row[width:]):
                raise FileError(
                    f"{layout.label}, line {line}: {len(row)} cell(s) under {named} column "
                    f"name(s). Correct the line, and quote any cell that holds the delimiter. "
                    "For notes below the table pass --footer; if the names are not in row "
                    f"{layout.skip}, --header-row."
                )
            yield (row + [""] * width)[:width]
