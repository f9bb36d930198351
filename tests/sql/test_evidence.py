import math

import pytest


def test_a_value_has_its_rate_its_lift_and_its_log_odds(db):
    db.train("'weather', 'play'")
    found = db.rows("FROM nb_evidence('m') WHERE value = 'Sunny' AND class = 'No'")
    lift, odds = (3 / 5) / (5 / 14), (4 / 8) / (3 / 12)
    figures = map(pytest.approx, (3, 3 / 5, lift, math.log(odds)))
    assert found == [("outlook", "Sunny", "No", *figures)]


def test_log_odds_are_what_a_value_adds_against_all_the_other_classes(db):
    db.table("t", "SELECT 'v' || i * i % 4 AS v, i % 7 % 3 AS y FROM range(40) r(i)")
    db.train("'t', 'y'", "plain")
    db.table("m", "FROM nb_adjust('plain', powers := MAP {'v': 0.5})")
    for posterior, prior, log_odds in db.rows(
        "SELECT nb_probability('m', {v: value}, class), prior, log_odds"
        " FROM nb_evidence('m') JOIN nb_priors('m') USING (class)"
    ):
        moved = posterior / (1 - posterior) / (prior / (1 - prior))
        assert log_odds == pytest.approx(math.log(moved))


def test_a_value_that_rules_a_class_out_has_infinite_log_odds(db):
    db.train("'weather', 'play', alpha := 0")
    found = db.one("list(log_odds) FROM nb_evidence('m') WHERE value = 'Overcast'")
    assert found == [math.inf, -math.inf]


def test_a_number_has_the_rates_that_its_curves_imply(db):
    db.train("'reptiles', 'species'")
    found = db.rows(
        "SELECT n, rate, nb_probability('m', {length: value[7:]::DOUBLE}, class)"
        " FROM nb_evidence('m')"
    )
    assert len(found) == 6
    assert all(n is None and rate == pytest.approx(posterior) for n, rate, posterior in found)


def test_a_word_has_its_share_of_uses(db):
    db.values("t", "body, y", "('win win cash', 'spam'), ('win', 'ham')")
    db.train("'t', 'y', text := ['body']")
    found = db.rows("SELECT n, rate, lift FROM nb_evidence('m') WHERE value = 'win'")
    assert found == [pytest.approx((1, 1 / 3, 4 / 3)), pytest.approx((2, 2 / 3, 8 / 9))]
