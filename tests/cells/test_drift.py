"""nb_drift, which tells real change from chance."""

import math

import duckdb
import numpy as np
import pandas as pd
import pytest

import nbsql
from nbsql.engine import macros


def people(rows, seed=0):
    random = np.random.default_rng(seed)
    words = np.array([f"w{at}" for at in range(300)])
    return pd.DataFrame(
        {
            "age": random.integers(18, 70, rows),
            "tenure": random.integers(0, 30, rows),
            "gain": np.where(random.random(rows) < 0.02, 99_999, 0),
            "plan": random.choice(["basic", "plus", "max"], rows, p=[0.7, 0.29, 0.01]),
            "town": [f"t{at}" for at in random.zipf(1.5, rows) % 400],
            "joined": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 366, rows), "D"),
            "note": [" ".join(words[random.zipf(1.3, 8) % 300]) for _ in range(rows)],
            "y": random.choice(["a", "b"], rows),
        }
    )


@pytest.fixture(scope="module")
def model():
    options = {"edges": {"tenure": [10, 20]}, "text": ["note"], "dates": ["joined"]}
    return nbsql.train(people(2000), "y", categorical=["town"], **options)


def drifted(model, rows, **how):
    found = model.drift(rows, **how)
    return found.feature[found.drifted].tolist()


def test_the_training_rows_have_not_moved(model):
    found = model.drift(people(2000)).set_index("feature")
    assert found.psi.dropna().to_dict() == pytest.approx(
        dict.fromkeys(["tenure", "plan", "town", "joined (month)", "joined (weekday)", "note"], 0)
    )
    assert found["shift"].dropna().to_dict() == pytest.approx({"age": 0, "gain": 0}, abs=1e-12)
    assert not found.drifted.any()


@pytest.mark.parametrize("rows", [0, 1, 5, 30, 300, 5000])
def test_more_rows_of_the_same_kind_raise_no_alarm(model, rows):
    assert drifted(model, people(5000, seed=rows + 1).head(rows)) == []


@pytest.mark.parametrize(
    ("change", "features"),
    [
        ({"age": lambda t: t.age * 12}, ["age"]),
        ({"age": lambda t: t.age + 15}, ["age"]),
        ({"age": lambda t: t.age.where(t.index % 2 == 0)}, ["age"]),
        ({"age": lambda t: t.age.where(t.index > 0, 1e6)}, []),
        ({"tenure": lambda t: t.tenure // 3}, ["tenure"]),
        ({"plan": "plus"}, ["plan"]),
        ({"town": lambda t: "new " + t.town}, ["town"]),
        ({"joined": lambda t: t.joined.dt.to_period("W").dt.start_time}, ["joined (weekday)"]),
        ({"note": lambda t: t.note.str.replace("w", "v")}, ["note"]),
    ],
)
def test_a_change_is_found_where_it_is(model, change, features):
    assert drifted(model, people(200, seed=1).assign(**change)) == features


def test_the_figures_are_the_textbooks(db):
    db.values("t", "k, x, y", "('u', 1, 'a'), ('u', 2, 'b'), ('u', 3, 'a'), ('v', 6, 'b')")
    db.values("new", "k, x", "('u', 5), ('v', 9)")
    db.train("'t', 'y'")
    psi = (0.5 - 0.75) * math.log(0.5 / 0.75) + (0.5 - 0.25) * math.log(0.5 / 0.25)
    assert db.rows("FROM nb_drift('m', 'new')") == [
        ("k", pytest.approx(psi), None, False),
        ("x", None, pytest.approx(4 / math.sqrt(14 / 3)), False),
    ]


def test_a_single_bin_still_shows_another_unit():
    rows = people(300)[["age", "y"]]
    assert drifted(nbsql.train(rows, "y", edges={"age": []}), rows.assign(age=rows.age * 12)) == [
        "age"
    ]


def test_weighted_and_unlabelled_training_rows_have_not_moved():
    rows = people(1000)[["age", "plan", "y"]]
    rows = rows.assign(w=np.where(rows.plan == "plus", 0.5, 0.01), y=rows.y.where(rows.age < 40))
    model = nbsql.train(rows, "y", weight="w")
    assert model.drift(rows)[["psi", "shift"]].abs().max().tolist() == pytest.approx(
        [0, 0], abs=1e-9
    )
    assert drifted(model, rows.assign(y=None)) == ["age"]


@pytest.mark.parametrize(
    "options",
    [{"text_model": "bernoulli"}, {"ngrams": 2}, {"vocabulary": ["w1", "w2"]}, {"min_count": 50}],
    ids=str,
)
def test_training_texts_have_not_moved_under_any_rule(options):
    rows = people(300)[["note", "y"]]
    assert nbsql.train(rows, "y", text=["note"], **options).drift(rows).psi[0] == pytest.approx(0)


def test_an_absent_column_is_refused_unless_partial(model):
    rows = people(100, seed=1).drop(columns="age")
    with pytest.raises(nbsql.NbsqlError, match="no column 'age'"):
        model.drift(rows)
    assert drifted(model, rows, partial=True) == []


def test_a_given_model_has_nothing_to_compare():
    problem = {"feature": ["k", "k"], "class": ["a", "b"], "value": "u", "probability": [0.2, 0.6]}
    model = nbsql.given(pd.DataFrame(problem), priors={"a": 0.5, "b": 0.5})
    with pytest.raises(nbsql.NbsqlError, match="needs counts"):
        model.drift({"k": "u"})


def test_a_stock_client_with_its_own_settings_agrees(model, tmp_path):
    rows = people(200, seed=1).assign(plan="PLUS")
    model.save(path := tmp_path / "m.parquet")
    with duckdb.connect() as con:
        con.execute("SET default_order = 'desc'; SET default_collation = 'nocase'")
        con.execute(macros.script()).complete()
        con.register("new", rows)
        pd.testing.assert_frame_equal(
            con.sql(f"FROM nb_drift('{path}', 'new')").df(), model.drift(rows)
        )


def test_a_tuned_model_is_watched_through_its_columns():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"a": random.normal(size=1500), "b": random.choice(["u", "v"], 1500)})
    rows["y"] = (rows.a > 0) == (rows.b == "u")
    rows.loc[::10, "a"] = None
    model = nbsql.train(rows, "y", tune=True)
    assert "pair" in set(model.features.kind)
    assert model.drift(rows).set_index("feature").psi.to_dict() == pytest.approx({"a": 0, "b": 0})
    assert model.check(rows).missing.tolist() == [150, 0]
    assert drifted(model, rows.assign(a=rows.a + 1)) == ["a"]


