"""The SQL that turns a raw column into the one a model sees."""

from collections.abc import Collection, Iterable

from nbsql.engine.quoting import literal

BLANK = "(blank)"


def is_among(text: str, spellings: Iterable[str]) -> str:
    """Whether a text is exactly one of these, whatever the collation."""
    return f"""{text} COLLATE "C" IN ({", ".join(map(literal, spellings))})"""


def without(value: str, text: str, gaps: Collection[str]) -> str:
    """The value, or NULL where the cell's text is one of the gaps."""
    return f"CASE WHEN NOT {is_among(text, gaps)} THEN {value} END" if gaps else value


def without_numbers(value: str, markers: Collection[float]) -> str:
    """The number, or NULL where it is one of the markers."""
    if not markers:
        return value
    return f"CASE WHEN {value}::DOUBLE NOT IN ({', '.join(map(literal, markers))}) THEN {value} END"


def as_tick(text: str, blanks: Collection[str], markers: Collection[str]) -> str:
    """A blank is a value. A marker becomes `?`, since NULL would be matched to the blank."""
    unticked = is_among(f"coalesce({text}, '')", ("", *blanks))
    unknown = is_among(text, ("?", *markers))
    return f"CASE WHEN {unticked} THEN {literal(BLANK)} WHEN {unknown} THEN '?' ELSE {text} END"


def as_enum(cell: str, values: Iterable[str]) -> str:
    return f"{cell}::VARCHAR::ENUM({', '.join(map(literal, dict.fromkeys(values)))})"
