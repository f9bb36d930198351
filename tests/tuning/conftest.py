import numpy as np
import pandas as pd
import pytest


def _customers(rows, seed=0):
    """Made-up rows with a hump, a near copy of it, noise, a telling gap and an interaction."""
    rng = np.random.default_rng(seed)
    age = rng.uniform(18, 80, rows).round()
    plan, region = rng.choice(["basic", "plus"], rows), rng.choice(["north", "south"], rows)
    unknown = rng.random(rows) < 0.2
    odds = 2 * np.cos(age / 8) + 3 * ((plan == "plus") == (region == "north")) + 2 * unknown - 2
    return pd.DataFrame(
        {
            "age": age,
            "months": 12 * age + rng.integers(0, 12, rows),
            "plan": plan,
            "region": region,
            "income": np.where(unknown, np.nan, rng.lognormal(10, 1, rows).round()),
            "country": "NZ",
            "left": np.where(rng.logistic(size=rows) < odds, "yes", "no"),
        }
    )


def _reviews(rows, seed=0):
    """Made-up texts in which `not` turns the next word round, beside a number that helps."""
    rng = np.random.default_rng(seed)
    good, negated = rng.random((2, rows)) < [[0.5], [0.3]]
    filler = rng.choice([f"w{number}" for number in range(300)], (rows, 6))
    verdicts = np.char.add(np.where(negated, "not ", ""), np.where(good != negated, "good", "bad"))
    texts = [" ".join([*words, verdict]) for words, verdict in zip(filler, verdicts, strict=True)]
    liked = good != (rng.random(rows) < 0.1)
    return pd.DataFrame({"body": texts, "stars": rng.normal(3 + liked), "liked": liked})


def _log_loss(model, rows):
    return model.evaluate(rows).log_loss


@pytest.fixture(scope="session")
def customers():
    return _customers


@pytest.fixture(scope="session")
def reviews():
    return _reviews


@pytest.fixture(scope="session")
def log_loss():
    return _log_loss
