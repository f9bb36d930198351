from statistics import NormalDist

import numpy as np
import pytest


def share(x, own, other):
    """The posterior of the first of two classes, each given as (prior, mean, variance)."""
    a, b = (prior * NormalDist(mean, var**0.5).pdf(x) for prior, mean, var in (own, other))
    return pytest.approx(a / (a + b), rel=1e-9)


def curves(db):
    return db.rows("SELECT class, mean, variance FROM nb_gaussians('m')")


def test_one_columns_unit_does_not_swamp_another(db):
    rows = "(0.01,1e6,'A'), (0.02,9e6,'A'), (0.08,1e6,'B'), (0.09,9e6,'B')"
    db.values("t", "rate, revenue, y", rows)
    db.train("'t', 'y'")
    found = db.one("nb_probability('m', {rate: 0.049, revenue: 5e6}, 'A')")
    assert found == share(0.049, (1, 0.015, 5e-5), (1, 0.085, 5e-5))


def test_an_outlier_goes_to_the_wider_class(db):
    db.values("t", "x, y", "(-1,'A'), (0,'A'), (1,'A'), (40,'B'), (50,'B'), (60,'B')")
    db.train("'t', 'y'")
    assert db.rows("SELECT nb_predict('m', {x: 100}), nb_probability('m', {x: 1e6}, 'B')") == [
        ("B", 1)
    ]


def test_a_flat_class_borrows_the_pooled_variance_and_a_flat_feature_is_ignored(db):
    db.values("t", "x, flat, y", "(2,7,'A'), (2,7,'A'), (1,7,'B'), (3,7,'B'), (5,7,'B')")
    db.train("'t', 'y'")
    assert curves(db) == [("A", 2, pytest.approx(8 / 3)), ("B", 3, pytest.approx(4))]
    found = db.one("nb_probability('m', {x: 2.001}, 'A')")
    assert found == share(2.001, (2, 2, 8 / 3), (3, 3, 4))


def test_when_every_class_is_flat_they_take_the_overall_variance(db):
    db.values("t", "x, y", "(2,'A'), (2,'A'), (5,'B'), (NULL,'C')")
    db.train("'t', 'y'")
    assert curves(db) == [
        ("A", 2, pytest.approx(3)),
        ("B", 5, pytest.approx(3)),
        ("C", pytest.approx(3), pytest.approx(3)),
    ]


def test_rounding_does_not_give_a_flat_feature_spread(db):
    db.table("t", "SELECT 0.1::DOUBLE AS x, i % 7 AS y FROM range(300000) r(i)")
    db.train("'t', 'y'")
    assert db.one("kind FROM nb_features('m')") == "ignored"


def test_a_value_that_nearly_everyone_has_says_nearly_nothing(db):
    db.table(
        "t", "SELECT if(i >= 9910, 40, 0) AS refunds, i < 1000 AS leaves FROM range(10000) r(i)"
    )
    db.train("'t', 'leaves'")
    found = db.one("nb_probability('m', {refunds: 0}, true)")
    assert found == share(0, (0.1, 0, 142560 / 9998), (0.9, 0.4, 142560 / 8999))


def test_a_large_offset_and_nan(db):
    db.values("d", "d, y", "(1,'A'), (2,'A'), (3,'A'), ('nan'::DOUBLE,'A'), (5,'B'), (7,'B')")
    db.table("t", "SELECT 1e9 + d AS x, y FROM d")
    db.train("'t', 'y'")
    assert db.one("nb_probability('m', {x: 1e9 + 4}, 'A')") == share(4, (4, 2, 1), (2, 6, 2))
    assert db.one("nb_probability('m', {x: 'nan'::DOUBLE}, 'A')") == pytest.approx(4 / 6)


def test_numbers_saved_as_text_can_be_named_numeric(db):
    db.values("t", "x, y", "('1','A'), (' 3 ','A'), ('?','A'), ('5','B'), ('9.0','B')")
    db.train("'t', 'y', numeric := ['x']")
    assert curves(db) == [("A", 2, 2), ("B", 7, 8)]
    assert db.one("nb_predict('m', {x: ' 8'})") == "B"


@pytest.mark.parametrize("bad", ["'inf'::DOUBLE", "1e200"])
def test_infinity_is_refused_by_column(db, bad):
    db.values("t", "length, species", f"(1,'A'), ({bad},'B')")
    assert "'length'" in db.refusal("FROM nb_train('t', 'species')")
    db.train("'reptiles', 'species'")
    assert "'length'" in db.refusal(f"SELECT nb_predict('m', {{length: {bad}}})")


def test_boundaries_are_where_the_prediction_changes(db):
    random = np.random.default_rng(3)
    draws = [(x, y) for y in range(6) for x in random.normal(y, random.uniform(0.3, 3), 9 + y)]
    db.values("t", "x, y", ", ".join(f"({x}, {y})" for x, y in draws))
    db.train("'t', 'y'")
    scanned = db.rows(
        "SELECT x, lag(p) OVER (ORDER BY x) AS before, p FROM (SELECT x, nb_predict('m', g) AS p"
        " FROM (SELECT i / 1000 AS x FROM range(-99000, 99000) r(i)) g)"
        " WHERE x BETWEEN (SELECT min(x) FROM t) AND (SELECT max(x) FROM t) QUALIFY before <> p"
    )
    assert len(scanned) > 3
    expected = [(pytest.approx(x, abs=1e-3), below, above) for x, below, above in sorted(scanned)]
    assert db.rows("SELECT x, below, above FROM nb_boundaries('m')") == expected


def test_a_value_on_an_edge_goes_up_and_the_end_bins_are_open(db):
    db.train("'reptiles', 'species', edges := MAP {'length': [3, 6]}")
    counted = db.rows("SELECT value, n FROM nb_counts('m') WHERE class = 'crocodile'")
    assert counted == [("< 3", 0), ("3 to < 6", 2), ("≥ 6", 1)]
    bins = [db.one(f"nb_explain('m', {{length: {x}}})[2].value") for x in (-99, 3, 6, 99)]
    assert bins == ["< 3", "3 to < 6", "≥ 6", "≥ 6"]


def test_learnt_bins_catch_a_class_with_two_humps(db):
    db.table("t", "SELECT i / 10 AS x, i // 100 % 2 AS y FROM range(400) r(i)")
    db.train("'t', 'y', binned := ['x']")
    assert db.one("list(x) FROM nb_boundaries('m')") == [9.95, 19.95, 29.95]
    assert db.one("count(*) FROM t WHERE nb_predict('m', t) = y") == 400
