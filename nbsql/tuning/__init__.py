"""Tuning: powers, offsets, bins and pairs are learnt from a sample; then all rows are counted."""

from nbsql.tuning.tuner import tune

__all__ = ["tune"]


def tuned(con, source, options, untuned, progress, count=None):  # type: ignore[no-untyped-def]
    return tune(con, source, options, progress)
