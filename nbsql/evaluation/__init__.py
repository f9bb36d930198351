"""How good a model is: on held-out rows, or by cross-validation."""

from nbsql.evaluation.findings import (
    ClassScore,
    Coverage,
    Rate,
    RocPoint,
    Threshold,
    give_away_warning,
)
from nbsql.evaluation.leaks import give_aways
from nbsql.evaluation.report import Evaluation

__all__ = [
    "ClassScore",
    "Coverage",
    "Evaluation",
    "Rate",
    "RocPoint",
    "Threshold",
    "give_away_warning",
    "give_aways",
]
