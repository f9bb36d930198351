"""From predictions to an Evaluation, by the macros of `sql/metrics.sql`."""

from collections.abc import Sequence

import duckdb
import pyarrow as pa

from nbsql.database.connection import workspace
from nbsql.evaluation.report import ClassScore, Evaluation, Rate, RocPoint

_STAGES = """
CREATE TEMP TABLE judged AS FROM _nb_judged('outcomes', 'classes');
CREATE TEMP TABLE confusion AS FROM _nb_confusion('judged');
CREATE TEMP TABLE scores AS FROM _nb_class_scores('confusion', 'classes');
CREATE TEMP TABLE roc AS FROM _nb_roc('judged', 'classes');
"""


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
