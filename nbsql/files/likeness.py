"""What an output takes over from its input: headers, and which texts are numbers."""

from dataclasses import dataclass

import duckdb

from nbsql.engine.quoting import identifier, literal
from nbsql.files.table import Table


@dataclass(frozen=True)
class OutputColumn:
    name: str
    type: str
    """As `DuckDBPyType.id` gives it."""
    header: str
    """The name, or the input's blank or repeated one, which SQL cannot hold."""
    position: int | None
    """Its place in the input, or None if it is new."""

    @property
    def cell(self) -> str:
        return identifier(self.name)


def output_columns(
    con: duckdb.DuckDBPyConnection, rows: str, like: Table | None
) -> list[OutputColumn]:
    inputs = (
        {name: at for at, name in enumerate(con.sql(f"FROM {like.raw}").columns)} if like else {}
    )
    relation = con.sql(f"FROM {rows}")
    return [
        OutputColumn(
            name,
            kind.id,
            like.source.headers[inputs[name]] if like and name in inputs else name,
            inputs.get(name),
        )
        for name, kind in zip(relation.columns, relation.types, strict=True)
    ]


def matches(cell: str, pattern: str) -> str:
    return f"regexp_full_match({cell}, {literal(pattern)})"


def decimal_mark(like: Table | None) -> str:
    if like is None:
        return "."
    return like.decimal or ("," if like.source.delimiter == ";" else ".")


def number_types(
    con: duckdb.DuckDBPyConnection, like: Table | None, markers: tuple[str, ...] = ()
) -> dict[str, str]:
    """BIGINT or DOUBLE for each column of a CSV input that is plain numbers, gaps aside.

    CSV has no types, so these lose nothing as numbers. A column with a code in it stays text.
    """
    if like is None or like.source.delimiter is None:
        return {}
    # Where the mark is a guess, three digits after it could be thousands.
    unsure = like.decimal is None and like.source.delimiter not in (",", "")
    digits = r"(?:\d\d?|\d{4,17})" if unsure else r"\d{1,17}"
    whole = r"-?(?:0|[1-9]\d{0,14})"
    names = con.sql(f"FROM {like.raw}").columns
    fraction = f"{whole}[{decimal_mark(like)}]{digits}"
    gaps = f"{literal(['', '?', *markers] if markers else [])}::VARCHAR[]"
    # The three type names sort from the narrowest to the widest.
    widest = ", ".join(
        f"max(CASE WHEN {cell} IS NULL THEN NULL WHEN {matches(cell, whole)} THEN 'BIGINT' "
        f"WHEN {matches(cell, fraction)} THEN 'DOUBLE' "
        f"WHEN NOT list_contains({gaps}, trim({cell})) THEN 'VARCHAR' END)"
        for cell in map(identifier, names)
    )
    [types] = con.sql(f"SELECT {widest} FROM {like.raw}").fetchall()
    return {
        name: kind for name, kind in zip(names, types, strict=True) if kind not in (None, "VARCHAR")
    }
