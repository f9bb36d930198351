"""A delimited file's dialect, from DuckDB's sniffer, and its rows one by one for messages."""

import csv
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import duckdb

from nbsql.errors import FileError
from nbsql.files import limits
from nbsql.files.header import HEAD_ROWS, PREAMBLE_ROWS, named
from nbsql.files.scratch import Scratch, scan

# The delimiter of a file with one column, whose commas are part of its cells.
NO_DELIMITER = "\x1f"


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'
    escape: str = '"'


def sniff(scratch: Scratch, label: str, path: Path, wanted: Collection[str]) -> Dialect:
    """Sniff the first lines with each delimiter that they hold.

    Left to itself, the sniffer skips a header of semicolons to split `1,5;2,5` at its commas.
    """
    lines = [line.rstrip("\r\n") for line in islice(_lines(label, path), HEAD_ROWS) if line.strip()]
    sample = "\n".join(lines) + "\n"
    if sample.count('"') % 2 and len(lines) > HEAD_ROWS // 2:
        sample += '"\n'  # The sample may end inside a quoted cell.

    def names(delimiter: str) -> int:
        rows = (line.replace('"', "").split(delimiter) for line in lines[:PREAMBLE_ROWS])
        return max((named(row, wanted) for row in rows if len(row) > 1), default=0)

    scores = {delimiter: names(delimiter) for delimiter in ";\t,|" if delimiter in sample}
    best = max(scores.values(), default=0)
    if not best and len(wanted) == 1:
        alone = [line.strip().strip('"') for line in lines[:PREAMBLE_ROWS]]
        if named(alone, wanted):
            return Dialect(NO_DELIMITER)
    head = scratch.path()
    head.write_text(sample, encoding="utf-8", newline="")
    trials = [_try(scratch, head, sample, each) for each in scores if scores[each] == best]
    return min(trials, key=lambda trial: trial[0])[1] if trials else Dialect()


def _try(scratch: Scratch, head: Path, sample: str, delimiter: str) -> tuple[float, Dialect]:
    """The dialect with this delimiter, and how badly it fits: the rows that it would skip."""
    call = scan("sniff_csv", head, all_varchar=True, comment="", delim=delimiter)
    with suppress(duckdb.InvalidInputException):
        [(quote, escape, width, skipped)] = scratch.con.sql(
            f"SELECT Quote, Escape, len(Columns), SkipRows FROM {call}"
        ).fetchall()
        if width > 1:
            if delimiter == "\t" and '"' in sample and quote != '"':
                return skipped, Dialect(delimiter, "", "")
            return skipped, Dialect(delimiter, '"', "\\" if escape == "\\" else '"')
    # The rows are ragged. To say where, the likeliest delimiter is the one in most lines.
    return 2 * HEAD_ROWS - sum(delimiter in line for line in sample.split("\n")), Dialect(delimiter)


def numbered_rows(label: str, path: Path, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Each row, empty ones too, with the line that it starts on."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))
    reader = csv.reader(
        _lines(label, path),
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        escapechar="\\" if dialect.escape == "\\" else None,
        strict=True,
    )
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise FileError(
            f"{label}, line {line}: a quoted cell is not closed properly ({error}). "
            'Close it, and write a quote inside it as "".'
        ) from error


def _lines(label: str, path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        while line := file.readline(limits.ROW_BYTES):
            if len(line.encode()) >= limits.ROW_BYTES:
                raise FileError(
                    f"{label} has a line longer than the limit of {limits.ROW_BYTES:,} bytes. "
                    "Check that it is a table, with one row a line."
                )
            yield line
