"""From outcomes to an Evaluation, by the macros of `sql/metrics`."""

from collections.abc import Sequence

import duckdb
import numpy as np
import pyarrow as pa

from nbsql.core.derived import DerivedTables
from nbsql.engine import private
from nbsql.engine.arrays import strings, to_arrow
from nbsql.errors import NbsqlError
from nbsql.evaluation.findings import ClassScore, Metrics, Rate, Threshold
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
        metrics = _metrics(con, tables)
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


def metrics_of(outcomes: pa.Table, tables: DerivedTables) -> Metrics:
    """The figures alone."""
    with private.session(outcomes) as con:
        return _metrics(con, tables)


def _metrics(con: duckdb.DuckDBPyConnection, tables: DerivedTables) -> Metrics:
    labels = tables.classes.labels
    classes = {"class_index": to_arrow(np.arange(len(labels))), "class": strings(labels)}
    con.register("classes", pa.table(classes))
    con.execute(_STAGES).fetchall()
    [row] = con.execute("FROM _nb_metrics('outcomes', 'scores', 'cuts', 'rates')").fetchall()
    if row[0] is None:
        raise no_rows(tables)
    return Metrics(*row)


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
