"""Find the row that names the columns, below any remarks, and the row where the data starts."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile, zip_longest
from statistics import mode

from nbsql.cells.source import ReadOptions
from nbsql.engine.names import name_key
from nbsql.errors import FileError, listed
from nbsql.files import limits
from nbsql.files.grid import ColumnSample, Rows, filled, is_numeric
from nbsql.model.formats import USUAL_MISSING

Wanted = Mapping[str, Sequence[str]]
"""The `name_key` of each column that the job needs, with any values that it had in training."""

# How far down a header is looked for, and how many filled rows may stand above it.
HEAD_ROWS = 200
PREAMBLE_ROWS = 100
SUBHEADING_ROWS = 3
_SAMPLE_CELLS = 10_000
# What survey tools write below a column's name: the sort of answer, the question, or a code.
_SUBHEADING = re.compile(r"(?:Open-Ended )?Response|.+\?|\{.+\}")


@dataclass(frozen=True)
class Head:
    names: Sequence[str]
    rows: int
    """How many rows stand above the data."""
    columns: Sequence[ColumnSample]
    notes: tuple[str, ...]


def read_head(label: str, rows: Rows, wanted: Wanted, options: ReadOptions) -> Head:
    """Find the column names in a file's first rows, and skip any subheadings below them."""
    header = _find_header(label, rows, wanted, options.header_row)
    names, notes = list(rows[header]), []
    limits.check_width(label, filled(names))
    markers = {"?", "-", *USUAL_MISSING, *(options.missing or ())}
    later = range(header + 1, len(rows))
    indexes = [at for at in later if any(map(str.strip, rows[at])) and rows[at] != names]
    below = [rows[at] for at in indexes]
    if any(map(filled, rows[:header])):
        notes.append(f"Took row {header + 1} as the top of the table, and skipped what is above.")
    if options.header_row == 0:
        below, names = [names, *below], [f"column{at}" for at in range(len(names))]
        return Head(names, header, _sample_columns(names, below, markers, wanted), tuple(notes))
    if _lacks_first_name(names, below):
        names.insert(0, "")
        notes.append("The header is one cell short, so the first column was taken for row names.")
    extra = 0 if options.stray_rows == "keep" else _subheadings(names, below, markers, wanted)
    if extra:
        notes.append(
            f"Skipped {extra} more header row(s) below the column names. If they are data, pass"
            " --stray-rows keep."
        )
        names = _completed(names, below[0])
    columns = _sample_columns(names, below[extra:], markers, wanted)
    if options.header_row is None:
        _check_names(label, rows, header, names, columns, wanted)
    return Head(names, [header, *indexes][extra] + 1, columns, tuple(notes))


