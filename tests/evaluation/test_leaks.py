import numpy as np
import pandas as pd
from sklearn.datasets import load_iris

import nbsql
from nbsql.evaluation import give_aways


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


def test_a_date_is_named_by_its_column():
    days = pd.Series(pd.to_datetime(["2024-01-01", "2024-06-04"] * 50))
    model = nbsql.train(pd.DataFrame({"closed": days, "y": ["a", "b"] * 50}), "y", dates="closed")
    assert give_aways(model) == ("closed",)
    assert model.evaluate({"closed": days[0], "y": "a"}).give_aways == ("closed",)


def test_a_number_may_give_away_a_thousand_classes():
    y = np.arange(4000) % 1000
    rows = pd.DataFrame({"copy": y * 10.0 + np.arange(4000) / 4000, "half": y % 500 * 1.5, "y": y})
    assert give_aways(nbsql.train(rows, "y")) == ("copy",)
