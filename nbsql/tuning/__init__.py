"""Tuning: powers, offsets, bins and pairs are learnt from a sample; then all rows are counted."""

from collections.abc import Callable

import duckdb

from nbsql.engine.quoting import call, identifier
from nbsql.model.stored import StoredModel
from nbsql.training.options import TrainOptions
from nbsql.training.progress import Progress
from nbsql.tuning.drawing import draw
from nbsql.tuning.scope import Scope


def tuned(
    con: duckdb.DuckDBPyConnection,
    source: str,
    options: TrainOptions,
    untuned: StoredModel,
    progress: Progress,
    count: Callable[[TrainOptions], StoredModel] | None = None,
) -> tuple[StoredModel, tuple[str, ...]]:
    """The tuned model of the view `source`, and what to say about it.

    Where `source` is only a sample, `count` trains on all the rows.
    """
    # SciPy takes longer to import than most commands take to run.
    from nbsql.tuning.choosing import ALL_STEPS, choose

    progress(0, ALL_STEPS, "Drawing a sample")
    scope = Scope.of(options, untuned, con.sql(f"FROM {identifier(source)}"))
    choices = choose(draw(con, source, options, scope), scope, options, progress)
    progress(ALL_STEPS - 1, ALL_STEPS, "Counting")
    counted = count(choices.options) if count else choices.options.train(con, source)
    with counted.view(con) as model:
        stored = StoredModel.from_query(
            con, f"FROM {call('_nb_with_learnt', model, choices.learnt)}"
        )
    progress(ALL_STEPS, ALL_STEPS, "Tuned")
    return stored, choices.notes
