"""Short strings are read as words and letters where they gain, and otherwise leave no trace."""

import numpy as np
import pandas as pd
import pytest

import nbsql

TRADES = {"food": ["bakery", "espresso", "grocer"], "travel": ["railway", "airline", "parking"]}


def made_up_words(rng, size):
    return np.array(["".join(rng.choice(list("bcdfgaeiou"), 7)) for _ in range(size)], object)


def payments(size, seed=0, shops=None, joined=False):
    """A merchant is a made-up name and a trade, which is `joined` to the name or a word apart."""
    rng = np.random.default_rng(seed)
    y = rng.choice(list(TRADES), shops or size)
    trades = np.array([rng.choice(TRADES[each]) for each in y], object)
    merchants = made_up_words(rng, len(y)) + ("" if joined else " ") + trades + " ltd"
    rows = pd.DataFrame({"merchant": merchants, "y": y})
    return rows.sample(size, replace=True, random_state=0) if shops else rows


def terms(model):
    return {term.name: term for term in model.tables.terms}


def test_a_mostly_distinct_string_is_read_as_words():
    model = nbsql.train(payments(400), "y", tune=True)
    assert terms(model)["merchant"].rule == "damped"
    assert model.tables.roles[0].note == "read as words by tuning"
    assert "Tuning read 'merchant' as words, and the model holds those words." in model.notes
    assert model.evaluate(payments(200, seed=1)).accuracy == 1


def test_a_category_of_many_phrases_has_its_words_beside_its_values():
    model = nbsql.train(payments(900, shops=400), "y", tune=True)
    assert model.tables.roles[0].kind == "categorical"
    assert {"merchant", "merchant (words)"} <= terms(model).keys()
    assert model.evaluate(payments(200, seed=1)).accuracy == 1


def test_letters_find_a_word_inside_another():
    model = nbsql.train(payments(400, joined=True), "y", tune=True)
    assert terms(model)["merchant (letters)"].letters == 4
    assert model.predict({"merchant": "myespressobar"}).predicted.item() == "food"


def test_long_texts_get_no_letters_unless_they_are_asked_for():
    rows = payments(200, joined=True)
    rows["merchant"] += " and so on" * 12
    assert "merchant (letters)" not in terms(nbsql.train(rows, "y", tune=True))
    assert terms(nbsql.train(rows, "y", tune=True, letters=5))["merchant (letters)"].letters == 5


@pytest.mark.parametrize("rule", ["binary", "complement"])
def test_a_given_rule_is_tuned(rule, log_loss):
    model = nbsql.train(payments(300, joined=True), "y", tune=True, text_model=rule)
    assert {term.rule for term in model.tables.terms} == {rule}
    assert log_loss(model, payments(200, seed=1, joined=True)) < 0.05


@pytest.mark.parametrize("name", ["case", "ticket_id"])
def test_an_identifier_is_never_evidence(name):
    # The rows are sorted by class, so an identifier's first digits would give the class away.
    rows = payments(400).sort_values("y")
    stem = "Case no. " if name == "case" else rows.y + " ticket "
    rows[name] = stem + pd.Series(range(10_000, 10_400), rows.index).astype(str)
    rows["merchant"] = np.arange(400) % 3
    assert not any(name in term for term in terms(nbsql.train(rows, "y", tune=True)))


@pytest.mark.parametrize("seed", range(3))
def test_names_and_addresses_that_tell_nothing_leave_no_trace(customers, seed):
    rng = np.random.default_rng(seed)
    first, last, streets = (made_up_words(rng, size) for size in (40, 200, 60))
    rows = customers(1000, seed)
    private = rows.assign(
        name=rng.choice(first, 1000) + " " + rng.choice(last, 1000),
        agent=rng.choice(rng.choice(first, 150) + " " + last[:150], 1000),
        manager=rng.choice(first[:30] + " " + last[:30], 1000),
        surname=rng.choice(last, 1000),
        given_name=rng.choice(first, 1000),
        address="flat 2, " + rng.choice(streets, 1000) + " road, " + rng.choice(streets, 1000),
    )
    model = nbsql.train(private, "left", tune=True)
    stored = str(model.stored.rows.to_pydict()) + str(model.notes)
    assert "plan × region" in terms(model)
    assert not [word for word in (*first, *last, *streets) if word in stored]
    assert not len(model.stored.section("word"))


def test_a_short_list_of_phrases_that_gains_only_in_a_pair_is_kept():
    rng = np.random.default_rng(0)
    team, late = rng.integers(24, size=3000), rng.random(3000) < 0.5
    rows = pd.DataFrame({"team": "team " + made_up_words(rng, 24)[team], "late": late})
    rows["y"] = (team % 2 == late) ^ (rng.random(3000) < 0.1)
    assert "team × late" in terms(nbsql.train(rows, "y", tune=True))


def test_a_tuning_that_drops_every_feature_says_so():
    rows = payments(300).assign(y=["a", "a", "b"] * 100)
    model = nbsql.train(rows, "y", tune=True)
    assert model.notes[0].startswith("Tuning dropped every feature")
    assert model.predict(rows).p_a.to_numpy() == pytest.approx(2 / 3, abs=0.01)


def test_a_table_with_nothing_to_tune_is_refused():
    rows = pd.DataFrame({"order_id": range(100), "y": ["a", "b"] * 50})
    with pytest.raises(nbsql.NbsqlError, match="order_id"):
        nbsql.train(rows, "y", tune=True)


def test_a_column_that_is_named_as_text_is_kept():
    rows = payments(300).assign(y=["a", "a", "b"] * 100)
    assert list(terms(nbsql.train(rows, "y", tune=True, text=["merchant"]))) == ["merchant"]
