"""What scoring adds to a table's rows: the class, the posteriors and any reasons."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from nbsql.engine.arrays import to_arrow
from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError, listed
from nbsql.model import bayes
from nbsql.model.derived import DerivedTables
from nbsql.scoring.encoding import Encoded
from nbsql.scoring.reasons import check_count, find_reasons
from nbsql.scoring.scorer import Scorer


def answer(scorer: Scorer, seen: Encoded, reasons: int) -> list[pa.Array]:
    """The `added_columns` of a batch."""
    joint = scorer.joint_log_likelihood(seen)
    posteriors = bayes.normalise(joint)
    chosen, impossible = scorer.decide(posteriors), np.isnan(posteriors[:, 0])
    columns = [scorer.typed_labels.take(to_arrow(chosen, chosen < 0))]
    columns += (to_arrow(each, impossible) for each in posteriors.T)
    if reasons:
        columns += find_reasons(scorer, seen, joint, chosen, reasons).as_phrases(reasons)
    return columns


def added_columns(tables: DerivedTables, reasons: int) -> tuple[str, ...]:
    """`predicted`, `p_<class>` and `reason_<rank>`."""
    ranks = range(1, check_count(reasons) + 1)
    return (*tables.classes.added_columns, *(f"reason_{rank}" for rank in ranks))


def refuse_clashes(added: Iterable[str], headers: Iterable[str]) -> None:
    """Refuse rows that have a column named like one of those to be added."""
    taken = set(map(name_key, headers))
    if clashes := [name for name in added if name_key(name) in taken]:
        raise NbsqlError(
            f"The rows already have a column {listed(clashes)}, which the predictions would"
            " overwrite. Rename or remove it."
        )
