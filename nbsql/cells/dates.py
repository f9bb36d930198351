"""Settle whether a date column has its days or its months first."""

import re
from dataclasses import replace

from nbsql.cells import cleaning
from nbsql.cells.column import SourceColumn
from nbsql.cells.meaning import Meaning
from nbsql.cells.profile import ColumnProfile
from nbsql.engine.quoting import literal
from nbsql.engine.scratch import Scratch
from nbsql.model.formats import ColumnFormat

_UNSURE = "can be read with the day or the month first"
_WAY_OUT = "Write dates as 2024-01-31."
# A sheet's serial number, or 20240131, as in `_nb_dated`.
_BARE_NUMBER = re.compile(r"\d{5,}(\.\d*)?")


def date_meaning(
    scratch: Scratch, column: SourceColumn, cells: ColumnProfile, column_format: ColumnFormat
) -> Meaning:
    """The column's own dates settle the order, or else those of training did."""
    if column.role and (bare := list(filter(_BARE_NUMBER.fullmatch, cells.numbers.examples))):
        raise column.refusal(scratch, bare, f"is not written as a date. {_WAY_OUT}")
    forms, text, markers = cells.present.forms, column.text, cells.of("missing").examples
    kind = "TIMESTAMP" if any(form.timed for form in forms) else "DATE"
    if cells.are_plain("date"):
        sql = cleaning.without(f"try_cast(_nb_trimmed({text}) AS {kind})", text, markers)
        return Meaning(column_format, sql)

    def read(*orders: bool) -> str:
        tried = (f"_nb_timestamp(_nb_trimmed({text}), {literal(order)})" for order in orders)
        return cleaning.without(f"coalesce({', '.join(tried)})::{kind}", text, markers)

    proved = {form.first == "day" for form in forms if form.first in ("day", "month")}
    day_first = column.trained.day_first if column.trained else None
    if proved:
        day_first = proved.pop() if len(proved) == 1 else None
    unsure = cells.where(lambda form: form.first == "either").examples
    if day_first is not None or not unsure:
        sql = read(True, False) if day_first is None else read(day_first)
        return Meaning(replace(column_format, day_first=day_first), sql)
    if column.role:
        raise column.refusal(scratch, unsure, f"{_UNSURE}. {_WAY_OUT}")
    # Both readings are kept, in a type that no model uses.
    sql = f"{{day_first: {read(True)}, month_first: {read(False)}}}"
    note = f"The dates in {column.name!r} {_UNSURE}, so they cannot be used. {_WAY_OUT}"
    return Meaning(column_format, sql, note)
