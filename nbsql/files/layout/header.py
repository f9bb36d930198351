"""Find the row that names the columns, below any title, and the row where the data starts."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from statistics import mode

from nbsql.cells.options import ReadOptions
from nbsql.engine.names import name_key
from nbsql.errors import FileError, listed
from nbsql.files import limits
from nbsql.files.layout.profiles import Profile, Rows, is_figure, profiles
from nbsql.model.formats import USUAL_MISSING

# How far down a header is looked for, and how many filled rows may stand above it.
HEAD_ROWS = 200
PREAMBLE_ROWS = 20
_EXTRA_HEADERS = 3
# What survey tools write below a column's name: the sort of answer, the question, or a code.
_SUBHEADING = re.compile(r"(?:Open-Ended )?Response|.+\?|\{.+\}")


@dataclass(frozen=True)
class Head:
    names: Sequence[str]
    rows: int
    """How many rows stand above the data."""
    profiles: Sequence[Profile]
    notes: tuple[str, ...]


def filled(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def named(row: Sequence[str], wanted: Collection[str]) -> int:
    """How many of the wanted columns, given as keys, a row names."""
    return len(set(map(name_key, row)).intersection(wanted))


def read_head(label: str, rows: Rows, wanted: Collection[str], options: ReadOptions) -> Head:
    """Make sense of a file's first rows."""
    header = _find_header(label, rows, wanted, options.header_row)
    top = list(rows[header])
    limits.check_width(label, filled(top))
    markers = {"?", "-", *USUAL_MISSING, *(options.missing or ())}
    places = [at for at in range(header + 1, len(rows)) if filled(rows[at]) and rows[at] != top]
    below = [rows[at] for at in places]
    notes = []
    if any(map(filled, rows[:header])):
        notes.append(f"Took row {header + 1} as the top of the table, and skipped what is above.")
    if options.header_row == 0:
        names = [f"column{at}" for at in range(len(top))]
        return Head(names, header, profiles([top, *below], len(top), markers), tuple(notes))
    if _lacks_first_name(top, below):
        top.insert(0, "")
        notes.append("The header is one cell short, so the first column was taken for row names.")
    extra = 0 if options.stray_rows == "keep" else _extra_headers(top, below, markers)
    columns = profiles(below[extra:], len(top), markers)
    if options.header_row is None:
        _check_names(label, rows, header, top, columns, wanted)
    if not extra:
        return Head(top, header + 1, columns, tuple(notes))
    notes.append(
        f"Skipped {extra} more header row(s) below the column names. If they are data, pass"
        " --stray-rows keep."
    )
    return Head(_completed(top, below[0]), places[extra - 1] + 1, columns, tuple(notes))


def _completed(top: Sequence[str], lower: Sequence[str]) -> list[str]:
    """The names. A survey heads the first of a question's columns, and names the others below."""
    lower = [*lower, *[""] * len(top)][: len(top)]
    uses = Counter(map(name_key, [*top, *lower]))
    names, question = [], ""
    for name, part in zip(top, lower, strict=True):
        if name.strip():
            names.append(question := name)
        else:
            is_shared = part.strip() and uses[name_key(part)] > 1
            names.append(f"{question}: {part}" if is_shared else part)
    return names


def likeliest_header(rows: Rows, wanted: Collection[str]) -> int | None:
    """The index of the row that names most wanted columns, or else of the first wide one."""
    width = max(map(filled, rows), default=0)

    def promise(index: int) -> tuple[int, bool, bool]:
        count = filled(rows[index])
        stands_alone = count < width and not any(map(filled, rows[index + 1 : index + 2]))
        return named(rows[index], wanted), 2 * count > width, not stands_alone

    return max(_candidates(rows, width), key=promise, default=None)


def _candidates(rows: Rows, width: int) -> Iterator[int]:
    """Rows that could be the header: a row right below a complete one is data."""
    in_table, above = False, 0
    for index, row in enumerate(rows):
        count = filled(row)
        if count and not in_table and above <= PREAMBLE_ROWS:
            yield index
        in_table = count > 0 and (in_table or count == width)
        above += count > 0


def _find_header(label: str, rows: Rows, wanted: Collection[str], given: int | None) -> int:
    """The index of the header or, if --header-row is 0, of the first row of data."""
    if given:
        if given > len(rows) or not filled(rows[given - 1]):
            raise FileError(f"Row {given} of {label} is empty. Check --header-row.")
        return given - 1
    header = _first_data(rows) if given == 0 else likeliest_header(rows, wanted)
    if header is None:
        raise FileError(f"{label} is empty. It needs a row of column names, and rows below it.")
    return header


def _first_data(rows: Rows) -> int | None:
    """The first row with cells, but for a title that no delimiter splits as it does the rest."""
    used = [index for index, row in enumerate(rows) if filled(row)]
    is_wide = bool(used) and mode(len(rows[index]) for index in reversed(used)) > 1
    return next((index for index in used if len(rows[index]) > 1 or not is_wide), None)


