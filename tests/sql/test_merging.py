"""Models add up, if they agree."""

import pytest

import nbsql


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


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (["$1", "$2"], ["€1", "€2"], "the unit of 'x'"),
        (["4%", "5%"], ["4", "5"], "the scale of 'x'"),
        (["1,5", "2,5"], ["1.5", "2.5"], "the decimal mark of 'x'"),
    ],
)
def test_models_that_read_a_column_differently_do_not_merge(first, second, cause):
    a, b = (nbsql.train({"x": x, "y": ["p", "q"]}, "y", numeric=["x"]) for x in (first, second))
    with pytest.raises(nbsql.NbsqlError, match=cause):
        a.merge(b)


def test_a_merge_widens_the_range_and_learns_the_decimal_mark():
    batches = ["$3", "$5"], ["$1,5", "$4"]
    a, b = (nbsql.train({"x": x, "y": ["p", "q"]}, "y", numeric=["x"]) for x in batches)
    [x] = a.merge(b).tables.inputs
    assert (x.low, x.high, x.whole, x.column_format.decimal) == (1.5, 5, False, ",")
