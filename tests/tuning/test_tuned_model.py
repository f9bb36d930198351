import numpy as np
import pandas as pd
import pytest

import nbsql


@pytest.fixture(scope="module")
def steps():
    return []


@pytest.fixture(scope="module")
def model(customers, steps):
    return nbsql.train(
        customers(2000), "left", tune=True, progress=lambda *step: steps.append(step)
    )


def roles(model):
    return {role.feature: role for role in model.tables.roles}


def terms(model):
    return {term.name: term for term in model.tables.terms}


def test_it_finds_the_hump_the_gap_and_the_pair(model, customers, log_loss):
    assert roles(model)["age"].note.startswith("binned by tuning")
    assert terms(model)["income"].values[-1] == "(missing)"
    assert terms(model)["plan × region"].power > 1
    new = customers(4000, seed=1)
    assert log_loss(model, new) < log_loss(nbsql.train(customers(2000), "left"), new) - 0.15


def test_its_posteriors_are_honest(model, customers):
    new = customers(4000, seed=1)
    scored = model.predict(new).assign(happened=new.left == "yes")
    fifths = scored.groupby(pd.qcut(scored.p_yes, 5))[["p_yes", "happened"]].mean()
    assert (fifths.p_yes - fifths.happened).abs().max() < 0.06


def test_a_copy_of_a_feature_is_not_counted_twice(customers):
    rows = customers(1000)[["age", "left"]]
    once, thrice = (
        nbsql.train(each, "left", tune=True, pairs=[])
        for each in (rows, rows.assign(b=rows.age, c=rows.age))
    )
    total = sum(term.power for term in thrice.tables.terms)
    assert total == pytest.approx(terms(once)["age"].power, abs=0.1)


def test_what_is_dropped_keeps_its_reason(model, tmp_path):
    model.save(tmp_path / "m.parquet")
    saved = roles(nbsql.load(tmp_path / "m.parquet"))
    assert saved["country"].kind == "ignored"
    assert saved["country"].note == "dropped by tuning: it adds nothing to the other features"
    assert saved["plan"].note == "labels"
    assert any(note.startswith("Tuning dropped") and "'country'" in note for note in model.notes)


def test_progress_rises_to_its_total(model, steps):
    assert [done for done, _, _ in steps] == list(range(steps[0][1] + 1))


def test_an_update_keeps_what_was_learnt_and_adds_the_counts(model, customers):
    updated = model.update(customers(500, seed=2))
    assert updated.tables.classes.n.sum() == 2500
    assert (updated.tables.classes.offsets == model.tables.classes.offsets).all()
    for name, term in terms(model).items():
        after = terms(updated)[name]
        assert (after.power, after.values, after.n.sum()) == (term.power, term.values, 2500)


def test_what_an_option_settles_stays_settled(customers):
    options = {"numeric": ["months"], "categorical": ["country"], "exclude": ["income"], "alpha": 2}
    tuned = nbsql.train(
        customers(600),
        "left",
        tune=True,
        edges={"age": [30, 60]},
        pairs=[("age", "plan")],
        **options,
    )
    kinds = {name: role.kind for name, role in roles(tuned).items()}
    assert (kinds["months"], kinds["country"], kinds["income"]) == (
        "numeric",
        "categorical",
        "ignored",
    )
    assert [name for name, kind in kinds.items() if kind == "pair"] == ["age × plan"]
    assert terms(tuned)["age"].index.edges.tolist() == [30, 60]
    assert tuned.tables.settings.alpha == 2


def test_a_pair_with_a_column_that_is_ignored_is_refused(customers):
    rows = customers(100).assign(code=[f"c{at * 7}" for at in range(100)])
    with pytest.raises(nbsql.NbsqlError, match="'code' is ignored, so it cannot be in a pair"):
        nbsql.train(rows, "left", tune=True, pairs=[("plan", "code")])


def test_normal_curves_stay_where_they_win():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 300)
    rows = pd.DataFrame(rng.normal(y, size=(6, 300)).T).add_prefix("x").assign(y=y)
    assert {role.kind for role in nbsql.train(rows, "y", tune=True).tables.roles} == {"numeric"}


def test_dates_are_tried_unless_they_are_left_out():
    rng = np.random.default_rng(0)
    seen = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, 800), "D")
    rows = pd.DataFrame({"seen": seen, "x": rng.random(800)})
    rows["busy"] = rng.random(800) < np.where(seen.day_of_week >= 5, 0.9, 0.2)
    tuned = nbsql.train(rows, "busy", tune=True)
    assert "seen (weekday)" in terms(tuned)
    assert "seen (hour)" not in terms(tuned)
    assert tuned.predict({"seen": pd.Timestamp("2031-03-01"), "x": 0.5})["p_true"].item() > 0.8
    assert terms(nbsql.train(rows, "busy", tune=True, exclude=["seen"])).keys() <= {"x"}


def test_text_gains_word_pairs_beside_other_columns(reviews, log_loss):
    rows, new = reviews(1500), reviews(1500, seed=1)
    tuned = nbsql.train(rows, "liked", tune=True)
    assert {"body (word pairs)", "stars"} <= set(terms(tuned))
    assert terms(tuned)["body"].rule == "damped"
    assert log_loss(tuned, new) < log_loss(nbsql.train(rows, "liked"), new) - 0.1


def test_a_given_text_rule_stays(reviews):
    tuned = nbsql.train(reviews(300), "liked", tune=True, text_model="bernoulli", text=["body"])
    assert (terms(tuned)["body"].rule, tuned.tables.settings.ngrams) == ("bernoulli", 1)


def test_a_number_with_outliers_is_never_left_as_curves():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 300)
    rows = pd.DataFrame(rng.normal(y, size=(6, 300)).T).add_prefix("x").assign(y=y)
    rows.loc[0, "x0"] = 9
    assert roles(nbsql.train(rows, "y", tune=True))["x0"].kind == "binned"


def test_dates_in_a_file_are_read_for_new_rows_as_they_were_in_training(tmp_path):
    days = pd.date_range("2024-01-01", periods=300)
    rows = pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "shut": days.day_of_week == 6})
    rows.to_csv(tmp_path / "days.csv", index=False)
    tuned = nbsql.train(tmp_path / "days.csv", "shut", tune=True)
    assert tuned.predict(
        pd.DataFrame({"day": ["02/03/2025", "03/02/2025"]})
    ).predicted.tolist() == [True, False]