def spending(rows, seed):
    random = np.random.default_rng(seed)
    columns = {"spend": random.lognormal(6, 1.5, rows), "level": random.normal(0, 10, rows)}
    return pd.DataFrame(columns).round(2).assign(y=["a", "b"] * (rows // 2))


@pytest.fixture(scope="module")
def spenders():
    return nbsql.train(spending(3000, 0), "y")


@pytest.mark.parametrize(
    "broken",
    [
        {"spend": 0.0, "level": 0.0},
        {"spend": lambda t: t.spend / 100, "level": lambda t: t.level / 100},
        {"spend": lambda t: t.spend.mean(), "level": lambda t: t.level.mean()},
        {"level": lambda t: t.level * 2.5},
    ],
    ids=["dead", "rescaled", "filled with the mean", "spread out"],
)
def test_a_broken_column_has_drifted_though_its_mean_has_hardly_moved(spenders, broken):
    assert drifted(spenders, spending(1000, 1).assign(**broken)) == list(broken)


@pytest.mark.parametrize("rows", [10, 200, 2000])
def test_a_long_tail_raises_no_alarm(spenders, rows):
    assert drifted(spenders, spending(rows, rows)) == []


@pytest.mark.parametrize("days", [1, 28])
def test_one_month_or_day_is_not_drift(model, days):
    march = pd.Timestamp("2025-03-01") + pd.to_timedelta(np.arange(300) % days, "D")
    assert drifted(model, people(300, seed=1).assign(joined=march)) == []


def test_many_distinct_numbers_need_little_memory(con):
    con.execute(
        "CREATE VIEW t AS SELECT sin(i) AS a, cos(i) AS b, i % 2 AS y FROM range(4e5::INT) r(i)"
    )
    con.execute("CREATE TABLE m AS FROM nb_train('t', 'y')").complete()
    con.execute("SET threads = 1; SET temp_directory = ''; SET memory_limit = '40MB'").complete()
    assert con.sql("SELECT bool_or(drifted) FROM nb_drift('m', 't')").fetchall() == [(False,)]
