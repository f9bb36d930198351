"""Why rows score as they do, from Python: their factors, reasons and log odds."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from nbsql.api.frames import as_frame, is_a
from nbsql.api.inputs import scored
from nbsql.core import bayes
from nbsql.core.bayes import Indexes
from nbsql.core.terms import Floats
from nbsql.database.sources import Data
from nbsql.scoring import Scorer
from nbsql.scoring.explaining import explanations
from nbsql.scoring.loaded import LoadedModel
from nbsql.scoring.observing import Observed
from nbsql.scoring.reasons import check_count, find_reasons

if TYPE_CHECKING:
    import pandas as pd


def explain(model: LoadedModel, given: Data, partial: bool) -> "pd.DataFrame":
    """`nb_explain`'s lines, each under its row's index, and with its position as `row`."""
    return _lines(model, given, partial, explanations)


def reasons(
    model: LoadedModel, given: Data, partial: bool, k: int = 3, label: object = None
) -> "pd.DataFrame":
    """`nb_reasons` in the same form, for the class `label` or else each row's prediction."""
    check_count(k)
    asked = None if label is None else _class_index(model, label)

    def lists(scorer: Scorer, seen: Observed) -> pa.Array:
        joint = scorer.weigh(seen)
        chosen = scorer.decide(bayes.normalise(joint)) if asked is None else asked.repeat(seen.size)
        return find_reasons(scorer, seen, joint, chosen, k).as_lists()

    return _lines(model, given, partial, lists)


def log_odds(model: LoadedModel, given: Data, partial: bool, label: object) -> "pd.Series":
    """`nb_log_odds` for each row, under its index."""
    import pandas as pd

    asked = _class_index(model, label)

    def odds(scorer: Scorer, seen: Observed) -> Floats:
        return bayes.log_odds(scorer.weigh(seen), asked.repeat(seen.size))

    given, index = _indexed(model, given)
    return pd.Series(np.concatenate(scored(model, given, partial, odds)), index, name="log_odds")


def _class_index(model: LoadedModel, label: object) -> Indexes:
    return model.scorer.known_classes(pa.array([str(label)]))


def _indexed(model: LoadedModel, given: Data) -> tuple[Data, Any]:
    """The data, and the index of its rows if they have one."""
    frame = as_frame(given.rows, model.tables)
    if is_a(frame, "pandas", "DataFrame"):
        return replace(given, rows=frame), frame.index
    return given, None


def _lines(
    model: LoadedModel, given: Data, partial: bool, lists: Callable[[Scorer, Observed], pa.Array]
) -> "pd.DataFrame":
    data, index = _indexed(model, given)
    batches = scored(model, data, partial, lists)
    lengths = np.concatenate([np.diff(batch.offsets) for batch in batches])
    rows = np.repeat(np.arange(len(lengths)), lengths)
    lines = pa.Table.from_struct_array(pa.chunked_array([batch.flatten() for batch in batches]))
    frame = lines.add_column(0, "row", pa.array(rows)).to_pandas()
    if is_a(given.rows, "pandas", "DataFrame") or is_a(given.rows, "pandas", "Series"):
        frame.index = index.take(rows)
    return frame
