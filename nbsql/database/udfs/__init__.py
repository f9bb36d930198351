"""The Python functions that the macros of `sql/score` and `sql/tune` call."""

from nbsql.database.udfs import compiling, scoring, tuning, validation
from nbsql.database.udfs.scoring import MODELS

__all__ = ["MODELS", "UDFS"]

UDFS = (*scoring.UDFS, *compiling.UDFS, *tuning.UDFS, *validation.UDFS)
