"""A textbook's problem, entered as its figures."""

import math
from fractions import Fraction

import pandas as pd
import pytest

import nbsql

COLUMNS = "feature, class, value, probability"
NECK = "('stiff neck', 'meningitis', 'true', '1/2'), ('stiff neck', 'other', 'true', '5%')"
RARE = "priors := MAP {'meningitis': 1 / 50000, 'other': 49999 / 50000}"


@pytest.fixture
def neck(shared_db):
    shared_db.values("problem", COLUMNS, NECK)
    shared_db.table("m", f"FROM nb_given('problem', {RARE})")
    return shared_db


def test_the_meningitis_problem_needs_no_rows(neck):
    ill, well = 0.5 / 50000, 0.05 * 49999 / 50000
    found = neck.one("""nb_probability('m', {"stiff neck": true}, 'meningitis')""")
    assert found == pytest.approx(ill / (ill + well))


@pytest.mark.parametrize(("value", "other"), [("+", "-"), ("Negative", "Positive")])
def test_a_test_may_be_given_by_one_of_its_results(db, value, other):
    rows = f"('test', 'ill', '{value}', 0.9), ('test', 'well', '{value}', 0.05)"
    db.values("figures", "feature, class, value, probability", rows)
    db.table("m", "FROM nb_given('figures')")
    assert db.one(f"nb_probability('m', {{test: '{other}'}}, 'ill')") == pytest.approx(0.1 / 1.05)
    assert db.rows("SELECT note FROM nb_features('m')") == [("given",)]


def test_probabilities_that_fall_short_of_1_get_a_note(db):
    rows = "('sky', 'a', 'sun', 0.5), ('sky', 'b', 'sun', 0.25)"
    db.values("figures", "feature, class, value, probability", rows)
    db.table("m", "FROM nb_given('figures')")
    assert "for 'b' sum to 0.25" in db.rows("SELECT note FROM nb_features('m')")[0][0]


def test_the_other_value_of_true_or_false_gets_the_rest(neck):
    rest = neck.rows("SELECT class, probability FROM nb_counts('m') WHERE value = 'false'")
    assert rest == [("meningitis", 0.5), ("other", 0.95)]


@pytest.mark.parametrize(("spread", "figure"), [("stddev", 2), ("variance", 4)])
def test_the_crocodile_problem_gives_means_and_a_spread(shared_db, spread, figure):
    rows = f"('length', 'crocodile', 5, {figure}), ('length', 'alligator', 4, {figure})"
    shared_db.values("problem", f"feature, class, mean, {spread}", rows)
    shared_db.table("m", "FROM nb_given('problem', target := 'species')")
    odds = math.exp(-4 / 8) / math.exp(-1 / 8)
    found = shared_db.one("nb_probability('m', {length: 3}, 'crocodile')")
    assert found == pytest.approx(odds / (1 + odds))
    assert shared_db.rows("FROM nb_boundaries('m')") == [("length", 4.5, "alligator", "crocodile")]


def test_nothing_is_smoothed_or_scaled_and_classes_keep_their_type(shared_db):
    shared_db.values("problem", COLUMNS, "('sky', 1, 'grey', 0.25), ('sky', 2, 'grey', 0)")
    shared_db.table("m", "FROM nb_given('problem')")
    assert shared_db.one("list(probability) FROM nb_counts('m')") == [0.25, 0]
    assert shared_db.one("nb_predict_proba('m', {sky: 'grey'})") == {1: 1, 2: 0}


