"""What scoring adds to a table's rows: the class, the posteriors and any reasons."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from nbsql.core import bayes
from nbsql.core.bayes import Indexes
from nbsql.core.derived import DerivedTables
from nbsql.core.terms import Floats
from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError, listed
from nbsql.scoring.observing import Observed
from nbsql.scoring.reasons import check_count, find_reasons
from nbsql.scoring.scorer import Scorer


@dataclass(frozen=True, eq=False)
class Answers:
    chosen: Indexes
    posteriors: Floats
    phrases: Sequence[pa.Array]


def answer(scorer: Scorer, seen: Observed, reasons: int) -> Answers:
    joint = scorer.weigh(seen)
    posteriors = bayes.normalise(joint)
    chosen = scorer.decide(posteriors)
    if not reasons:
        return Answers(chosen, posteriors, ())
    found = find_reasons(scorer, seen, joint, chosen, reasons)
    return Answers(chosen, posteriors, found.as_phrases(reasons))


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
