"""Counts of events, as one Poisson distribution per class."""

from functools import partial

import numpy as np

from nbsql.core.bayes import log
from nbsql.core.terms import Family, Floats, Quadratic
from nbsql.kinds.kind import Kind
from nbsql.kinds.shapes import curves


def _quadratic(rate: Floats, _variance: Floats) -> Quadratic:
    return Quadratic(np.zeros_like(rate), -rate, log(rate), np.zeros_like(rate))


POISSON = Family(
    title="Poisson distribution",
    quadratic=_quadratic,
    notation="Poisson({mean})",
    cell_log_density="IF({x}=0,0,{x}*LN({mean}))-{mean}-GAMMALN({x}+1)",
    cell_mean="{average}+IF({n}=0,0,{alpha}/{n})",
    cell_variance="{mean}",
    of_counts=True,
)

KIND = Kind("poisson", "poisson", "number", "moments", partial(curves, POISSON))
