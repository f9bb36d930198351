import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def made_up():
    """Makes rows with a feature of every kind, gaps, rare values and words, and a weight `w`."""

    def make(size=120, classes=3, seed=0):
        random = np.random.default_rng(seed)
        y = random.integers(classes, size=size)
        words = [" ".join(f"w{w}" for w in random.geometric(0.2, 6) + label) for label in y]
        rows = pd.DataFrame(
            {
                "colour": [f"c{value}" for value in random.geometric(0.4, size) + y],
                "size": random.normal(y, 1),
                "amount": np.exp(random.normal(2 * y, 1)).round(2),
                "note": words,
            }
        )
        rows = rows.mask(random.random(rows.shape) < 0.1)
        return rows.assign(w=random.uniform(0.5, 3, size), y=[f"k{label}" for label in y])

    return make


@pytest.fixture(scope="session")
def roles():
    """The options that give each column of `made_up` its role."""
    return {"categorical": ["colour"], "numeric": ["size"], "binned": ["amount"], "text": ["note"]}
