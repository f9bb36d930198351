"""Measuring predictions: each row's outcome in NumPy, and the figures by `sql/metrics`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from nbsql.cells import apply
from nbsql.engine import private
from nbsql.engine.arrays import Floats, Indexes, strings, to_arrow, to_numpy, whole
from nbsql.engine.private import Connection
from nbsql.engine.quoting import literal
from nbsql.errors import NbsqlError, listed
from nbsql.evaluation import leaks
from nbsql.evaluation.findings import ClassScore, Coverage, Metrics, Rate, Threshold
from nbsql.evaluation.report import Evaluation
from nbsql.model import bayes
from nbsql.model.derived import TIE, Classes, DerivedTables, Input
from nbsql.scoring.answers import UnseenValues
from nbsql.scoring.encoding import UNSEEN, Encoded
from nbsql.scoring.scorer import Scorer

OUTCOME = (
    "STRUCT(actual BIGINT, predicted BIGINT, n DOUBLE, p_actual DOUBLE, squared_error DOUBLE,"
    " claimed DOUBLE, came_true BOOLEAN, confidence DOUBLE, hit BOOLEAN,"
    " unknown VARCHAR, unknown_key VARCHAR)"
)
"""One row's outcome. `sql/metrics/metrics.sql` describes the fields."""

_STAGES = {
    "confusion": "_nb_confusion('outcomes', 'classes')",
    "scores": "_nb_class_scores('confusion', 'classes')",
    "cuts": "_nb_cuts('outcomes', 'classes')",
    "rates": "_nb_rates('outcomes')",
}


def evaluate(scorer: Scorer, batches: Iterable[pa.RecordBatch], partial: bool) -> Evaluation:
    """How well a model predicts rows whose class is known."""
    tables, unseen_values = scorer.tables, UnseenValues(scorer.tables)
    judged, filled = [], dict[str, Floats]()
    for batch in batches:
        unseen_values.add(encoded := scorer.encode(batch, partial))
        judged.append(found := judge(scorer, batch, encoded))
        actual, weights = to_numpy(whole(found["actual"]), -1), to_numpy(whole(found["n"]))
        for name, counts in leaks.filled_counts(tables, batch, actual, weights).items():
            filled[name] = filled.get(name, 0) + counts
    unseen_values.warn()
    if not judged:
        raise no_rows(tables)
    return replace(measure(pa.concat_tables(judged), tables), give_aways=leaks.find(tables, filled))


def judge(scorer: Scorer, rows: pa.RecordBatch, encoded: Encoded) -> pa.Table:
    """The outcomes of rows that hold the model's target, and perhaps its weight."""
    tables, settings = scorer.tables, scorer.tables.settings
    labels = leaks.column(rows, settings.target)
    if labels is None:
        raise NbsqlError(
            f"The rows have no column '{settings.target}' to compare the predictions with."
            f" Their columns are {listed(rows.column_names)}."
        )
    actual, joint = scorer.class_indexes(labels), scorer.joint_log_likelihood(encoded)
    found = outcomes(tables, joint, actual, weights_of(tables, rows))
    if not (unknown := actual == UNSEEN).any():
        return found
    cells = labels.take(to_arrow(np.arange(len(labels)), ~unknown))
    key = f"_nb_key(cell, {literal(settings.case_sensitive)})"
    named = {
        "unknown": private.evaluate("_nb_spelling(cell)", cells),
        "unknown_key": private.evaluate(key, cells),
    }
    return pa.table({name: named.get(name, found[name]) for name in found.column_names})


def outcomes(tables: DerivedTables, joint: Floats, actual: Indexes, weights: Floats) -> pa.Table:
    """From each row's joint log likelihoods and its class, which is below 0 where it has none."""
    classes, p = tables.classes, bayes.normalise(joint)
    best, impossible = bayes.decide(p, classes, 0), np.isnan(p[:, 0])
    p[impossible] = 0
    rows, confidence = np.arange(len(p)), p.max(axis=1)
    abstains = impossible | (confidence < tables.settings.min_confidence - TIE)
    p_actual = np.where(actual >= 0, p[rows, actual], 0)
    about = p.argmax(axis=1) if classes.positive is None else classes.positive
    # Two classes make the same error twice, and the Brier score counts it once.
    copies = 2 if len(classes.labels) == 2 else 1
    return pa.table(
        {
            "actual": to_arrow(actual.astype(np.int64), actual < 0),
            "predicted": to_arrow(best, abstains),
            "n": to_arrow(weights),
            "p_actual": to_arrow(p_actual),
            "squared_error": to_arrow((np.einsum("rc,rc->r", p, p) - 2 * p_actual + 1) / copies),
            "claimed": to_arrow(p[rows, about], impossible),
            "came_true": to_arrow(actual == about),
            "confidence": to_arrow(confidence, impossible),
            "hit": to_arrow(actual == best),
            "unknown": pa.nulls(len(p), pa.string()),
            "unknown_key": pa.nulls(len(p), pa.string()),
        }
    )


