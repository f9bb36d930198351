"""A model's stored rows, as an Arrow table that a connection can query."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.engine import private
from nbsql.engine.arrays import strings, to_arrow
from nbsql.engine.private import Connection
from nbsql.engine.quoting import call
from nbsql.engine.scratch import Scratch
from nbsql.model.derived import Boundary
from nbsql.model.formats import ColumnFormat

_COLUMNS = {"section", "feature", "value", "class", "n", "mean", "squares", "position", "detail"}


def is_model(columns: Iterable[str]) -> bool:
    """Whether a table with these columns is a model, whole or damaged, and nothing besides."""
    return set(columns) == _COLUMNS


@dataclass(frozen=True, eq=False)
class StoredModel:
    rows: pa.Table
    class_type: str
    """The DuckDB type of the `class` column, which Arrow alone would not always keep."""

    @classmethod
    def from_query(cls, con: Connection, query: str) -> Self:
        """The rows of a query that returns a model, such as `FROM nb_train(...)`."""
        relation = con.sql(query)
        return cls(relation.to_arrow_table(), str(relation.types[relation.columns.index("class")]))

    @classmethod
    def open(cls, con: Connection, source: str, name: str) -> Self:
        """The checked model in the FROM item `source`. Errors call it `name`."""
        opened = call("_nb_checked", "_nb_stored", name)
        return cls.from_query(con, f"WITH _nb_stored AS (FROM {source}) FROM {opened}")

    @contextmanager
    def view(self, con: Connection) -> Iterator[str]:
        """The name of a TEMP view of the rows, for the length of the block."""
        with Scratch(con) as scratch:
            yield scratch.view(self._typed(scratch.register(self.rows)))

    @contextmanager
    def cursor(self) -> Iterator[Connection]:
        """A private cursor, on which the rows are the view `model`."""
        with private.cursor(stored=self.rows) as con:
            con.execute(f"CREATE TEMP VIEW model AS {self._typed('stored')}").complete()
            yield con

    def _typed(self, rows: str) -> str:
        return f"SELECT * REPLACE (class::{self.class_type} AS class) FROM {rows}"

    def fetch(self, query: str) -> pa.Table:
        """The result of a query that reads the view `model`."""
        with self.cursor() as con:
            return con.sql(query).to_arrow_table()

    def changed_by(self, macro: str, *arguments: object, **options: object) -> Self:
        """The model that a macro such as `nb_adjust` makes of this one."""
        with self.cursor() as con:
            return self.from_query(con, f"FROM {call(macro, 'model', *arguments, **options)}")

    def boundaries(self) -> list[Boundary]:
        """The rows of `nb_boundaries`, with the classes as text."""
        spelt = "SELECT feature, x, below::VARCHAR, above::VARCHAR FROM nb_boundaries('model')"
        return [Boundary(*row.values()) for row in self.fetch(spelt).to_pylist()]

    def with_class_type(self, con: Connection, class_type: str) -> Self:
        """The model with classes of this type, if the type holds every label as it is."""
        if class_type == self.class_type:
            return self
        with self.view(con) as model:
            cast = f"try_cast(class AS {class_type})"
            same = f"_nb_key({cast}, true) = _nb_key(class, true)"
            apart = f"count(DISTINCT {cast}) = count(DISTINCT class)"
            [(fits,)] = con.sql(f"SELECT bool_and({same}) AND {apart} FROM {model}").fetchall()
            typed = f"SELECT * REPLACE ({cast} AS class) FROM {model}"
            return self.from_query(con, typed) if fits else self

    def section(self, name: str) -> pa.Table:
        """The rows of one section, such as `feature`."""
        return self.rows.filter(_in_section(self.rows, name))

    def with_formats(self, formats: Mapping[str, ColumnFormat]) -> Self:
        """The model with these formats in place of its own, but none for an ignored column."""
        features = self.section("feature").to_pylist()
        ignored = {row["feature"] for row in features if row["value"] == "ignored"}
        formats = {name: each for name, each in formats.items() if name not in ignored}
        texts = {
            "section": ["reading"] * len(formats),
            "feature": list(formats),
            "detail": [column_format.to_json() for column_format in formats.values()],
        }
        added = {name: strings(text).cast(self.rows[name].type) for name, text in texts.items()}
        kept = self.rows.filter(pc.invert(_in_section(self.rows, "reading")))
        rows = pa.concat_tables([kept, pa.table(added)], promote_options="default")
        [size] = to_arrow(np.array([len(rows)], np.int64))
        position = pc.if_else(_in_section(rows, "format"), size, rows["position"])
        at = rows.column_names.index("position")
        return replace(self, rows=rows.set_column(at, "position", position))


def formats_of(rows: pa.Table) -> dict[str, ColumnFormat]:
    """The column formats among a model's rows, by column."""
    found = rows.select(["feature", "detail"]).filter(_in_section(rows, "reading")).to_pylist()
    return {row["feature"]: ColumnFormat.from_json(row["detail"]) for row in found}


def _in_section(rows: pa.Table, name: str) -> pa.ChunkedArray:
    return pc.equal(rows["section"], strings([name])[0])
