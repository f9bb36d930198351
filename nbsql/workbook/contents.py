"""What a workbook shows besides the model itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from nbsql.evaluation.report import Evaluation
from nbsql.model.derived import Boundary


@dataclass(frozen=True)
class Handout:
    """What makes a short workbook to teach with."""

    title: str
    summary: str
    notes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Sentences for the foot of Classify, under their headings."""
    dictionary: Sequence[str] = ()
    """A slide's order of words."""


@dataclass(frozen=True)
class ValueRate:
    """One row of `nb_evidence`."""

    feature: str
    value: str
    label: str
    n: float | None
    rate: float
    lift: float | None


@dataclass(frozen=True, eq=False)
class Contents:
    boundaries: Sequence[Boundary] = ()
    importance: Mapping[str, float] = field(default_factory=dict)
    """Each feature's bits about the class, largest first."""
    rates: Sequence[ValueRate] = ()
    source: str | None = None
    """The name of the file or table that the model was trained on."""
    evaluation: Evaluation | None = None
    evidence: pa.Table | None = None
    """Rows for Batch, of which the first fills Classify. An absent column is skipped."""
    data: pa.Table | None = None
    """The training rows, for the Data sheet."""
    handout: Handout | None = None
