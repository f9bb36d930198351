"""Scoring: the vectorised arithmetic behind nb_predict and its siblings.

`observing` reads a batch of rows into numbers, places and words. `lookups`, `curves` and `text`
turn those into each term's contribution, which posteriors, explanations and reasons all read.
"""

from nbsql.scoring.cells import MISSING, UNSEEN
from nbsql.scoring.columns import find_columns
from nbsql.scoring.scorer import Scorer
from nbsql.scoring.steps import Step

__all__ = ["MISSING", "UNSEEN", "Scorer", "Step", "find_columns"]
