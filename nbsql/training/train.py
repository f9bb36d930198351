"""From a view of rows to a model, by the steps of nb_train as one query each.

As one query, nb_train must plan for whatever the rows may turn out to hold, and that takes longer
than counting a small table. Here each step's result says what the next one needs.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from nbsql.engine import private
from nbsql.engine.private import Connection
from nbsql.engine.quoting import call, identifier, literal
from nbsql.engine.scratch import Scratch
from nbsql.model.formats import ColumnFormat
from nbsql.model.stored import StoredModel
from nbsql.training.options import TrainOptions

# With fewer rows, planning a quicker count takes longer than the plain one does.
_MANY_ROWS = 20_000
_COUNTING_TEMPLATE = """
SELECT _nb_counting_sql('_nb_classed', columns, options, {can_be_reread}, {stack_all})
FROM (SELECT _nb_plan_columns(schema, options) AS columns, options FROM (
  SELECT {schema}::JSON::STRUCT(name VARCHAR, type VARCHAR)[] AS schema, {options} AS options))"""


@dataclass(frozen=True)
class ColumnRole:
    """What training makes of a column other than the target and the weight."""

    name: str
    type: str
    kind: str
    note: str
    is_identifier: bool
    """Whether it is named like an identifier, or is ignored as one."""
    column_format: ColumnFormat | None
    """How training itself reads its cells, where they were not read before."""


def train(
    con: Connection,
    source: str,
    options: TrainOptions,
    coded: str | None = None,
    *,
    needs_features: bool = False,
) -> StoredModel:
    """Count the rows of the view `source` by class, give each column its role, and build the model.

    `coded` is a view of the same rows in memory, as `Table.coded` is, which is quicker to count.
    """
    with Stages(con, source, options) as stages:
        stages.count(coded)
        stages.choose_roles()
        return stages.model(needs_features)


def find_roles(
    con: Connection, source: str, options: TrainOptions, coded: str | None = None
) -> list[ColumnRole]:
    """The roles that `train` would give the columns, without its model."""
    with Stages(con, source, options) as stages:
        stages.count(coded)
        stages.choose_roles()
        stages.check()
        return stages.roles()


class Stages(Scratch):
    """The steps of training. `columns`, `statistics` and `features` name their TEMP tables."""

    def __init__(self, con: Connection, source: str, options: TrainOptions) -> None:
        super().__init__(con)
        self._source = source
        self._identifiers: list[str] = []
        self.set_options(options)
        self.columns = self.table(f"FROM {call('_nb_named_roles', source, self.checked_options)}")
        self._column_rows = self.fetch(f"FROM {self.columns} ORDER BY position ASC")

    def set_options(self, options: TrainOptions) -> None:
        """Check the options, and keep them as the macros take them too."""
        checking = call("_nb_checked_options", options.to_json())
        self.options, self.checked_options = options, _constant_text(f"SELECT {checking}")

    def count(self, coded: str | None = None) -> None:
        """Take the statistics: each column's counts, or its mean and variance, by class."""
        view = coded or self._source
        first_rows = f"FROM {identifier(self._source)} LIMIT {_MANY_ROWS}"
        is_short = self.fetch(f"SELECT count(*) AS n FROM ({first_rows})")[0]["n"] < _MANY_ROWS
        if not is_short:
            check = call("_nb_check_first_rows", "_nb_classed", self.checked_options)
            [found] = self.fetch(f"{self._classed(self._source)} FROM {check}")
            self._identifiers = found["identifiers"]
        [target] = (column["type"] for column in self._column_rows if column["role"] == "target")
        typed = "* REPLACE (_nb_exact(class) AS class)" if target == "VARCHAR" else "*"
        counting = self._counting(view, is_short)
        self.keep_statistics(f"{self._classed(view)} SELECT {typed} FROM ({counting})")

    def _classed(self, view: str) -> str:
        rows = call("_nb_training_rows", view, self.options.target, self.options.weight)
        return f"WITH _nb_classed AS NOT MATERIALIZED (FROM {rows})"

    def _counting(self, view: str, is_short: bool) -> str:
        """The query that `sql/train/counting.sql` writes for the view's columns."""
        # An ENUM's members, which may be thousands, make no difference to the query.
        types = self.con.sql(f"FROM {identifier(view)}").types
        schema = [
            {"name": column["name"], "type": "ENUM()" if kind.id == "enum" else str(kind)}
            for column, kind in zip(self._column_rows, types, strict=True)
            if column["name"] not in self._identifiers
        ]
        query = _COUNTING_TEMPLATE.format(
            can_be_reread=literal(view != self._source),  # A coded view's rows are in memory.
            stack_all=literal(is_short),
            schema=literal(json.dumps(schema)),
            options=literal(self.checked_options),
        )
        return _constant_text(query)

    def keep_statistics(self, query: str) -> None:
        """Keep the statistics that this query gives, as `sql/train/group_by.sql` lays them out."""
        tidy = f"WITH _nb_counted AS ({query}) FROM _nb_tidy_statistics('_nb_counted')"
        self.statistics = self.table(tidy)

    def choose_roles(self, profile: str | None = None) -> None:
        """Decide each column's role from the statistics, or from a query for a `_nb_profile`."""
        profile = profile or f"FROM {call('_nb_profile', self.statistics)}"
        names = [column["name"] for column in self._column_rows]
        read = names if self.options.formats_applied else []
        self.features = self.table(
            f"WITH _nb_profiled AS ({profile}), _nb_context AS (SELECT"
            f" {literal(self._identifiers)} AS identifiers, {literal(read)} AS already_read)"
            f" FROM {call('_nb_roles', self.columns, '_nb_profiled', '_nb_context')}"
        )

    def check(self) -> None:
        """Raise the errors about classes and kinds that building the model would."""
        faults = call("_nb_training_faults", self.statistics, self.features, self.checked_options)
        self.fetch(f"SELECT error(max(fault)) FROM {faults}")

    def roles(self) -> list[ColumnRole]:
        """The roles that were chosen, in the order of the source."""
        fields = "name, type, kind, note, is_identifier, format"
        rows = self.con.execute(f"SELECT {fields} FROM {self.features} ORDER BY position ASC")
        return [
            ColumnRole(name, cell_type, kind, note, is_id, found and ColumnFormat.from_json(found))
            for name, cell_type, kind, note, is_id, found in rows.fetchall()
        ]

    def model(self, needs_features: bool = False) -> StoredModel:
        """The model's rows. Only the parts that its roles call for are planned."""
        roles, terms = self.roles(), self.options.terms or ()
        wanted = {
            "words": self.options.vocabulary is not None
            or any(role.kind == "text" for role in roles)
            or any(term.endswith(("words)", "word pairs)", "letters)")) for term in terms),
            "formats": any(role.column_format for role in roles),
            "enums": any(column["type"].startswith("ENUM") for column in self._column_rows),
            "require_features": needs_features and all(role.kind == "ignored" for role in roles),
        }
        parts = [part for part in wanted if wanted[part]]
        tables = self.statistics, self.columns, self.features
        # A relation would plan the query twice, so it is stored first.
        model = self.table(f"FROM {call('_nb_model_of', *tables, self.checked_options, parts)}")
        return StoredModel.from_query(self.con, f"FROM {model}")

    def fetch(self, query: str) -> list[dict[str, Any]]:
        """A query's rows."""
        result = self.con.execute(query)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


@lru_cache(maxsize=32)
def _constant_text(query: str) -> str:
    """The one text that a query of constants gives. Folds and batches ask for the same again."""
    with private.cursor() as con:
        return str(con.execute(query).fetchall()[0][0])
