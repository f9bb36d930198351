"""Tuning: weighted Naive Bayes, with its powers, bins and pairs learnt from a sample.

Start at `tuner.tune`. `sample` draws the rows and `features` reads them. `search` tries the terms
that `candidates` makes from `evidence`, and `powers` fits their powers.
"""
