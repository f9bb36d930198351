"""From outcomes to an Evaluation, by the macros of `sql/metrics`."""

from collections.abc import Sequence

import duckdb
import numpy as np
import pyarrow as pa

from nbsql.engine import private
from nbsql.engine.arrays import strings, to_arrow, to_numpy, whole
from nbsql.engine.stack import Stack
from nbsql.errors import NbsqlError
from nbsql.evaluation.findings import ClassScore, Metrics, Rate, Threshold
from nbsql.evaluation.leaks import leaking_columns
from nbsql.evaluation.outcomes import cut_costs
from nbsql.evaluation.report import Evaluation
from nbsql.model.derived import DerivedTables

_STAGES = {
    "confusion": "FROM _nb_confusion('given', 'classes')",
    "scores": "FROM _nb_class_scores('confusion', 'classes')",
    "cuts": "FROM _nb_cuts('given', 'classes')",
    "rates": "FROM _nb_rates('given')",
}


def measure(outcomes: pa.Table, tables: DerivedTables) -> Evaluation:
    """The report on the outcomes of the model `tables`."""
    labels, positive = tables.classes.labels, tables.classes.positive
    with private.cursor() as con:
        [metrics] = _metrics(con, [outcomes], tables)
        listed = "SELECT * EXCLUDE (class_index), class_index IS NOT NULL FROM scores"
        scores = con.sql(f"{listed} ORDER BY class_index, class").fetchall()
        classes = tuple(ClassScore(*row) for row in scores)
        return Evaluation(
            target=tables.settings.target,
            **vars(metrics),
            classes=classes,
            confusion=_matrix(con, classes, [*labels, None] if metrics.unpredicted else labels),
            positive=None if positive is None else labels[positive],
            thresholds=() if positive is None else _thresholds(con, tables),
            rates=tuple(Rate(*row) for row in con.sql("FROM rates ORDER BY low").fetchall()),
            by_costs=tables.classes.costs is not None,
            give_aways=leaking_columns(tables),
        )


def metrics_of(outcomes: Sequence[pa.Table], tables: DerivedTables) -> list[Metrics]:
    """The figures alone, for each table of outcomes."""
    with private.cursor() as con:
        return _metrics(con, outcomes, tables)


def _metrics(
    con: duckdb.DuckDBPyConnection, outcomes: Sequence[pa.Table], tables: DerivedTables
) -> list[Metrics]:
    labels = tables.classes.labels
    classes = {"class_index": to_arrow(np.arange(len(labels))), "class": strings(labels)}
    con.register("classes", pa.table(classes))
    stack = Stack(con, [each.filter(to_arrow(to_numpy(whole(each["n"])) > 0)) for each in outcomes])
    for name, query in _STAGES.items():
        stack.store(name, query)
    figures = "FROM _nb_metrics('given', 'scores', 'cuts', 'rates')"
    rows = [stack.rows(figures, layer)[0] for layer in range(stack.size)]
    if any(row[0] is None for row in rows):
        raise no_rows(tables)
    return [Metrics(*row) for row in rows]


def no_rows(tables: DerivedTables) -> NbsqlError:
    return NbsqlError(
        f"There are no rows with a class in '{tables.settings.target}' to evaluate on."
    )


def _matrix(
    con: duckdb.DuckDBPyConnection, classes: Sequence[ClassScore], answers: Sequence[str | None]
) -> tuple[tuple[float, ...], ...]:
    counted = con.sql("SELECT actual, predicted, n FROM confusion").fetchall()
    pairs = {(actual, given): n for actual, given, n in counted}
    return tuple(tuple(pairs.get((c.label, given), 0.0) for given in answers) for c in classes)


def _thresholds(con: duckdb.DuckDBPyConnection, tables: DerivedTables) -> tuple[Threshold, ...]:
    query = "WITH costs AS (SELECT unnest(?)) FROM _nb_thresholds('cuts', 'costs')"
    cuts = con.execute(query, [cut_costs(tables.classes)]).fetchall()
    return tuple(Threshold(*row) for row in cuts)
