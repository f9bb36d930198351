"""Where tuning cuts a number, and how neighbouring bins share their rows."""

from itertools import chain

import numpy as np

from nbsql.model.terms import Floats


def quantile_edges(x: Floats, bins: int) -> tuple[float, ...]:
    """Edges for about `bins` bins of equal size. A value that would fill one has its own."""
    values, rows = np.unique(x[~np.isnan(x)], return_counts=True)
    alone = (rows * bins >= rows.sum()) | (len(values) <= bins)
    # However heavy a tied value is, it takes one bin, and leaves the others to the rest.
    share = np.where(alone, 1, rows * (bins - alone.sum()) / max(rows[~alone].sum(), 1))
    alone |= share >= 1
    share = share.clip(max=1)
    cuts = np.flatnonzero(np.diff(np.floor(share.cumsum() - share / 2)) + alone[1:] + alone[:-1])
    return tuple(map(_round_between, values[cuts].tolist(), values[cuts + 1].tolist()))


def _round_between(below: float, above: float) -> float:
    """A number of few digits that parts two values, and stays clear of the lower one."""
    gap = above - below
    middle = below + 0.6 * gap
    whole = [float(round(middle))] if abs(middle) < 1 else []
    rounded = chain(whole, (float(f"{middle:.{digits}g}") for digits in range(1, 17)))
    return next((edge for edge in rounded if below + gap / 4 < edge <= above), above)


def sharing(rows: Floats, bandwidth: float) -> Floats:
    """`[i, j]`: the share of bin j's rows that goes to bin i, from the rows in each bin."""
    if not (bandwidth and rows.any()):
        return np.eye(len(rows))
    ranks = (rows.cumsum() - rows / 2) / rows.sum()
    pull = (1 - abs(ranks[:, None] - ranks) / bandwidth).clip(0) * rows[:, None]
    return np.asarray(pull / pull.sum(axis=0).clip(1e-300))
