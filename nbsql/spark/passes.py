"""Spark's passes over the training rows: for the classes, for the roles, and for each statistic."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
from pyspark.sql import DataFrame

from nbsql.engine.quoting import call, literal
from nbsql.errors import NbsqlError
from nbsql.spark import aggregates
from nbsql.spark.aggregates import SparkColumn
from nbsql.training.options import TrainOptions
from nbsql.training.stages import Stages

# Far more than the 1,000 classes that nb_train allows, since spellings may merge.
_MOST_SPELLINGS = 20_000


class Passes:
    def __init__(
        self, stages: Stages, rows: DataFrame, columns: list[SparkColumn], options: TrainOptions
    ) -> None:
        self.stages, self.rows, self.options = stages, rows, options
        self.columns = {column.name.lower(): column for column in columns}
        self.class_type = self.columns[options.target.lower()].type
        self.edges = {name.lower(): cuts for name, cuts in (options.edges or {}).items()}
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
        tally = f"SELECT '_nb_rows' AS name, {{mean: 0}} AS moments, * FROM {self._lend(found)}"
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
            profile += (
                " UNION ALL BY NAME SELECT found.*, _nb_is_number(type) AS typed"
                f" FROM found JOIN {stages.columns} USING (name)"
            )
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
            marked = "* REPLACE (coalesce(value, '.') AS value), if(value IS NULL, NULL, 'word')"
            yield f"SELECT {marked} AS second FROM {words}"
        if binned:
            yield self._bins(binned)
        spellings |= {column.name: "{}::VARCHAR" for column in binned}
        for number, names in enumerate(self.options.pairs or (), 1):
            sides = [self.columns[name.lower()] for name in names]
            # `sql/` refuses a pair with a side of any other kind.
            if all(side.name in spellings for side in sides):
                a, b = (spellings[side.name] for side in sides)
                counts = self._lend(aggregates.pair(self.rows, sides, self._side_edges(names)))
                yield (
                    f"SELECT '_nb_pair {number}' AS name, class, n, rows,"
                    f" {a.format('value')} AS value, {b.format('second')} AS second FROM {counts}"
                )

    def _side_edges(self, names: Sequence[str]) -> list[Sequence[float] | None]:
        """For each binned side of a pair, the pair's own edges, or else the column's."""
        pair = " × ".join(names).lower()
        return [
            self.edges.get(f"{pair}: {name}", self.edges[name]) if name in self.edges else None
            for name in map(str.lower, names)
        ]

    def _bins(self, columns: list[SparkColumn]) -> str:
        """The bins' part of the tally. Edges that are learnt join `edges` and the options."""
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
        options = literal(replace(self.options, edges=edges).to_json())
        self.stages.con.execute(f"UPDATE {self.stages.given} SET options = {options}").complete()
        # No edge falls inside a cell of the grid, so its lowest value stands for them all.
        return f"SELECT name, low::VARCHAR AS value, class, n, 1 AS rows FROM {grid}"
