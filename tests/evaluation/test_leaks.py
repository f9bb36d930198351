import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import nbsql
from nbsql.evaluation import give_aways
from nbsql.evaluation.findings import give_away_warning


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


@pytest.mark.parametrize(
    "cells",
    [
        pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(500) * 37 % 366, "D"),
        np.arange(500) * 1.5,
        [f"reason {at % 7}" for at in range(500)],
        [f"T-{at * 13}" for at in range(500)],
        [f"we wrote to them on day {at} and heard nothing" for at in range(500)],
    ],
    ids=["date", "number", "category", "identifier", "text"],
)
def test_a_column_that_is_only_filled_in_afterwards_is_named_first(cells):
    lost = np.arange(500) % 5 == 0
    rows = pd.DataFrame({"x": np.arange(500) % 3, "after": pd.Series(cells).where(lost), "y": lost})
    for found in (nbsql.train(rows, "y").evaluate(rows), nbsql.cross_validate(rows, "y", 2)):
        assert found.give_aways == ("after",)
        assert found.verdict[0] == found.warnings[0] == give_away_warning("after")
    assert nbsql.cross_validate(rows, "y", 2, exclude="after").give_aways == ()


def test_a_date_that_tuning_takes_up_is_named():
    days = pd.Series(pd.to_datetime(["2024-01-01", "2024-06-04"] * 50))
    rows = pd.DataFrame({"closed": days, "y": ["a", "b"] * 50})
    assert nbsql.cross_validate(rows, "y", 2, tune=True).give_aways == ("closed",)


def test_chance_is_judged_by_groups():
    shop = np.arange(400) // 20
    rows = pd.DataFrame({"shop": shop, "town": [f"t{at}" for at in shop], "y": shop * 7 % 3 == 0})
    options = {"folds": 2, "features": "town"}
    assert nbsql.cross_validate(rows, "y", **options).give_aways == ("town",)
    assert nbsql.cross_validate(rows, "y", group_by="shop", **options).give_aways == ()


@pytest.mark.parametrize("kind", ["number", "date"])
def test_a_placeholder_counts_as_a_blank(kind):
    rng = np.random.default_rng(0)
    left, amounts = np.arange(400) % 3 == 0, pd.Series(rng.lognormal(3, 1.5, 400))
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(amounts.round(), "D")
    after = amounts.where(left, 0) if kind == "number" else dates.where(left, "2099-12-31")
    rows = pd.DataFrame({"age": rng.integers(18, 80, 400), "after": after, "left": left})
    assert nbsql.train(rows, "left").evaluate(rows).give_aways == ("after",)
    assert nbsql.cross_validate(rows, "left", 3).give_aways == ("after",)