def _lacks_first_name(top: Sequence[str], below: Rows) -> bool:
    """Whether each row starts with a name of its own that has no heading, as R writes them."""
    whole = [row for row in below if len(row) == len(top) + 1]
    names = {row[0] for row in whole}
    return len(names) == len(below) > 1 and any(row[-1] for row in whole)


def _extra_headers(top: Sequence[str], below: Rows, markers: Collection[str]) -> int:
    """How many rows of units, questions or codes stand between the names and the data."""
    doubtful = list(below[:-2][:_EXTRA_HEADERS]) if len(top) > 1 else []
    columns = profiles(below[min(len(doubtful), len(below) // 2) :], len(top), markers)
    if doubtful and (options := _numbered_options(top, doubtful[0])):
        doubtful[0] = ["" if at in options else cell for at, cell in enumerate(doubtful[0])]
    headings = (_is_heading(row, columns, at > 0) for at, row in enumerate(doubtful))
    return sum(takewhile(bool, headings))


def _numbered_options(top: Sequence[str], row: Sequence[str]) -> set[int]:
    """The columns of any question that spans several, if this row numbers them as a scale."""
    starts = [at for at, name in enumerate(top) if name.strip()]
    spans = (range(start, end) for start, end in pairwise([*starts, len(top)]))
    return {at for span in spans if _is_series(row[span.start : span.stop]) for at in span}


def _is_heading(row: Sequence[str], columns: Sequence[Profile], follows_one: bool) -> bool:
    """Whether no cell belongs in its column, and some cannot be data.

    A rare category can, unless the row follows another heading and has hardly any cells.
    """
    cells = [(cell, each) for cell, each in zip(map(str.strip, row), columns, strict=False) if cell]
    if not "".join(row).strip(" -–"):
        return not any(cell in each.cells for cell, each in cells)
    judged = [(cell, each) for cell, each in cells if each.holds in ("figures", "categories")]
    if any(each.fit(cell) > 0 for cell, each in judged):
        return False
    odd = [cell for cell, each in judged if each.fit(cell)]
    if follows_one and odd and 2 * len(cells) <= len(columns):
        return True
    if any(each.fit(cell) for cell, each in judged if each.holds == "figures"):
        is_all_odd = all(cell in odd or cell in each.markers for cell, each in cells)
        if len(odd) > 1 or is_all_odd:
            return True
    return "Response" in odd or len(list(filter(_SUBHEADING.fullmatch, odd))) > 1


def _check_names(
    label: str,
    rows: Rows,
    header: int,
    top: Sequence[str],
    columns: Sequence[Profile],
    wanted: Collection[str],
) -> None:
    if _looks_like_data(top, columns, wanted):
        raise FileError(
            f"Row {header + 1} of {label} looks like data, not like column names: "
            f"{listed(top[:6])}. If the file has no header, pass --header-row 0, and call the "
            f"columns column0, column1 and so on. If these are names, --header-row {header + 1}."
        )
    for index, row in enumerate(() if named(top, wanted) else rows[: header + PREAMBLE_ROWS]):
        if found := [cell.strip() for cell in row if name_key(cell) in wanted]:
            raise FileError(
                f"{label} has no column {found[0]!r} in row {header + 1}, which holds "
                f"{listed([cell for cell in top if cell])}. If the column names are in row "
                f"{index + 1}, pass --header-row {index + 1}; if there are none, --header-row 0."
            )


def _looks_like_data(
    top: Sequence[str], columns: Sequence[Profile], wanted: Collection[str]
) -> bool:
    """Whether more of the names are like the cells below them than unlike."""
    cells = list(zip(map(str.strip, top), columns, strict=True))
    figures = [cell for cell, _ in cells if is_figure(cell)]
    words = [(cell, each) for cell, each in cells if not is_figure(cell)]
    for cell, each in words:
        if name_key(cell) in wanted and cell not in each.values:
            return False
        if each.fit(cell) < 0 and all(map(is_figure, each.values)):
            return False
    if len(wanted) > 1 and named(top, wanted) == len(wanted):
        return False
    if _is_series(figures) and not any(cell in each.values for cell, each in words):
        return False
    has_category = any(each.holds == "categories" and each.fit(cell) > 0 for cell, each in words)

    def fit(cell: str, column: Profile) -> int:
        # Beside one of its own column's categories, anything but a bare word is a short text.
        is_text = column.holds == "sentences" and not (cell.isidentifier() or is_figure(cell))
        return abs(column.fit(cell)) if has_category and is_text else column.fit(cell)

    return sum(fit(cell, each) for cell, each in cells) > (0 if figures else 1)


def _is_series(figures: Sequence[str]) -> bool:
    """Whether they go in even steps, as years, wavelengths and a DataFrame's 0, 1, 2 do."""
    if not all(map(str.isdecimal, figures)):
        return False
    steps = [second - first for first, second in pairwise(map(int, figures))]
    return len(set(steps)) == 1 and (steps[0] == 1 or (len(steps) > 1 and steps[0] != 0))
