"""The SQL that reads a cell as training read its column. The rules are in `sql/cells`."""

from typing import assert_never

from nbsql.engine.quoting import literal
from nbsql.model.derived import Input
from nbsql.model.formats import ColumnFormat


def input_sql(column: Input) -> str:
    """What `_nb_input` gives for the column, as a constant, which is quicker to plan."""
    column_format = column.column_format or ColumnFormat("text", missing=())
    fields = {
        "name": (column.name, "VARCHAR"),
        "kind": (column.column_format and column_format.kind, "VARCHAR"),
        "decimal": (column_format.decimal, "VARCHAR"),
        "unit": (column_format.unit, "VARCHAR"),
        "day_first": (column_format.day_first, "BOOLEAN"),
        "missing": (column_format.missing, "VARCHAR[]"),
        "low": (column.low, "DOUBLE"),
        "high": (column.high, "DOUBLE"),
    }
    typed = (f"{name}: {literal(value)}::{kind}" for name, (value, kind) in fields.items())
    return f"{{{', '.join(typed)}}}"


def read_sql(column: Input, cell: str = "cell") -> str:
    """`cell` as a DOUBLE, a TIMESTAMP or text, by what the column is read as; NULL if missing."""
    match column.read_as:
        case "number":
            return f"_nb_read_number({cell}, {input_sql(column)})"
        case "date":
            return f"_nb_read_date({cell}, {input_sql(column)})"
        case "label" | "text":
            of_numbers = column.column_format is not None and column.column_format.kind == "number"
            macro = "_nb_read_label" if of_numbers else "_nb_read_word"
            return f"{macro}({cell}, {input_sql(column)})"
        case _:
            assert_never(column.read_as)
