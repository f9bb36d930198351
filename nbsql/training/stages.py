"""nb_train's stages, one query each.

As one query it must plan for whatever the rows may turn out to hold, which takes longer than
counting a small table does. Here each stage's result says what the next one needs.
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import duckdb
from duckdb.sqltypes import DuckDBPyType

from nbsql.engine.quoting import call, identifier, literal
from nbsql.model.stored import StoredModel

# In fewer rows, no count is long enough to be worth a look ahead.
_MANY_ROWS = 5000
# See `_nb_stacked_sql`.
_WIDE = 60
_WRITING = """
SELECT {}(schema, options) AS query
FROM (
  SELECT [struct_insert(c, takes := _nb_takes(c.need, c.type))
    FOR c IN {}::JSON::STRUCT(name VARCHAR, type VARCHAR, need VARCHAR)[]] AS schema), {}"""


@contextmanager
def staged(con: duckdb.DuckDBPyConnection, source: str, options: str) -> Iterator["Stages"]:
    """The stages for the columns of the view `source`, and for options as JSON."""
    with ExitStack() as tables:
        yield Stages(con, source, options, tables)


class Stages:
    """Each stage's result is a TEMP table, which lasts as long as `tables` does."""

    def __init__(
        self, con: duckdb.DuckDBPyConnection, source: str, options: str, tables: ExitStack
    ) -> None:
        self.con, self._options, self._tables = con, json.loads(options), tables
        self._identifiers: list[str] = []
        self.given = self.store(f"FROM {call('_nb_sound_options', options)}")
        roles = call("_nb_given_roles", source, self.given)
        self.columns = self.store(
            f"WITH _nb_roled AS (FROM {roles}) FROM _nb_with_needs('_nb_roled')"
        )
        self.described = self.fetch(f"FROM {self.columns} ORDER BY position ASC")
        if any(column["fault"] or not column["position"] for column in self.described):
            self.fetch(f"FROM {call('_nb_open_columns', self.columns)}")

    def store(self, query: str) -> str:
        """The name of a table of a query's rows."""
        name = f"nbsql_stage_{uuid.uuid4().hex}"
        self.con.execute(f"CREATE TEMP TABLE {name} AS {query}").complete()
        self._tables.callback(self._drop, name)
        return name

    def _drop(self, name: str) -> None:
        # In a failed transaction this fails too, and the rollback drops the table.
        with suppress(duckdb.TransactionException):
            self.con.execute(f"DROP TABLE {name}").complete()

    def fetch(self, query: str) -> list[dict[str, Any]]:
        """A query's rows. A relation would plan it twice."""
        result = self.con.execute(query)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def count(self, view: str) -> None:
        """Tally and judge a view of the source's cells, whose labels may be ENUMs."""
        relation = self.con.sql(f"FROM {identifier(view)}")
        rows = call("_nb_training_rows", view, self._options["target"], self._options.get("weight"))
        is_long = len(relation.limit(_MANY_ROWS)) == _MANY_ROWS
        if is_long:
            look = call("_nb_check_first_rows", "_nb_classed", self.columns, self.given)
            [found] = self.fetch(f"WITH _nb_classed AS (FROM {rows}) FROM {look}")
            self._identifiers = found["identifiers"]
        schema = [
            {"name": column["name"], "type": _type_name(kind), "need": column["need"]}
            for column, kind in zip(self.described, relation.types, strict=True)
            if column["need"] != "nothing" and column["name"] not in self._identifiers
        ]
        writer = "_nb_each_column_sql" if is_long and len(schema) <= _WIDE else "_nb_stacked_sql"
        [written] = self.fetch(_WRITING.format(writer, literal(json.dumps(schema)), self.given))
        [target] = (column["type"] for column in self.described if column["role"] == "target")
        typed = "* REPLACE (_nb_exact(class) AS class)" if target == "VARCHAR" else "*"
        read = f"WITH _nb_read AS MATERIALIZED (FROM {rows})"
        self.keep(f"{read} SELECT {typed} FROM ({written['query']})")
        self.judge()

    def keep(self, tally: str) -> None:
        """Keep the tally that this query gives."""
        self.tallied = self.store(f"WITH tally AS ({tally}) FROM _nb_tidy_tally('tally')")

    def judge(self, profile: str | None = None) -> None:
        """Keep the roles that follow from the tally, or from a query for a `_nb_profile`."""
        profile = profile or f"FROM {call('_nb_profile', self.tallied)}"
        roles = call("_nb_roles", self.columns, "profile", self._identifiers)
        self.kinds = self.store(f"WITH profile AS ({profile}) FROM {roles}")

    def model(self) -> StoredModel:
        kinds, options = self.fetch(f"FROM {self.kinds}"), self._options
        wanted = {
            "words": "vocabulary" in options
            or options.get("terms")
            or any(k["statistic"] == "words" for k in kinds),
            "dates": any(kind["read_as"] == "date" for kind in kinds),
            "bins": any(kind["statistic"] == "bins" for kind in kinds),
            "pairs": options.get("pairs"),
            "enums": any(column["type"].startswith("ENUM") for column in self.described),
        }
        parts = [part for part in wanted if wanted[part]]
        model = call("_nb_model_of", self.tallied, self.columns, self.kinds, self.given, parts)
        return StoredModel.from_query(self.con, f"FROM {self.store(f'FROM {model}')}")


def _type_name(kind: DuckDBPyType) -> str:
    """Without an ENUM's members, which may be thousands."""
    return "ENUM()" if kind.id == "enum" else str(kind)
