import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from sklearn.metrics import adjusted_mutual_info_score, mutual_info_score

import nbsql


def near(value):
    return pytest.approx(value, abs=1e-3)


def bits(model):
    return dict(model.importance.to_numpy())


def beyond_chance(y, x):
    """The mutual information less its mean over all shuffles, from scikit-learn's adjusted one."""
    plain, adjusted = mutual_info_score(y, x), adjusted_mutual_info_score(y, x)
    most = (mutual_info_score(y, y) + mutual_info_score(x, x)) / 2
    return adjusted * (most - plain) / (1 - adjusted) / np.log(2)


def test_categories_and_bins_give_their_mutual_information_beyond_chance():
    random = np.random.default_rng(0)
    y = random.integers(3, size=300)
    rows = {"k": (y + random.integers(3, size=300)).astype(str), "x": random.normal(y), "y": y}
    assert bits(nbsql.train(pd.DataFrame(rows), "y", categorical=["k"], edges={"x": [0, 1]})) == {
        "k": pytest.approx(beyond_chance(y, rows["k"]), abs=1e-3),
        "x": pytest.approx(beyond_chance(y, np.digitize(rows["x"], [0, 1])), abs=1e-3),
    }


def test_many_rare_values_and_classes_keep_what_is_beyond_chance():
    random = np.random.default_rng(0)
    shop = random.integers(300, size=1500)
    y = np.where(random.random(1500) < 0.5, shop % 20, random.integers(20, size=1500))
    found = bits(nbsql.train(pd.DataFrame({"shop": shop, "y": y}), "y", categorical=["shop"]))
    assert found["shop"] == pytest.approx(beyond_chance(y, shop), rel=0.02)


def test_many_bins_do_not_make_noise_important():
    random, size = np.random.default_rng(0), 900
    often, noise = random.random(size) < 0.5, random.normal(size=size)
    rows = {"noise": noise, "often": often, "y": random.random(size) < 0.14 + 0.11 * often}
    edges = {"noise": list(np.quantile(noise, np.arange(1, 32) / 32))}
    assert next(iter(bits(nbsql.train(pd.DataFrame(rows), "y", edges=edges)))) == "often"


def test_a_number_gives_the_information_of_curves_with_its_pooled_variance():
    model = nbsql.train({"x": [1, 2, 3, 0, 10, 20], "y": list("aaabbb")}, "y")
    curves = stats.norm([2, 10], np.sqrt((1 + 100) / 2))
    mixed, _ = integrate.quad(
        lambda x: stats.entropy(curves.pdf(x), base=2) * curves.pdf(x).mean(), -60, 80
    )
    assert bits(model) == {"x": pytest.approx(1 - mixed - 1 / (6 * np.log(4)), abs=1e-6)}


@pytest.mark.parametrize("outlier", [550, -1e9])
def test_an_outlier_does_not_make_noise_important(outlier):
    random, y = np.random.default_rng(0), np.arange(2000) % 2
    rows = pd.DataFrame({"x": random.normal(2 * y), "noise": random.normal(size=2000), "y": y})
    rows.loc[0, "noise"] = outlier
    found = bits(nbsql.train(rows, "y"))
    assert found["noise"] < 0.002
    assert found["x"] > 0.4


def test_a_missing_cell_says_nothing():
    rows = {"x": ["p", "q", None, None] * 500, "y": list("abab") * 500}
    assert bits(nbsql.train(rows, "y")) == {"x": pytest.approx(0.5, abs=1e-3)}


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("rule", ["multinomial", "bernoulli"])
def test_telling_text_outranks_noise_with_many_rare_words(rule, classes):
    random, y = np.random.default_rng(0), np.arange(600) % classes
    noise = [" ".join(map(str, random.zipf(1.2, 12))) for _ in y]
    telling = [" ".join(map(str, random.integers(20, size=12) + 20 * label)) for label in y]
    rows = {"noise": noise, "telling": telling, "y": y.tolist()}
    found = bits(nbsql.train(rows, "y", text=["noise", "telling"], text_model=rule))
    assert found["noise"] / np.log2(classes) < 0.05
    assert 0.9 < found["telling"] / np.log2(classes) <= 1


def test_a_power_below_one_keeps_that_share_of_the_bits(db):
    db.table("t", "SELECT i % 2 = 0 AS a, a AS b, i % 2 AS y FROM range(2000) r(i)")
    db.train("'t', 'y'", "plain")
    db.table("m", "FROM nb_adjust('plain', powers := MAP {'a': 0.25, 'b': 3})")
    assert db.rows("FROM nb_importance('m')") == [("b", near(1)), ("a", near(0.25))]


def test_a_pair_has_what_it_adds_to_its_two_sides(db):
    db.table("t", "SELECT i % 2 = 0 AS a, i % 4 < 2 AS b, a <> b AS y FROM range(2000) r(i)")
    db.train("'t', 'y', pairs := [['a', 'b']]")
    assert db.rows("FROM nb_importance('m')") == [("a × b", near(1)), ("a", 0), ("b", 0)]
