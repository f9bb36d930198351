import numpy as np
import pandas as pd

import nbsql


def edges(rows):
    [term] = nbsql.train(rows, "y", binned=["x"]).tables.terms
    return term.index.edges.tolist()


def test_edges_fall_between_the_humps():
    rows = pd.DataFrame({"x": np.arange(400) / 10, "y": np.arange(400) // 100 % 2})
    assert edges(rows) == [9.95, 19.95, 29.95]


def test_a_common_zero_gets_its_own_bin():
    x = np.concatenate([np.zeros(5000), np.arange(1, 1001)])
    assert edges(pd.DataFrame({"x": x, "y": x > 0})) == [0.5]


def test_noise_gets_no_edge():
    random = np.random.default_rng(0)
    assert edges(pd.DataFrame({"x": random.random(500), "y": random.integers(2, size=500)})) == []
