"""Cross-validation: every row is judged by a model that learnt nothing from its fold."""

from dataclasses import replace
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from nbsql.api.model import Model
from nbsql.core import bayes
from nbsql.core.options import TrainOptions
from nbsql.core.progress import Progress, silent
from nbsql.core.stored import StoredModel
from nbsql.core.terms import Floats
from nbsql.database.prediction import evidence_of, warn_of_unseen
from nbsql.database.sources import Data, trained_readings
from nbsql.evaluation.folds import Folds, LabelledRows, check_folds
from nbsql.evaluation.held_out import held_out
from nbsql.evaluation.measuring import measure, no_rows
from nbsql.evaluation.outcomes import judge, outcomes
from nbsql.evaluation.report import Evaluation
from nbsql.evaluation.trials import Choices, Plan
from nbsql.evaluation.tuning import TUNED, choose
from nbsql.files import ReadOptions

_TUNED_BEFORE = (
    "The model was tuned. If that was on these rows, the figures flatter it: cross-validate with"
    " tuning instead, which tunes within each fold."
)


def evaluate(model: Model, data: Data, partial: bool = False) -> Evaluation:
    """Judge a model on rows whose class is known."""
    tables, settings = model.tables, model.tables.settings
    roles: dict[str, str] = {r.feature: r.kind for r in tables.roles if r.kind != "ignored"}
    roles[settings.target] = "target"
    if settings.weight is not None:
        roles[settings.weight] = "weight"
    readings = trained_readings(roles, model.stored.readings)
    with data.open(roles, readings=readings) as (con, table):
        warn_of_unseen(con, tables, table, evidence_of(tables, table, partial))
        batches = con.sql(f"FROM {table.name}").to_arrow_reader(20_000)
        judged = [judge(model.scorer, batch, partial) for batch in batches]
    if not judged:
        raise no_rows(tables)
    return replace(measure(pa.concat_tables(judged), tables), notes=table.notes)


def cross_validate(
    data: object,
    target: str,
    folds: int = 10,
    seed: int = 0,
    *,
    tune: bool = False,
    progress: Progress | None = None,
    con: duckdb.DuckDBPyConnection | None = None,
    read: ReadOptions | None = None,
    **options: Any,
) -> Evaluation:
    """How well `nbsql.train` does on rows it has not seen. It takes the same data and options.

    With `tune`, each fold's model is tuned on its own training rows.
    """
    check_folds(folds, seed)
    chosen = TrainOptions.of(target, options)
    with Data(data, con, read).open(chosen.roles, chosen.features) as (work, table):
        whole = Model(StoredModel.from_query(work, chosen.query(table.name)))
        dealt = Folds.deal(LabelledRows.read(work, table.name, whole.tables), folds, seed)
    if tune:
        logs = _tuned_logs(dealt, Choices.of(whole.tables, chosen), progress or silent)
    else:
        logs = _joint_logs(dealt, Plan.untuned(whole.tables, chosen))
    return replace(_report(dealt, logs), notes=table.notes)


def cross_validate_like(
    model: Model,
    data: Data,
    folds: int,
    seed: int,
    group_by: str | None = None,
    order_by: str | None = None,
) -> Evaluation:
    """Cross-validate a model's roles and settings. Its bin edges are learnt again in each fold."""
    check_folds(folds, seed)
    options = replace(TrainOptions.like(model.stored, model.tables), edges=None)
    readings = trained_readings(options.roles, model.stored.readings)
    with data.open(options.roles, readings=readings) as (work, table):
        whole = _deciding_like(
            model, Model(StoredModel.from_query(work, options.query(table.name)))
        )
        dealt = Folds.deal(LabelledRows.read(work, table.name, whole.tables), folds, seed)
    was_tuned = any(TUNED in (role.note or "") for role in model.tables.roles)
    notes = (*table.notes, _TUNED_BEFORE) if was_tuned else table.notes
    logs = _joint_logs(dealt, Plan.untuned(whole.tables, options))
    return replace(_report(dealt, logs), notes=notes)


def _deciding_like(model: Model, fresh: Model) -> Model:
    """`fresh`, with the given priors, the costs and the confidence of `model`."""
    priors = {row["class"]: row["n"] for row in model.stored.section("prior").to_pylist()}
    costs = [
        {"actual": row["class"], "predicted": row["value"], "cost": row["n"]}
        for row in model.stored.section("cost").to_pylist()
    ]
    confidence = model.tables.settings.min_confidence
    if not (priors or costs or confidence):
        return fresh
    return fresh.adjust(priors=priors or None, costs=costs or None, min_confidence=confidence)


def _joint_logs(folds: Folds, plan: Plan) -> list[Floats]:
    """Per fold, its rows by classes: the log of each numerator, by the other folds' model."""
    logs = [
        np.full((len(rows), len(priors)), bayes.log(priors), order="F")
        for rows, priors in zip(folds.tests, folds.priors, strict=True)
    ]
    for found in held_out(folds, [form for form in plan.forms.values() if form], [plan.settings]):
        logs[found.fold] += found.logs
    return logs


def _tuned_logs(folds: Folds, choices: Choices, progress: Progress) -> list[Floats]:
    """The same, where each fold's model follows the plan that its own training rows choose."""
    logs = []
    for fold in range(folds.count):
        progress(fold, folds.count, f"Tuning fold {fold + 1}")
        held = folds.of_row == fold
        plan = choose(folds.rows.take(np.flatnonzero(~held)), choices, silent).plan
        logs.append(_joint_logs(Folds(folds.rows, 2, held.astype(np.intp)), plan)[1])
    progress(folds.count, folds.count, "Tuned")
    return logs


def _report(folds: Folds, logs: list[Floats]) -> Evaluation:
    tables = folds.rows.tables
    judged = pa.concat_tables(_outcomes(folds, fold, each) for fold, each in enumerate(logs))
    report = measure(judged, tables)
    return replace(report, folds=folds.count, unlabelled=tables.classes.skipped)


def _outcomes(folds: Folds, fold: int, logs: Floats) -> pa.Table:
    """One fold's `actual, predicted, n, p`. Ties go by that fold's own priors."""
    rows, held = folds.rows, folds.tests[fold]
    preference = tuple(np.argsort(-folds.priors[fold], kind="stable").tolist())
    classes = replace(rows.tables.classes, preference=preference)
    posteriors = bayes.normalise(logs)
    answers = bayes.decide(posteriors, classes, rows.tables.settings.min_confidence)
    return outcomes(classes, rows.classes[held], answers, rows.weights[held], posteriors)
