"""Settle how a column of numbers or dates is written, and write the SQL that types its cells."""

import re
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from nbsql.cells.apply import check_zone, strptime_sql
from nbsql.cells.profile import MANY_ROWS, ColumnProfile
from nbsql.cells.source import Source, SourceColumn, is_among
from nbsql.engine import private
from nbsql.engine.arrays import to_arrow, to_numpy, whole
from nbsql.engine.quoting import identifier, literal, select
from nbsql.engine.scratch import Scratch
from nbsql.model.formats import ColumnFormat, is_measure

# The share of a column's cells that decides what it holds.
MOSTLY = 0.8
_MOST_ENUM_MEMBERS = 1000
_FEWEST_REPEATS = 4
_WRITE_ISO = "Write dates as 2024-01-31."
# A sheet's serial number, or 20240131, as in `_nb_dated`.
_BARE_NUMBER = re.compile(r"\d{5,}(\.\d*)?")
_MONTH = re.compile("(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*", re.I)
# A short text with a year, and with a month's name or a time. Only these are shown to pandas.
_DATE_LIKE = re.compile(
    rf"(?=.{{8,50}}$)(?=.*(19|20)\d\d).*(\d:\d\d|\dT\d|{_MONTH.pattern})", re.IGNORECASE
)


@dataclass(frozen=True)
class Conversion:
    """A column's format, and the SQL that reads its cells in that format."""

    column_format: ColumnFormat
    sql: str
    note: str | None = None
    gaps: tuple[str, ...] | None = None
    """The spellings that `sql` turns into NULL, if it changes nothing else."""


def convert_typed(column: SourceColumn, markers: tuple[str, ...]) -> Conversion:
    """Return the conversion of a column that is not text, whose type is taken at its word."""
    column_format, sql = ColumnFormat("text", missing=markers), column.cell
    values = column.source.categories.get(column.position)
    if column.is_number:
        column_format = replace(column_format, kind="number", unit=column.unit)
        sql = _without_numbers(sql, column_format.missing_numbers)
    elif column.type == "INTERVAL" and (column.role is None or column.must_be_number):
        column_format = replace(column_format, kind="number", unit=column.unit)
        sql = f"(epoch({sql}) / 86400)"
    elif column.type == "BOOLEAN":
        column_format = replace(column_format, kind="boolean")
    elif column.type.startswith(("DATE", "TIME")) and column.role in (None, "date"):
        zoned = None if column.type == "DATE" else column.type.endswith("TIME ZONE")
        column_format = _with_zone(column, replace(column_format, kind="date"), zoned)
    if values and column.role in (None, "categorical") and not column.trained:
        return Conversion(ColumnFormat("text", missing=markers), as_enum(sql, values))
    return Conversion(column.noted or column_format, sql)


def convert_numbers(
    scratch: Scratch,
    column: SourceColumn,
    cells: ColumnProfile,
    column_format: ColumnFormat,
    given: str | None,
    shared: str | None,
) -> Conversion:
    """Settle the decimal mark and unit. `given` is --decimal, `shared` the other columns' mark."""
    forms, marks, text = cells.present.forms, _marks(cells), column.text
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
    used = mark or "."
    if all(form.plain and form.mark + form.doubt in ("", used) for form in forms):
        pointed = text if used == "." else f"replace({text}, ',', '.')"
        sql = f"try_cast({pointed} AS DOUBLE)"
    else:
        tried = (f"_nb_amount(_nb_trimmed({text}), '{each}')" for each in (used, *marks - {used}))
        sql = f"coalesce({', '.join(tried)})"
    sql = without(sql, text, cells.of("missing").examples)
    sql = _without_numbers(sql, column_format.missing_numbers)
    if all(used in form.whole_under for form in forms):
        sql += "::BIGINT"
    note = None
    if proved == "," and not given and column.source.delimiter != ";":
        note = f"Read the commas in {column.name!r} as decimal commas."
    unit = cells.unit or column.unit
    return Conversion(replace(column_format, decimal=mark, unit=unit), sql, note)


def shared_mark(source: Source, profiles: Iterable[ColumnProfile]) -> str | None:
    """Return the decimal mark that a file's columns agree on. A sheet's texts need not agree."""
    marks = {mark for cells in profiles for mark in _marks(cells)}
    return marks.pop() if len(marks) == 1 and source.sheet is None else None


def _marks(cells: ColumnProfile) -> set[str]:
    return {form.mark for form in cells.forms if form.mark}


def _assumed_mark(column: SourceColumn, doubts: set[str]) -> str | None:
    """Return the mark of a column that has only numbers like `1,200` or `1.200`, if one is safe."""
    source = column.source
    if column.trained and column.trained.decimal:
        # Training's mark applies, unless this file's delimiter suggests the other.
        usual = {",": ".", ";": ","}.get(source.delimiter or "", column.trained.decimal)
        return usual if usual == column.trained.decimal else None
    has_points = source.delimiter in (",", "") or not source.is_grid
    return "." if doubts == {"."} and has_points else None


