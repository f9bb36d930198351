import pytest

import nbsql

SHORT = "{length: 3}"


@pytest.fixture
def reptiles(db):
    db.train("'reptiles', 'species'")
    return db


def test_costs_move_the_decision_but_not_the_posterior(reptiles):
    costs = "[{actual: 'crocodile', predicted: 'alligator', cost: 5}]"
    reptiles.table("wary", f"FROM nb_adjust('m', costs := {costs})")
    assert reptiles.one(f"nb_predict('wary', {SHORT})") == "crocodile"
    assert reptiles.one(f"nb_predict_proba('wary', {SHORT}) = nb_predict_proba('m', {SHORT})")
    reptiles.table("plain", "FROM nb_adjust('wary', costs := [])")
    assert reptiles.one(f"nb_predict('plain', {SHORT})") == "alligator"


def test_below_the_confidence_there_is_no_prediction(reptiles):
    reptiles.table("careful", "FROM nb_adjust('m', min_confidence := 0.9)")
    assert reptiles.one(f"nb_predict('careful', {SHORT})") is None
    assert reptiles.one("nb_predict('careful', {length: 30})") == "crocodile"


def test_adjusting_keeps_the_other_settings(reptiles):
    reptiles.table("a", "FROM nb_adjust('m', priors := MAP {'CROCODILE': 0.9, 'alligator': 0.1})")
    reptiles.table("b", "FROM nb_adjust('a', alpha := 3)")
    reptiles.table("c", "FROM nb_adjust('b', priors := MAP {})")
    assert reptiles.one("list(prior) FROM nb_priors('b')") == pytest.approx([0.9, 0.1])
    assert reptiles.one("list(prior) FROM nb_priors('c')") == [0.5, 0.5]


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ("'No', 'Yes', 'Yes'", "Yes"),
        ("false, true, true", "true"),
        ("0, 1, 1", "1"),
        ("1, 1, 2", "2"),
        ("'Churned', 'Stayed', 'Stayed'", "Churned"),
    ],
)
def test_the_positive_class_says_yes_or_else_is_the_rarer(db, labels, positive):
    db.table("t", f"SELECT 'v' AS v, unnest([{labels}]) AS y")
    classes = nbsql.train("t", "y", con=db.con).tables.classes
    assert classes.labels[classes.positive] == positive


@pytest.mark.parametrize(("threshold", "predicted"), [(0.2, "a"), (0.25, "a"), (0.26, "b")])
def test_the_positive_class_is_predicted_from_the_threshold_up(db, threshold, predicted):
    db.table("t", "SELECT 'v' AS v, unnest(['a', 'b', 'b', 'b']) AS y")
    db.train("'t', 'y'")
    db.table("cut", f"FROM nb_adjust('m', threshold := {threshold})")
    assert db.one("nb_predict('cut', {v: 'v'})") == predicted


def test_a_threshold_keeps_its_class_when_that_becomes_the_commoner(db):
    db.table("t", "SELECT 'v' AS v, unnest(['a', 'b', 'b']) AS y")
    db.train("'t', 'y'")
    db.table("cut", "FROM nb_adjust('m', threshold := 0.9)")
    model = nbsql.load("cut", con=db.con).update({"v": ["v"] * 3, "y": ["a"] * 3})
    assert model.predict({"v": "v"}).predicted[0] == "b"
    with pytest.raises(nbsql.NbsqlError, match="threshold is for two classes"):
        model.update({"v": "v", "y": "c"})


def test_costs_and_a_threshold_take_each_others_place(reptiles):
    costs = "[{actual: 'alligator', predicted: 'crocodile', cost: 99}]"
    reptiles.table("a", f"FROM nb_adjust('m', costs := {costs})")
    reptiles.table("b", "FROM nb_adjust('a', positive := 'CROCODILE', threshold := 0.1)")
    reptiles.table("c", "FROM nb_adjust('b', costs := [])")
    found = [reptiles.one(f"nb_predict('{model}', {SHORT})") for model in "abc"]
    assert found == ["alligator", "crocodile", "alligator"]


def test_equal_priors_need_no_names(db):
    db.train("'weather', 'play'")
    db.table("even", "FROM nb_adjust('m', priors := 'equal')")
    assert db.one("list(prior) FROM nb_priors('even')") == [0.5, 0.5]


def test_powers_are_set_one_by_one_and_cleared_together(db):
    db.train("'weather', 'play'")
    db.table("a", "FROM nb_adjust('m', powers := MAP {'OUTLOOK': 2, 'windy': 0})")
    db.table("b", "FROM nb_adjust('a', powers := MAP {'outlook': 0.5})")
    db.table("c", "FROM nb_adjust('b', powers := MAP {})")
    assert db.one("list(power) FROM nb_features('b')") == [0.5, 1, 1, 0]
    assert db.one("list(power) FROM nb_features('c')") == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("min_confidence := 0.3", "use threshold"),
        ("threshold := 30", "from 0 to 1"),
        ("threshold := 0.3, costs := [{actual: 'Yes', predicted: 'No', cost: 2}]", "not both"),
        ("positive := 'Maybe'", "no class 'Maybe'"),
        ("priors := 'even'", "must be 'equal'"),
        ("priors := [0.5, 0.5]", "must be 'equal'"),
        ("costs := MAP {'Yes': 5}", "needs the fields actual"),
        ("powers := MAP {'outlok': 2}", "no feature 'outlok'. Its features are 'outlook'"),
        ("powers := MAP {'outlook': -1}", "from 0 to"),
        ("powers := 2", "as in MAP"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_with_the_way_out(shared_db, settings, cause):
    shared_db.train("'weather', 'play'")
    assert cause in shared_db.refusal(f"FROM nb_adjust('m', {settings})")


def test_a_threshold_needs_two_classes(db):
    db.train("'weather', 'outlook'")
    assert "Use costs instead" in db.refusal("FROM nb_adjust('m', threshold := 0.3)")
