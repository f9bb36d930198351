"""Rows that belong together do not vouch for each other, and a table of counts is its rows."""

import numpy as np
import pandas as pd
import pytest

import nbsql
from nbsql.training.groups import Key
from nbsql.training.options import TrainOptions
from nbsql.tuning.sample import draw


def people(size, seed=0):
    """Only age tells the class, but the other columns tell one person from another."""
    rng = np.random.default_rng(seed)
    age = rng.integers(20, 80, size)
    return pd.DataFrame(
        {
            "person_id": range(size),
            "age": age,
            "savings": rng.lognormal(9, 1, size).round(),
            "town": rng.choice([f"t{number}" for number in range(25)], size),
            "trade": rng.choice([f"j{number}" for number in range(15)], size),
            "months": rng.integers(1, 150, size),
            "y": np.where(rng.logistic(size=size) < (50 - age) / 15, "yes", "no"),
        }
    )


def visits(size, each=5):
    rows = people(size).loc[np.arange(size).repeat(each)]
    return rows.assign(minutes=np.random.default_rng(1).exponential(20, len(rows)).round(1))


NEW = people(3000, seed=1).assign(minutes=20.0)
# Age alone gives new people a log loss of 0.57, and the priors 0.69.
HONEST = 0.62


def test_the_rows_of_one_identifier_are_held_out_together(log_loss):
    model = nbsql.train(visits(400), "y", tune=True)
    assert "Rows with the same 'person_id' were kept together, in 400 groups." in model.notes
    assert log_loss(model, NEW) < HONEST


def test_group_by_names_the_groups_or_turns_them_off(db, log_loss):
    rows = visits(400).rename(columns={"person_id": "family"})
    db.con.register("given", rows)
    db.table("m", "FROM nb_tune('given', 'y', group_by := 'family', exclude := ['family'])")
    named = nbsql.load("m", con=db.con)
    assert named.tables.settings.group_by == "family"
    assert log_loss(named, NEW) < HONEST
    assert log_loss(nbsql.train(visits(400), "y", tune=True, group_by=""), NEW) > 0.8


def test_a_table_that_was_appended_twice(log_loss):
    rows = people(400).drop(columns="person_id")
    model = nbsql.train(pd.concat([rows, rows]), "y", tune=True)
    assert any(note.startswith("Copies of a row were kept together") for note in model.notes)
    assert log_loss(model, NEW) < HONEST


def test_a_rare_class_that_was_oversampled(log_loss):
    rows = people(2000).drop(columns="person_id")
    copied = pd.concat([rows[rows.y == "no"][:900], *[rows[rows.y == "yes"][:90]] * 10])
    assert log_loss(nbsql.train(copied, "y", tune=True), NEW) < HONEST


def test_chance_is_judged_by_the_groups_and_not_by_their_rows():
    rows = visits(150, each=30).drop(columns=["age", "minutes"])
    model = nbsql.train(rows, "y", tune=True)
    assert not any(" × " in term.name for term in model.tables.terms)
    assert model.predict(NEW).p_yes.std() < 0.06


def test_groups_do_not_make_the_model_depend_on_the_order_of_rows():
    rows = visits(300)
    first, second = (
        nbsql.train(each, "y", tune=True) for each in (rows, rows.sample(frac=1, random_state=0))
    )
    assert first.notes == second.notes
    pd.testing.assert_frame_equal(first.predict(NEW), second.predict(NEW))


def test_a_large_table_is_sampled_by_group(con):
    con.register("given", visits(2000).assign(minutes=np.arange(10_000)))
    drawn = draw(con, "given", TrainOptions("y"), ["minutes"], 2000, Key("person_id"))
    sizes = drawn.to_pandas().person_id.value_counts()
    assert len(sizes) == pytest.approx(400, rel=0.15)
    assert set(sizes) == {5}


def test_a_table_of_counts_gives_the_model_of_its_rows():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.choice(list("abc"), (4000, 5), p=[0.8, 0.15, 0.05])).add_prefix("c")
    rows["y"] = (rng.random(4000) < 0.7) & ((rows.c0 != "a") | (rows.c1 != "a"))
    of_rows = nbsql.train(rows, "y", tune=True)
    of_counts = nbsql.train(rows.value_counts().reset_index(), "y", weight="count", tune=True)
    assert of_counts.notes == of_rows.notes
    pd.testing.assert_frame_equal(of_counts.predict(rows), of_rows.predict(rows))


def test_a_survey_weight_stays_whole(log_loss):
    rows = people(300).drop(columns="person_id").assign(w=100 + np.arange(300) % 40)
    model = nbsql.train(rows, "y", weight="w", tune=True)
    assert "from 300 rows" in model.notes[0]
    assert log_loss(model, NEW.assign(w=1)) < HONEST


@pytest.mark.parametrize("rare", ["Z", None])
def test_a_rare_value_does_not_argue_against_its_own_row(rare):
    at = np.arange(5000)
    rows = pd.DataFrame(
        {"branch": np.where(at % 2, "B", "A"), "y": (at % 30 == 0) | (at % 250 == 1)}
    )
    rows.loc[len(rows)] = [rare, False]
    model = nbsql.train(rows, "y", tune=True)
    assert model.tables.settings.smoothing == "prior"
    assert model.predict({"branch": rare}).p_true.item() < rows.y.mean()
