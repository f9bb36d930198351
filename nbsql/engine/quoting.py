"""Names and values as SQL text. Nothing else in nbsql puts users' text between quotes."""

import csv
from collections.abc import Mapping


def identifier(name: str) -> str:
    """Quote a column or table name."""
    return '"' + name.replace('"', '""') + '"'


def name_parts(table: str) -> list[str]:
    """The parts of a table's name as query_table reads it: `sales`, `main.sales`, `"a.b"`."""
    return next(csv.reader([table], delimiter="."), [table])


def table_name(table: str) -> str:
    """Quote a table's name, which may have a schema before it."""
    return ".".join(map(identifier, name_parts(table)))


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


def call(function: str, *arguments: object, **options: object) -> str:
    """A call of a SQL function with constant arguments. Options that are None are left out."""
    named = (f"{identifier(k)} := {literal(v)}" for k, v in options.items() if v is not None)
    return f"{function}({', '.join([*map(literal, arguments), *named])})"


def select(columns: Mapping[str, str], source: str) -> str:
    """A query of the source for these expressions, each under its name."""
    named = ", ".join(f"{sql} AS {identifier(name)}" for name, sql in columns.items())
    return f"SELECT {named or 0} FROM {source}"
