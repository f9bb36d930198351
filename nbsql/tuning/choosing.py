"""From a sample of rows to tuning's choices, step by step."""

import threading

import pyarrow as pa
from threadpoolctl import threadpool_limits

from nbsql.training.options import TrainOptions
from nbsql.training.progress import Progress
from nbsql.tuning.candidates import Candidates
from nbsql.tuning.choices import Choices
from nbsql.tuning.columns import SampledRows
from nbsql.tuning.sample import Sample
from nbsql.tuning.scope import Scope
from nbsql.tuning.search import Search

FEWEST_ROWS = 20
_STEPS = (
    ("Smoothing the bins", Search.sharpen),
    ("Trying pairs", Search.add_pairs),
    ("Trying normal curves", Search.try_curves),
    ("Dropping what adds nothing", Search.prune),
    ("Rounding the powers", Search.round_off),
)
# With drawing the sample and the first fit before them, and counting after.
ALL_STEPS = len(_STEPS) + 3

# The limit on threads is the whole process's, so one search at a time sets and restores it.
_lock = threading.RLock()


def choose(rows: pa.Table, scope: Scope, options: TrainOptions, progress: Progress) -> Choices:
    read = SampledRows.of(rows, scope)
    if not read.features or len(read.class_keys) < 2:
        return Choices.none(options, "it needs a feature and two classes")
    sample = Sample.arrange(read.classes, read.weights, read.digests, len(read.features))
    if len(sample) < FEWEST_ROWS:
        why = f"{len(sample)} rows are too few to learn powers from. It needs {FEWEST_ROWS}"
        return Choices.none(options, why)
    # On one thread, sums come out the same on any machine, and arrays this small are no slower.
    with _lock, threadpool_limits(1, "blas"):
        progress(1, ALL_STEPS, "Fitting the powers")
        search = Search.start(Candidates(sample, read.features, scope))
        for done, (what, step) in enumerate(_STEPS, 2):
            progress(done, ALL_STEPS, what)
            search = step(search)
    return Choices.of(search, options, read.class_keys)
