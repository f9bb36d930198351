"""A stored model with what is worked out from it, each on first use."""

from functools import cached_property

from nbsql.core.derived import DerivedTables
from nbsql.core.stored import StoredModel
from nbsql.kinds.derive import derive
from nbsql.scoring.scorer import Scorer


class LoadedModel:
    def __init__(self, stored: StoredModel) -> None:
        self.stored = stored

    @cached_property
    def tables(self) -> DerivedTables:
        """The derived tables as arrays, which the scorer, compiler and workbook read."""
        return derive(self.stored.rows, self.stored.class_type, "model")

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.tables)
