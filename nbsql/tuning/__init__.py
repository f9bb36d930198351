"""Tuning: powers, offsets, bins and pairs are learnt from a sample; then all rows are counted."""

from collections.abc import Callable

import duckdb

from nbsql.core.options import TrainOptions
from nbsql.core.progress import Progress
from nbsql.core.stored import StoredModel
from nbsql.engine.quoting import call, literal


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
    with untuned.view(con) as model:
        header = con.sql(f"FROM {call('_nb_tuning_header', model)}").to_arrow_table().to_pylist()
        drawn = call("_nb_tuning_rows", source, options.target, options.weight, model)
        rows = con.sql(f"FROM {drawn}").to_arrow_table()
    choices = choose(rows, header, options, progress)
    progress(ALL_STEPS - 1, ALL_STEPS, "Counting")
    counted = count(choices.options) if count else choices.options.train(con, source)
    with counted.view(con) as model:
        learnt = f"WITH _nb_choices AS (SELECT {literal(choices.learnt)} AS learnt)"
        finished = call("_nb_with_learnt", model, "_nb_choices")
        stored = StoredModel.from_query(con, f"{learnt} FROM {finished}")
    progress(ALL_STEPS, ALL_STEPS, "Tuned")
    return stored, choices.notes
