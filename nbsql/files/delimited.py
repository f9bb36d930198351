"""CSV and TSV, parsed once into columns of text.

Arrow is quick, but passes over bad quotes and cannot name a line. So a file that is not
perfectly regular is first written again by Python's reader, which is strict.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nbsql.cells.source import ReadOptions, Source
from nbsql.engine.arrays import flags
from nbsql.engine.scratch import Scratch
from nbsql.errors import FileError
from nbsql.files import limits
from nbsql.files.grid import MOST_BREAKS, ColumnSample, Grid, filled, is_numeric
from nbsql.files.header import HEAD_ROWS, PREAMBLE_ROWS, Head, Wanted, named, read_head
from nbsql.files.stray_rows import without_strays

NumberedRows = Iterator[tuple[int, list[str]]]
"""Rows, each with the number of the line that it starts on."""

# The delimiter of a file with one column, whose commas are part of its cells.
_NO_DELIMITER = "\x1f"
_QUOTED_TSV = re.compile(r'(?:(?:"(?:\\"(?![\t\r\n])|[^"]|"")*+"|[^\t"]*+)(?:\t|[\r\n]*\Z))++')
# Arrow parses a third quicker in blocks of this size than in larger ones.
_BLOCK = 1 << 22


@dataclass(frozen=True)
class _Dialect:
    delimiter: str = ","
    quotes: bool = True
    """False if a quote is a character like any other."""
    backslashes: bool = False
    r"""A quote in a quoted cell is `\"`."""
    padded: bool = False
    """There are spaces between delimiters and quotes."""


def read_delimited(
    scratch: Scratch, label: str, path: Path, options: ReadOptions, wanted: Wanted
) -> Source:
    """Find the delimiter and the header of a UTF-8 file, and parse the rows below the header."""
    dialect = _sniff(label, path, wanted)
    first = list(islice(_rows(label, path, dialect), HEAD_ROWS + (options.header_row or 0)))
    head = read_head(label, [row for _, row in first], wanted, options)
    limits.check_width(label, width := len(head.names))

    def below() -> NumberedRows:
        return islice(_rows(label, path, dialect), head.rows, None)

    def locate(row: int, column: int) -> str:
        # In a single column, `""` is a row with an empty cell.
        lines = (line for line, cells in below() if filled(cells) or (cells and width == 1))
        return f"line {next(islice(lines, row, None))}"

    grid = None
    notes: tuple[str, ...] = ()
    if len(first) > head.rows and not dialect.backslashes and not dialect.padded:
        above = "".join(islice(lines_of(label, path), first[head.rows][0] - 1))
        with suppress(pa.ArrowInvalid):
            grid = _regular_grid(scratch, path, len(above.encode()), dialect, width)
    if grid is None:
        ragged = _RaggedRows(head, [row for _, row in first[head.rows :]], dialect)
        grid = grid_of(scratch, ragged.evened(below()), width)
        notes = ragged.check(label, options.footer or 0)
    delimiter = "" if dialect.delimiter == _NO_DELIMITER or width == 1 else dialect.delimiter
    source = Source(label, "", (), locate=locate, notes=notes, delimiter=delimiter)
    return without_strays(source, grid, head, options)


def _sniff(label: str, path: Path, wanted: Wanted) -> _Dialect:
    lines = [line for line in islice(lines_of(label, path), HEAD_ROWS) if line.strip()]
    delimiter = _delimiter(lines, wanted) if lines else ","
    if delimiter == "\t" and _has_stray_quotes(label, path, lines):
        return _Dialect(delimiter, quotes=False)
    sample, mark = "".join(lines), re.escape(delimiter)
    return _Dialect(
        delimiter,
        backslashes=bool(re.search(rf'\\"[^"\r\n{mark}]', sample)),
        padded=delimiter == " " or bool(re.search(rf'{mark} +"[^"]', sample)),
    )


def _delimiter(lines: list[str], wanted: Wanted) -> str:
    """The delimiter that reveals most of the wanted columns, and then splits most rows evenly.

    Spaces win a tie only where they line numbers up.
    """
    is_aligned = all(re.search(r"\d\.?  +[-.\d]", line) for line in lines[-2:])
    comments = next((at for at, line in enumerate(lines) if not line.startswith("#")), 0)

    def score(delimiter: str) -> tuple[int, int, bool]:
        quoting: Any = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
        bare = (line.replace('\\"', "") for line in lines)
        trimmed = map(_spaced, bare) if delimiter == " " else bare
        rows = list(
            csv.reader(trimmed, delimiter=delimiter, quoting=quoting, skipinitialspace=True)
        )
        names, header = _naming_row(rows, wanted)
        rows = rows[header if names else comments :] or rows
        alike = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        if delimiter != " ":
            return names, alike, False
        # Spaces are in any text, so they must split every row alike, and not into mere words.
        is_table = names or lines[comments].startswith('"') or any(map(is_numeric, rows[-1]))
        even = len(set(map(len, rows[1:]))) == 1 and len(rows[-1]) - len(rows[0]) in (0, 1)
        return (names, alike, is_aligned) if is_table and even and rows[0][1:] else (0, 0, False)

    # A delimiter that does not occur is not worth a pass over a wide table's lines.
    scores = {mark: score(mark) for mark in ";\t,| " if any(mark in line for line in lines)}
    best = max(scores, key=scores.__getitem__, default=",")
    names, alike, _ = scores.get(best, (0, 0, False))
    alone = [line.strip().strip('"') for line in lines[:PREAMBLE_ROWS]]
    if not names and len(wanted) == 1 and named(alone, wanted):
        return _NO_DELIMITER
    return best if alike else ","


def _naming_row(rows: list[list[str]], wanted: Wanted) -> tuple[int, int]:
    """The most wanted columns that a row of several cells names, and that row's index."""
    best = (0, False, 0)
    for index, row in enumerate(rows[:PREAMBLE_ROWS] if wanted else ()):
        names = named([cell.strip('"') for cell in row], wanted) if len(row) > 1 else 0
        best = max(best, (names, len(row) == len(rows[-1]), -index))
        if best[:2] == (len(wanted), True):
            break
    return best[0], -best[2]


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


