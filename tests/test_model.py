"""The Python interface."""

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

import nbsql
from nbsql.lectures import LECTURES

DAYS = LECTURES["numeric-weather"].rows()
DAY = {"outlook": "sunny", "temperature": 66, "humidity": 90, "windy": True}


@pytest.fixture(scope="module")
def model():
    return nbsql.train(DAYS, target="play")


@pytest.mark.parametrize("convert", [pa.table, duckdb.from_df, lambda f: f.to_dict("records")])
def test_any_kind_of_table_trains_and_predicts_alike(model, convert):
    found = nbsql.train(convert(DAYS), "play").predict(convert(DAYS))
    assert found.p_yes.tolist() == pytest.approx(model.predict(DAYS).p_yes.tolist())


@pytest.mark.parametrize("rows", [9000, 300_000], ids=["by the UDF", "by compiled SQL"])
def test_predict_keeps_rows_order_and_index(model, rows):
    given = DAYS.sample(rows, replace=True, random_state=1).assign(extra="kept")
    found = model.predict(given)
    pd.testing.assert_frame_equal(found[given.columns], given)
    assert list(found.columns[-3:]) == ["predicted", "p_yes", "p_no"]
    assert found.p_yes.tolist() == pytest.approx(model.predict(DAYS).p_yes[given.index].tolist())
    assert "predicted" not in given


def test_no_rows_give_no_predictions(model):
    assert model.predict(DAYS.head(0)).shape == (0, 8)


def test_an_unseen_value_is_a_warning_that_names_it(model):
    with pytest.warns(nbsql.UnseenValueWarning, match="'outlook'.*1 row.*'foggy'") as caught:
        found = model.predict(DAY | {"outlook": "foggy"})
    assert caught[0].filename == __file__
    assert found.p_yes[0] == model.predict(DAY | {"outlook": None}).p_yes[0]


def test_an_absent_column_is_an_error_unless_partial(model):
    with pytest.raises(nbsql.NbsqlError, match="'humidity', 'windy'"):
        model.predict({"outlook": "sunny", "temperature": 66})
    assert model.predict({"other": 1}, partial=True).p_yes[0] == pytest.approx(9 / 14)


def test_a_column_of_predictions_is_not_overwritten(model):
    with pytest.raises(nbsql.NbsqlError, match="'predicted'"):
        model.predict(DAYS.assign(Predicted=1))


def test_classes_that_differ_only_in_case_get_a_column_each():
    rows = pd.DataFrame({"v": ["a", "b"], "y": ["Go", "go"]})
    found = nbsql.train(rows, "y", case_sensitive=True).predict(rows)
    assert list(found.columns[-2:]) == ["p_Go", "p_go_2"]
    assert found.predicted.tolist() == ["Go", "go"]


def test_the_tables_are_dataframes(model):
    assert model.priors.prior.tolist() == [9 / 14, 5 / 14]
    assert model.features.kind.tolist() == ["categorical", "numeric", "numeric", "categorical"]
    assert model.gaussians["mean"][0] == 73
    assert (len(model.counts), len(model.words)) == (10, 0)
    assert model.check(DAYS).unseen.sum() == 0
    assert model.explain(DAY).factor[0] == pytest.approx(9 / 14)


def test_a_saved_model_scores_in_python_and_in_sql(model, con, tmp_path):
    path = tmp_path / "it's [1].parquet"
    model.save(path)
    nbsql.load(path).save("play model", con=con)
    expected = model.predict(DAY).p_yes[0]
    assert nbsql.load("play model", con=con).predict(DAY).p_yes[0] == expected
    asked = con.execute("SELECT nb_probability('play model', ?, 'yes')", [DAY])
    assert asked.fetchall() == [(pytest.approx(expected),)]


def test_a_table_of_a_connection_trains_by_name(db):
    assert nbsql.train("tax", "evade", con=db.con).priors.n.tolist() == [3, 7]


def test_saving_replaces_a_model_but_no_other_table(model, db):
    db.table("sales", "SELECT 1 AS amount")
    model.save("m", con=db.con)
    model.save("m", con=db.con)
    with pytest.raises(nbsql.NbsqlError, match="'sales' exists and is not a model"):
        model.save("sales", con=db.con)
    assert db.one("amount FROM sales") == 1


def test_saving_does_not_replace_a_parquet_file_of_data(model, tmp_path):
    DAYS.to_parquet(path := tmp_path / "days.parquet")
    with pytest.raises(nbsql.NbsqlError, match="exists and is not a model"):
        model.save(path)
    assert len(pd.read_parquet(path)) == 14


def test_a_file_that_is_no_whole_model_is_refused_by_name(model, tmp_path):
    model.save(path := tmp_path / "play.parquet")
    whole = path.read_bytes()
    for damaged in [whole[:-99], whole[:60] + bytes([whole[60] ^ 1]) + whole[61:], b"a,b\n"]:
        path.write_bytes(damaged)
        with pytest.raises(nbsql.NbsqlError, match=r"play\.parquet"):
            nbsql.load(path)


def test_a_misspelt_option_is_named():
    with pytest.raises(nbsql.NbsqlError, match="Did you mean alpha"):
        nbsql.train(DAYS, "play", alhpa=0)


def test_sql_errors_arrive_as_one_plain_message():
    with pytest.raises(nbsql.NbsqlError) as caught:
        nbsql.train(DAYS, "plya")
    assert str(caught.value).startswith("There is no column 'plya'. The columns are 'outlook',")


def test_a_large_file_keeps_its_own_cells_beside_the_cleaned_ones(tmp_path):
    lines = ["Income ,y", "125K,No", "60K,No", "220K,No", "95K,Yes", "85K,Yes"]
    (small := tmp_path / "small.csv").write_text("\n".join(lines))
    (large := tmp_path / "large.csv").write_text("\n".join(lines[:1] + lines[1:] * 30_000))
    model = nbsql.train(small, "y")
    found, expected = model.predict(large).tail(5), model.predict(small)
    pd.testing.assert_frame_equal(found.reset_index(drop=True), expected)
    assert found.iloc[0, 0] == "125K"


def test_a_tilde_that_names_no_home_is_part_of_the_name():
    with pytest.raises(nbsql.NbsqlError, match=r"~\$book\.xlsx"):
        nbsql.train("~$book.xlsx", "play")
