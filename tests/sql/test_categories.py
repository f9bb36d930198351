import pytest


@pytest.fixture
def shapes(db):
    db.values(
        "t", "colour, size, y", "('red','small','A'), ('red','small','A'), ('blue','big','B')"
    )
    db.train("'t', 'y'")
    return db


def test_an_unseen_value_is_skipped_and_reported(shapes):
    assert shapes.one("nb_probability('m', {colour: 'green', size: 'big'}, 'A')") == pytest.approx(
        3 / 7
    )
    assert shapes.one("nb_probability('m', {colour: 'green', size: 'huge'}, 'A')") == pytest.approx(
        2 / 3
    )
    colour = shapes.one("nb_explain('m', {colour: 'green', size: 'big'})")[1]
    assert (colour["value"], colour["status"], colour["factor"]) == ("green", "unseen", 1)


def test_check_counts_what_each_feature_cannot_use(shapes):
    shapes.values("new", "Colour, size", "('RED', 'big'), ('green', 'big'), (NULL, '?')")
    assert shapes.rows("FROM nb_check('m', 'new')") == [
        ("colour", 3, 1, 1, 0),
        ("size", 3, 1, 0, 0),
    ]


def test_check_names_an_absent_column(shapes):
    shapes.values("new", "colour", "('red')")
    assert "'size'" in shapes.refusal("FROM nb_check('m', 'new')")
    assert shapes.rows("FROM nb_check('m', 'new', partial := true)")[1] == ("size", 1, 1, 0, 0)


def test_when_every_class_is_impossible_the_answers_are_null(shapes):
    shapes.table("bare", "FROM nb_adjust('m', alpha := 0)")
    row = "'bare', {colour: 'red', size: 'big'}"
    asked = f"SELECT nb_predict({row}), nb_predict_proba({row}), nb_probability({row}, 'A')"
    assert shapes.rows(asked) == [(None, None, None)]


def test_a_gap_in_training_skips_the_cell_and_a_missing_class_the_row(db):
    db.values("t", "colour, y", "('red','A'), (NULL,'A'), ('','A'), ('blue','B'), ('blue',NULL)")
    db.train("'t', 'y'")
    assert db.one("nb_probability('m', {colour: 'red'}, 'A')") == pytest.approx(6 / 7)
    assert db.rows("SELECT n, missing FROM nb_features('m')") == [(2, 2)]
    assert db.one("n FROM m WHERE section = 'class' AND class IS NULL") == 1


def test_a_class_with_no_values_finds_them_all_as_likely(db):
    db.values("t", "colour, y", "('red','A'), ('blue','A'), (NULL,'B')")
    db.train("'t', 'y', alpha := 0")
    assert db.rows("SELECT probability FROM nb_counts('m') WHERE class = 'B'") == [(0.5,), (0.5,)]


def test_spelling_and_type_do_not_change_the_answer(db):
    rows = "('Sun','yes',1,'go'), (' sun ','YES',1,'Go'), ('Rain','no',2,'stay')"
    db.values("t", "sky, warm, zone, y", rows)
    db.train("'t', 'y', categorical := ['zone']")
    row = "{zone: 1.0::DOUBLE, SKY: 'SUN'::ENUM('x', 'SUN'), warm: true, extra: 7}"
    go, stay = 2 / 3 * (3 / 4) ** 3, 1 / 3 * (1 / 3) ** 3
    assert db.one(f"nb_probability('m', {row}, 'go')") == pytest.approx(go / (go + stay))
    assert db.one("count(*) FROM nb_priors('m')") == 2
    assert "merged 'sun' with 'Sun'" in db.one("note FROM nb_features('m') LIMIT 1")


def test_case_can_be_made_to_count(db):
    db.values("t", "sky, y", "('Sun','go'), ('sun','Go'), ('Rain','stay')")
    db.train("'t', 'y', case_sensitive := true")
    assert db.one("nb_predict('m', {sky: 'sun'})") == "Go"
    assert db.one("count(*) FROM nb_priors('m')") == 3


@pytest.mark.parametrize(
    ("trained", "other", "given"),
    [
        ("true", "false", "'Y'"),
        ("true", "false", "1"),
        ("'t'", "'f'", "true"),
        ("1", "0", "true"),
        ("1.50", "2.25", "1.5::DOUBLE"),
        ("'7'", "'8'", "7.00"),
        ("'café'", "'tea'", "'CAFE' || chr(769) || chr(160)"),
        ("'Nan'", "'Lampang'", "'NAN'"),
        ("'(blank)'", "'x'", "NULL"),
        ("DATE '2024-02-29'", "DATE '2024-03-01'", "'2024-02-29'"),
    ],
)
def test_values_that_match(db, trained, other, given):
    db.values("t", "v, y", f"({trained}, 'B'), ({other}, 'A')")
    db.train("'t', 'y', categorical := ['v']")
    assert db.one(f"nb_predict('m', {{v: {given}}})") == "B"


def test_codes_that_differ_only_as_text_stay_apart(db):
    db.values("t", "v, y", "('007','A'), ('7','B'), ('1.10','A'), ('1.1','B')")
    db.train("'t', 'y'")
    assert db.one("max(k) FROM nb_counts('m')") == 4


def test_the_commonest_spelling_is_shown_and_an_enum_keeps_its_order(db):
    db.values("t", "v, y", "('b','A'), ('B','A'), ('B','B'), ('a','B')")
    db.table("e", "SELECT v::ENUM('b', 'B', 'a') AS v, y FROM t")
    for source, shown in [("t", ["a", "B"]), ("e", ["B", "a"])]:
        db.train(f"'{source}', 'y'")
        assert db.one("list(value) FROM nb_counts('m') WHERE class = 'A'") == shown


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("30", "10", "INTEGER"),
        ("true", "false", "BOOLEAN"),
        ("2.5", "1.0", "DECIMAL(2,1)"),
        ("DATE '2024-01-01'", "DATE '2025-01-01'", "DATE"),
    ],
)
def test_labels_keep_their_type(db, first, second, kind):
    db.values("t", "code, y", f"('x', {first}), ('x', {first}), ('y', {second})")
    db.train("'t', 'y'")
    assert db.one("typeof(nb_predict('m', {code: 'x'}))") == kind
    assert db.one(f"nb_predict('m', {{code: 'x'}}) = {first}")
    assert db.one(f"nb_predict_proba('m', {{code: 'x'}})[{first}]") == pytest.approx(9 / 11)
    assert db.one(f"nb_probability('m', {{code: 'x'}}, {first})") == pytest.approx(9 / 11)


def test_ties_go_to_the_larger_prior_then_the_first_label(db):
    db.values("t", "v, y", "('x','B'), ('z','B'), ('x','A')")
    db.train("'t', 'y', alpha := 0")
    assert db.one("nb_predict('m', {v: 'x'})") == "B"
    db.values("t", "v, y", "('x','B'), ('x','A')")
    db.train("'t', 'y'")
    assert db.one("nb_predict('m', {v: 'x'})") == "A"
