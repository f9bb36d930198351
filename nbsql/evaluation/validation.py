"""Cross-validation: every row is judged by a model that learnt nothing from its fold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import duckdb
import numpy as np
import pyarrow as pa

from nbsql.engine import private
from nbsql.engine.arrays import to_arrow
from nbsql.engine.names import name_key
from nbsql.engine.stack import Stack
from nbsql.evaluation.folds import Folds
from nbsql.evaluation.labelled import LabelledRows
from nbsql.evaluation.measuring import measure
from nbsql.evaluation.outcomes import outcomes
from nbsql.evaluation.report import Evaluation
from nbsql.evaluation.tallies import Tallier
from nbsql.model.derive import derive_layer
from nbsql.model.derived import DerivedTables
from nbsql.model.figures import counted
from nbsql.model.stored import StoredModel, formats_of
from nbsql.scoring import Scorer
from nbsql.scoring.loaded import LoadedModel
from nbsql.training.options import TrainOptions
from nbsql.training.progress import Progress, silent
from nbsql.tuning import tuned

Connection = duckdb.DuckDBPyConnection
Result = TypeVar("Result")

# Each thread holds a model of its own.
_MOST_THREADS = 4
# The rows of statistics from which several folds are derived at once.
_ROWS_TOGETHER = 200_000


@dataclass(frozen=True, eq=False)
class Validation:
    """Folds of rows, and how to make each fold's model."""

    whole: LoadedModel
    """The model of all the rows. It lends its classes, settings and, unless `tune`, its choices."""
    rows: LabelledRows
    folds: Folds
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
        whole = adjust(options.train(con, source, coded))
        if not tune:
            options = replace(TrainOptions.like(whole.stored, whole.tables), edges=options.edges)
        rows = LabelledRows.read(con, coded or source, whole, folds, every_column=tune)
        return cls(whole, rows, folds, options, tune)

    @classmethod
    def of_model(cls, con: Connection, source: str, model: LoadedModel, folds: Folds) -> Self:
        """For a model's choices, with the rows of `source` counted in place of its own."""
        options = TrainOptions.like(model.stored, model.tables)
        with private.session(options.train(con, source).rows) as work:
            work.register("model", model.stored.rows)
            whole = LoadedModel(StoredModel.from_query(work, "FROM _nb_recount('model', 'given')"))
        # Powers are learnt for their bins, so only an untuned model's edges are learnt again.
        if model.tables.classes.offsets is None:
            options = replace(options, edges=None)
        return cls(whole, LabelledRows.read(con, source, whole, folds), folds, options)

    def outcomes(self, progress: Progress = silent) -> list[pa.Table]:
        """The outcomes of each fold's rows."""
        models_for, together = self._model_maker()

        def judged(first: int) -> list[pa.Table]:
            folds = range(first, min(first + together, self.folds.count + 1))
            models = dict(zip(folds, models_for(folds), strict=True))
            return _each(lambda fold: self._judge(fold, models[fold]), folds)

        firsts = range(1, self.folds.count + 1, together)
        return [each for group in _each(judged, firsts, progress, "Testing") for each in group]

    def report(self, progress: Progress = silent) -> Evaluation:
        """One report on the rows of all the folds."""
        tables = self.whole.tables
        found = measure(pa.concat_tables(self.outcomes(progress)), tables)
        notes = tuple(self._notes())
        return replace(
            found, folds=self.folds.count, unlabelled=tables.classes.skipped, notes=notes
        )

    def _notes(self) -> Iterator[str]:
        if self.folds.group_by is not None:
            yield f"Rows with the same '{self.folds.group_by}' stayed in one fold."
        if self.folds.order_by is not None:
            first = counted(self.rows.weights[self.rows.blocks == 0].sum(), "row")
            yield (
                f"Each fold was tested on rows later by '{self.folds.order_by}' than those it was"
                f" trained on, which leaves the earliest {first} untested."
            )

    def _model_maker(self) -> tuple[Callable[[range], Iterable[DerivedTables]], int]:
        """What makes some folds' models, and how many to ask it for at once.

        Statistics add up, so each block is counted once, unless a fold must learn more.
        """
        fixed = set(map(name_key, self.options.edges or ()))
        if self.tune or not fixed.issuperset(map(name_key, self.options.binned or ())):
            return lambda folds: map(self._retrained, folds), 1
        emptied, tally = self._emptied(self.whole.stored), Tallier(self.whole.scorer)
        blocks = np.unique(self.rows.blocks)
        tallies = _each(lambda block: tally(*self.rows.where(self.rows.blocks == block)), blocks)
        parts = pa.concat_tables(tallies).combine_chunks()
        block_of = np.repeat(blocks, [len(each) for each in tallies])

        def models_for(folds: range) -> list[DerivedTables]:
            chosen = (to_arrow(self.folds.trains_on(fold, block_of)) for fold in folds)
            return _fold_models(emptied, emptied, list(map(parts.filter, chosen)))

        return models_for, max(1, _ROWS_TOGETHER // len(parts))

    def _retrained(self, fold: int) -> DerivedTables:
        cells, *_ = self.rows.where(self.folds.trains_on(fold, self.rows.blocks))
        with private.session(cells) as con:
            model = self.options.train(con, "given")
            if self.tune:
                model, _ = tuned(con, "given", self.options, model, silent)
        emptied = self._emptied(self.whole.stored)
        if self.tune:
            with private.session(self._emptied(model)) as con:
                con.register("told", emptied)
                emptied = con.sql("FROM _nb_overruled('given', 'told')").to_arrow_table()
        return _fold_models(emptied, model.rows, [model.rows])[0]

    def _emptied(self, model: StoredModel) -> pa.Table:
        with private.session(model.rows) as con:
            con.register("whole", self.whole.stored.rows)
            classes = "WITH classes AS (FROM _nb_classes('whole'))"
            return con.sql(f"{classes} FROM _nb_emptied('given', 'classes')").to_arrow_table()

    def _judge(self, fold: int, model: DerivedTables) -> pa.Table:
        cells, actual, weights = self.rows.where(self.rows.blocks == fold)
        scorer = Scorer(model)
        posteriors = scorer.posteriors(cells)
        return outcomes(
            self.whole.tables.classes, actual, scorer.decide(posteriors), weights, posteriors
        )


def _fold_models(
    emptied: pa.Table, edged: pa.Table, statistics: Sequence[pa.Table]
) -> list[DerivedTables]:
    with private.cursor() as con:
        con.register("emptied", emptied)
        con.register("edged", edged)
        stack, formats = Stack(con, statistics), formats_of(emptied)
        stack.store("summed", "FROM _nb_fold_model('emptied', 'edged', 'given')")
        stack.store("opened", "FROM _nb_scaled('summed')")
        return [derive_layer(stack, layer, "VARCHAR", formats) for layer in range(stack.size)]


def _each(
    work: Callable[[int], Result],
    numbers: Iterable[int],
    progress: Progress = silent,
    what: str = "",
) -> list[Result]:
    """DuckDB plans on one thread, and it and NumPy free the others meanwhile."""
    asked, done = list(numbers), []
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as threads:
        for result in threads.map(work, asked):
            done.append(result)
            progress(len(done), len(asked), what)
    return done
