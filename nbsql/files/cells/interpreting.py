"""Give each needed column its meaning: by its type if it has one, or else by its cells."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from nbsql.core.readings import USUAL_MISSING, Reading, ReadingKind
from nbsql.files.cells import cleaning
from nbsql.files.cells.amounts import check_units, format_unit, number_meaning, shared_mark
from nbsql.files.cells.column import SourceColumn
from nbsql.files.cells.dates import date_meaning
from nbsql.files.cells.dictionaries import encoded_batches
from nbsql.files.cells.joining import joint_reading, known_cells, reopened
from nbsql.files.cells.meaning import Meaning, is_tick, label_meaning, text_kind
from nbsql.files.cells.survey import Markers, Survey, survey
from nbsql.files.options import ReadOptions
from nbsql.files.scratch import Scratch


def interpret(
    scratch: Scratch, given: Sequence[SourceColumn], options: ReadOptions
) -> tuple[list[Meaning], str | None]:
    """Return each column's meaning, and the decimal mark that they share, if any."""
    if not given:
        return [], options.decimal
    columns = [reopened(column, options) for column in given]
    surveys = _surveys(scratch, columns, options)
    kinds = {
        column.position: text_kind(scratch, column, surveys[column.position])
        for column in columns
        if column.position in surveys
    }
    numbers = [surveys[position] for position, kind in kinds.items() if kind == "number"]
    shared = shared_mark(columns[0].source, numbers)
    meanings, amounts = [], []
    for column, as_given in zip(columns, given, strict=True):
        cells, markers = surveys.get(column.position), _markers(column, options)
        if cells is None:
            meaning = _typed_meaning(column, markers)
        else:
            reading = Reading(kinds[column.position], missing=markers)
            meaning = _text_meaning(scratch, column, cells, reading, options, shared)
        if meaning.reading.kind == "number" and (column.must_be_number or not column.trained):
            amounts.append((column, cells, meaning))
        reading = joint_reading(as_given, cells, meaning.reading, options)
        meanings.append(replace(meaning, reading=reading))
    check_units(scratch, amounts)
    return meanings, options.decimal or shared


def _markers(column: SourceColumn, options: ReadOptions) -> Markers:
    if options.missing is not None:
        return options.missing
    if column.trained:
        return column.trained.missing
    # Where the categories were declared, `NA` is meant.
    return () if column.is_declared_category and not column.must_be_number else USUAL_MISSING


def _surveys(
    scratch: Scratch, columns: Sequence[SourceColumn], options: ReadOptions
) -> dict[int, Survey]:
    """By position, the survey of each column that is read by its cells."""
    texts = [column for column in columns if column.is_text]
    typed = [column for column in columns if not column.is_text and _may_be_ticks(column)]
    found = {}
    for chosen in (texts, typed):
        markers = [_markers(column, options) for column in chosen]
        for column, cells in zip(chosen, survey(_batches(scratch, chosen), markers), strict=True):
            if column.is_text or column.trained or is_tick(column, cells):
                found[column.position] = cells
    return found


def _may_be_ticks(column: SourceColumn) -> bool:
    """On a sheet, as in CSV, a 1 or a TRUE among blanks is a tick."""
    if column.trained:
        return column.trained.kind == "tick"
    source = column.source
    if source.sheet is None or source.arrays is None or column.must_be_number:
        return False
    return column.type in ("BIGINT", "BOOLEAN") and source.arrays[column.position].null_count > 0


def _batches(scratch: Scratch, columns: Sequence[SourceColumn]) -> Iterator[list[pa.Array]]:
    """The columns as text: all at once if they are in memory, and otherwise in bounded memory."""
    if not columns:
        return
    if any(column.known for column in columns):
        yield list(map(known_cells, columns))
    arrays = columns[0].source.arrays
    if arrays is not None and columns[0].is_text:
        yield [arrays[column.position] for column in columns]
        return
    texts = ", ".join(f"{column.text} AS c{column.position}" for column in columns)
    yield from encoded_batches(scratch.con.sql(f"SELECT {texts} FROM {columns[0].raw}"))


def _text_meaning(
    scratch: Scratch,
    column: SourceColumn,
    cells: Survey,
    reading: Reading,
    options: ReadOptions,
    shared: str | None,
) -> Meaning:
    if reading.kind == "date":
        return date_meaning(scratch, column, cells, reading)
    if reading.kind == "number":
        if cells.are_plain("number") or column.must_be_number or not column.trained:
            return number_meaning(scratch, column, cells, reading, options.decimal, shared)
        reading = replace(column.trained, missing=reading.missing)
    usual = options.missing is None and not column.trained and not column.is_declared_category
    meaning = label_meaning(column, cells, reading, usual=usual)
    values = column.source.categories.get(column.position)
    if values and reading.kind == "text":
        return replace(meaning, sql=cleaning.as_enum(meaning.sql, values))
    return meaning


def _typed_meaning(column: SourceColumn, markers: Markers) -> Meaning:
    """A typed column is taken at its word, and is not read."""
    kind: ReadingKind = "number" if column.is_number else "text"
    if column.type == "BOOLEAN":
        kind = "boolean"
    elif column.type.startswith(("DATE", "TIME")) and column.role in (None, "date"):
        kind = "date"
    reading, sql = Reading(kind, missing=markers), column.cell
    if column.is_number:
        reading = replace(reading, unit=format_unit(column))
        sql = cleaning.without_numbers(sql, reading.missing_numbers)
    values = column.source.categories.get(column.position)
    if values and column.role in (None, "categorical") and not column.trained:
        return Meaning(Reading("text", missing=markers), cleaning.as_enum(sql, values))
    return Meaning(reading, sql)
