"""Scoring: the vectorised arithmetic behind `Model.predict`, nb_predict and their siblings.

Start at `Scorer.predict`. `encoding` and `text` turn a batch of rows into numbers, category codes
and tokens. `explaining` and `reasons` say why a row scores as it does, and `answers` makes the
columns that are added to a table.
"""

from nbsql.scoring.answers import PredictOptions, UnseenValues, refuse_clashes, warn_of_unseen
from nbsql.scoring.encoding import MISSING, UNSEEN, Encoded, Encoder, find_columns
from nbsql.scoring.explaining import Step
from nbsql.scoring.scorer import LoadedModel, Prediction, Scorer

__all__ = [
    "MISSING",
    "UNSEEN",
    "Encoded",
    "Encoder",
    "LoadedModel",
    "PredictOptions",
    "Prediction",
    "Scorer",
    "Step",
    "UnseenValues",
    "find_columns",
    "refuse_clashes",
    "warn_of_unseen",
]
