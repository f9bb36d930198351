"""Scoring: the vectorised arithmetic behind `Model.predict`, nb_predict and their siblings.

Start at `Scorer.predict`. `encoding` and `text` turn a batch of rows into numbers, category codes
and tokens. `explaining` and `reasons` say why a row scores as it does, and `answers` makes the
columns that are added to a table.
"""
