"""Cross-validation: every row is judged by a model that learnt nothing from its fold."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from nbsql.engine import private
from nbsql.engine.arrays import strings
from nbsql.engine.names import name_key
from nbsql.engine.private import Connection
from nbsql.evaluation import leaks
from nbsql.evaluation.folds import DealtRows, Folds
from nbsql.evaluation.measuring import measure, outcomes
from nbsql.evaluation.recounting import BlockStatistics
from nbsql.evaluation.report import Evaluation
from nbsql.model.derived import Classes, DerivedTables
from nbsql.model.stored import StoredModel
from nbsql.scoring.scorer import LoadedModel, Scorer
from nbsql.training import Progress, silent
from nbsql.training.options import TrainOptions
from nbsql.training.train import train
from nbsql.tuning.tuner import tune as tune_model

# Each thread holds a model of its own.
_MOST_THREADS = 4
_TUNED_BEFORE = (
    "The model was tuned. If that was on these rows, the figures flatter it: cross-validate with"
    " tuning instead, which tunes within each fold."
)


@dataclass(frozen=True, eq=False)
class Validation:
    """Rows that have been dealt into folds, and how to make each fold's model."""

    whole: LoadedModel
    """The model of all the rows. Folds use its classes, settings and, unless `tune`, roles."""
    rows: DealtRows
    options: TrainOptions
    tune: bool = False

    @classmethod
    def of_options(
        cls,
        con: Connection,
        source: str,
        options: TrainOptions,
        folds: Folds,
        tune: bool,
        coded: str | None = None,
        adjust: Callable[[StoredModel], LoadedModel] = LoadedModel,
    ) -> Self:
        """For training on the view `source`. Unless `tune`, all the rows settle the roles."""
        whole = adjust(train(con, source, options, coded))
        if not tune:
            settled = TrainOptions.like(whole.stored, whole.tables)
            options = replace(
                settled, edges=options.edges, group_by=None, formats_applied=options.formats_applied
            )
        rows = DealtRows.read(con, coded or source, whole.scorer, folds, tune)
        return cls(whole, rows, options, tune)

    @classmethod
    def of_model(cls, con: Connection, source: str, model: LoadedModel, folds: Folds) -> Self:
        """For a model's choices, with the read rows of `source` counted in place of its own."""
        if folds.group_by is None and folds.order_by is None:
            folds = replace(folds, group_by=model.tables.settings.group_by)
        options = replace(
            TrainOptions.like(model.stored, model.tables), group_by=None, formats_applied=True
        )
        with private.cursor(
            model=model.stored.rows, batch=train(con, source, options).rows
        ) as work:
            whole = LoadedModel(StoredModel.from_query(work, "FROM _nb_recount('model', 'batch')"))
        # Powers are learnt for their bins, so only an untuned model's edges are learnt again.
        if model.tables.classes.offsets is None:
            options = replace(options, edges=None)
        return cls(whole, DealtRows.read(con, source, whole.scorer, folds), options)

    def report(self, progress: Progress = silent) -> Evaluation:
        """One report on the rows of all the folds."""
        tables, rows = self.whole.tables, self.rows
        judged, leaking = zip(*self.test_folds(progress), strict=True)
        found = measure(pa.concat_tables(judged), tables)
        filled = leaks.filled_counts(tables, rows.cells, rows.classes, rows.weights)
        give_aways = sum(leaking, leaks.find(tables, filled, self._groups_a_row))
        notes = tuple(filter(None, [rows.note, _TUNED_BEFORE if found.tuned else None]))
        return replace(
            found,
            unlabelled=tables.classes.skipped,
            give_aways=tuple(dict.fromkeys(give_aways)),
            folds=rows.folds.count,
            notes=notes,
            tuned=found.tuned or self.tune,
            groups=rows.groups,
            method_notes=notes,
        )

    def test_folds(self, progress: Progress = silent) -> list[tuple[pa.Table, tuple[str, ...]]]:
        """For each fold, the outcomes of its rows, and what gave the class away in its tuning."""
        fixed = set(map(name_key, self.options.edges or ()))
        must_retrain = self.tune or not fixed.issuperset(map(name_key, self.options.binned or ()))
        statistics = None if must_retrain else BlockStatistics(self.whole.scorer, self.rows)

        def test(fold: int) -> tuple[pa.Table, tuple[str, ...]]:
            tables = replace(self.whole.tables, classes=self._classes(fold))
            if statistics:
                return self._judge(fold, tables, replace(tables, terms=statistics.terms(fold))), ()
            model = self._retrained(fold)
            leaking = leaks.find(model, {}, self._groups_a_row) if self.tune else ()
            return self._judge(fold, tables, model), leaking

        count, done = self.rows.folds.count, []
        # DuckDB plans on one thread, and it and NumPy free the others meanwhile.
        with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as threads:
            for result in threads.map(test, range(1, count + 1)):
                done.append(result)
                progress(len(done), count, "Testing")
        return done

    @property
    def _groups_a_row(self) -> float:
        return min((self.rows.groups or np.inf) / self.whole.tables.classes.n.sum(), 1)

    def _classes(self, fold: int) -> Classes:
        """The whole model's classes, with the fold's own counts and, unless given, its priors."""
        rows, classes = self.rows, self.whole.tables.classes
        trains = rows.folds.trains_on(fold, rows.blocks)
        n = np.bincount(rows.classes, rows.weights * trains, len(classes.labels)).astype(float)
        if classes.priors_given:
            return replace(classes, n=n)
        by_size = tuple(np.argsort(-n, kind="stable").tolist())
        preference = by_size if classes.threshold is None else classes.preference
        return replace(classes, n=n, priors=n / n.sum(), preference=preference)

    def _retrained(self, fold: int) -> DerivedTables:
        """The fold's own model, under any powers that were set by hand."""
        rows = self.rows.training_rows(fold, self.whole.tables.settings.weight)
        with private.cursor(source=rows) as con:
            if self.tune:
                model, _ = tune_model(con, "source", self.options)
            else:
                model = train(con, "source", self.options)
        tables = LoadedModel(model).tables
        by_hand = {r["feature"]: r["n"] for r in self.whole.stored.section("power").to_pylist()}
        terms = (replace(term, power=by_hand.get(term.name, term.power)) for term in tables.terms)
        return replace(tables, terms=tuple(terms))

    def _judge(self, fold: int, tables: DerivedTables, model: DerivedTables) -> pa.Table:
        """The outcomes of the fold's rows. `tables` has every class, and `model` may lack some."""
        rows, tested = self.rows, self.rows.block(fold)
        own = self.whole.scorer.class_indexes(strings(model.classes.labels))
        joint = np.full((len(rows.classes[tested]), len(tables.classes.n)), -np.inf, order="F")
        classes = replace(model.classes, priors=tables.classes.priors[own])
        scorer = Scorer(replace(model, classes=classes)) if len(own) > 1 else None
        joint[:, own] = scorer.joint_logs(rows.cells[tested]) if scorer else 0
        return outcomes(tables, joint, rows.classes[tested], rows.weights[tested])
