"""Numbers, as one normal curve per class."""

from functools import partial

import numpy as np

from nbsql.core.terms import Family, Floats, Quadratic
from nbsql.kinds.kind import Kind
from nbsql.kinds.shapes import curves


def _quadratic(mean: Floats, variance: Floats) -> Quadratic:
    peak = -0.5 * np.log(2 * np.pi * variance)
    return Quadratic(mean, peak, np.zeros_like(mean), -0.5 / variance)


NORMAL = Family(
    title="normal curve",
    quadratic=_quadratic,
    notation="N({mean}, {variance})",
    cell_log_density="-LN(2*PI()*{variance})/2-({x}-{mean})^2/(2*{variance})",
)

KIND = Kind("numeric", "numeric", "number", "moments", partial(curves, NORMAL))
