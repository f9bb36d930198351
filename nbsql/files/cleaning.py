"""The SQL that turns a raw column into the one a model sees."""

import re
from collections.abc import Iterable

from nbsql.engine.quoting import literal
from nbsql.files.numbers import matches, plain_value, written_value

BLANK = "(blank)"

_SPACES = " \t\r\n\u00a0\u3000"
_DAYS = ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y")
_DAYS_IN_WORDS = ("%d %B %Y", "%b %d, %Y", "%B %d, %Y")
_DATE_FORMATS = [
    day + clock
    for day in (*_DAYS, *_DAYS_IN_WORDS)
    for clock in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
]


def trimmed(cell: str) -> str:
    return f"trim({cell}, {literal(_SPACES)})"


def is_missing(cell: str, markers: Iterable[str]) -> str:
    """Whether a text is blank, `?` or one of the markers."""
    choices = "|".join(map(re.escape, ("", "?", *markers)))
    return matches(cell, f"[{_SPACES}]*(?:{choices})[{_SPACES}]*")


def unless(condition: str, value: str) -> str:
    return f"CASE WHEN NOT {condition} THEN {value} END"


def as_number(cell: str, mark: str, *, plain: bool, whole: bool) -> str:
    value = plain_value(cell, mark) if plain else written_value(trimmed(cell), mark)
    return f"{value}::BIGINT" if whole else value


def as_boolean(cell: str) -> str:
    return f"try_cast({trimmed(cell)} AS BOOLEAN)"


def as_tick(cell: str, markers: Iterable[str]) -> str:
    """A blank is a value. A marker becomes `?`, since NULL would be matched to the blank."""
    text = f"{cell}::VARCHAR"
    return (
        f"CASE WHEN coalesce({trimmed(text)}, '') = '' THEN {literal(BLANK)} "
        f"WHEN {is_missing(text, markers)} THEN '?' ELSE {text} END"
    )


def as_date(cell: str) -> str:
    """Models ignore dates, so only whether a cell has one counts, not its day and month order."""
    text = trimmed(cell)
    return (
        f"coalesce(try_cast({text} AS DATE), try_strptime({text}, {literal(_DATE_FORMATS)})::DATE, "
        f"(DATE '1970-01-01' + try_cast({text} AS TIME))::DATE)"
    )


def as_enum(cell: str, values: Iterable[str]) -> str:
    return f"{cell}::VARCHAR::ENUM({', '.join(map(literal, dict.fromkeys(values)))})"
