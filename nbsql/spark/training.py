"""Training on a Spark DataFrame: Spark counts; `sql/` decides the roles and builds the model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa
from pyspark.sql import DataFrame

from nbsql.database.connection import workspace
from nbsql.engine.quoting import call, identifier, literal
from nbsql.errors import NbsqlError, listed
from nbsql.model.stored import StoredModel
from nbsql.spark import aggregates
from nbsql.spark.aggregates import SparkColumn
from nbsql.training.options import TrainOptions
from nbsql.training.train import ColumnRole, Stages

_SAME_TYPES = ("boolean", "byte", "short", "integer", "long", "float", "double", "decimal", "date")
_OTHER_TYPES = {
    **dict.fromkeys(("string", "varchar", "char"), "VARCHAR"),
    **dict.fromkeys(("timestamp", "timestamp_ntz"), "TIMESTAMP"),
    **dict.fromkeys(("daytimeinterval", "yearmonthinterval"), "INTERVAL"),
    "void": "VARCHAR",
    "time": "TIME",
}
_UNREADABLE = ("BLOB", "INTERVAL")
# Far more than the 1,000 classes that nb_train allows, since spellings may merge.
_MOST_SPELLINGS = 20_000


def train_in_spark(frame: DataFrame, options: TrainOptions) -> StoredModel:
    """The model that nb_train makes of the same rows."""
    with _passes(frame, options) as passes:
        classes = passes.count_classes()
        passes.choose_roles()
        passes.stages.keep_statistics(" UNION ALL BY NAME ".join([classes, *passes.statistics()]))
        return passes.stages.model(needs_features=options.terms is None)


def roles_in_spark(frame: DataFrame, options: TrainOptions) -> list[ColumnRole]:
    """The roles that training would give the frame's columns, without its model."""
    with _passes(frame, options) as passes:
        passes.count_classes()
        passes.choose_roles()
        passes.stages.check()
        return passes.stages.roles()


@contextmanager
def _passes(frame: DataFrame, options: TrainOptions) -> Iterator["_Passes"]:
    blanks = ", ".join(f"NULL::{kind} AS {identifier(n)}" for n, kind in _types(frame).items())
    with workspace() as con:
        con.execute(f"CREATE TEMP VIEW blanks AS SELECT {blanks}").complete()
        with Stages(con, "blanks", options) as stages:
            passes = _Passes(frame, options, stages)
            # Every pass must see the same rows, even those of a sample.
            passes.rows.persist()
            try:
                yield passes
            finally:
                passes.rows.unpersist()


def _types(frame: DataFrame) -> dict[str, str]:
    """Each column's DuckDB type. Nested ones pass for BLOB, which nb_train ignores alike."""
    uses = Counter(name.lower() for name in frame.columns)
    if twice := [name for name, count in uses.items() if count > 1]:
        raise NbsqlError(f"Several columns are named {listed(twice)}. Rename or drop all but one.")
    kinds = {field.name: field.dataType for field in frame.schema}
    return {
        name: kind.simpleString()
        if kind.typeName() in _SAME_TYPES
        else _OTHER_TYPES.get(kind.typeName(), "BLOB")
        for name, kind in kinds.items()
    }


def _columns(stages: Stages) -> list[SparkColumn]:
    """The columns, with the roles that the options give them."""
    described = (
        "SELECT *, _nb_is_number(type) AS is_number, _nb_kind(role).read_as = 'number' AS"
        " must_be_number, if(role = 'open' AND NOT (is_number OR _nb_is_label(type)), 'none',"
        " _nb_values_needed(name, role)) AS values_needed"
        f" FROM {stages.columns} ORDER BY position ASC"
    )
    columns = [SparkColumn(**row) for row in stages.fetch(described)]
    used = (column for column in columns if column.role not in ("open", "ignored"))
    if unreadable := [column.name for column in used if column.type in _UNREADABLE]:
        raise NbsqlError(
            f"Spark has no text for column {listed(unreadable)} that DuckDB would match."
            " Cast it to a string, or leave it out."
        )
    return columns


