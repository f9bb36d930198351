"""Settle whether a date column has its days or its months first."""

from dataclasses import replace

from nbsql.core.readings import Reading
from nbsql.files import cleaning
from nbsql.files.column import Column
from nbsql.files.meaning import Meaning
from nbsql.files.scratch import Scratch
from nbsql.files.survey import Survey

_UNSURE = "can be read with the day or the month first"
_WAY_OUT = "Write dates as 2024-01-31."


def date_meaning(scratch: Scratch, column: Column, cells: Survey, reading: Reading) -> Meaning:
    """The column's own dates settle the order, or else those of training did."""
    forms, text = cells.present.forms, column.text
    kind = "TIMESTAMP" if any(form.timed for form in forms) else "DATE"
    if all(form.shape == "date" and form.plain for form in forms):
        sql = cleaning.without(f"try_cast({text} AS {kind})", text, cells.gaps.examples)
        return Meaning(reading, sql)

    def read(day_first: bool | None) -> str:
        ordered = replace(reading, day_first=day_first)
        return f"_nb_read_date({text}, {column.input(ordered)})::{kind}"

    proved = {form.first == "day" for form in forms if form.first in ("day", "month")}
    day_first = column.trained.day_first if column.trained else None
    if proved:
        day_first = proved.pop() if len(proved) == 1 else None
    unsure = [each for at in cells.groups if at.form.first == "either" for each in at.examples]
    if day_first is not None or not unsure:
        return Meaning(replace(reading, day_first=day_first), read(day_first))
    if column.role:
        raise column.refusal(scratch, unsure, f"{_UNSURE}. {_WAY_OUT}")
    # Both readings are kept, in a type that no model uses.
    both = (f"_nb_timestamp(_nb_trimmed({text}), {each})::{kind}" for each in ("true", "false"))
    sql = "{{day_first: {}, month_first: {}}}".format(*both)
    note = f"The dates in {column.name!r} {_UNSURE}, so they cannot be used. {_WAY_OUT}"
    return Meaning(reading, sql, note)
