"""nbsql.train and Model.predict on Spark DataFrames."""

import datetime
import decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest
from routes import training_query

import nbsql
from nbsql.lectures import LECTURES
from nbsql.model.stored import StoredModel
from nbsql.training.options import TrainOptions
from nbsql.training.train import train


@pytest.fixture
def spread(spark):
    return lambda rows: spark.createDataFrame(rows).repartition(3)


@pytest.fixture
def in_duckdb(con):
    def train(rows, target, **options):
        con.register("training", rows)
        return StoredModel.from_query(
            con, training_query(TrainOptions.of(target, options), "training")
        )

    return train


@pytest.fixture
def same_model(spread, in_duckdb):
    def check(rows, target, **options):
        model = nbsql.train(spread(rows), target, **options)
        expected = in_duckdb(rows, target, **options)
        assert model.stored.class_type == expected.class_type
        order = [
            (name, "ascending")
            for name in ("section", "feature", "value", "detail", "class", "position", "n")
        ]
        found, wanted = (each.rows.sort_by(order).to_pandas() for each in (model.stored, expected))
        pd.testing.assert_frame_equal(found, wanted, rtol=1e-9, atol=0)
        return model

    return check


def made_up_rows(size=240):
    """A column for each role, with gaps and several spellings."""
    random = np.random.default_rng(0)

    def pick(*values):
        return [values[index] for index in random.integers(len(values), size=size)]

    words = ["Café", "CAFE\u0301", "ΟΔΟΣ", "İz", "東京", "don't", "a", "b", "x²", "\n"]
    return pa.table(
        {
            "y": pick("Yes", "yes ", "No", "No", None, "?"),
            "w": np.where(np.arange(size) % 7, random.random(size), 0),
            "row_id": random.permutation(size) * 3,
            "counter": np.arange(size) + 1,
            "serial": [f"s{index}" for index in range(size)],
            "a.b `c` ${d}": pick("u", " U", "v", "", "?", "NaN", "Nan", None),
            "flag": pick(True, False, None),
            "dummy": pick(0.0, -0.0, 1.0, None),
            "zip code": pick(1e7, 2.5, 1e-5, float("nan")),
            "price code": pick(decimal.Decimal("1.50"), decimal.Decimal("2.00")),
            "amount": [None if x < 0 else x for x in random.normal(1, 1, size)],
            "small": pa.array(random.normal(size=size), pa.float32()),
            "flat": [0.1] * size,
            "typed": pick("1", " 2.5", "1e1", "?"),
            "amount as text": pick("1", "2.5", "NA"),
            "ticked": pick("x", "X", "", "?", "NA", None),
            "LEADID": 7301 + random.permutation(size),
            "price": pick("$1", "$2"),
            "day": pick(datetime.date(2024, 1, 1), datetime.date(2024, 1, 2)),
            "tags": pick([1], [2]),
            "note": [" ".join(random.choice(words, 8)) for _ in range(size - 2)] + ["...", None],
        }
    )


def test_every_role_is_decided_and_counted_alike(same_model):
    model = same_model(made_up_rows(), "y")
    assert set(model.features.kind) == {"categorical", "numeric", "text", "ignored"}


def test_weights_named_roles_and_settings(same_model):
    options = {"numeric": ["TYPED"], "categorical": ["day"], "exclude": ["flag"], "alpha": 0.5}
    same_model(made_up_rows(), "Y", weight="w", text_model="presence", ngrams=2, **options)


def test_a_fixed_vocabulary_and_given_edges(same_model):
    options = {"vocabulary": ["CAFÉ", "never"], "edges": {"Amount": [2, 1]}, "features": ["note"]}
    same_model(made_up_rows(), "flag", text_model="bernoulli", **options)


def test_dates_pairs_and_word_pairs(same_model):
    rows = made_up_rows()
    hours = [datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=37 * i) for i in range(240)]
    rows = rows.append_column("at", pa.array(map(str, hours)))
    pairs = [("amount", "flag"), ("Dummy", "small"), ("price code", "amount")]
    options = {"binned": ["amount"], "edges": {"small": [0], "amount × flag: amount": [1, 2]}}
    options |= {"dates": ["day", "at"], "text_model": "damped", "ngrams": 2, "pairs": pairs}
    sections = same_model(rows, "y", weight="w", **options).stored.rows["section"]
    assert {"joint", "reads", "range", "rows"} <= set(sections.to_pylist())


