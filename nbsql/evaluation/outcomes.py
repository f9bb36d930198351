"""What became of each row that a model judged, as the macros of `sql/metrics` read it."""

import numpy as np
import pyarrow as pa

from nbsql.engine import private
from nbsql.engine.arrays import to_arrow, whole
from nbsql.engine.names import name_key
from nbsql.engine.quoting import literal
from nbsql.errors import NbsqlError, listed
from nbsql.model import bayes
from nbsql.model.bayes import Indexes
from nbsql.model.derived import Classes, Input
from nbsql.model.terms import Floats
from nbsql.scoring import Scorer
from nbsql.scoring.cells import UNSEEN, read_numbers
from nbsql.scoring.encoding import Encoded

OUTCOME = (
    "STRUCT(actual BIGINT, predicted BIGINT, n DOUBLE, p_actual DOUBLE, squared_error DOUBLE,"
    " claimed DOUBLE, came_true BOOLEAN, unknown VARCHAR, unknown_key VARCHAR)"
)


def judge(scorer: Scorer, rows: pa.RecordBatch, seen: Encoded) -> pa.Table:
    """The outcomes of observed rows, which hold the model's target and perhaps its weight."""
    settings = scorer.tables.settings
    labels = _column(rows, settings.target)
    if labels is None:
        raise NbsqlError(
            f"The rows have no column '{settings.target}' to compare the predictions with."
            f" Their columns are {listed(rows.column_names)}."
        )
    actual, posteriors = (
        scorer.class_indexes(labels),
        bayes.normalise(scorer.joint_log_likelihood(seen)),
    )
    predicted, weights = scorer.decide(posteriors), weights_of(scorer, rows)
    found = outcomes(scorer.tables.classes, actual, predicted, weights, posteriors)
    if not (strangers := actual == UNSEEN).any():
        return found
    cells = labels.take(to_arrow(np.arange(len(labels)), ~strangers))
    named = {
        "unknown": private.evaluate("_nb_spelling(cell)", cells),
        "unknown_key": private.evaluate(
            f"_nb_key(cell, {literal(settings.case_sensitive)})", cells
        ),
    }
    return pa.table({name: named.get(name, found[name]) for name in found.column_names})


def outcomes(
    classes: Classes, actual: Indexes, predicted: Indexes, weights: Floats, posteriors: Floats
) -> pa.Table:
    """From each row's class and prediction, which are below 0 where it has none."""
    impossible = np.isnan(posteriors[:, 0])
    p = np.where(impossible[:, None], 0, posteriors)
    rows = np.arange(len(p))
    p_actual = np.where(actual >= 0, p[rows, actual], 0)
    about = p.argmax(axis=1) if classes.positive is None else classes.positive
    # Two classes make the same error twice, and the Brier score counts it once.
    copies = 2 if len(classes.labels) == 2 else 1
    nobody = pa.nulls(len(p), pa.string())
    return pa.table(
        {
            "actual": to_arrow(actual, actual < 0),
            "predicted": to_arrow(predicted, predicted < 0),
            "n": to_arrow(weights),
            "p_actual": to_arrow(p_actual),
            "squared_error": to_arrow((np.einsum("rc,rc->r", p, p) - 2 * p_actual + 1) / copies),
            "claimed": to_arrow(p[rows, about], impossible),
            "came_true": to_arrow(actual == about),
            "unknown": nobody,
            "unknown_key": nobody,
        }
    )


def cut_costs(classes: Classes) -> dict[str, float]:
    """What each of the four results of flagging a row as positive costs."""
    if (yes := classes.positive) is None:
        raise NbsqlError(
            f"Thresholds need a model of two classes, and this one has {len(classes.labels)}."
            " Train on a column that says whether a row is of the class that matters."
        )
    priced = classes.costs is not None and classes.threshold is None
    costs, no = np.asarray(classes.costs if priced else 1 - np.eye(2)), 1 - yes
    return {
        "hit": costs[yes, yes],
        "false_alarm": costs[no, yes],
        "miss": costs[yes, no],
        "pass": costs[no, no],
    }


def _column(rows: pa.RecordBatch | pa.Table, name: str) -> pa.Array | None:
    places = {name_key(each): place for place, each in enumerate(rows.column_names)}
    return whole(rows.column(places[name_key(name)])) if name_key(name) in places else None


def weights_of(scorer: Scorer, rows: pa.RecordBatch | pa.Table) -> Floats:
    """Each row's weight: 1, unless the rows have the model's weight column."""
    name = scorer.tables.settings.weight
    if name is None or (cells := _column(rows, name)) is None:
        return np.ones(len(rows))
    column_format = scorer.tables.formats.get(name) if scorer.raw else None
    weights = read_numbers(cells, Input(name, "number", column_format))
    if (faulty := ~(weights >= 0)).any():
        # SQL words the refusal, as it does in training.
        private.evaluate(f"_nb_row_weight(cell, {literal(name)})", cells.filter(to_arrow(faulty)))
    return weights
