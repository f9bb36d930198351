import numpy as np
import pandas as pd
import pytest

import nbsql

RANDOM = np.random.default_rng(0)
WEIGHTS = {
    "fractions": RANDOM.uniform(1, 3, 6000),
    "people": RANDOM.integers(0, 50_000, 6000),
    "of every size": 1 + np.exp(20 * RANDOM.normal(size=6000)),
}


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("route", ["table", "CTE", "Python", "Python, few rows"])
def test_any_weights_give_the_weighted_moments_and_counts(db, weights, route):
    random, w = np.random.default_rng(1), WEIGHTS[weights]
    x = 1e6 + random.normal(size=6000) + np.log1p(w)
    rows = pd.DataFrame({"x": x, "flag": random.integers(0, 2, 6000), "w": w, "y": [0, 1] * 3000})
    rows = rows.head(300) if "few" in route else rows
    db.con.register("given", rows)
    db.table("t", "FROM given")
    if route.startswith("Python"):
        nbsql.train(rows, "y", weight="w").save("m", con=db.con)
    else:
        source = "t" if route == "table" else "c"
        db.table("m", f"WITH c AS (FROM t) FROM nb_train('{source}', 'y', weight := 'w')")
    own = rows[rows.y == 0]
    mean = np.average(own.x, weights=own.w)
    variance = (own.w * (own.x - mean) ** 2).sum() / (own.w.sum() - 1)
    [found] = db.rows("SELECT mean, variance FROM nb_gaussians('m') WHERE class = 0")
    assert found == pytest.approx((mean, variance), rel=1e-8)
    counts = [n for (n,) in db.rows("SELECT n FROM nb_counts('m') WHERE class = 0")]
    assert counts == pytest.approx(own.groupby("flag").w.sum().tolist(), rel=1e-12)


@pytest.mark.parametrize("x", [1e300, np.inf])
def test_a_weighted_number_that_is_too_large_is_refused(x):
    rows = {"x": [1.5, 2.0, x, 3.0], "w": [1.111, 1.112, 1.113, 0], "y": list("aaab")}
    with pytest.raises(nbsql.NbsqlError, match="'x' is numeric, but holds"):
        nbsql.train(rows, "y", weight="w")
