"""From a file as people save it to the clean file's posteriors."""

from pathlib import Path

import duckdb
import pandas as pd
import pytest

import nbsql

LECTURES = Path(__file__).parents[2] / "workbooks" / "data"


def posteriors(model, data):
    return model.predict(data).filter(regex="^p_").to_numpy()


def test_the_tax_table_as_the_lecture_writes_it(saved):
    clean = nbsql.train(LECTURES / "tax.csv", target="evade")
    table = pd.read_csv(LECTURES / "tax.csv")
    table["income"] = [f"{income}K" for income in table["income"]]
    text = "Tax records\r\n\r\n" + table.rename(columns=str.upper).to_csv(sep=";", index=False)
    model = nbsql.train(saved(text.encode("utf-16")), target="evade")
    row = {"refund": "No", "status": "Single"}
    one_row = saved("refund,status,income\nNo,Single,95K\n", "new.csv")
    assert posteriors(model, one_row) == pytest.approx(posteriors(clean, row | {"income": 95}))


def test_boolean_cells_and_their_spellings_give_one_model(saved):
    table = pd.read_csv(LECTURES / "weather.csv")
    sheet = saved([list(table), *table.astype(object).to_numpy().tolist()])
    shouted = saved(table.to_csv(index=False).replace("True", "TRUE"))
    first, second = (nbsql.train(path, target="play") for path in (sheet, shouted))
    assert posteriors(first, shouted) == pytest.approx(posteriors(second, sheet))


def test_a_blank_in_a_tick_column_is_evidence(saved):
    model = nbsql.train(saved("member,buys\nx,yes\nx,yes\n,no\n,no\n"), target="buys")
    rows = saved("id,member\n1,\n2,N/A\n", "new.csv")
    assert posteriors(model, rows).tolist() == [pytest.approx([0.75, 0.25]), [0.5, 0.5]]


def test_a_category_of_integers_predicts_integers():
    frame = pd.DataFrame({"a": list("xxyy"), "y": pd.Categorical([1, 1, 0, 0])})
    predicted = nbsql.train(frame, target="y").predict(frame)["predicted"]
    assert predicted.tolist() == [1, 1, 0, 0]


def test_a_prediction_equals_its_padded_class_however_the_file_is_read(con, saved):
    path = saved("city, churn\n" + "York, yes\nLeeds, no\n" * 3)
    nbsql.train(path, "churn").save(stored := path.with_suffix(".parquet"))
    nbsql.read(path, con=con, name="padded")
    for source in ("padded", f"'{path}'"):
        right = f"SELECT count_if(nb_predict('{stored}', t) = churn) FROM {source} t"
        assert con.sql(right).fetchall() == [(6,)]


def amounts(pattern):
    return "x,y\n" + "".join(f"{pattern.format(n)},{n % 2}\n" for n in range(3, 12))


@pytest.mark.parametrize(("trained", "new"), [("${}", "€{}"), ("{}", "{}%"), ("{}", "{} mm")])
def test_a_read_table_in_another_unit_is_refused(con, saved, tmp_path, trained, new):
    model = nbsql.train(saved(amounts(trained)), "y")
    model.save(stored := tmp_path / "model.parquet")
    rows = nbsql.read(saved(amounts(new)), con=con, name="new")
    for method in (model.predict, model.update, model.evaluate, model.check):
        with pytest.raises(nbsql.NbsqlError, match=r"'x' is in .*, but training had"):
            method(rows)
    for function in ("nb_score", "nb_evaluate", "nb_thresholds", "nb_check", "nb_drift"):
        with pytest.raises(duckdb.Error, match=r"'x' is in .*, but training had"):
            con.sql(f"FROM {function}('{stored}', 'new')").fetchall()


@pytest.mark.parametrize(("trained", "new"), [("${}", "USD {}"), ("${}", "{}"), ("{}", "€{}")])
def test_a_read_table_in_the_unit_of_training_or_none_is_scored(con, saved, trained, new):
    model = nbsql.train(saved(amounts(trained)), "y")
    rows = nbsql.read(saved(amounts(new)), con=con)
    assert posteriors(model, rows) == pytest.approx(posteriors(model, saved(amounts("{}"))))
