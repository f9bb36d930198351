"""The SQL that reads a cell as training read its column. The rules are in `sql/cells`."""

from typing import assert_never

from nbsql.core.derived import Input
from nbsql.engine.quoting import call


def input_sql(column: Input) -> str:
    """The `input` argument of the macros."""
    reading = column.reading and column.reading.to_json()
    return call("_nb_input", column.name, reading, low=column.low, high=column.high)


def read_sql(column: Input, cell: str = "cell") -> str:
    """`cell` as a DOUBLE, a TIMESTAMP or text, by what the column is read as; NULL if missing."""
    match column.read_as:
        case "number":
            return f"_nb_read_number({cell}, {input_sql(column)})"
        case "date":
            return f"_nb_read_date({cell}, {input_sql(column)})"
        case "label" | "text":
            return f"_nb_read_label({cell}, {input_sql(column)})"
        case _:
            assert_never(column.read_as)
