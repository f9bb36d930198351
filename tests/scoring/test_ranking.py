"""Call lists and routing tables: rows ranked by a class, and each row's runners-up."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import nbsql
from nbsql.lectures import LECTURES

DAYS = LECTURES["numeric-weather"].rows().drop(columns="play").set_axis([*"abcdefghijklmn"])
TICKETS = pd.DataFrame({"topic": [*"uuuuuuvvvv"], "team": [1, 1, 1, 2, 2, 3, 3, 3, 3, 2]})


@pytest.fixture(scope="module")
def model():
    return nbsql.train(LECTURES["numeric-weather"].rows(), "play")


@pytest.fixture(scope="module")
def router():
    return nbsql.train(TICKETS, "team", alpha=0)


def test_ranked_rows_keep_their_index_and_have_reasons_for_the_class(model):
    found = model.predict(DAYS, rank="no", reasons=1)
    expected = model.predict(DAYS).sort_values("p_no", ascending=False)
    pd.testing.assert_frame_equal(found.drop(columns="reason_1"), expected)
    reasons = model.reasons(DAYS, k=1, label="no")
    assert found.reason_1.dropna().to_dict() == (reasons.feature + " = " + reasons.value).to_dict()
    assert found[found.predicted == "yes"].reason_1.notna().any()


@pytest.mark.filterwarnings("ignore::nbsql.UnseenValueWarning")
def test_posteriors_that_round_to_one_are_still_ranked():
    model = nbsql.train({"x": [0.0, 1, 9, 10], "y": [*"aabb"]}, "y")
    found = model.predict({"x": [50, 70, 60]}, rank="b")
    assert (found.x.tolist(), found.p_b.tolist()) == ([70, 60, 50], [1, 1, 1])


@pytest.mark.parametrize("top", [None, 3, 3000])
def test_every_route_keeps_ties_in_their_order(model, con, tmp_path, top):
    rows = DAYS.sample(5000, replace=True, random_state=0, ignore_index=True).assign(n=range(5000))
    expected = model.log_odds(rows, "no").sort_values(ascending=False, kind="stable").index[:top]
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    con.execute("CREATE TABLE t AS FROM rows; SET default_order = 'desc'").complete()
    for given in (rows, pl.from_pandas(rows), pa.table(rows), path, "t"):
        assert list(model.predict(given, rank="no", top=top, con=con)["n"]) == list(expected)
    model.predict_to(rows, "ranked", rank="no", top=top, con=con)
    assert con.sql("SELECT n FROM ranked").df().n.tolist() == list(expected)


def test_a_row_that_no_class_can_have_comes_last(tmp_path):
    model = nbsql.train({"k": [*"uv"], "j": [*"uv"], "y": [*"ab"]}, "y", alpha=0)
    rows = pd.DataFrame({"k": [*"uuv"], "j": [*"vuv"], "n": [0, 1, 2]})
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    for given in (rows, path):
        assert model.predict(given, rank="b").n.tolist() == [2, 1, 0]


def test_alternatives_take_the_place_of_the_posteriors(router, tmp_path):
    (path := tmp_path / "new.csv").write_text("topic\nu\nv\n")
    for given in ({"topic": [*"uv"]}, path):
        found = router.predict(given, alternatives=2).drop(columns="topic")
        assert list(found) == [
            name + nth for nth in ("", "_2", "_3") for name in ("predicted", "confidence")
        ]
        np.testing.assert_allclose(
            found.astype(float),
            [[1, 3 / 6, 2, 2 / 6, 3, 1 / 6], [3, 3 / 4, 2, 1 / 4, np.nan, np.nan]],
        )


def test_the_alternatives_to_no_prediction_begin_with_the_likeliest_class(router):
    [row] = router.adjust(min_confidence=0.6).predict({"topic": "u"}, alternatives=1).itertuples()
    assert pd.isna(row.predicted)
    assert (row.confidence, row.predicted_2) == (pytest.approx(0.5), 1)


def test_a_likelier_class_is_an_alternative_to_a_cheaper_one(router):
    wary = router.adjust(costs={(2, 1): 9, (2, 3): 9})
    [row] = wary.predict({"topic": "u"}, alternatives=1, rank=3).itertuples()
    assert (row.predicted, row.predicted_2) == (2, 1)
    assert (row.confidence, row.p_3) == pytest.approx((2 / 6, 1 / 6))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 3}, "Name a class with rank"),
        ({"rank": "no", "top": 0}, "1 or more"),
        ({"rank": "maybe"}, "There is no class 'maybe'"),
        ({"rank": ""}, "Name one of the classes"),
        ({"alternatives": -1}, "whole number of alternatives"),
    ],
)
def test_mistakes_are_named(model, options, message):
    with pytest.raises(nbsql.NbsqlError, match=message):
        model.predict(DAYS, **options)
