"""From outcomes to an Evaluation, by the macros of `sql/metrics`."""

from collections.abc import Sequence

import duckdb
import pyarrow as pa

from nbsql.core.derived import DerivedTables
from nbsql.engine import private
from nbsql.errors import NbsqlError
from nbsql.evaluation.findings import ClassScore, Rate, Threshold
from nbsql.evaluation.leaks import leaking_columns
from nbsql.evaluation.outcomes import cut_costs
from nbsql.evaluation.report import Evaluation

_STAGES = """
CREATE TEMP VIEW outcomes AS FROM given WHERE n > 0;
CREATE TEMP TABLE confusion AS FROM _nb_confusion('outcomes', 'classes');
CREATE TEMP TABLE scores AS FROM _nb_class_scores('confusion', 'classes');
CREATE TEMP TABLE cuts AS FROM _nb_cuts('outcomes', 'classes');
CREATE TEMP TABLE rates AS FROM _nb_rates('outcomes');
"""


def measure(outcomes: pa.Table, tables: DerivedTables) -> Evaluation:
    """The report on the outcomes of the model `tables`."""
    labels, positive = tables.classes.labels, tables.classes.positive
    with private.session(outcomes) as con:
        con.register("classes", pa.table({"class_index": range(len(labels)), "class": labels}))
        con.execute(_STAGES).fetchall()
        figures = con.sql("FROM _nb_metrics('outcomes', 'scores', 'cuts', 'rates')")
        [metrics] = figures.to_arrow_table().to_pylist()
        if metrics["n"] is None:
            raise no_rows(tables)
        listed = "SELECT * EXCLUDE (class_index), class_index IS NOT NULL FROM scores"
        scores = con.sql(f"{listed} ORDER BY class_index, class").fetchall()
        classes = tuple(ClassScore(*row) for row in scores)
        return Evaluation(
            target=tables.settings.target,
            **metrics,
            classes=classes,
            confusion=_matrix(con, classes, [*labels, None] if metrics["unpredicted"] else labels),
            positive=None if positive is None else labels[positive],
            thresholds=() if positive is None else _thresholds(con, tables),
            rates=tuple(Rate(*row) for row in con.sql("FROM rates ORDER BY low").fetchall()),
            give_aways=leaking_columns(tables),
        )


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
    con.register("costs", pa.Table.from_pylist([cut_costs(tables.classes)]))
    cuts = con.sql("FROM _nb_thresholds('cuts', 'costs')").fetchall()
    return tuple(Threshold(*row) for row in cuts)