def _rows(label: str, path: Path, dialect: _Dialect) -> NumberedRows:
    """Every row, empty ones too, by Python's reader."""
    lines, mark = lines_of(label, path), re.escape(dialect.delimiter)
    if dialect.delimiter == " ":
        lines = map(_spaced, lines)
    if dialect.backslashes:
        lines = (re.sub(rf'\\"(?![\r\n]|{mark}"|$)', '""', line) for line in lines)
    if dialect.quotes:
        # Spaces and tabs between a closing quote and the delimiter are no part of the cell.
        closing = rf'"(?:(?<=[^"{mark}]")|(?<={mark}"")|(?<=^""))'
        padding = re.compile(rf"{closing}(?:(?!{mark})[ \t])+(?={mark}|\s*$)")
        lines = (padding.sub('"', line) for line in lines)
    reader = csv.reader(
        lines,
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_MINIMAL if dialect.quotes else csv.QUOTE_NONE,
        skipinitialspace=dialect.padded,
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


class _RaggedRows:
    """Makes rows as wide as the header, and then judges those that were not.

    Some programs leave out a row's empty last cells. Short rows are accepted if there are
    several, and none seems to have lost a cell from its middle.
    """

    def __init__(self, head: Head, first: Sequence[Sequence[str]], dialect: _Dialect) -> None:
        self._width = len(head.names)
        self._named = max(at for at, name in enumerate(head.names) if name.strip()) + 1
        complete = [row for row in first if len(row) >= self._named]
        self._columns = cache(lambda at: ColumnSample([row[at] for row in complete]))
        # Between spaces an empty cell leaves no trace, wherever it is.
        self._may_be_short = dialect.delimiter != " "
        self._height, self._last_complete = 0, -1
        # The index, line and length of the first rows that are short, and of one that is wrong.
        self._short: list[tuple[int, int, int]] = []
        self._wrong: list[tuple[int, int, int]] = []

    def evened(self, rows: NumberedRows) -> Iterator[list[str]]:
        for line, row in rows:
            if not any(map(str.strip, row)):
                yield row[:1] if self._width == 1 else []
                continue
            if len(row) >= self._named and not filled(row[self._width :]):
                self._last_complete = self._height
            elif len(found := self._short if self._is_cut_short(row) else self._wrong) < 2:
                found.append((self._height, line, len(row)))
            self._height += 1
            yield row if len(row) == self._width else (row + [""] * self._width)[: self._width]

    def _is_cut_short(self, row: Sequence[str]) -> bool:
        """Whether the row is short, and its last cell does not belong in the last column."""
        if not (self._may_be_short and 1 < len(row) < self._named):
            return False
        own, last = self._columns(len(row) - 1), self._columns(self._named - 1)
        return not last.fit(row[-1]) > 0 >= own.fit(row[-1])

    def check(self, label: str, footer: int) -> tuple[str, ...]:
        """Refuse the first ragged row above the footer, or return a note on any short ones."""
        end = self._height - footer
        short = [each for each in self._short if each[0] < end]
        wrong = [each for each in self._wrong if each[0] < end]
        # A single short row is damage, and short rows that only end the table are notes.
        is_habit = len(short) > 1 and short[0][0] < self._last_complete
        if short and not is_habit and self._last_complete >= 0:
            wrong += short
        if wrong:
            _, line, cells = min(wrong)
            raise FileError(
                f"{label}, line {line}: {cells} cell(s) under {self._named} column name(s). "
                "Correct the line, and quote any cell that holds the delimiter. For notes below "
                "the table pass --footer; if the names are in another row, --header-row."
            )
        note = "Took the last cells of short rows, such as line {}, to be blank."
        return tuple(note.format(line) for _, line, _ in short[:1])


def grid_of(scratch: Scratch, rows: Iterable[Sequence[str]], width: int) -> Grid:
    """The grid of rows that all have this width."""
    path = scratch.path()
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
        file.write("\n")  # Arrow refuses an empty file.
    return _parse(scratch, path, 0, _Dialect(), width, limits.ROW_BYTES)


def _regular_grid(
    scratch: Scratch, path: Path, start: int, dialect: _Dialect, width: int
) -> Grid | None:
    """The rows from byte `start` on, or None if a quote is neither doubled nor at a cell's edge."""
    is_edge = np.zeros(256, bool)
    is_edge[list(f'{dialect.delimiter}"\r\n'.encode())] = True
    quotes = 0
    with path.open("rb") as file:
        start += 3 * (file.read(3) == b"\xef\xbb\xbf")
        file.seek(start)
        while dialect.quotes and (block := file.read(_BLOCK)):
            if b'"' in block:
                text = np.frombuffer(b"\n" + block + b"\n", np.uint8)
                indexes = np.flatnonzero(text == ord('"'))
                opening, closing = indexes[quotes % 2 :: 2], indexes[1 - quotes % 2 :: 2]
                if not (is_edge[text[opening - 1]].all() and is_edge[text[closing + 1]].all()):
                    return None
                quotes += len(indexes)
    if quotes % 2:
        return None
    return _parse(scratch, path, start, replace(dialect, quotes=quotes > 0), width, _BLOCK)


def _parse(
    scratch: Scratch, path: Path, start: int, dialect: _Dialect, width: int, block: int
) -> Grid:
    schema = pa.schema((f"c{at}", pa.string()) for at in range(width))
    options = (
        pyarrow.csv.ReadOptions(column_names=schema.names, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char='"' if dialect.quotes else False,
            newlines_in_values=dialect.quotes,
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
    """The batches without their empty rows, whose positions are added to `breaks`.

    Only a batch that has such a row is copied, so an empty last line costs little.
    """
    done = 0
    for rows in batches:
        if (empty := _empty(rows)) is not None:
            indexes = np.flatnonzero(flags(empty))
            found = np.unique(done + indexes - np.arange(len(indexes)))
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
