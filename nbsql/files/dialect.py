"""A delimited file's dialect, from DuckDB's sniffer, and its rows one by one for messages."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import duckdb

from nbsql.errors import FileError
from nbsql.files import limits
from nbsql.files.header import HEAD_ROWS, name_key
from nbsql.files.scratch import Scratch, scan

# The delimiter of a file with one column, whose commas are part of its cells.
NO_DELIMITER = "\x1f"


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'
    escape: str = '"'


def sniff(scratch: Scratch, label: str, path: Path, wanted: Collection[str]) -> Dialect:
    """Sniff the first lines. Which of them to skip is not left to the sniffer, which drops rows."""
    lines = [line for line in islice(_lines(label, path), HEAD_ROWS) if line.strip()]
    if _is_one_column(lines, wanted):
        return Dialect(NO_DELIMITER)
    sample = "".join(line.rstrip("\r\n") + "\n" for line in lines)
    if sample.count('"') % 2 and len(lines) > HEAD_ROWS // 2:
        sample += '"\n'  # The sample may end inside a quoted cell.
    head = scratch.path()
    head.write_text(sample, encoding="utf-8", newline="")
    # A ragged file has no delimiter until short rows may be padded.
    for padding in (False, True):
        call = scan("sniff_csv", head, all_varchar=True, comment="", null_padding=padding)
        with suppress(duckdb.InvalidInputException):
            [(delimiter, quote, escape, width, skipped)] = scratch.con.sql(
                f"SELECT Delimiter, Quote, Escape, len(Columns), SkipRows FROM {call}"
            ).fetchall()
            if width > 1 and skipped < len(lines) - 1 + padding:
                if delimiter == "\t" and '"' in sample and quote != '"':
                    return Dialect(delimiter, "", "")
                return Dialect(delimiter, '"', "\\" if escape == "\\" else '"')
    return Dialect()


def _is_one_column(lines: list[str], wanted: Collection[str]) -> bool:
    """Whether the first line is the only wanted name, and not a title that the header repeats."""
    if not lines or list(wanted) != [name := name_key(lines[0].strip().strip('"'))]:
        return False
    following = [cell.strip('"') for line in lines[1:4] for cell in re.split(r"[,;\t|\r\n]", line)]
    return name not in map(name_key, following)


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
            if len(line) == limits.ROW_BYTES:
                raise FileError(
                    f"{label} has a line longer than the limit of {limits.ROW_BYTES:,} bytes. "
                    "Check that it is a table, with one row a line."
                )
            yield line