def check_units(
    scratch: Scratch, read: Sequence[tuple[SourceColumn, ColumnProfile | None, Conversion]]
) -> None:
    """Refuse a number that is in another unit than its column, or than training had."""
    faults = [(each[0], fault) for each in read if (fault := _unit_fault(*each))]
    if not faults:
        return
    worst = ", ".join(f"min({fault} || chr(10) || {at.text})" for at, fault in faults)
    [found] = scratch.con.sql(f"SELECT {worst} FROM {faults[0][0].raw}").fetchall()
    for (column, _), message in zip(faults, found, strict=True):
        if message:
            problem, _, cell = message.partition("\n")
            raise column.refusal(scratch, [cell], problem)


def _unit_fault(column: SourceColumn, cells: ColumnProfile | None, read: Conversion) -> str | None:
    """Return SQL for what is wrong with a cell's unit, or None if nothing can be."""
    if column.trained and column.noted and column.noted.unit:
        unit, trained = literal(column.noted.unit), column.input(column.trained)
        return f"_nb_check_unit({unit}, {trained})::VARCHAR"
    own, bare = read.column_format.unit or "", column.unit or ""
    units = {form.unit or bare for form in cells.present.forms} if cells else {bare}
    unit, faults = literal(bare), []
    if units - {bare}:
        unit = f"coalesce(nullif(_nb_unit(_nb_trimmed({column.text})), ''), {unit})"
    if column.trained:
        known = column.trained.unit or ""
        if units - {known, ""} or (known == "%" and "" in units):
            faults.append(f"_nb_unit_fault({read.sql}, {unit}, {column.input(column.trained)})")
    if len(units) > 1:
        # Beside $5, a bare number is in dollars. Beside 12%, 0.15 is a share, but 15 is neither.
        most = 1 if own == "%" else 0 if is_measure(own) else float("inf")
        odd = f"if({unit} = '', abs({read.sql}) > {literal(most)}, {unit} <> {literal(own)})"
        problem = f"stands among values in {own}. Write the whole column in one unit."
        faults.append(f"CASE WHEN {odd} THEN {literal(problem)} END")
    if not faults:
        return None
    return f"CASE WHEN {read.sql} IS NOT NULL THEN coalesce({', '.join(faults)}) END"


def convert_dates(
    scratch: Scratch, column: SourceColumn, cells: ColumnProfile, column_format: ColumnFormat
) -> Conversion:
    """Settle the order of day and month, by the column's own dates or else those of training."""
    if column.role and (bare := list(filter(_BARE_NUMBER.fullmatch, cells.numbers.examples))):
        raise column.refusal(scratch, bare, f"is not written as a date. {_WRITE_ISO}")
    forms, text, named = cells.present.forms, column.text, column_format.date_format
    zones = {form.time == "zoned" for form in forms if form.time}
    if named and re.search("%[HI]", named):
        zones.add("%z" in named.lower())

    def read(*orders: bool) -> str:
        tried = [strptime_sql(text, named)] if named else []
        tried += (f"_nb_timestamp(_nb_trimmed({text}), {literal(order)})" for order in orders)
        if cells.are_plain("date"):
            tried = [f"try_cast(_nb_trimmed({text}) AS TIMESTAMP)"]
        sql = f"coalesce({', '.join(tried)})::{'TIMESTAMP' if zones else 'DATE'}"
        return without(sql, text, cells.of("missing").examples)

    proved = {form.first == "day" for form in forms if form.first in ("day", "month")}
    day_first = column.trained.day_first if column.trained else None
    if proved:
        day_first = proved.pop() if len(proved) == 1 else None
    unsure = cells.where(lambda form: form.first == "either")
    if len(zones) > 1:
        unsure = cells.where(lambda form: form.time)
        problem, advice = "cannot be compared, as only some times have a zone", "Give each its own."
    elif day_first is None and unsure.n:
        problem, advice = "can be read with the day or the month first", _WRITE_ISO
    else:
        column_format = _with_zone(column, column_format, min(zones, default=None))
        sql = read(True, False) if day_first is None else read(day_first)
        return Conversion(replace(column_format, day_first=day_first), sql)
    if column.role:
        raise column.refusal(scratch, unsure.examples, f"{problem}. {advice}")
    # Both values are kept, in a type that no model uses.
    sql = f"{{day_first: {read(True)}, month_first: {read(False)}}}"
    note = f"The dates in {column.name!r} {problem}, so they cannot be used. {advice}"
    return Conversion(column_format, sql, note)


def _with_zone(column: SourceColumn, found: ColumnFormat, zoned: bool | None) -> ColumnFormat:
    if column.trained:
        check_zone(column.name, zoned, column.trained)
    return replace(found, zoned=zoned)


