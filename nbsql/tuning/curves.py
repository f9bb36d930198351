"""What curves say of each tested row, with the row taken out of its own class's moments."""

import numpy as np

from nbsql.model.terms import Floats
from nbsql.tuning.sample import Evidence, Sample


def normal(sample: Sample, x: Floats) -> Evidence:
    """A class with no spread borrows a variance, as in `_nb_curves`."""
    known = ~np.isnan(x)
    if not (known.any() and np.ptp(x[known]) ** 2 > 1e-300):
        return np.zeros((sample.width, sample.tested), np.float32)
    # Standard units, in which the overall mean is 0 and the overall variance 1.
    weights = sample.weights * known
    z = np.where(known, x - np.average(x[known], weights=weights[known]), 0)
    z /= np.sqrt(weights @ z**2 / max(weights.sum() - 1, 1))

    n = sample.sums(known.astype(float))
    mean = sample.sums(z) / n.clip(1e-300)
    squares = sample.sums(known * (z - mean[sample.classes]) ** 2)
    pooled = squares[n > 1].sum() / (n[n > 1] - 1).sum().clip(1e-300)

    def logs(z: Floats, n: Floats, mean: Floats, squares: Floats) -> Floats:
        # Taking a row out leaves rounding dust where there should be nothing.
        some, spread = n > 1e-9, (n > 1 + 1e-9) & (squares > 1e-12 * n)
        borrowed = np.where(some & (pooled > 1e-12), pooled, 1)
        variance = np.where(spread, squares / (n - 1).clip(1e-9), borrowed)
        return np.asarray(-((z - mean * some) ** 2 / variance + np.log(variance)) / 2)

    c, w, z = sample.tests.classes, weights[: sample.tested], z[: sample.tested]
    rest, step = n[c] - w, z - mean[c]
    shift = w * step / rest.clip(1e-9)
    own = logs(z, rest, mean[c] - shift, squares[c] - shift * step * n[c])
    others = logs(z, n[:, None], mean[:, None], squares[:, None])
    return sample.evidence(others, own, known[: sample.tested])


def is_bell_shaped(sample: Sample, x: Floats) -> bool:
    """Whether every class has spread, and no outlier. One new outlier can outshout all else."""
    known = ~np.isnan(x)
    classes, x = sample.classes[known], x[known]
    n = np.bincount(classes, minlength=sample.width)
    if not (n > 1).any():
        return False
    squares = (x - (np.bincount(classes, x, sample.width) / n.clip(1))[classes]) ** 2
    variance = np.bincount(classes, squares, sample.width) / n.clip(1)
    # The furthest of n normal values lies about sqrt(2 ln n) standard deviations out.
    furthest = (np.sqrt(2 * np.log(len(x))) + 1) ** 2 * variance[classes]
    return bool((squares < furthest)[n[classes] > 1].all())


def poisson(sample: Sample, x: Floats, alpha: float) -> Evidence:
    """A class with no counts has the overall mean, as in `_nb_poisson_curves`."""
    known = ~np.isnan(x)
    x = np.where(known, x, 0)
    n, total = sample.sums(known.astype(float)), sample.sums(x)
    overall = max(total.sum(), 1e-300) / max(n.sum(), 1e-300)

    def logs(x: Floats, n: Floats, total: Floats) -> Floats:
        rate = np.where(n > 1e-9, (total.clip(0) + alpha) / n.clip(1e-9), overall)
        return np.asarray(x * np.log(rate) - rate)

    c, x = sample.tests.classes, x[: sample.tested]
    w = (sample.weights * known)[: sample.tested]
    own = logs(x, n[c] - w, total[c] - w * x)
    return sample.evidence(logs(x, n[:, None], total[:, None]), own, known[: sample.tested])
