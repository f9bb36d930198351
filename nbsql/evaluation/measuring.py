"""From predictions to an Evaluation, by the macros of `sql/metrics.sql`."""

from collections.abc import Sequence
from dataclasses import replace

import duckdb
import pyarrow as pa

from nbsql.connection import workspace
from nbsql.evaluation.report import ClassScore, Evaluation, Rate, RocPoint
from nbsql.model import Model
from nbsql.prediction import evidence_of, warn_of_unseen
from nbsql.quoting import call
from nbsql.sources import Data, trained_readings

_STAGES = """
CREATE TEMP TABLE judged AS FROM _nb_judged('outcomes', 'classes');
CREATE TEMP TABLE confusion AS FROM _nb_confusion('judged');
CREATE TEMP TABLE scores AS FROM _nb_class_scores('confusion', 'classes');
CREATE TEMP TABLE roc AS FROM _nb_roc('judged', 'classes');
"""


def evaluate(model: Model, data: Data, partial: bool = False) -> Evaluation:
    """Judge a model on rows whose class is known."""
    tables, settings = model.tables, model.tables.settings
    roles: dict[str, str] = {r.feature: r.kind for r in tables.roles if r.kind != "ignored"}
    roles[settings.target] = "target"
    if settings.weight is not None:
        roles[settings.weight] = "weight"
    readings = trained_readings(roles, model.stored.readings)
    with data.open(roles, readings=readings) as (con, table), model.stored.view(con) as stored:
        warn_of_unseen(con, tables, table, evidence_of(tables, table, partial))
        outcomes = con.sql(
            f"WITH _nb_class_list AS (FROM {call('_nb_classes', stored)})"
            f" FROM {call('_nb_outcomes', stored, '_nb_class_list', table.name, partial)}"
        )
        found = measure(outcomes.to_arrow_reader(), settings.target, tables.classes.labels)
        return replace(found, notes=table.notes)


def measure(outcomes: pa.RecordBatchReader, target: str, labels: Sequence[str]) -> Evaluation:
    """The report on rows of `actual, predicted, n, p`, for a model with the classes `labels`."""
    with workspace() as con:
        con.register("outcomes", outcomes)
        con.register("classes", pa.table({"class_index": range(len(labels)), "class": labels}))
        con.execute(_STAGES).fetchall()
        [metrics] = (
            con.sql("FROM _nb_metrics('judged', 'scores', 'roc')").to_arrow_table().to_pylist()
        )
        listed = "SELECT * EXCLUDE (class_index), class_index IS NOT NULL FROM scores"
        scores = con.sql(f"{listed} ORDER BY class_index, class").fetchall()
        classes = tuple(ClassScore(*row) for row in scores)
        points = con.sql("FROM _nb_thinned_roc('roc')").fetchall()
        return Evaluation(
            target=target,
            **metrics,
            classes=classes,
            confusion=_matrix(con, classes, [*labels, None] if metrics["unpredicted"] else labels),
            positive=labels[1] if len(labels) == 2 else None,
            roc=tuple(RocPoint(*point) for point in points and [(0.0, 0.0), *points]),
            rates=tuple(Rate(*row) for row in con.sql("FROM _nb_rates('judged')").fetchall()),
        )


def _matrix(
    con: duckdb.DuckDBPyConnection, classes: Sequence[ClassScore], answers: Sequence[str | None]
) -> tuple[tuple[float, ...], ...]:
    pairs = {(actual, given): n for actual, given, n in con.sql("FROM confusion").fetchall()}
    return tuple(tuple(pairs.get((c.label, given), 0.0) for given in answers) for c in classes)