@pytest.mark.parametrize("rule", ["binary", "complement"])
def test_letters_and_times_with_a_zone(same_model, rule):
    at = pd.date_range("2024-01-01", periods=240, freq="37h", tz="UTC")
    rows = made_up_rows().select(["y", "note"]).append_column("at", pa.array(at))
    model = same_model(rows, "y", text_model=rule, letters=4, smoothing="prior", dates="at")
    assert "note (letters)" in set(model.features.feature)


def test_a_category_gets_the_tables_of_tokens_that_tuning_asks_for(spread, con):
    from nbsql.spark.training import train_in_spark

    rows = pa.table({"shop": ["Tea shop", "tea bar", "Bus"], "y": list("aab")})
    terms = ("shop (words)", "shop (letters)")
    options = TrainOptions("y", categorical=("shop",), letters=4, terms=terms)
    con.register("training", rows)
    order = [(name, "ascending") for name in ("feature", "value", "class")]
    found, expected = (
        model.section("word").sort_by(order).to_pylist()
        for model in (train_in_spark(spread(rows), options), train(con, "training", options))
    )
    assert found == expected
    assert {row["feature"] for row in found} == set(terms)


def test_edges_are_learnt_alike_from_more_values_than_the_grid_has_cells(same_model):
    x = np.random.default_rng(0).normal(size=5000)
    rows = pa.table({"x": x, "noise": x[::-1], "y": (np.sin(3 * x) > 0).astype(np.int8)})
    assert len(same_model(rows, "y", binned=["x", "noise"]).stored.section("edge")) > 3


def test_a_large_offset_costs_the_variance_no_digits(spread):
    rows = pa.table({"x": 1e12 + np.array([0, 1, 2, 0, 2, 4]), "y": list("aaabbb")})
    assert nbsql.train(spread(rows), "y").gaussians.variance.tolist() == [1, 4]


def test_titanic(same_model, public_data):
    same_model(pyarrow.csv.read_csv(public_data / "titanic.csv"), "Survived", binned=["Fare"])


def test_nan_is_a_word_in_a_text(same_model):
    rows = pa.table({"x": ["my nan", "your nan"], "y": ["a", "b"]})
    assert "nan" in set(same_model(rows, "y", text=["x"]).words.word)


def test_sms_spam(same_model, public_data):
    same_model(pyarrow.csv.read_csv(public_data / "sms_spam.csv"), "label")


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"x": [1, 2]}, {"exclude": ["absent"]}),
        ({"x": [1, 2]}, {"alpha": -1}),
        ({"x": [1, -2]}, {"weight": "x"}),
        ({"x": [1, None]}, {"weight": "x"}),
        ({"x": [1, float("inf")]}, {}),
        ({"x": ["1", "12d"]}, {"numeric": ["x"]}),
        ({"y": ["?", None]}, {}),
        ({"y": np.arange(30_000)}, {}),
        ({"y": np.arange(12) / 8}, {}),
    ],
)
def test_mistakes_get_the_message_of_nb_train(spread, in_duckdb, columns, options):
    rows = pa.table({"y": ["a", "b"]} | columns)
    with pytest.raises(nbsql.NbsqlError) as expected, nbsql.errors.plain_errors():
        in_duckdb(rows, "y", **options)
    with pytest.raises(nbsql.NbsqlError) as found:
        nbsql.train(spread(rows), "y", **options)
    assert str(found.value) == str(expected.value)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ("1 AS x, 2 AS X", {}, "Several columns are named 'x'"),
        ("array(1) AS x", {"categorical": ["x"]}, "no text for column 'x'"),
        ("1 AS x", {"read": nbsql.ReadOptions(sheet="a")}, "Leave out con, read"),
    ],
)
def test_what_spark_cannot_do_is_refused_by_name(spark, cells, options, message):
    with pytest.raises(nbsql.NbsqlError, match=message):
        nbsql.train(spark.sql(f"SELECT 'a' AS y, {cells}"), "y", **options)


