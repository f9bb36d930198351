"""What an output takes over from its input: headers, and which texts are numbers."""

from dataclasses import dataclass

import duckdb

from nbsql.cells.dictionaries import encoded_batches
from nbsql.cells.profile import survey
from nbsql.engine.quoting import identifier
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


def decimal_mark(like: Table | None) -> str:
    if like is None:
        return "."
    return like.decimal or ("," if like.source.delimiter == ";" else ".")


def number_types(
    con: duckdb.DuckDBPyConnection, like: Table | None, markers: tuple[str, ...] = ()
) -> dict[str, str]:
    """BIGINT or DOUBLE for each column of a CSV input that is plain numbers or empty.

    CSV has no types, so these lose nothing as numbers. A column with a code in it stays text,
    and so does one with a written gap, unless `markers` are given.
    """
    if like is None or like.source.delimiter is None:
        return {}
    mark, raw, arrays = decimal_mark(like), con.sql(f"FROM {like.raw}"), like.source.arrays
    # Where the mark is a guess, three digits after it could be thousands.
    is_sure = like.decimal is not None or like.source.delimiter in (",", "")
    allowed = {("", ""), (mark, ""), ("", mark if is_sure else "")}
    batches = encoded_batches(raw) if arrays is None else [arrays.columns]
    types = {}
    for name, cells in zip(raw.columns, survey(batches, [markers] * len(raw.columns)), strict=True):
        marks = {(form.mark, form.doubt) for form in cells.present.forms}
        has_written_gaps = cells.gaps.examples and not markers
        if marks and marks <= allowed and cells.are_plain("number") and not has_written_gaps:
            types[name] = "BIGINT" if marks == {("", "")} else "DOUBLE"
    return types
