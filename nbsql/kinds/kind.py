"""What there is to say about a kind of feature."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from nbsql.core.derived import ReadAs
from nbsql.core.terms import Term
from nbsql.kinds.opened import Entry, OpenedModel

Statistic = Literal["counts", "moments", "bins", "words", "joint"]


@dataclass(frozen=True)
class Kind:
    name: str
    """As `nb_features` shows it."""
    option: str
    """The option of `nb_train` that names its columns."""
    read_as: ReadAs | None
    """None for a pair, whose columns are features themselves."""
    statistic: Statistic
    """What training keeps of the rows."""
    terms: Callable[[OpenedModel, list[Entry]], Iterator[Term]]
    """Derives a model's features of this kind."""
