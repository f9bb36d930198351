"""Settle a number column's decimal mark and unit, or say why it cannot be done."""

from collections.abc import Iterable
from dataclasses import replace

from nbsql.core.readings import Reading
from nbsql.files import cleaning
from nbsql.files.column import Column
from nbsql.files.meaning import Meaning
from nbsql.files.scratch import Scratch
from nbsql.files.shapes import Survey
from nbsql.files.source import Source

_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£"}


def shared_mark(source: Source, surveys: Iterable[Survey]) -> str | None:
    """The mark that a file's number columns agree on. A sheet's texts may come from anywhere."""
    marks = {mark for cells in surveys for mark in cells.marks}
    return marks.pop() if len(marks) == 1 and source.sheet is None else None


def number_meaning(
    scratch: Scratch,
    column: Column,
    cells: Survey,
    reading: Reading,
    given: str | None,
    shared: str | None,
) -> Meaning:
    """`given` is --decimal, and `shared` the mark of the file's other columns."""
    groups = cells.numbers.groups
    proved = next(iter(cells.marks)) if len(cells.marks) == 1 else None
    mark = given or proved or (None if cells.marks else shared)
    if mark is None and (doubts := {group.doubt for group in groups if group.doubt}):
        mark = None if cells.marks else _assumed_mark(column, doubts)
        if mark is None:
            raise column.refusal(
                scratch,
                [example for group in groups if group.doubt for example in group.examples],
                "can be read with a decimal point or a decimal comma. "
                "Pass --decimal . or --decimal , to say which.",
            )
    _check_units(scratch, column, cells)
    used = mark or "."
    plain = all(group.plain and group.mark + group.doubt in ("", used) for group in groups)
    whole = all(used in group.whole_under for group in groups)
    sql = cleaning.as_number(column.text, used, plain=plain, whole=whole)
    if cells.of("missing", "NA").n:
        sql = cleaning.unless(cleaning.is_missing(column.text, reading.missing), sql)
    note = None
    if proved == "," and not given and column.source.delimiter != ";":
        note = f"Read the commas in {column.name!r} as decimal commas."
    return Meaning(replace(reading, decimal=mark), sql, note)


def _assumed_mark(column: Column, doubts: set[str]) -> str | None:
    """The mark of a column that has only numbers like `1,200` or `1.200`, if one is safe."""
    source = column.source
    if column.trained and column.trained.decimal:
        # A file of the other convention overrules the habit of the training file.
        usual = {",": ".", ";": ","}.get(source.delimiter or "", column.trained.decimal)
        return usual if usual == column.trained.decimal else None
    return (
        "." if doubts == {"."} and (source.delimiter in (",", "") or not source.is_grid) else None
    )


def _check_units(scratch: Scratch, column: Column, cells: Survey) -> None:
    groups = sorted(cells.numbers.groups, key=lambda group: -group.n)
    units = list(dict.fromkeys(_SYMBOLS.get(each.unit, each.unit) for each in groups if each.unit))
    if len(units) > 1:
        odd = [each for each in groups if _SYMBOLS.get(each.unit, each.unit) == units[1]]
    elif units == ["%"]:
        # Beside 12%, 0.15 is a share, but 15 could be either.
        odd = [each for each in groups if not each.unit and (each.largest or 0) > 1]
    else:
        return
    if odd:
        problem = f"stands among values in {units[0]}. Write the whole column in one unit."
        raise column.refusal(scratch, odd[0].examples[-1:], problem)
