"""Reading new rows as they would be read in one file with a model's training rows."""

from dataclasses import replace

import pyarrow as pa

from nbsql.cells.cleaning import BLANK
from nbsql.cells.column import SourceColumn
from nbsql.cells.meaning import DASHES, are_codes
from nbsql.cells.options import ReadOptions
from nbsql.cells.profile import ColumnProfile
from nbsql.engine.arrays import strings
from nbsql.errors import FileError
from nbsql.model.formats import USUAL_MISSING, ColumnFormat


def reopened(column: SourceColumn, options: ReadOptions) -> SourceColumn:
    """The column as if untrained, where its known values and its cells are to be judged together.

    That is for words whose markers nobody chose: more cells can make ticks of them, or codes.
    """
    trained = column.trained
    if not (column.known and trained and trained.kind in ("text", "tick")):
        return column
    is_usual = set(trained.missing) - DASHES | {"NA"} == set(USUAL_MISSING)
    if is_usual and options.missing is None and column.is_text and not column.is_declared_category:
        return replace(column, trained=None)
    return column


def known_cells(column: SourceColumn) -> pa.Array:
    """What a reopened column's survey starts from."""
    known = column.known if column.known and column.trained is None else ()
    return strings("" if value == BLANK else value for value in known)


def joint_reading(
    column: SourceColumn, cells: ColumnProfile | None, found: ColumnFormat, options: ReadOptions
) -> ColumnFormat:
    """The reading of training, with what these rows add to it. `found` is that of these rows."""
    trained = column.trained
    if trained is None:
        return found
    if column.known is not None:
        _refuse_change(column, trained, cells or ColumnProfile(()), found)
    if reopened(column, options).trained is None:
        return found
    shown = {name: getattr(found, name) for name in ("decimal", "unit", "day_first")}
    gained = {name: each for name, each in shown.items() if getattr(trained, name) is None}
    return replace(trained, **gained)


def _refuse_change(
    column: SourceColumn, trained: ColumnFormat, cells: ColumnProfile, found: ColumnFormat
) -> None:
    """Refuse cells that give the training rows another meaning, which their counts cannot take."""
    known = set(column.known or ())
    ticks = {each.lower().removesuffix(".0") for each in known | cells.present.spellings}
    if trained.kind == "tick" and column.is_text and len(ticks - {BLANK}) > 1:
        change = "it is no longer one tick or a blank"
    elif not column.must_be_number and (lost := sorted(known.intersection(found.missing))):
        change = f"{lost[0]!r} marks a gap"
    elif found.unit == "%" and not trained.unit and max(-(column.low or 0), column.high or 0) > 1:
        change = "its numbers were not percentages"
    elif column.must_be_number and known and cells.of("digits").n and are_codes(cells):
        change = f"{min(cells.of('digits').examples)!r} makes codes of its numbers"
    else:
        return
    raise FileError(
        f"{column.source.label} would change how column {column.name!r} was read in training: "
        f"{change}. Correct the cells, or train again on all the rows."
    )
