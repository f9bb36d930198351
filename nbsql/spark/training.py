"""Training on a Spark DataFrame: Spark counts; `sql/` decides the roles and builds the model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
from pyspark.sql import DataFrame

from nbsql.core.options import TrainOptions
from nbsql.core.stages import Stages, staged
from nbsql.core.stored import StoredModel
from nbsql.database.connection import workspace
from nbsql.engine.quoting import call, identifier, literal
from nbsql.errors import NbsqlError, listed
from nbsql.spark import aggregates
from nbsql.spark.aggregates import SparkColumn

# Far more than the 1,000 classes that nb_train allows, since spellings may merge.
_MOST_SPELLINGS = 20_000
_SAME_TYPES = ("boolean", "byte", "short", "integer", "long", "float", "double", "decimal", "date")
_OTHER_TYPES = {
    **dict.fromkeys(("string", "varchar", "char"), "VARCHAR"),
    **dict.fromkeys(("timestamp", "timestamp_ntz"), "TIMESTAMP"),
    **dict.fromkeys(("daytimeinterval", "yearmonthinterval"), "INTERVAL"),
    "void": "VARCHAR",
    "time": "TIME",
}
_UNREADABLE = ("BLOB", "INTERVAL")


def train_in_spark(frame: DataFrame, options: TrainOptions) -> StoredModel:
    """The model that nb_train makes of the same rows."""
    blanks = ", ".join(f"NULL::{kind} AS {identifier(n)}" for n, kind in _types(frame).items())
    with workspace() as con:
        con.execute(f"CREATE TEMP VIEW blanks AS SELECT {blanks}").complete()
        with staged(con, "blanks", options.to_json()) as stages:
            columns = _columns(stages)
            # Every pass must see the same rows, even those of a sample.
            rows = aggregates.training_rows(frame, columns).persist()
            try:
                stages.keep(_Passes(stages, rows, columns, options).tally())
            finally:
                rows.unpersist()
            return stages.model()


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
        "SELECT position, name, type, role, if(role = 'open' AND NOT (_nb_is_number(type)"
        " OR _nb_is_label(type)), 'nothing', need) AS need, _nb_is_number(type) AS is_number"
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

    def __init__(
        self, stages: Stages, rows: DataFrame, columns: list[SparkColumn], options: TrainOptions
    ) -> None:
        self.stages, self.rows, self.options = stages, rows, options
        self.columns = {column.name.lower(): column for column in columns}
        self.class_type = self.columns[options.target.lower()].type
        self.lent = 0

    def tally(self) -> str:
        """The query for the tally."""
        classes = self._classes()
        self._judge()
        return " UNION ALL BY NAME ".join([classes, *self._statistics()])

    def _lend(self, result: pa.Table) -> str:
        """A FROM item for one of Spark's results, whose classes get their type back."""
        self.lent += 1
        self.stages.con.register(f"result_{self.lent}", result)
        return f"(SELECT * REPLACE (class::{self.class_type} AS class) FROM result_{self.lent})"

    def _classes(self) -> str:
        found, stages = aggregates.classes(self.rows, _MOST_SPELLINGS), self.stages
        if bad := found["bad_weight"].drop_null().to_pylist():
            cell = None if bad[0] == "NULL" else bad[0]
            stages.fetch(f"SELECT {call('_nb_row_weight', cell, self.options.weight)}")
        tally = f"SELECT '_nb_rows' AS name, class, n, rows, {{mean: 0}} AS moments FROM {self._lend(found)}"
        stages.keep(tally)
        stages.fetch(
            f"SELECT error(fault) FROM {call('_nb_target_fault', stages.tallied, stages.given)}"
        )
        if len(found) == _MOST_SPELLINGS:
            raise NbsqlError(
                f"The target '{self.options.target}' has too many spellings. Tidy it first."
            )
        return tally

    def _judge(self) -> None:
        """Decide the roles, and refuse a number column that holds something else."""
        stages = self.stages
        read = stages.fetch(
            f"SELECT name FROM {stages.columns} WHERE _nb_kind(role).read_as = 'number'"
        )
        numbers = {row["name"] for row in read}
        needed = (column for column in self.columns.values() if column.need != "nothing")
        columns = [column for column in needed if column.role == "open" or column.name in numbers]
        profile = f"FROM {call('_nb_profile', stages.tallied)}"
        if columns:
            found = aggregates.profile(self.rows, columns)
            for row in found.select(["name", "bad"]).to_pylist():
                if row["name"] in numbers and row["bad"] is not None:
                    stages.fetch(f"SELECT {call('_nb_not_a_number', row['bad'], row['name'])}")
            stages.con.register("found", found)
            typed = f"SELECT f.*, _nb_is_number(type) AS typed FROM found f JOIN {stages.columns} USING (name)"
            profile += f" UNION ALL BY NAME {typed}"
        stages.judge(profile)
        # Whatever a column's type, Spark gives moments for this statistic and values for the rest.
        stages.con.execute(
            f"UPDATE {stages.kinds} SET by_moments = statistic = 'moments'"
        ).complete()

    def _statistics(self) -> Iterator[str]:
        kinds = self.stages.fetch(f"FROM {self.stages.kinds} WHERE kind <> 'ignored'")

        def having(**wanted: str) -> list[SparkColumn]:
            found = (kind for kind in kinds if wanted.items() <= kind.items())
            return [self.columns[kind["name"].lower()] for kind in found]

        labels, binned = having(statistic="counts", read_as="label"), having(statistic="bins")
        spellings = {column.name: f"_nb_text({{}}::{column.type})" for column in labels}
        digits = (column.name for column in having(note="only 0 and 1") if column.is_number)
        spellings |= dict.fromkeys(digits, "{}::DOUBLE::INTEGER::VARCHAR")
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
            rule, ngrams = self.options.text_model or "multinomial", self.options.ngrams or 1
            words = self._lend(aggregates.words(self.rows, texts, rule, ngrams))
            yield f"SELECT * REPLACE (coalesce(value, '.') AS value), if(value IS NULL, NULL, 'word') AS second FROM {words}"
        edges = {name.lower(): cuts for name, cuts in (self.options.edges or {}).items()}
        if binned:
            yield self._bins(binned, edges)
        for number, names in enumerate(self.options.pairs or (), 1):
            sides = [self.columns[name.lower()] for name in names]
            # `sql/` refuses a pair with a side of any other kind.
            if all(side in labels + binned for side in sides):
                keys = [(f"{' × '.join(names)}: {name}".lower(), name.lower()) for name in names]
                cuts = [edges.get(key, edges[own]) if own in edges else None for key, own in keys]
                a, b = (spellings.get(side.name, "{}::VARCHAR") for side in sides)
                yield (
                    f"SELECT '_nb_pair {number}' AS name, {a.format('value')} AS value, {b.format('second')} AS second,"
                    f" class, n, rows FROM {self._lend(aggregates.pair(self.rows, sides, cuts))}"
                )

    def _bins(self, columns: list[SparkColumn], edges: dict[str, Sequence[float]]) -> str:
        """The bins' part of the tally. Edges that are learnt join `edges` and the options."""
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
        options = literal(replace(self.options, edges=edges).to_json())
        self.stages.con.execute(f"UPDATE {self.stages.given} SET options = {options}").complete()
        # No edge falls inside a cell of the grid, so its lowest value stands for them all.
        return f"SELECT name, low::VARCHAR AS value, class, n, 1 AS rows FROM {grid}"
