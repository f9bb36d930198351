"""How a delimited file is written, and its rows one by one."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from nbsql.errors import FileError
from nbsql.files import limits
from nbsql.files.layout.header import HEAD_ROWS, PREAMBLE_ROWS, named
from nbsql.files.layout.profiles import is_figure

# The delimiter of a file with one column, whose commas are part of its cells.
NO_DELIMITER = "\x1f"
_QUOTED_TSV = re.compile(r'(?:(?:"(?:\\"(?![\t\r\n])|[^"]|"")*+"|[^\t"]*+)(?:\t|[\r\n]*\Z))++')


@dataclass(frozen=True)
class Punctuation:
    delimiter: str = ","
    quotes: bool = True
    """False if a quote is a character like any other."""
    backslashes: bool = False
    r"""A quote in a quoted cell is `\"`."""
    padded: bool = False
    """There are spaces between delimiters and quotes."""


def sniff(label: str, path: Path, wanted: Collection[str]) -> Punctuation:
    lines = [line for line in islice(lines_of(label, path), HEAD_ROWS) if line.strip()]
    if "\0" in "".join(lines[:1]):
        raise FileError(f"{label} is not a table in text. Save it as CSV, or pass --encoding.")
    delimiter = _delimiter(lines, wanted)
    if delimiter == "\t" and _has_stray_quotes(label, path, lines):
        return Punctuation(delimiter, quotes=False)
    sample, mark = "".join(lines), re.escape(delimiter)
    return Punctuation(
        delimiter,
        backslashes=bool(re.search(rf'\\"[^"\r\n{mark}]', sample)),
        padded=delimiter == " " or bool(re.search(rf'{mark} +"[^"]|[^"]" +{mark}', sample)),
    )


def _delimiter(lines: list[str], wanted: Collection[str]) -> str:
    """The one that shows most of the wanted names, and then the one that splits most rows alike.

    Spaces win a tie only where they line numbers up.
    """
    if not lines:
        return ","
    is_aligned = all(re.search(r"\d\.?  +[-.\d]", line) for line in lines[-2:])

    def promise(delimiter: str) -> tuple[int, int, bool]:
        spaces = delimiter == " "
        quoting: Any = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
        bare = (line.replace('\\"', "") for line in lines)
        trimmed = map(_spaced, bare) if spaces else bare
        rows = list(
            csv.reader(trimmed, delimiter=delimiter, quoting=quoting, skipinitialspace=True)
        )
        widths = Counter(len(row) for row in rows if len(row) > 1)
        alike = max(widths.values(), default=0)
        tops = ([cell.strip('"') for cell in row] for row in rows[:PREAMBLE_ROWS] if len(row) > 1)
        names = max((named(row, wanted) for row in tops), default=0)
        if not spaces:
            return names, alike, False
        # Spaces are in any text, so they must split every row alike, and not into mere words.
        is_table = names or lines[0].startswith('"') or any(map(is_figure, rows[-1]))
        even = len(set(map(len, rows[1:]))) == 1 and len(rows[-1]) - len(rows[0]) in (0, 1)
        return (names, alike, is_aligned) if is_table and even and rows[0][1:] else (0, 0, False)

    scores = {delimiter: promise(delimiter) for delimiter in ";\t,| "}
    best = max(scores, key=scores.__getitem__)
    names, alike, _ = scores[best]
    alone = [line.strip().strip('"') for line in lines[:PREAMBLE_ROWS]]
    if not names and len(wanted) == 1 and named(alone, wanted):
        return NO_DELIMITER
    return best if alike else ","


def _spaced(line: str) -> str:
    """A line whose cells are set apart by any run of spaces and tabs."""
    return line.replace("\t", " ").strip() + "\n"


def _has_stray_quotes(label: str, path: Path, first: list[str]) -> bool:
    """Whether a TSV file's odd quotes stand in whole rows, not around cells of several lines."""
    [(tabs, _)] = Counter(line.count("\t") for line in first if "\t" in line).most_common(1)
    odd = (
        line for line in lines_of(label, path) if '"' in line and not _QUOTED_TSV.fullmatch(line)
    )
    return sum(1 if line.count("\t") == tabs else -1 for line in odd) > 0


def numbered_rows(label: str, path: Path, marks: Punctuation) -> Iterator[tuple[int, list[str]]]:
    """Each row, empty ones too, with the line that it starts on."""
    lines, mark = lines_of(label, path), re.escape(marks.delimiter)
    if marks.delimiter == " ":
        lines = map(_spaced, lines)
    if marks.backslashes:
        lines = (re.sub(rf'\\"(?![\r\n]|{mark}"|$)', '""', line) for line in lines)
    if marks.padded:
        lines = (re.sub(rf'(?<=[^"]") +(?={mark}|\s*$)', "", line) for line in lines)
    reader = csv.reader(
        lines,
        delimiter=marks.delimiter,
        quoting=csv.QUOTE_MINIMAL if marks.quotes else csv.QUOTE_NONE,
        skipinitialspace=marks.padded,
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


def lines_of(label: str, path: Path) -> Iterator[str]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))
    with path.open(encoding="utf-8-sig", newline="") as file:
        while line := file.readline(limits.ROW_BYTES):
            if 4 * len(line) >= limits.ROW_BYTES and len(line.encode()) >= limits.ROW_BYTES:
                raise FileError(
                    f"{label} has a line longer than the limit of {limits.ROW_BYTES:,} bytes. "
                    "Check that it is a table, with one row a line."
                )
            yield line
