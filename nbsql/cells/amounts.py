"""Settle a number column's decimal mark and unit, or say why it cannot be done."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from nbsql.cells import cleaning
from nbsql.cells.column import SourceColumn
from nbsql.cells.meaning import Meaning
from nbsql.cells.profile import ColumnProfile
from nbsql.cells.source import Source
from nbsql.engine.quoting import literal
from nbsql.engine.scratch import Scratch
from nbsql.model.formats import ColumnFormat, is_measure


def shared_mark(source: Source, surveys: Iterable[ColumnProfile]) -> str | None:
    """The mark that a file's number columns agree on. A sheet's texts may come from anywhere."""
    marks = {mark for cells in surveys for mark in _marks(cells)}
    return marks.pop() if len(marks) == 1 and source.sheet is None else None


def _marks(cells: ColumnProfile) -> set[str]:
    return {form.mark for form in cells.forms if form.mark}


def number_meaning(
    scratch: Scratch,
    column: SourceColumn,
    cells: ColumnProfile,
    column_format: ColumnFormat,
    given: str | None,
    shared: str | None,
) -> Meaning:
    """`given` is --decimal, and `shared` the mark of the file's other columns."""
    forms, marks = cells.present.forms, _marks(cells)
    proved = min(marks) if len(marks) == 1 else None
    mark = given or proved or (None if marks else shared)
    if mark is None and (doubts := {form.doubt for form in forms if form.doubt}):
        mark = None if marks else _assumed_mark(column, doubts)
        if mark is None:
            raise column.refusal(
                scratch,
                cells.where(lambda form: form.doubt).examples,
                "can be read with a decimal point or a decimal comma. "
                "Pass --decimal . or --decimal , to say which.",
            )
    used, text = mark or ".", column.text
    if all(form.plain and form.mark + form.doubt in ("", used) for form in forms):
        pointed = text if used == "." else f"replace({text}, ',', '.')"
        sql = f"try_cast({pointed} AS DOUBLE)"
    else:
        tried = (f"_nb_amount(_nb_trimmed({text}), '{each}')" for each in (used, *marks - {used}))
        sql = f"coalesce({', '.join(tried)})"
    sql = cleaning.without(sql, text, cells.of("missing").examples)
    sql = cleaning.without_numbers(sql, column_format.missing_numbers)
    if all(used in form.whole_under for form in forms):
        sql += "::BIGINT"
    note = None
    if proved == "," and not given and column.source.delimiter != ";":
        note = f"Read the commas in {column.name!r} as decimal commas."
    return Meaning(
        replace(column_format, decimal=mark, unit=cells.unit or format_unit(column)), sql, note
    )


def _assumed_mark(column: SourceColumn, doubts: set[str]) -> str | None:
    """The mark of a column that has only numbers like `1,200` or `1.200`, if one is safe."""
    source = column.source
    if column.trained and column.trained.decimal:
        # A file of the other convention overrules the habit of the training file.
        usual = {",": ".", ";": ","}.get(source.delimiter or "", column.trained.decimal)
        return usual if usual == column.trained.decimal else None
    return (
        "." if doubts == {"."} and (source.delimiter in (",", "") or not source.is_grid) else None
    )


def format_unit(column: SourceColumn) -> str | None:
    """The unit that a sheet's number format shows, as in `0.0%` or `[$€-407] 0.00`."""
    if column.source.sheet is None:
        return None
    shown = column.source.sheet[column.position].number_format.replace("[$", "[")
    # A % between quotes or after a backslash is an ornament: it does not scale the number.
    if "%" in re.sub(r'"[^"]*"|\\.', "", shown):
        return "%"
    return next((symbol for symbol in "€£¥₹$" if symbol in shown), None)


def check_units(
    scratch: Scratch, read: Sequence[tuple[SourceColumn, ColumnProfile | None, Meaning]]
) -> None:
    """Refuse a number that is in another unit than its column, or than training had."""
    faults = [(each[0], fault) for each in read if (fault := _fault(*each))]
    if not faults:
        return
    worst = ", ".join(f"min({fault} || chr(10) || {at.text})" for at, fault in faults)
    [found] = scratch.con.sql(f"SELECT {worst} FROM {faults[0][0].raw}").fetchall()
    for (column, _), message in zip(faults, found, strict=True):
        if message:
            problem, _, cell = message.partition("\n")
            raise column.refusal(scratch, [cell], problem)


def _fault(column: SourceColumn, cells: ColumnProfile | None, meaning: Meaning) -> str | None:
    """SQL for what is wrong with a cell's unit, unless the survey shows that nothing is."""
    own, bare = meaning.column_format.unit or "", format_unit(column) or ""
    units = {form.unit or bare for form in cells.present.forms} if cells else {bare}
    unit, faults = literal(bare), []
    if units - {bare}:
        unit = f"coalesce(nullif(_nb_unit(_nb_trimmed({column.text})), ''), {unit})"
    if column.trained:
        known = column.trained.unit or ""
        if units - {known, ""} or (known == "%" and "" in units):
            faults.append(f"_nb_unit_fault({meaning.sql}, {unit}, {column.input(column.trained)})")
    if len(units) > 1:
        # Beside $5, a bare number is in dollars. Beside 12%, 0.15 is a share, but 15 is neither.
        most = 1 if own == "%" else 0 if is_measure(own) else float("inf")
        odd = f"if({unit} = '', abs({meaning.sql}) > {literal(most)}, {unit} <> {literal(own)})"
        problem = f"stands among values in {own}. Write the whole column in one unit."
        faults.append(f"CASE WHEN {odd} THEN {literal(problem)} END")
    if not faults:
        return None
    return f"CASE WHEN {meaning.sql} IS NOT NULL THEN coalesce({', '.join(faults)}) END"
