import pytest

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


def test_two_batches_merge_into_the_model_of_the_whole(db):
    for name, rows in [("a", "temperature < 70"), ("b", "temperature >= 70"), ("whole", "true")]:
        db.table("batch", f"FROM weather_numeric WHERE {rows}")
        db.train("'batch', 'play'", name)
    db.table("m", "FROM nb_merge('a', 'b')")
    gap = "nb_probability('m', w, 'yes') - nb_probability('whole', w, 'yes')"
    assert db.one(f"max(abs({gap})) FROM weather_numeric w") < 1e-12


def test_a_merge_names_every_disagreement(db):
    db.train("'weather', 'play'", "a")
    db.train("'weather_numeric', 'play', alpha := 2", "b")
    message = db.refusal("FROM nb_merge('a', 'b')")
    assert all(word in message for word in ["temperature", "humidity", "alpha"])


@pytest.mark.parametrize(
    ("models", "no", "yes"), [("'a', 'b'", "false", "true"), ("'b', 'a'", "no", "yes")]
)
def test_a_merge_counts_booleans_with_yes_and_no(db, models, no, yes):
    db.values("booleans", "x, y", "(true, true), (false, false)")
    db.values("words", "x, y", "('yes', 'yes'), ('no', 'no'), ('no', 'yes')")
    db.train("'booleans', 'y'", "a")
    db.train("'words', 'y'", "b")
    db.table("m", f"FROM nb_merge({models})")
    counts = db.rows("SELECT value, class, n FROM nb_counts('m')")
    assert counts == [(no, no, 2), (no, yes, 1), (yes, no, 0), (yes, yes, 2)]
