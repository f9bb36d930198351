"""Give each needed column its meaning: by its type if it has one, or else by its cells."""

from collections.abc import Sequence
from dataclasses import replace

from nbsql.core.readings import USUAL_MISSING, Reading, ReadingKind
from nbsql.engine.quoting import literal
from nbsql.files import cleaning
from nbsql.files.amounts import number_meaning, shared_mark
from nbsql.files.column import Column
from nbsql.files.meaning import Meaning, is_tick, text_kind, text_meaning
from nbsql.files.options import ReadOptions
from nbsql.files.scratch import Scratch
from nbsql.files.survey import survey


def interpret(
    scratch: Scratch, columns: Sequence[Column], options: ReadOptions
) -> tuple[list[Meaning], str | None]:
    """Return each column's meaning, and the decimal mark that they share, if any."""
    if not columns:
        return [], options.decimal
    markers = {column.text: _markers(column, options) for column in columns if _is_surveyed(column)}
    surveys = survey(scratch, columns[0].raw, markers)
    kinds = {
        column.text: text_kind(scratch, column, surveys[column.text])
        for column in columns
        if column.text in surveys and (column.is_text or is_tick(surveys[column.text]))
    }
    numbers = [surveys[text] for text, kind in kinds.items() if kind == "number"]
    shared = shared_mark(columns[0].source, numbers)
    meanings = []
    for column in columns:
        if column.text not in kinds:
            meanings.append(_typed_meaning(column, options))
            continue
        cells = surveys[column.text]
        reading = Reading(kinds[column.text], missing=markers[column.text])
        if reading.kind == "number":
            meanings.append(
                number_meaning(scratch, column, cells, reading, options.decimal, shared)
            )
        else:
            usual = options.missing is None and column.trained is None
            meanings.append(text_meaning(column, cells, reading, usual=usual))
    return meanings, options.decimal or shared


def _markers(column: Column, options: ReadOptions) -> tuple[str, ...]:
    if options.missing is not None:
        return options.missing
    return column.trained.missing if column.trained else USUAL_MISSING


def _is_surveyed(column: Column) -> bool:
    if column.is_text:
        return not column.is_declared_category or column.must_be_number
    # On a sheet, as in CSV, a 1 or a TRUE among blanks is a tick.
    on_sheet = column.source.sheet is not None and column.type in ("BIGINT", "BOOLEAN")
    return on_sheet and column.trained is None and not column.must_be_number


def _typed_meaning(column: Column, options: ReadOptions) -> Meaning:
    """A typed column is taken at its word, and is not read."""
    markers = _markers(column, options)
    if column.trained and column.trained.kind == "tick":
        reading = replace(column.trained, missing=markers)
        return Meaning(reading, cleaning.as_tick(column.cell, markers))
    kind: ReadingKind = "number" if column.is_number else "text"
    if column.type == "BOOLEAN":
        kind = "boolean"
    elif column.type.startswith(("DATE", "TIME")) and column.role is None:
        kind = "date"
    sql = column.cell
    values = column.source.categories.get(column.position)
    if values and (column.is_text or (column.role in (None, "categorical") and not column.trained)):
        kind, sql = "text", cleaning.as_enum(sql, values)
    if column.is_text and options.missing is None and column.trained is None:
        markers = ()  # Its categories were declared, so `NA` is meant.
    if column.is_number and (numbers := [each for each in markers if each[-1:].isdigit()]):
        listed = f"list_transform({literal(numbers)}, lambda nbsql_x: try_cast(nbsql_x AS DOUBLE))"
        sql = cleaning.unless(f"list_contains({listed}, {column.cell}::DOUBLE)", sql)
    elif column.is_text and markers and (values is None or set(values) & set(markers)):
        sql = cleaning.unless(cleaning.is_missing(column.text, markers), sql)
    return Meaning(Reading(kind, missing=markers), sql)
