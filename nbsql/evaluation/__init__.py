"""How good a model is, which features matter, and which settings do better."""

from nbsql.evaluation.leaks import give_aways
from nbsql.evaluation.report import ClassScore, Evaluation, Rate, RocPoint

__all__ = ["ClassScore", "Evaluation", "Rate", "RocPoint", "give_aways"]