def test_values_that_a_problem_leaves_unlisted_count_towards_importance(shared_db):
    shared_db.values("problem", COLUMNS, "('sky', 1, 'grey', 1), ('sky', 2, 'grey', 0)")
    shared_db.table("m", "FROM nb_given('problem')")
    assert shared_db.rows("FROM nb_importance('m')") == [("sky", pytest.approx(1))]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (
            "('f', 'a', 'x', '0.7'), ('f', 'a', 'y', '0.4'),"
            " ('f', 'b', 'x', '0'), ('f', 'b', 'y', '0')",
            "sum to 1.1",
        ),
        ("('f', 'a', 'x', '0.7'), ('g', 'b', 'x', '0.4')", "'f' = 'x' leaves out the class 'b'"),
        ("('f', 'a', 'x', '0.1'), ('F', 'A', 'X', '0.1'), ('f', 'b', 'x', '1')", "given twice"),
        ("('f', 'a', 'x', '3/2'), ('f', 'b', 'x', '1')", "must be from 0 to 1"),
        ("('f', 'a', 'x', '1/0'), ('f', 'b', 'x', '1')", "'1/0', which is not a figure"),
        ("('f', 'a', 'x', '2027-02-09'), ('f', 'b', 'x', '1')", "made a date of a fraction"),
        ("('f', 'a', 'x', '1'), (NULL, 'b', 'x', '1')", "Row 2 needs a feature"),
        ("('f', 'a', 'x', '1')", "this one has 1"),
        ("('class', 'a', 'x', '1'), ('class', 'b', 'x', '1')", "both a feature and the target"),
    ],
)
def test_a_slip_in_the_figures_is_named(shared_db, rows, cause):
    shared_db.values("problem", COLUMNS, rows)
    assert cause in shared_db.refusal("FROM nb_given('problem')")


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("nb_given('weather')", "gives no figures"),
        ("nb_given('problem', priors := MAP {'other': 1})", "leave out 'meningitis'"),
        ("nb_given('problem', priors := MAP {'other': 0.5, 'flu': 0.5})", "the class 'flu'"),
        ("nb_merge('m', 'm')", "Merging needs counts"),
        ("nb_adjust('m', alpha := 1)", "alpha needs counts"),
        ("nb_adjust('m', priors := MAP {})", "from the rows needs counts"),
    ],
)
def test_what_a_problem_lacks_is_refused_by_name(neck, query, cause):
    assert cause in neck.refusal(f"FROM {query}")


def test_a_sheet_mixes_probabilities_and_means(tmp_path):
    sheet = tmp_path / "problem.csv"
    sheet.write_text(
        "Feature,Class,Value,Probability,Mean,Stddev\n"
        "outlook,yes,sunny,2/9,,\noutlook,no,sunny,3/5,,\nheat,yes,,,73,6\nheat,no,,,73,6\n"
    )
    model = nbsql.given(sheet, {"yes": 9 / 14, "no": 5 / 14}, "play")
    row = {"outlook": "sunny", "heat": 66}
    assert model.predict(row).p_yes[0] == pytest.approx(2 / 5)
    assert model.adjust(priors={"yes": 0.5, "no": 0.5}).predict(row).p_yes[0] == pytest.approx(
        10 / 37
    )
    with pytest.raises(nbsql.NbsqlError, match="needs counts"):
        model.update([row | {"play": "yes"}])


def test_categories_keep_their_order_and_their_spelling():
    classes = pd.Categorical(["yes", "yes", "no", "no"], ["yes", "no"])
    values = pd.Categorical(["NA", "EU"] * 2, ["NA", "EU"])
    problem = {"feature": "region", "class": classes, "value": values, "probability": 0.5}
    tables = nbsql.given(pd.DataFrame(problem)).tables
    assert (tables.classes.labels, tables.terms[0].values) == (("yes", "no"), ("NA", "EU"))


@pytest.mark.parametrize(("given", "other"), [("T", "F"), ("n", "y"), ("1", "0")])
def test_every_way_to_write_a_truth_has_its_other_value(shared_db, given, other):
    shared_db.values("problem", COLUMNS, f"('f', 'a', '{given}', 0.9), ('f', 'b', '{given}', 0.6)")
    shared_db.table("m", "FROM nb_given('problem')")
    assert shared_db.one(f"nb_probability('m', {{f: '{other}'}}, 'a')") == pytest.approx(0.2)


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_priors_may_be_fractions_and_the_classes_named_after_the_target(form):
    figures = {"feature": ["f", "f"], "Play": ["yes", "no"], "probability": [0.2, 0.3]}
    model = nbsql.given(figures, form({"yes": "9/14", "no": Fraction(5, 14)}), target="play")
    assert model.priors.prior.tolist() == pytest.approx([5 / 14, 9 / 14])
