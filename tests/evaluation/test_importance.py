import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from sklearn.datasets import load_iris
from sklearn.metrics import mutual_info_score

import nbsql
from nbsql.engine import macros
from nbsql.evaluation import give_aways


def bits(model):
    return dict(model.importance.to_numpy())


def test_categories_and_bins_give_their_mutual_information_in_plain_sql(made_up):
    rows = made_up().dropna()
    with duckdb.connect() as con:
        con.execute(macros.script()).complete()
        con.register("rows", rows)
        found = con.sql(
            "WITH m AS (FROM nb_train('rows', 'y', features := ['colour'],"
            " edges := MAP {'amount': [3, 20]})) FROM nb_importance('m')"
        ).fetchall()
    assert found == [
        (
            "amount",
            pytest.approx(mutual_info_score(rows.y, np.digitize(rows.amount, [3, 20])) / np.log(2)),
        ),
        ("colour", pytest.approx(mutual_info_score(rows.y, rows.colour) / np.log(2))),
    ]


def test_a_number_gives_the_information_of_curves_with_its_pooled_variance():
    model = nbsql.train({"x": [1, 2, 3, 0, 10, 20], "y": list("aaabbb")}, "y")
    curves = stats.norm(2, 50.5**0.5), stats.norm(10, 50.5**0.5)
    mixed, _ = integrate.quad(
        lambda x: (
            stats.entropy([curve.pdf(x) for curve in curves], base=2)
            * np.mean([curve.pdf(x) for curve in curves])
        ),
        -60,
        80,
        points=[-3, 2, 7],
    )
    assert bits(model) == {"x": pytest.approx(1 - mixed, abs=1e-3)}


def test_a_missing_cell_says_nothing():
    rows = {"x": ["p", "q", None, None], "y": list("abab")}
    assert bits(nbsql.train(rows, "y")) == {"x": 0.5}


@pytest.mark.parametrize("rule", ["multinomial", "bernoulli"])
def test_telling_text_outranks_noise_with_many_rare_words(rule):
    random, y = np.random.default_rng(0), np.arange(600) % 2
    noise = [" ".join(map(str, random.zipf(1.2, 12))) for _ in y]
    telling = [" ".join(map(str, random.integers(20, size=12) + 20 * label)) for label in y]
    rows = {"noise": noise, "telling": telling, "y": y.tolist()}
    found = bits(nbsql.train(rows, "y", text=["noise", "telling"], text_model=rule))
    assert found["noise"] < 0.05
    assert 0.9 < found["telling"] <= 1


def test_copies_of_the_class_give_it_away_and_good_features_do_not():
    iris = load_iris(as_frame=True).frame
    noise = np.random.default_rng(0).normal(size=len(iris))
    rows = iris.assign(
        copy=iris.target.map("k{}".format),
        number=iris.target * 7,
        blurred=iris.target * 50 + noise,
    )
    assert set(give_aways(nbsql.train(rows, "target"))) == {"copy", "number", "blurred"}


def test_a_small_table_raises_no_alarm():
    rows = {"same": list("ppqq") * 2, "own": list("stuvwxyz"), "y": list("aabb") * 2}
    assert give_aways(nbsql.train(rows, "y")) == ()


def test_one_huge_amount_raises_no_alarm():
    rows = pd.DataFrame({"x": np.arange(200.0) % 7, "y": np.arange(200) % 2})
    rows.loc[0, "x"] = 1e9
    assert give_aways(nbsql.train(rows, "y")) == ()
