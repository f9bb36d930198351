"""On awkward rows, a tuned model predicts new ones about as well as the priors and the untuned."""

import numpy as np
import pandas as pd
import pytest

import nbsql


def bell_curves(rows, seed, shares=(0.5, 0.5), apart=0.5, columns=8):
    """Rows that suit the untuned model perfectly: independent normal curves."""
    rng = np.random.default_rng(seed)
    centres = np.random.default_rng(0).normal(0, apart, (len(shares), columns))
    y = rng.choice(len(shares), rows, p=shares)
    y[: len(shares)] = range(len(shares))
    x = centres[y] + rng.normal(size=(rows, columns))
    return pd.DataFrame(x).add_prefix("x").assign(y=[f"class {each}" for each in y])


def weighted(weights):
    def rows(size, seed):
        drawn = weights(np.random.default_rng(seed), size) if size < 5000 else 1
        return bell_curves(size, seed).assign(w=drawn)

    return rows


CASES = {
    "50 rows": (50, bell_curves, 0.05),
    "shuffled labels": (400, lambda *a: bell_curves(*a, apart=0, columns=30), 0.01),
    "200 faint columns": (400, lambda *a: bell_curves(*a, apart=0.05, columns=200), 0.01),
    "one rare class": (600, lambda *a: bell_curves(*a, shares=(0.6, 0.395, 0.005)), 0.02),
    "77 classes": (800, lambda *a: bell_curves(*a, shares=[1 / 77] * 77, apart=1), 0.05),
    "constant columns": (200, lambda *a: bell_curves(*a).assign(a=7, b="same", c=np.nan), 0.02),
    "survey weights": (300, weighted(lambda rng, n: rng.integers(1e4, 1e6, n)), 0.03),
    "shares as weights": (300, weighted(lambda rng, n: rng.dirichlet(np.ones(n))), 0.03),
}


@pytest.mark.parametrize("case", CASES)
def test_no_worse_than_the_priors_or_the_untuned_model(case, log_loss):
    size, make, noise = CASES[case]
    rows, new = make(size, 1), make(5000, 2)
    options = {"weight": "w"} if "w" in rows else {}
    untuned, tuned = (nbsql.train(rows, "y", tune=tune, **options) for tune in (False, True))
    priors = -np.log(new.y.map(rows.y.value_counts(normalize=True))).mean()
    assert log_loss(tuned, new) < min(priors, log_loss(untuned, new)) + noise


def test_nothing_but_constants_leaves_the_priors():
    rows = pd.DataFrame({"a": 7, "b": "same", "y": ["yes"] * 30 + ["no"] * 10})
    scored = nbsql.train(rows, "y", tune=True).predict(rows[:1].drop(columns="y"))
    assert scored["p_yes"].item() == pytest.approx(0.75, abs=0.01)


def test_a_few_rows_are_left_untuned(customers):
    rows = customers(12)
    tuned = nbsql.train(rows, "left", tune=True)
    assert "12 rows are too few" in tuned.notes[-1]
    assert tuned.predict(rows).equals(nbsql.train(rows, "left").predict(rows))
