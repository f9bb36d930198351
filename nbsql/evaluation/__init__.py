"""How good a model is: on held-out rows, or by cross-validation."""

from nbsql.evaluation.findings import ClassScore, Rate, RocPoint, Threshold
from nbsql.evaluation.leaks import give_aways
from nbsql.evaluation.report import Evaluation

__all__ = ["ClassScore", "Evaluation", "Rate", "RocPoint", "Threshold", "give_aways"]
