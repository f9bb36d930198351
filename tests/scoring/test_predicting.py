"""Predicting from Python: every kind of rows gives the same answers, and comes back whole."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nbsql
from nbsql.lectures import LECTURES

DAYS = LECTURES["numeric-weather"].rows().drop(columns="play").set_axis([*"abcdefghijklmn"])


@pytest.fixture(scope="module")
def model():
    return nbsql.train(LECTURES["numeric-weather"].rows(), "play")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_polars_comes_back_as_polars(model, lazy, kind):
    frame = pl.from_pandas(DAYS).cast({"outlook": kind})
    given = frame.lazy() if lazy else frame
    found = model.predict(given, reasons=1)
    assert type(found) is type(given)
    found, expected = found.lazy().collect(), model.predict(DAYS, reasons=1)
    assert found.select(frame.columns).equals(frame)
    for name in ("predicted", "p_yes", "reason_1"):
        assert found[name].to_list() == expected[name].tolist()


def test_a_series_is_one_row(model):
    found, expected = model.predict(DAYS.iloc[2]), model.predict(DAYS[2:3])
    pd.testing.assert_series_equal(found.p_yes, expected.p_yes)


def test_explanations_reasons_and_log_odds_keep_the_index(model):
    shares = model.predict(DAYS).p_yes
    assert model.explain(DAYS).loc["c"].row.unique().tolist() == [2]
    assert model.reasons(DAYS).loc[["c"]].row.unique().tolist() == [2]
    expected = np.log(shares / (1 - shares)).rename("log_odds")
    pd.testing.assert_series_equal(model.log_odds(DAYS, "YES"), expected)


def test_a_large_number_is_shown_in_full():
    model = nbsql.train({"sales": [1e10, 2e10, 7e10, 9e10], "y": [*"aabb"]}, "y")
    assert model.reasons({"sales": [81234567890, 0.5]}).value.tolist() == ["81234567890", "0.5"]


def test_reasons_are_readable_columns(model):
    found = model.predict({"outlook": "overcast", "humidity": 70}, partial=True, reasons=3)
    assert found.iloc[0, -3:].fillna("").tolist() == ["outlook = overcast", "humidity = 70", ""]


@pytest.mark.parametrize("ask", ["predict", "explain", "reasons"])
def test_no_rows_give_no_lines(model, ask):
    assert getattr(model, ask)(DAYS.head(0)).empty


def test_long_ids_come_back_whole(model, con):
    ids = [1234567890123456789, None, 1234567890123456791]
    rows = pa.table({"order": ids, "outlook": ["sunny"] * 3})
    pq.write_table(rows, "rows.parquet")
    decimals = con.sql('SELECT "order"::DECIMAL(38) AS "order" FROM rows')
    for given in ("rows.parquet", rows, decimals):
        assert model.predict(given, partial=True).order.dropna().tolist() == ids[::2]


@pytest.mark.parametrize(
    "classes", [[2**60 + 1, 2**60 + 3], [True, False], pd.Categorical(["b", "a"], ["b", "a"])]
)
def test_the_prediction_has_the_targets_type_even_beside_an_abstention(classes):
    model = nbsql.train(pd.DataFrame({"k": ["u", "v"], "y": classes}), "y")
    model = model.adjust(min_confidence=0.6)
    Path("rows.csv").write_text("k\nu\n?\n")
    for given in ({"k": ["u", None]}, "rows.csv"):
        first, second = model.predict(given).predicted
        assert first == classes[0]
        assert pd.isna(second)


def test_names_match_whatever_their_case_spacing_and_form(db):
    model = nbsql.train({"Größe é": ["u", "v"], "y": ["a", "b"]}, "y")
    model.save("m", con=db.con)
    name = " GRÖSSE  e\u0301"
    assert model.predict({name: "v"}).predicted[0] == "b"
    assert db.one(f"nb_predict('m', {{'{name}': 'v'}})") == "b"
    with pytest.raises(nbsql.NbsqlError, match="each named 'Größe é'"):
        model.predict({name: "v", "Größe é": "u"})


@pytest.mark.parametrize("rows", [1, 40_000])
def test_an_absent_tick_column_is_skipped_where_a_blank_is_evidence(rows):
    Path("t.csv").write_text("member,o,y\nx,u,a\nx,v,a\nx,v,a\n,u,b\n,v,b\n")
    Path("new.csv").write_text("o\n" + "u\n" * rows)
    model = nbsql.train("t.csv", "y")
    for given in ({"o": ["u"] * rows}, "new.csv"):
        assert np.allclose(model.predict(given, partial=True).p_a, 6 / 11)
    assert model.predict({"o": "u", "member": None}).predicted[0] == "b"
    lines = model.explain({"o": "u"}, partial=True)
    assert set(lines[lines.feature == "member"].status) == {"missing"}


def test_cells_are_read_as_in_training_by_every_route(db):
    Path("t.csv").write_text("amount;y\n1.200,50;a\n1.300,00;a\n-999;a\n300,5;b\n200,1;b\n")
    model = nbsql.train("t.csv", "y", read=nbsql.ReadOptions(missing=("-999",)))
    model.save("m", con=db.con)
    for cell, share in [("-999", 0.6), (-999, 0.6), ("1.250,00", 1), (1250, 1)]:
        assert db.one(f"nb_probability('m', {{amount: {cell!r}}}, 'a')") == pytest.approx(share)
        assert model.predict({"amount": cell}).p_a[0] == pytest.approx(share)


def test_a_percentage_is_read_once_and_a_bare_number_is_not_guessed_at(db):
    Path("t.csv").write_text("rate,y\n3%,good\n4%,good\n5%,good\n11%,bad\n14%,bad\n19%,bad\n")
    model = nbsql.train("t.csv", "y")
    model.save("m", con=db.con)
    assert "no % sign" in db.refusal("SELECT nb_predict('m', {rate: 4})")
    with pytest.raises(nbsql.NbsqlError, match="no % sign"):
        model.predict({"rate": 4})
    with pytest.warns(nbsql.UnseenValueWarning, match="outside"):
        assert model.predict({"rate": "400%"}).predicted[0] == "bad"


def test_unseen_values_are_counted_over_all_batches_in_one_warning_a_column(model):
    rows = pd.concat([DAYS] * 3000, ignore_index=True).astype({"outlook": str})
    rows.loc[[0, 41_999], "outlook"], rows.loc[[7, 30_000, 40_000], "humidity"] = "fog", 900
    rows.to_csv("rows.csv", index=False)
    for given in (rows, "rows.csv"):
        with pytest.warns(nbsql.UnseenValueWarning) as caught:
            model.predict(given)
        unseen, outside = (str(each.message) for each in caught)
        assert unseen.endswith("skipped in 2 row(s): 'fog'.")
        assert (
            "'humidity' has numbers far outside the training range, 65 to 96, in 3 row" in outside
        )


def test_answers_stay_on_their_rows_whatever_the_connection_says(model, con):
    rows = DAYS.sample(300_000, replace=True, random_state=0, ignore_index=True)
    con.execute("CREATE TABLE t AS FROM rows; SET preserve_insertion_order = false").complete()
    expected = model.log_odds(rows, "yes")
    for given in (rows, "t"):
        assert np.allclose(model.log_odds(given, "yes", con=con), expected)
        assert np.allclose(model.predict(given, con=con).p_yes, 1 / (1 + np.exp(-expected)))


def test_a_model_that_has_predicted_can_be_pickled(model):
    expected = model.predict(DAYS)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).predict(DAYS), expected)


@pytest.mark.filterwarnings("error")
def test_a_month_that_training_lacked_gets_no_warning():
    days = pd.date_range("2023-01-01", periods=600).to_series()
    days = days[days.dt.month != 3]
    rows = pd.DataFrame({"day": days, "y": days.dt.day_of_week == 1})
    model = nbsql.train(rows, "y", dates=["day"])
    assert model.predict({"day": pd.Timestamp("2026-03-03")}).predicted[0]
