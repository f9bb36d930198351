"""Why rows score as they do, from Python: their factors, reasons and log odds."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from nbsql.api.inputs import scored
from nbsql.database.sources import Data, as_frame
from nbsql.files.frames import is_instance
from nbsql.model import bayes
from nbsql.model.bayes import Indexes
from nbsql.model.terms import Floats
from nbsql.scoring import Scorer
from nbsql.scoring.encoding import Encoded
from nbsql.scoring.explaining import explanations
from nbsql.scoring.loaded import LoadedModel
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

    def lists(scorer: Scorer, seen: Encoded) -> pa.Array:
        joint = scorer.joint_log_likelihood(seen)
        chosen = scorer.decide(bayes.normalise(joint)) if asked is None else asked.repeat(seen.size)
        return find_reasons(scorer, seen, joint, chosen, k).as_lists()

    return _lines(model, given, partial, lists)


def log_odds(model: LoadedModel, given: Data, partial: bool, label: object) -> "pd.Series":
    """`nb_log_odds` for each row, under its index."""
    import pandas as pd

    asked = _class_index(model, label)

    def odds(scorer: Scorer, seen: Encoded) -> Floats:
        return bayes.log_odds(scorer.joint_log_likelihood(seen), asked.repeat(seen.size))

    index = _index(given.rows)
    return pd.Series(np.concatenate(scored(model, given, partial, odds)), index, name="log_odds")


def _class_index(model: LoadedModel, label: object) -> Indexes:
    return model.scorer.known_classes(pa.array([str(label)]))


def _index(rows: Any) -> Any:
    """The index of rows that have one."""
    if is_instance(rows, "pandas", "Series"):
        return as_frame(rows).index
    return rows.index if is_instance(rows, "pandas", "DataFrame") else None


def _lines(
    model: LoadedModel, given: Data, partial: bool, lists: Callable[[Scorer, Encoded], pa.Array]
) -> "pd.DataFrame":
    batches = scored(model, given, partial, lists)
    lengths = np.concatenate([np.diff(batch.offsets) for batch in batches])
    rows = np.repeat(np.arange(len(lengths)), lengths)
    lines = pa.Table.from_struct_array(pa.chunked_array([batch.flatten() for batch in batches]))
    frame = lines.add_column(0, "row", pa.array(rows)).to_pandas()
    if (index := _index(given.rows)) is not None:
        frame.index = index.take(rows)
    return frame
