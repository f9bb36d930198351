"""Whole tables of answers, log odds and reasons."""

import math

import numpy as np
import pandas as pd
import pytest

import nbsql
from nbsql.database.udfs import scoring

DAY = "{outlook: 'Sunny', temperature: 'Cool', humidity: 'High', windy: true}"


@pytest.fixture
def play(db):
    db.train("'weather', 'play', alpha := 0")
    return db


def test_reasons_are_the_lectures_fractions_that_favour_the_class(play):
    assert play.one(f"nb_reasons('m', {DAY}, k := 2)") == [
        {
            "feature": "outlook",
            "value": "Sunny",
            "log_odds": pytest.approx(math.log(3 / 5 * 9 / 2)),
        },
        {
            "feature": "humidity",
            "value": "High",
            "log_odds": pytest.approx(math.log(4 / 5 * 9 / 3)),
        },
    ]
    [only] = play.one(f"nb_reasons('m', {DAY}, k := 9, class := 'yes')")
    assert (only["value"], only["log_odds"]) == ("Cool", pytest.approx(math.log(3 / 9 * 5)))


def test_a_row_with_no_prediction_has_no_reasons(play):
    play.table("wary", "FROM nb_adjust('m', min_confidence := 0.9)")
    assert play.one(f"nb_reasons('wary', {DAY})") is None
    assert play.one("nb_reasons('m', {other: 1}, partial := true)") == []


@pytest.mark.parametrize("rule", ["multinomial", "presence", "damped"])
def test_reasons_are_the_largest_leads_in_the_explanation(rule):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "k": random.choice([*"uvw", None], 60),
            "note": [" ".join(random.choice([*"abcdefgh"], 6)) for _ in range(60)],
            "x": random.normal(size=60).round(1),
            "z": random.normal(size=60),
        }
    )
    labelled = rows.assign(y=random.integers(0, 4, 60))
    model = nbsql.train(labelled, "y", text=["note"], binned=["z"], text_model=rule)
    posteriors, explained = model.predict(rows).filter(like="p_"), model.explain(rows)
    found = model.reasons(rows, k=4, label=2)
    for row, lines in explained[explained.status == "used"].groupby("row"):
        rival = posteriors.drop(columns="p_2").loc[row].idxmax().removeprefix("p_")
        logs = lines.pivot(index=["feature", "value"], columns="class", values="log_factor")
        leads = logs["2"] - logs[rival]
        own = found[found.row == row].set_index(["feature", "value"]).log_odds
        assert own.tolist() == pytest.approx(leads[leads > 1e-12].nlargest(4).tolist())
        assert own.tolist() == pytest.approx(leads[own.index].tolist())


def test_log_odds_rank_rows_whose_posteriors_round_to_one(db):
    db.train("'reptiles', 'species'")
    rows = ["{length: 500}", "{length: 600}", "{length: 5}"]
    shares = [db.one(f"nb_probability('m', {row}, 'crocodile')") for row in rows]
    odds = [db.one(f"nb_log_odds('m', {row}, 'crocodile')") for row in rows]
    assert shares[0] == shares[1] == 1
    assert odds[0] < odds[1] < math.inf
    assert odds[2] == pytest.approx(math.log(shares[2] / (1 - shares[2])))


@pytest.mark.parametrize("function", ["nb_score", "nb_predict"])
def test_a_table_gains_its_answers(play, function):
    own = play.con.sql("FROM weather").columns
    added = ["predicted", "confidence", "posteriors"]
    assert play.con.sql(f"FROM {function}('m', 'weather')").columns == [*own, *added]
    one_by_one = (
        "SELECT *, nb_predict('m', w), nb_probability('m', w, nb_predict('m', w)),"
        " nb_predict_proba('m', w), nb_reasons('m', w, 2) FROM weather w"
    )
    assert play.rows(f"FROM {function}('m', weather, reasons := 2)") == play.rows(one_by_one)


def test_each_row_is_scored_once_whatever_is_asked_of_its_answers(play, monkeypatch):
    sizes, encode = [], scoring.encoded_rows
    monkeypatch.setattr(scoring, "encoded_rows", lambda *a: sizes.append(len(a[0])) or encode(*a))
    play.rows("FROM nb_score('m', 'weather', 1) WHERE confidence > 0.6 ORDER BY posteriors['No']")
    assert sum(sizes) == 14


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (f"SELECT nb_reasons('m', {DAY}, k := -1)", "whole number of reasons"),
        (f"SELECT nb_reasons('m', {DAY}, k := 1.5)", "whole number of reasons"),
        (f"SELECT nb_log_odds('m', {DAY}, 'Maybe')", "There is no class 'Maybe'"),
        ("WITH t AS (SELECT *, 1 AS Confidence FROM weather) FROM nb_score('m', 't')", "already"),
    ],
)
def test_mistakes_are_named(play, query, message):
    assert message in play.refusal(query)


def test_the_outer_bins_read_as_comparisons():
    model = nbsql.train({"age": [20, 25, 60, 65], "y": [*"aabb"]}, "y", edges={"age": [40]})
    scored = model.predict({"age": [22, 70]}, reasons=1)
    assert scored.reason_1.tolist() == ["age < 40", "age ≥ 40"]


@pytest.mark.parametrize(
    "call",
    ["nb_train({1}, 'play')", "nb_score({0}, {1})", "nb_evaluate({0}, {1})", "nb_counts({0})"],
)
def test_a_tables_name_needs_no_quotes(play, call):
    quoted = play.rows(f"FROM {call}".format("'m'", "'weather'"))
    assert play.rows(f"FROM {call}".format("m", "weather")) == quoted
