"""Scoring: the vectorised arithmetic behind nb_predict and its siblings."""

from nbsql.scoring.scorer import Factor, Scorer

__all__ = ["Factor", "Scorer"]