def test_only_statistics_come_back(spark, monkeypatch):
    frame = spark.range(50_000, numPartitions=4).selectExpr(
        "id",
        "id % 2 AS y",
        "'s' || id AS serial",
        "sin(id) AS x",
        "cos(id) AS binned",
        "1 + sin(id) AS w",
        "array_join(split(string(id + 100000), ''), ' ') AS digits",
    )
    sizes = []
    fetch = type(frame).toArrow
    monkeypatch.setattr(type(frame), "toArrow", lambda f: sizes.append(len(t := fetch(f))) or t)
    model = nbsql.train(frame, "y", weight="w", binned=["binned"])
    assert model.features.kind.tolist() == ["ignored", "ignored", "numeric", "binned", "text"]
    assert 0 < sum(sizes) < 2100


def test_the_model_predicts_in_spark_and_exports_like_any_other(spark, spread, tmp_path):
    rows = LECTURES["numeric-weather"].rows().astype({"outlook": object, "play": object})
    frame = spread(pa.Table.from_pandas(rows)).cache()
    model = nbsql.train(frame, "play")
    scored = model.predict(frame)
    assert type(scored) is type(frame)
    assert frame.storageLevel.useMemory
    found = scored.toArrow().to_pandas()
    pd.testing.assert_frame_equal(found, model.predict(found[list(rows)]), rtol=0, atol=1e-9)
    model.to_excel(tmp_path / "play.xlsx")
    assert "Gaussians" in openpyxl.load_workbook(tmp_path / "play.xlsx").sheetnames


def test_a_filter_on_the_prediction_does_not_repeat_the_calculation(spark, capsys):
    model = LECTURES["crocodile"].train()
    scored = model.predict(spark.range(9).selectExpr("id AS length"))
    chosen = scored.where("predicted = 'crocodile' AND length < 7")
    assert [row.length for row in chosen.collect()] == [5, 6]
    chosen.explain()
    assert capsys.readouterr().out.count("EXP(") == 2


def test_predict_names_an_absent_column_unless_partial(spark):
    model = LECTURES["weather"].train()
    day = spark.sql("SELECT 'Cool' AS TEMPERATURE, 'High' AS humidity, true AS windy")
    with pytest.raises(nbsql.NbsqlError, match="no column 'outlook'"):
        model.predict(day)
    [row] = model.predict(day, partial=True).collect()
    assert row.asDict().keys() == {*day.columns, "predicted", "p_Yes", "p_No"}
    assert row.p_Yes == pytest.approx(0.41, abs=0.005)


def test_predict_overwrites_no_column(spark):
    with pytest.raises(nbsql.NbsqlError, match="already have a column 'predicted'"):
        LECTURES["weather"].train().predict(spark.sql("SELECT 1 AS Predicted"), partial=True)


def test_no_other_method_collects_the_rows_unasked(spark):
    with pytest.raises(nbsql.NbsqlError, match="Only train and predict run in Spark"):
        LECTURES["weather"].train().evaluate(spark.range(3))


def test_an_absent_tick_column_is_skipped(spark, written_model):
    [row] = written_model.predict(spark.sql("SELECT 1 AS grade"), partial=True).collect()
    assert row.p_a == pytest.approx(written_model.predict({"grade": 1}, partial=True).p_a[0])


def test_predict_warns_as_it_does_on_a_dataframe(spark):
    model = LECTURES["numeric-weather"].train()
    days = pd.DataFrame({"outlook": ["fog", "fog", "hail", "sunny"], "humidity": [70, 900, 80, 75]})
    said = []
    for rows in (days, spark.createDataFrame(pa.Table.from_pandas(days))):
        with pytest.warns(nbsql.UnseenValueWarning) as caught:
            model.predict(rows, partial=True)
        said.append([str(w.message) for w in caught if w.category is nbsql.UnseenValueWarning])
    assert len(said[0]) == 2
    assert said[1] == said[0]
