"""Find the row that names the columns, below any title."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence

from nbsql.errors import FileError

# How far down a header is looked for, and how many filled rows may stand above it.
HEAD_ROWS = 200
PREAMBLE_ROWS = 20

Rows = Sequence[Sequence[str]]


def name_key(name: str) -> str:
    """What column names are matched by."""
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def named(row: Sequence[str], wanted: Collection[str]) -> int:
    """How many of the wanted columns, given as keys, a row names."""
    return len(set(map(name_key, row)).intersection(wanted))


def likeliest_header(rows: Rows, wanted: Collection[str]) -> int | None:
    """The index of the row that names most wanted columns, or else of the first wide one."""
    width = max(map(filled, rows), default=0)

    def promise(index: int) -> tuple[int, bool, bool]:
        count = filled(rows[index])
        stands_alone = count < width and not any(map(filled, rows[index + 1 : index + 2]))
        return named(rows[index], wanted), 2 * count > width, not stands_alone

    return max(_candidates(rows, width), key=promise, default=None)


def find_header(label: str, rows: Rows, wanted: Collection[str], given: int | None) -> int:
    """The index of the header among a file's first rows. `given` is --header-row."""
    if given is not None:
        if given > len(rows) or not filled(rows[given - 1]):
            raise FileError(f"Row {given} of {label} is empty. Check --header-row.")
        return given - 1
    header = likeliest_header(rows, wanted)
    if header is None:
        raise FileError(f"{label} is empty. It needs a row of column names, and rows below it.")
    if not named(rows[header], wanted):
        for index, row in enumerate(rows[: header + PREAMBLE_ROWS]):
            if found := [cell.strip() for cell in row if name_key(cell) in wanted]:
                raise FileError(
                    f"{label} has no column {found[0]!r} in row {header + 1}, which holds "
                    f"{', '.join(repr(cell) for cell in rows[header] if cell)}. If the column "
                    f"names are in row {index + 1}, pass --header-row {index + 1}."
                )
    return header


def title_notes(rows: Rows, header: int) -> tuple[str, ...]:
    if not any(map(filled, rows[:header])):
        return ()
    return (f"Took row {header + 1} as the column names, and skipped what is above it.",)


def _candidates(rows: Rows, width: int) -> Iterator[int]:
    """Rows that could be the header: a row right below a complete one is data."""
    in_table, above = False, 0
    for index, row in enumerate(rows):
        count = filled(row)
        if count and not in_table and above <= PREAMBLE_ROWS:
            yield index
        in_table = count > 0 and (in_table or count == width)
        above += count > 0
