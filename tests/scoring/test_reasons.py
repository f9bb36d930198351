"""Whole tables of answers, log odds and reasons."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import nbsql
from nbsql.database.udfs import scoring
from nbsql.engine import private
from nbsql.training.options import TrainOptions
from nbsql.training.train import train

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


def leads(model, row, ours, theirs):
    """The log odds of each line of a row's explanation, by feature and value."""
    lines = model.explain(row).query("status == 'used'")
    logs = lines.pivot(index=["feature", "value"], columns="class", values="log_factor")
    return logs[ours] - logs[theirs]


def test_a_pairs_log_odds_are_shared_by_its_two_columns():
    rows = pd.DataFrame({"k": [*"uuuvvvuuv"], "j": [*"ppqqqpqqp"], "y": [*"aaaaabbbb"]})
    model, row = nbsql.train(rows, "y", pairs=[["k", "j"]]), {"k": "u", "j": "p"}
    own, found = leads(model, row, "a", "b"), model.reasons(row, label="a")
    half = own["k × j", "u × p"] / 2
    assert {(each.feature, each.value): each.log_odds for each in found.itertuples()} == {
        ("k", "u"): pytest.approx(own["k", "u"] + half),
        ("j", "p"): pytest.approx(own["j", "p"] + half),
    }


def test_the_parts_of_a_date_are_one_reason():
    days = pd.date_range("2023-01-01", periods=800)
    rows = pd.DataFrame(
        {"day": days, "y": np.where((days.month == 3) & (days.day_of_week == 1), "a", "b")}
    )
    model, row = nbsql.train(rows, "y", dates=["day"]), {"day": pd.Timestamp("2026-03-03")}
    [reason] = model.reasons(row, label="a").itertuples()
    assert (reason.feature, reason.value) == ("day", "March, Tuesday")
    assert reason.log_odds == pytest.approx(leads(model, row, "a", "b").sum())


SHOPS = pd.DataFrame(
    {"shop": ["Espresso Bar", "Espressos", "Fuel Stop", "Fuel Bar"], "y": [*"aabb"]}
)


@pytest.mark.parametrize("rule", ["multinomial", "binary", "complement", "damped"])
def test_letters_are_gathered_under_their_words(rule):
    model = nbsql.train(SHOPS, "y", text=["shop"], letters=4, text_model=rule)
    row = {"shop": "Espresso espressobar espresso fuel zzz"}
    own, found = leads(model, row, "a", "b"), model.reasons(row, label="a")
    assert list(own["shop (letters)"].index) == ["espresso", "espressobar", "fuel"]
    by_word = own.groupby("value").sum()
    assert set(found.feature) == {"shop"}
    assert dict(zip(found.value, found.log_odds, strict=True)) == pytest.approx(
        by_word[by_word > 0].to_dict()
    )


@pytest.mark.filterwarnings("error")
def test_a_category_with_words_gives_its_value_or_if_that_is_new_its_words():
    options = TrainOptions.of("y", {"categorical": ["shop"], "letters": 4})
    with private.cursor(given=pa.table(SHOPS)) as con:
        options = replace(options, terms=("shop (words)", "shop (letters)"))
        model = nbsql.Model(train(con, "given", options))
    rows = {"shop": ["espresso bar", "Espresso House"]}
    assert model.predict(rows, reasons=2).reason_1.tolist() == [
        "shop = Espresso Bar",
        "shop = espresso",
    ]
    known = {"shop": "espresso bar"}
    assert model.reasons(known).log_odds.tolist() == [
        pytest.approx(leads(model, known, "a", "b").sum())
    ]


def test_a_table_gains_the_reasons_for_one_class(play):
    asked = "SELECT reasons FROM nb_score('m', 'weather', reasons := 2, class := 'no')"
    assert play.rows(asked) == play.rows("SELECT nb_reasons('m', w, 2, 'No') FROM weather w")