class _Passes:
    """Spark's passes over the rows: for the classes, for the roles, and for each statistic."""

    def __init__(self, frame: DataFrame, options: TrainOptions, stages: Stages) -> None:
        columns = _columns(stages)
        self.stages, self.options = stages, options
        self.rows = aggregates.training_rows(frame, columns)
        self.zoned = [name for name, kind in frame.dtypes if kind == "timestamp"]
        self.columns = {column.name.lower(): column for column in columns}
        self.class_type = self.columns[options.target.lower()].type
        self.edges = {name.lower(): cuts for name, cuts in (options.edges or {}).items()}
        self.lent = 0

    def _lend(self, result: pa.Table) -> str:
        """A FROM item for one of Spark's results, whose classes get their type back."""
        self.lent += 1
        self.stages.con.register(f"result_{self.lent}", result)
        return f"(SELECT * REPLACE (class::{self.class_type} AS class) FROM result_{self.lent})"

    def count_classes(self) -> str:
        """The query for each class's rows. A faulty target or weight is refused."""
        found, stages = aggregates.classes(self.rows, _MOST_SPELLINGS), self.stages
        if bad := found["bad_weight"].drop_null().to_pylist():
            stages.fetch(f"SELECT {call('_nb_row_weight', bad[0], self.options.weight)}")
        counts = f"SELECT '_nb_rows' AS name, {{mean: 0}} AS moments, * FROM {self._lend(found)}"
        stages.keep_statistics(counts)
        fault = call("_nb_target_fault", stages.statistics, stages.checked_options)
        stages.fetch(f"SELECT error(fault) FROM {fault}")
        if len(found) == _MOST_SPELLINGS:
            raise NbsqlError(
                f"The target '{self.options.target}' has too many spellings. Tidy it first."
            )
        return counts

    def choose_roles(self) -> None:
        """Decide the roles, and refuse a number column that holds something else."""
        stages = self.stages
        columns = [
            column
            for column in self.columns.values()
            if column.values_needed != "none"
            and (column.role in ("open", "categorical") or column.must_be_number)
        ]
        profile = f"FROM {call('_nb_profile', stages.statistics)}"
        if columns:
            found = aggregates.profile(self.rows, columns)
            for row in found.select(["name", "bad"]).to_pylist():
                if self.columns[row["name"].lower()].must_be_number and row["bad"] is not None:
                    stages.fetch(f"SELECT {call('_nb_not_a_number', row['bad'], row['name'])}")
            stages.con.register("found", found)
            profile += (
                " UNION ALL BY NAME SELECT found.*, _nb_is_number(type) AS typed"
                f" FROM found JOIN {stages.columns} USING (name)"
            )
        stages.choose_roles(profile)
        # Whatever a column's type, Spark gives moments for this statistic and values for the rest.
        # Its timestamps come as text, though they have a time zone.
        stages.con.execute(
            f"UPDATE {stages.features} SET by_moments = statistic = 'moments', format = if("
            f"list_contains({literal(self.zoned)}, name), replace(format, 'false', 'true'), format)"
        ).complete()

    def statistics(self) -> Iterator[str]:
        """A query for each of the statistics that the roles call for."""
        kinds = self.stages.fetch(f"FROM {self.stages.features} WHERE kind <> 'ignored'")

        def having(**wanted: str) -> list[SparkColumn]:
            found = (kind for kind in kinds if wanted.items() <= kind.items())
            return [self.columns[kind["name"].lower()] for kind in found]

        labels, binned = having(statistic="counts", read_as="label"), having(statistic="bins")
        spellings = {column.name: f"_nb_text({{}}::{column.type})" for column in labels}
        digits = (column.name for column in having(note="only 0 and 1") if column.is_number)
        spellings |= dict.fromkeys(digits, "try_cast({}::DOUBLE AS INTEGER)::VARCHAR")
        if labels:
            whens = (
                f"WHEN {literal(n)} THEN {sql.format('value')}" for n, sql in spellings.items()
            )
            counts = self._lend(aggregates.counts(self.rows, labels))
            yield f"SELECT * REPLACE (CASE name {' '.join(whens)} END AS value) FROM {counts}"
        if dates := having(read_as="date"):
            yield f"FROM {self._lend(aggregates.dates(self.rows, dates))}"
        if numbers := having(read_as="number"):
            yield f"FROM {self._lend(aggregates.moments(self.rows, numbers))}"
        if texts := having(statistic="words"):
            yield f"FROM {self._lend(aggregates.tokens(self.rows, texts, self.options))}"
        if binned:
            yield self._bins(binned)
        spellings |= {column.name: "{}::VARCHAR" for column in binned}
        for number, names in enumerate(self.options.pairs or (), 1):
            both = [self.columns[name.lower()] for name in names]
            # `sql/` refuses a pair with a column of any other kind.
            if all(each.name in spellings for each in both):
                a, b = (spellings[each.name] for each in both)
                counts = self._lend(aggregates.pair(self.rows, both, self._pair_edges(names)))
                yield (
                    f"SELECT '_nb_pair {number}' AS name, class, n, rows,"
                    f" {a.format('value')} AS value, {b.format('second')} AS second FROM {counts}"
                )

    def _pair_edges(self, names: Sequence[str]) -> list[Sequence[float] | None]:
        """For each binned column of a pair, the pair's own edges, or else the column's."""
        pair = " × ".join(names).lower()
        return [
            self.edges.get(f"{pair}: {name}", self.edges[name]) if name in self.edges else None
            for name in map(str.lower, names)
        ]

    def _bins(self, columns: list[SparkColumn]) -> str:
        """The query for the bins' counts. Edges that are learnt join `edges` and the options."""
        edges = self.edges
        given = {c.name: edges[c.name.lower()] for c in columns if c.name.lower() in edges}
        grid = self._lend(aggregates.grid(self.rows, columns, given))
        key = f"_nb_key(class, {literal(bool(self.options.case_sensitive))})"
        learnt = self.stages.fetch(
            f"WITH keyed AS (SELECT name AS feature, cell, {key} AS class, sum(n) AS n,"
            f" min(low) AS low, max(high) AS high FROM {grid} GROUP BY ALL)"
            " SELECT feature, list(edge) AS edges FROM _nb_cut_grid('keyed') GROUP BY feature"
        )
        found = {row["feature"]: row["edges"] for row in learnt}
        edges |= {c.name.lower(): found.get(c.name, []) for c in columns if c.name not in given}
        self.stages.set_options(replace(self.options, edges=edges))
        # No edge falls inside a cell of the grid, so its lowest value stands for them all.
        return f"SELECT name, low::VARCHAR AS value, class, n, 1 AS rows FROM {grid}"
