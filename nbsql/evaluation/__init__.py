"""How good a model is: on held-out rows, or by cross-validation."""

from nbsql.evaluation.leaks import give_aways
from nbsql.evaluation.report import Evaluation

__all__ = ["Evaluation", "give_aways"]