def find_date_format(scratch: Scratch, column: SourceColumn, cells: ColumnProfile) -> str | None:
    """Return the `strptime` format of the dates that `_nb_timestamp` does not read, if any.

    pandas guesses a format from each of a few cells, and DuckDB tries those on the whole column.
    """
    others = [each.strip() for each in cells.words.without("date").examples[:30]]
    dates = list(filter(_DATE_LIKE.match, others))
    if not dates or 2 * len(dates) < len(others) - 3:
        return None
    from pandas.tseries.api import guess_datetime_format

    # pandas knows Apr, but not APR or apr. DuckDB reads all three.
    dates = [_MONTH.sub(lambda month: month[0].title(), each) for each in dates]
    with warnings.catch_warnings(action="ignore"):
        guesses = {guess_datetime_format(each, first) for each in dates for first in (False, True)}
    trained = column.trained.date_format if column.trained else None
    # Nobody writes the year, then the day, then the month.
    formats = sorted(each for each in guesses | {trained} if each and not re.match("%Y.?%d", each))
    if not formats:
        return None
    text = column.text
    counts = ", ".join(f"count({strptime_sql(text, each)})" for each in formats)
    [(unread, *read)] = scratch.con.sql(
        rf"SELECT count(*), {counts} FROM {column.raw} WHERE regexp_matches({text}, '\d')"
        f" AND NOT regexp_matches(_nb_trimmed({text}), _nb_moment())"
    ).fetchall()
    # A few slips, and words such as "unknown", are missing dates, as they are in any other format.
    if max(read) < 0.98 * unread or max(read) + cells.of("date").n < MOSTLY * cells.present.n:
        return None
    best = [each for each, n in zip(formats, read, strict=True) if n == max(read)]
    if trained in best:
        return trained
    is_ambiguous = len({each.find("%m") for each in best}) > 1
    return None if is_ambiguous else best[0]


def without(value: str, text: str, gaps: Collection[str]) -> str:
    """Return SQL for the value, or for NULL where the cell's text is one of the gaps."""
    return f"CASE WHEN NOT {is_among(text, gaps)} THEN {value} END" if gaps else value


def _without_numbers(value: str, markers: Collection[float]) -> str:
    if not markers:
        return value
    return f"CASE WHEN {value}::DOUBLE NOT IN ({', '.join(map(literal, markers))}) THEN {value} END"


def as_enum(cell: str, values: Iterable[str]) -> str:
    return f"{cell}::VARCHAR::ENUM({', '.join(map(literal, dict.fromkeys(values)))})"


def coded_view(
    scratch: Scratch,
    arrays: pa.Table,
    cleaned: Mapping[str, str],
    texts: Mapping[int, Conversion],
) -> str | None:
    """Return a view of `cleaned` that is quicker to read, or None for few rows.

    `texts` has the conversions of the text columns, by position. Where a column's values repeat,
    labels become ENUMs, which group faster, and any other value is converted only once.
    """
    if len(arrays) < MANY_ROWS:
        return None
    columns = dict(zip(arrays.column_names, arrays.columns, strict=True))
    cells, repeating = list(cleaned.values()), {}
    for position, conversion in texts.items():
        if not pa.types.is_dictionary(arrays[position].type):
            continue
        name, column = arrays.column_names[position], whole(arrays[position])
        if conversion.gaps is None:
            if len(column.dictionary) * _FEWEST_REPEATS <= len(column):
                repeating[name], cells[position] = conversion.sql, identifier(name)
        elif enums := _enum_list(column.dictionary, conversion.gaps):
            columns[name] = column.indices
            cells[position] = f"{enums}[{identifier(name)}::INTEGER + 1]"
    if repeating:
        columns |= _converted(arrays, repeating)
    coded = dict(zip(cleaned, cells, strict=True))
    return scratch.view(select(coded, scratch.register(pa.table(columns))))


def _enum_list(labels: pa.Array, gaps: Collection[str]) -> str | None:
    """Return SQL for the labels as a list of ENUMs, with NULL for the gaps, if they are few."""
    if len(labels) > _MOST_ENUM_MEMBERS:
        return None
    values = [None if each in gaps else each for each in labels.to_pylist()]
    members = [each for each in dict.fromkeys(values) if each is not None]
    # SQL text cannot hold a NUL.
    if not members or any("\0" in each for each in members):
        return None
    return f"({literal(values)}::ENUM({', '.join(map(literal, members))})[])"


def _converted(arrays: pa.Table, conversions: Mapping[str, str]) -> dict[str, pa.Array]:
    """Return these columns converted, by one query over their dictionaries."""
    columns = {name: whole(arrays[name]) for name in conversions}
    # Each dictionary is padded with NULL, which also replaces the values of skipped rows.
    last = max(len(column.dictionary) for column in columns.values())
    padded, codes = {}, {}
    for name, column in columns.items():
        codes[name] = to_numpy(column.indices.cast(pa.int32()), last)
        uses = np.bincount(codes[name], minlength=last + 1)
        uses[last] = 0
        padded[name] = column.dictionary.take(to_arrow(np.arange(last + 1), uses == 0))
    with private.cursor(cells=pa.table(padded)) as con:
        values = con.sql(select(conversions, "cells")).to_arrow_table()
    return {name: whole(values[name]).take(to_arrow(codes[name])) for name in columns}