def _sample_columns(
    names: Sequence[str], rows: Rows, markers: Collection[str], wanted: Wanted
) -> list[ColumnSample]:
    rows = rows[: max(20, _SAMPLE_CELLS // len(names))]
    columns = zip(zip_longest(names, *rows, fillvalue=""), names, strict=False)
    return [
        ColumnSample(cells[1:], markers, wanted.get(name_key(name), ())) for cells, name in columns
    ]


def named(row: Sequence[str], wanted: Wanted) -> int:
    """How many of the wanted columns a row names."""
    return len(wanted.keys() & map(name_key, row))


def best_header(rows: Rows, wanted: Wanted) -> tuple[int, int] | None:
    """The index of the likeliest header, and how many wanted columns it names.

    That is the row which names most of them, alone or with a subheading. Among equals it is the
    first that is as wide as the table.
    """
    used = [row for row in rows if any(map(str.strip, row))]
    used = [row for row in used if not _is_comment(row)] or used
    # A remark that holds the delimiter can have any number of cells, so the later rows decide.
    length = max(map(len, used[len(used) // 2 :]), default=0)
    width = max((filled(row) for row in rows if len(row) <= length), default=0)
    candidates = list(_candidates(rows, width))
    even = (index for index in reversed(candidates) if len(rows[index]) == length)
    last_names = next((index for index in even if _could_be_names(rows, index)), -1)

    def score(index: int) -> tuple[int, int, bool, bool, bool]:
        row, lower = rows[index], rows[index + 1] if index + 1 < len(rows) else []
        alone = named(row, wanted)
        together = alone if all(row) else named(_completed(row, lower), wanted)
        is_uneven = len(row) < length or filled(row) > length
        is_remark = index < last_names and (is_uneven or _is_comment(row))
        is_title = filled(row) < width and not filled(lower)
        return together, alone, 2 * filled(row) > width, not is_remark, not is_title

    best = max(candidates, key=score, default=None)
    return None if best is None else (best, score(best)[0])


def _candidates(rows: Rows, width: int) -> Iterator[int]:
    """The rows that could be the header. A row right below a complete one is data."""
    in_table, above = False, 0
    for index, row in enumerate(rows):
        count = filled(row)
        if count and not in_table and above <= PREAMBLE_ROWS:
            yield index
        in_table = count > 0 and (in_table or (count == width and not _is_comment(row)))
        above += count > 0


def _is_comment(row: Sequence[str]) -> bool:
    """Whether a row starts with #, but not as an order number or a hashtag does."""
    return bool(re.match(r"#(?!\w)", row[0]))


def _could_be_names(rows: Rows, index: int) -> bool:
    """Whether a row is all words, none of which recurs below it."""
    columns = zip(rows[index], zip_longest(*rows[index + 1 :]), strict=False)
    return index + 1 < len(rows) and not any(
        is_numeric(cell) or (cell and cell in below) for cell, below in columns
    )


def _find_header(label: str, rows: Rows, wanted: Wanted, given: int | None) -> int:
    """The index of the header or, if --header-row is 0, of the first row of data."""
    if given:
        if given > len(rows) or not filled(rows[given - 1]):
            raise FileError(f"Row {given} of {label} is empty. Check --header-row.")
        return given - 1
    if (best := best_header(rows, wanted)) is None:
        raise FileError(f"{label} is empty. It needs a row of column names, and rows below it.")
    return best[0] if given is None else _first_data(rows)


def _first_data(rows: Rows) -> int:
    """The index of the first row that is neither empty, a title of one cell, nor a # comment."""
    used = [index for index, row in enumerate(rows) if filled(row)]
    length = mode(len(rows[index]) for index in reversed(used))
    return next(
        index
        for index in used
        if len(rows[index]) == length or (rows[index][1:] and not _is_comment(rows[index]))
    )


def _lacks_first_name(names: Sequence[str], below: Rows) -> bool:
    """Whether each row starts with a name of its own that has no heading, as R writes them."""
    longer = [row for row in below if len(row) == len(names) + 1]
    return len({row[0] for row in longer}) == len(below) > 1 and any(row[-1] for row in longer)


def _completed(names: Sequence[str], lower: Sequence[str]) -> list[str]:
    """The names, with each blank filled from the row below, as a survey names its options."""
    lower = [*lower, *[""] * len(names)][: len(names)]
    uses = Counter(map(name_key, [*names, *lower]))
    completed, question = [], ""
    for name, option in zip(names, lower, strict=True):
        if name.strip():
            completed.append(question := name)
        else:
            is_shared = option.strip() and uses[name_key(option)] > 1
            completed.append(f"{question}: {option}" if is_shared else option)
    return completed


def _subheadings(
    names: Sequence[str], below: Rows, markers: Collection[str], wanted: Wanted
) -> int:
    """How many rows of units, questions or codes stand between the names and the data."""
    if len(names) < 2 or not below:
        return 0
    # It takes two rows to show what the data is like, or one beside what a model knows.
    doubtful = list(below[: -1 if any(wanted.values()) else -2][:SUBHEADING_ROWS])
    data = below[len(doubtful) :]
    columns = _sample_columns(names, data if data[1:] else [*data, *data], markers, wanted)
    if doubtful and (options := _numbered_options(names, doubtful[0])):
        doubtful[0] = ["" if at in options else cell for at, cell in enumerate(doubtful[0])]
    found = [_is_subheading(row, columns, at > 0) for at, row in enumerate(doubtful)]
    if named(_completed(names, below[0]), wanted) > named(names, wanted):
        found[:1] = [True]
    return sum(takewhile(bool, found))


def _numbered_options(names: Sequence[str], row: Sequence[str]) -> set[int]:
    """The columns of any question that spans several, if this row numbers them as a scale."""
    starts = [at for at, name in enumerate(names) if name.strip()]
    spans = (range(start, end) for start, end in pairwise([*starts, len(names)]))
    return {at for span in spans if _is_series(row[span.start : span.stop]) for at in span}


def _is_subheading(row: Sequence[str], columns: Sequence[ColumnSample], follows_one: bool) -> bool:
    """Whether no cell belongs in its column, and some cannot be data.

    A rare category can be data, unless the row follows a subheading and has hardly any cells.
    """
    cells = [(cell, each) for cell, each in zip(map(str.strip, row), columns, strict=False) if cell]
    if not "".join(row).strip(" -–"):
        return not any(cell in each.cells for cell, each in cells)
    if any(each.fit(cell) > 0 and each.holds != "sentences" for cell, each in cells):
        return False
    odd = [cell for cell, each in cells if each.fit(cell) and each.holds != "sentences"]
    if follows_one and odd and 2 * len(cells) <= len(columns):
        return True
    if any(each.fit(cell) for cell, each in cells if each.holds == "numbers"):
        is_all_odd = all(cell in odd or cell in each.markers for cell, each in cells)
        if len(odd) > 1 or is_all_odd:
            return True
    return "Response" in odd or len(list(filter(_SUBHEADING.fullmatch, odd))) > 1


def _check_names(
    label: str,
    rows: Rows,
    header: int,
    names: Sequence[str],
    columns: Sequence[ColumnSample],
    wanted: Wanted,
) -> None:
    """Refuse a header that looks like data, or that lacks a column which another row names."""
    if _looks_like_data(names, columns, wanted):
        raise FileError(
            f"Row {header + 1} of {label} looks like data, not like column names: "
            f"{listed(names[:6])}. If the file has no header, pass --header-row 0, and call the "
            f"columns column0, column1 and so on. If these are names, --header-row {header + 1}."
        )
    for index, row in enumerate(rows[: header + 20] if wanted and not named(names, wanted) else ()):
        if found := [cell.strip() for cell in row if name_key(cell) in wanted]:
            raise FileError(
                f"{label} has no column {found[0]!r} in row {header + 1}, which holds "
                f"{listed([name for name in names if name])}. If the column names are in row "
                f"{index + 1}, pass --header-row {index + 1}; if there are none, --header-row 0."
            )


def _looks_like_data(names: Sequence[str], columns: Sequence[ColumnSample], wanted: Wanted) -> bool:
    """Whether more of the names are like the cells below them than unlike."""
    cells = list(zip(map(str.strip, names), columns, strict=True))
    numbers = [cell for cell, _ in cells if is_numeric(cell)]
    words = [(cell, each) for cell, each in cells if not is_numeric(cell)]
    for cell, each in words:
        if name_key(cell) in wanted and cell not in each.values:
            return False
        if each.fit(cell) < 0 and all(map(is_numeric, each.values)):
            return False
    if len(wanted) > 1 and named(names, wanted) == len(wanted):
        return False
    if _is_series(numbers) and not any(cell in each.values for cell, each in words):
        return False
    has_category = any(each.holds == "categories" and each.fit(cell) > 0 for cell, each in words)

    def fit(cell: str, column: ColumnSample) -> int:
        # Beside one of its own column's categories, anything but a bare word is a short text.
        is_text = column.holds == "sentences" and not (cell.isidentifier() or is_numeric(cell))
        return abs(column.fit(cell)) if has_category and is_text else column.fit(cell)

    return sum(fit(cell, each) for cell, each in cells) > (0 if numbers else 1)


def _is_series(numbers: Sequence[str]) -> bool:
    """Whether they go in even steps, as years, wavelengths and a DataFrame's 0, 1, 2 do."""
    if not all(map(str.isdecimal, numbers)):
        return False
    steps = [second - first for first, second in pairwise(map(int, numbers))]
    return len(set(steps)) == 1 and (steps[0] == 1 or (len(steps) > 1 and steps[0] != 0))
