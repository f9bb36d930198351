"""Give each needed column its meaning: by its type if it has one, or else by its cells."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from nbsql.cells import cleaning
from nbsql.cells.amounts import check_units, format_unit, number_meaning, shared_mark
from nbsql.cells.column import SourceColumn
from nbsql.cells.dates import date_meaning
from nbsql.cells.dictionaries import encoded_batches
from nbsql.cells.joining import joint_reading, known_cells, reopened
from nbsql.cells.meaning import Meaning, is_tick, label_meaning, text_kind
from nbsql.cells.options import ReadOptions
from nbsql.cells.profile import ColumnProfile, Markers, survey
from nbsql.engine.scratch import Scratch
from nbsql.model.formats import USUAL_MISSING, ColumnFormat, FormatKind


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
            column_format = ColumnFormat(kinds[column.position], missing=markers)
            meaning = _text_meaning(scratch, column, cells, column_format, options, shared)
        if meaning.column_format.kind == "number" and (column.must_be_number or not column.trained):
            amounts.append((column, cells, meaning))
        column_format = joint_reading(as_given, cells, meaning.column_format, options)
        meanings.append(replace(meaning, column_format=column_format))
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
) -> dict[int, ColumnProfile]:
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
    cells: ColumnProfile,
    column_format: ColumnFormat,
    options: ReadOptions,
    shared: str | None,
) -> Meaning:
    if column_format.kind == "date":
        return date_meaning(scratch, column, cells, column_format)
    if column_format.kind == "number":
        if cells.are_plain("number") or column.must_be_number or not column.trained:
            return number_meaning(scratch, column, cells, column_format, options.decimal, shared)
        column_format = replace(column.trained, missing=column_format.missing)
    usual = options.missing is None and not column.trained and not column.is_declared_category
    meaning = label_meaning(column, cells, column_format, usual=usual)
    values = column.source.categories.get(column.position)
    if values and column_format.kind == "text":
        return replace(meaning, sql=cleaning.as_enum(meaning.sql, values))
    return meaning


def _typed_meaning(column: SourceColumn, markers: Markers) -> Meaning:
    """A typed column is taken at its word, and is not read."""
    kind: FormatKind = "number" if column.is_number else "text"
    if column.type == "BOOLEAN":
        kind = "boolean"
    elif column.type.startswith(("DATE", "TIME")) and column.role in (None, "date"):
        kind = "date"
    column_format, sql = ColumnFormat(kind, missing=markers), column.cell
    if column.is_number:
        column_format = replace(column_format, unit=format_unit(column))
        sql = cleaning.without_numbers(sql, column_format.missing_numbers)
    values = column.source.categories.get(column.position)
    if values and column.role in (None, "categorical") and not column.trained:
        return Meaning(ColumnFormat("text", missing=markers), cleaning.as_enum(sql, values))
    return Meaning(column_format, sql)
