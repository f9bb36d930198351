"""Names and values as SQL text. Nothing else in nbsql puts users' text between quotes."""

from collections.abc import Mapping


def identifier(name: str) -> str:
    """Quote a column or table name."""
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """Write a Python value as a DuckDB constant. A mapping becomes a MAP, a float a DOUBLE."""
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case int():
            return str(value)
        case float():
            return f"'{float(value)!r}'::DOUBLE"
        case Mapping():
            return f"MAP({literal(list(value))}, {literal(list(value.values()))})"
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
        case _:
            return "'" + str(value).replace("'", "''") + "'"