def weights_of(tables: DerivedTables, rows: pa.RecordBatch | pa.Table) -> Floats:
    """Each row's weight: 1, unless the rows have the model's weight column."""
    name = tables.settings.weight
    if name is None or (cells := leaks.column(rows, name)) is None:
        return np.ones(len(rows))
    weights = apply.numbers(cells, Input(name, "number", tables.formats.get(name)))
    if (faulty := ~(weights >= 0)).any():
        # SQL words the refusal, as it does in training.
        private.evaluate(f"_nb_row_weight(cell, {literal(name)})", cells.filter(to_arrow(faulty)))
    return weights


def measure(judged: pa.Table, tables: DerivedTables) -> Evaluation:
    """The figures and tables of the outcomes of the model `tables`."""
    labels, positive = tables.classes.labels, tables.classes.positive
    if not (weights := to_numpy(whole(judged["n"]))).all():
        judged = judged.filter(to_arrow(weights > 0))
    with private.cursor(outcomes=judged, classes=_class_table(labels)) as con:
        for name, source in _STAGES.items():
            con.execute(f"CREATE TEMP TABLE {name} AS FROM {source}").complete()
        [row] = con.sql("FROM _nb_metrics('outcomes', 'scores', 'cuts', 'rates')").fetchall()
        if (metrics := Metrics(*row)).n is None:
            raise no_rows(tables)
        listing = "SELECT * EXCLUDE (class_index), class_index IS NOT NULL FROM scores"
        scores = con.sql(f"{listing} ORDER BY class_index, class").fetchall()
        classes = tuple(ClassScore(*row) for row in scores)
        counted = con.sql("SELECT actual, predicted, n FROM confusion").fetchall()
        pairs = {(actual, given): n for actual, given, n in counted}
        answers = [*labels, None] if metrics.unpredicted else labels
        confusion = tuple(tuple(pairs.get((c.label, a), 0.0) for a in answers) for c in classes)
        coverage = con.sql("FROM _nb_coverage('outcomes')").fetchall()
        return Evaluation(
            target=tables.settings.target,
            **vars(metrics),
            classes=classes,
            confusion=confusion,
            positive=None if positive is None else labels[positive],
            thresholds=() if positive is None else _thresholds(con, tables),
            rates=tuple(Rate(*row) for row in con.sql("FROM rates ORDER BY low").fetchall()),
            by_costs=tables.classes.costs is not None,
            coverage=tuple(Coverage(*row) for row in coverage),
            cost=_total_cost(tables.classes, confusion),
            tuned=tables.classes.offsets is not None,
        )


def metrics_by_fold(judged: Sequence[pa.Table], labels: Sequence[str]) -> list[Metrics]:
    """The figures of each table of outcomes. A lateral join lets one plan serve them all."""
    folds = np.arange(len(judged)).repeat([len(each) for each in judged])
    stacked = pa.concat_tables(judged).append_column("fold", to_arrow(folds))
    with private.cursor(outcomes=stacked, classes=_class_table(labels)) as con:
        found = con.sql(
            f"SELECT m.* FROM range({len(judged)}) f(fold), ("
            " WITH own AS NOT MATERIALIZED (FROM outcomes o WHERE o.fold = f.fold)"
            " FROM _nb_all_metrics('own', 'classes')) m ORDER BY f.fold"
        )
        return [Metrics(*row) for row in found.fetchall()]


def no_rows(tables: DerivedTables) -> NbsqlError:
    return NbsqlError(
        f"There are no rows with a class in '{tables.settings.target}' to evaluate on."
    )


def cut_costs(classes: Classes) -> dict[str, float]:
    """What each of the four results of flagging a row as positive costs."""
    if (yes := classes.positive) is None:
        raise NbsqlError(
            f"Thresholds need a model of two classes, and this one has {len(classes.labels)}."
            " Train on a column that says whether a row is of the class that matters."
        )
    costs, no = np.asarray(classes.costs if classes.has_costs else 1 - np.eye(2)), 1 - yes
    return {
        "hit": costs[yes, yes],
        "false_alarm": costs[no, yes],
        "miss": costs[yes, no],
        "pass": costs[no, no],
    }


def _total_cost(classes: Classes, confusion: Sequence[Sequence[float]]) -> float | None:
    """An unpredicted row costs nothing, and neither does one of a class that the model lacks."""
    if not classes.has_costs:
        return None
    width = len(classes.labels)
    return float((np.array(confusion)[:width, :width] * classes.costs).sum())


def _class_table(labels: Sequence[str]) -> pa.Table:
    return pa.table({"class_index": to_arrow(np.arange(len(labels))), "class": strings(labels)})


def _thresholds(con: Connection, tables: DerivedTables) -> tuple[Threshold, ...]:
    query = "WITH costs AS (SELECT unnest(?)) FROM _nb_thresholds('cuts', 'costs')"
    cuts = con.execute(query, [cut_costs(tables.classes)]).fetchall()
    return tuple(Threshold(*row) for row in cuts)
