"""A stored model with what is worked out from it, each on first use."""

from functools import cached_property

from nbsql.model.derive import derive
from nbsql.model.derived import DerivedTables
from nbsql.model.stored import StoredModel
from nbsql.scoring.scorer import Scorer


class LoadedModel:
    def __init__(self, stored: StoredModel) -> None:
        self.stored = stored

    def __getstate__(self) -> dict[str, object]:
        """What was worked out is left out of a pickle."""
        cached = (name for name, each in vars(LoadedModel).items() if type(each) is cached_property)
        return {name: vars(self)[name] for name in vars(self).keys() - cached}

    @cached_property
    def tables(self) -> DerivedTables:
        """The derived tables as arrays, which the scorer, compiler and workbook read."""
        return derive(self.stored.rows, self.stored.class_type)

    @cached_property
    def scorer(self) -> Scorer:
        """For rows that have been read, as from a file."""
        return Scorer(self.tables)

    @cached_property
    def raw_scorer(self) -> Scorer:
        """For cells as the caller holds them."""
        return Scorer(self.tables, raw=True)
