"""One column of a source: its names, what the user said of it, and where its cells are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from nbsql.cells.cleaning import is_among
from nbsql.cells.expressions import input_sql
from nbsql.cells.source import Source
from nbsql.engine.names import name_key
from nbsql.engine.quoting import identifier
from nbsql.engine.scratch import Scratch
from nbsql.errors import FileError
from nbsql.model.derived import Input
from nbsql.model.formats import NUMBER_ROLES, ColumnFormat

_NUMBER_TYPES = ("INT", "INTEGER", "FLOAT", "DOUBLE")


@dataclass(frozen=True)
class SourceColumn:
    source: Source
    raw: str
    """The view that holds it."""
    position: int
    header: str
    """Its name in that view."""
    type: str
    name: str
    """Its name for the model."""
    role: str | None
    trained: ColumnFormat | None
    low: float | None = None
    high: float | None = None
    """Its training range."""
    known: tuple[str, ...] | None = None
    """Values that it had in training, if its rows are to be read together with those."""

    @property
    def cell(self) -> str:
        return identifier(self.header)

    @property
    def text(self) -> str:
        return self.cell if self.type == "VARCHAR" else f"{self.cell}::VARCHAR"

    @property
    def is_text(self) -> bool:
        return self.type.startswith(("VARCHAR", "ENUM(")) and not self.type.endswith("]")

    @property
    def is_number(self) -> bool:
        decimal = self.type.startswith("DECIMAL") and self.type.endswith(")")
        return decimal or self.type.endswith(_NUMBER_TYPES)

    @property
    def is_declared_category(self) -> bool:
        return self.type.startswith("ENUM(") or self.position in self.source.categories

    @property
    def must_be_number(self) -> bool:
        if self.role is None and self.trained:
            return self.trained.kind == "number"
        return self.role in NUMBER_ROLES

    def input(self, column_format: ColumnFormat) -> str:
        """The `input` of the macros that read its cells under this reading."""
        return input_sql(Input(self.name, "label", column_format, self.low, self.high))

    def refusal(self, scratch: Scratch, examples: Sequence[str], problem: str) -> FileError:
        """An error about the first cell that holds one of the examples."""
        [(row, value)] = scratch.con.sql(
            f"FROM (SELECT row_number() OVER () - 1, {self.text} AS cell FROM {self.raw}) "
            f"WHERE {is_among('cell', examples)} LIMIT 1"
        ).fetchall()
        shown = value if len(value) <= 60 else value[:57] + "..."
        place = self.source.place(row, self.position)
        return FileError(
            f"{self.source.label}, {place}: {shown!r} in column {self.name!r} {problem}"
        )


def distinct_headers(headers: Sequence[str]) -> list[str]:
    """The headers as SQL needs them. A blank or a repeat is named the way DuckDB would name it."""
    taken = {name_key(header) for header in headers}
    seen: Counter[str] = Counter()
    names = []
    for position, header in enumerate(headers):
        key, name = name_key(header), header
        if not key or seen[key]:
            stem = header.strip() or f"column{position}"
            name, repeat = stem, 0
            while name_key(name) in taken:
                repeat += 1
                name = f"{stem}_{repeat}"
            taken.add(name_key(name))
        seen[key] += 1
        names.append(name)
    return names
