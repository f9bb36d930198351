"""Tuning: alpha, Gaussian or bins, the text rule and the features to drop, by cross-validation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.api.model import Model
from nbsql.core.options import TrainOptions
from nbsql.core.progress import Progress
from nbsql.core.stored import StoredModel
from nbsql.errors import listed
from nbsql.evaluation.folds import Folds, LabelledRows
from nbsql.evaluation.search import Search, Tried
from nbsql.evaluation.trials import Choices, Plan, Trials

TUNED = "by tuning"
FEWEST_ROWS = 20
MOST_ROWS = 50_000
# Rows times classes times forms: the likelihoods held for one alpha.
_MOST_LIKELIHOODS = 20_000_000
_SMALLEST_SAMPLE = 500


@dataclass(frozen=True)
class Tuning:
    plan: Plan
    reasons: Mapping[str, str]
    """The note of each feature whose form changed."""
    notes: tuple[str, ...]


def tuned(
    con: duckdb.DuckDBPyConnection,
    source: str,
    options: TrainOptions,
    untuned: StoredModel,
    progress: Progress,
) -> tuple[StoredModel, tuple[str, ...]]:
    """The model of the view `source` with the best settings found, and what to say about them."""
    tables = Model(untuned).tables
    choices = Choices.of(tables, options)
    size, steps = sample_size(choices, len(tables.classes.labels)), choices.steps + 2
    # Weights say nothing about how many rows there are, so ask for one more than will be used.
    rows = LabelledRows.read(con, source, tables, size + 1)
    tuning = choose(rows, choices, lambda done, _, what: progress(done, steps, what))
    progress(steps - 1, steps, "Training")
    stored = untuned
    if tuning.plan != choices.start:
        stored = StoredModel.from_query(con, _options(tuning, options).query(source))
    progress(steps, steps, "Tuned")
    return _with_reasons(stored, tuning.reasons), tuning.notes


def sample_size(choices: Choices, classes: int) -> int:
    """The most rows that tuning tries its choices on."""
    forms = sum(len(forms) for _, forms, _ in choices.passes) or 1
    return min(max(_MOST_LIKELIHOODS // (classes * forms), _SMALLEST_SAMPLE), MOST_ROWS)


def choose(rows: LabelledRows, choices: Choices, progress: Progress) -> Tuning:
    if len(rows) < FEWEST_ROWS:
        why = f"{len(rows)} rows are too few to compare settings on. It needs {FEWEST_ROWS}."
        return Tuning(choices.start, {}, (f"Tuning changed nothing: {why}",))
    size = sample_size(choices, len(rows.tables.classes.labels))
    used = rows.take(rows.shuffled(0)[:size]) if len(rows) > size else rows
    folds = Folds.deal(used, 10 if len(used) < 1000 else 5, 0)
    trials = Trials(folds, choices, progress)
    progress(choices.steps, choices.steps, "Choosing")
    search = Search(trials, choices)
    start, best = search.attempt(choices.start), search.best()
    reasons = dict(_reasons(search, start.plan, best))
    sample = "a sample of " if used is not rows else ""
    method = f"{folds.count}-fold cross-validation on {sample}{len(used):,} rows"
    if best.plan == start.plan:
        outcome = f"Tuning changed nothing: no other choice did clearly better in {method}."
    else:
        fall = f"from {start.score:.4f} to {best.score:.4f}"
        outcome = f"Tuning lowered the Brier score {fall} in {method}."
    return Tuning(best.plan, reasons, (outcome, *_changes(search, start.plan, best, reasons)))


def _reasons(search: Search, start: Plan, best: Tried) -> Iterator[tuple[str, str]]:
    for feature, form in best.plan.forms.items():
        if form != start.forms[feature]:
            undone = search.change(best, feature, start.forms[feature]).score
            if form is not None:
                yield feature, f"binned {TUNED}: {_versus(best, undone, 'as a Gaussian')}"
            elif round(undone, 4) > round(best.score, 4):
                yield feature, f"dropped {TUNED}: {_versus(best, undone, 'with it')}"
            else:
                yield feature, f"dropped {TUNED}: it adds nothing clear to the other features"


def _changes(search: Search, start: Plan, best: Tried, reasons: Mapping[str, str]) -> Iterator[str]:
    for name in ("alpha", "text_model"):
        before, after = getattr(start.settings, name), getattr(best.plan.settings, name)
        if after != before:
            settings = replace(best.plan.settings, **{name: before})
            undone = search.attempt(replace(best.plan, settings=settings)).score
            was, now = (str(value).removesuffix(".0") for value in (before, after))
            yield f"Tuning set {name} to {now}: {_versus(best, undone, f'with {was}')}."
    for verb, dropped in (("binned", False), ("dropped", True)):
        if names := [name for name in reasons if (best.plan.forms[name] is None) == dropped]:
            yield f"Tuning {verb} {listed(names)}."


def _versus(best: Tried, other: float, how: str) -> str:
    return f"Brier score {best.score:.4f}, against {other:.4f} {how}"


def _options(tuning: Tuning, given: TrainOptions) -> TrainOptions:
    forms, settings = tuning.plan.forms, tuning.plan.settings
    return replace(
        given,
        exclude=(*(given.exclude or ()), *(name for name in tuning.reasons if not forms[name])),
        binned=(*(given.binned or ()), *(name for name in tuning.reasons if forms[name])),
        alpha=settings.alpha,
        text_model=settings.text_model,
    )


def _with_reasons(stored: StoredModel, reasons: Mapping[str, str]) -> StoredModel:
    """The model with these notes on its features."""
    rows = stored.rows
    features = np.flatnonzero(pc.equal(rows["section"], "feature"))
    details = rows["detail"].to_pylist()
    for place, feature in zip(features, rows["feature"].take(features).to_pylist(), strict=True):
        details[place] = reasons.get(feature, details[place])
    column = pa.array(details, rows["detail"].type)
    return replace(
        stored, rows=rows.set_column(rows.column_names.index("detail"), "detail", column)
    )
