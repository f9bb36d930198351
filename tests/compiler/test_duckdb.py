"""Compiled SQL, run where nbsql is not, against the UDFs."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nbsql
from nbsql.engine.quoting import identifier, literal
from nbsql.lectures import LECTURES


def assert_compiled_agrees(db, source):
    """Model `m` compiled over `source` gives its rows, and what the UDFs give for them.

    It is compiled for the source's types, and under another name for unknown types.
    """
    rows = db.con.sql(f"FROM {identifier(source)}").to_arrow_table()
    scored = f"SELECT nb_predict('m', r), nb_predict_proba('m', r) FROM {identifier(source)} r"
    labels, maps = zip(*db.rows(scored), strict=True)
    for name in (source, "elsewhere"):
        with duckdb.connect() as bare:
            bare.register(name, rows)
            found = bare.sql(db.one(f"nb_compile('m', {literal(name)})"))
            kind, found = str(found.types[rows.num_columns]), found.to_arrow_table()
        posteriors = np.array([each.to_numpy() for each in found.columns[rows.num_columns + 1 :]])
        expected = [list(each.values()) if each else [np.nan] * len(posteriors) for each in maps]
        assert str(found.select(rows.column_names).to_pylist()) == str(rows.to_pylist())
        assert found["predicted"].to_pylist() == list(labels)
        assert kind == db.one("typeof(class) FROM m LIMIT 1")
        np.testing.assert_allclose(posteriors.T, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", LECTURES)
def test_the_lecture_examples(shared_db, name):
    lecture = LECTURES[name]
    lecture.train().save("m", con=shared_db.con)
    shared_db.con.register("evidence", pa.Table.from_pylist([s.evidence for s in lecture.steps]))
    assert_compiled_agrees(shared_db, "evidence" if lecture.given else lecture.file[:-4])


LABELS = [
    "red",
    " RED",
    "it's",
    'a"b\\',
    "1",
    "1.0",
    "1.5",
    "yes",
    "true",
    "Nan",
    "nan",
    "?",
    "",
    None,
]
LABELS += ["é", "e\u0301\u00a0", "(blank)", "--x\n", "{0}"]
WORDS = ["tea", "Tea!", "jam", "天气", "...", "l'été", "?"]
ROW = st.fixed_dictionaries(
    {
        'odd "name"; --': st.sampled_from(LABELS),
        "flag": st.none() | st.booleans(),
        "x": st.none() | st.just(float("nan")) | st.integers(-9, 9).map(lambda n: n / 2),
        "z": st.sampled_from(["1", " 2 ", "2.5", "7", "?", None]),
        "note": st.none() | st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join),
        "y": st.sampled_from(["A", "b'", "C"]),
    }
)
ANCHOR = {'odd "name"; --': "red", "flag": True, "x": 1.0, "z": "1", "note": "tea jam"}
TRAINING = st.fixed_dictionaries(
    {
        "alpha": st.sampled_from([1, 0, 0.5]),
        "smoothing": st.sampled_from(["laplace", "prior"]),
        "case_sensitive": st.booleans(),
        "text_model": st.sampled_from(["multinomial", "bernoulli", "presence", "binary"]),
        "letters": st.sampled_from([0, 4]),
        "ngrams": st.sampled_from([1, 2]),
    }
)
ADJUSTING = st.sampled_from(
    [
        "min_confidence := 0",
        "min_confidence := 0.6",
        "costs := [{actual: 'A', predicted: 'b''', cost: 4},"
        " {actual: 'A', predicted: 'A', cost: 0.5}]",
    ]
)


@settings(max_examples=25)
@given(st.lists(ROW, max_size=10), st.lists(ROW, min_size=8, max_size=16), TRAINING, ADJUSTING)
def test_every_kind_and_rule(shared_db, seen, asked, options, adjustment):
    seen = [ANCHOR | {"y": "A"}, ANCHOR | {"y": "b'"}, *seen]
    shared_db.con.register("seen", pa.Table.from_pylist(seen))
    shared_db.con.register("my rows", pa.Table.from_pylist(seen + asked + asked))
    named = ", ".join(f"{name} := {literal(value)}" for name, value in options.items())
    shared_db.train(f"'seen', 'y', text := ['note'], edges := MAP {{'z': [2, 5]}}, {named}")
    shared_db.table("m", f"FROM nb_adjust('m', {adjustment})")
    assert_compiled_agrees(shared_db, "my rows")


@pytest.mark.parametrize("cell", ["1.50", "1.5::DOUBLE", "2.0", "true", "'nan'::DOUBLE", "7"])
def test_a_category_matches_across_types(shared_db, cell):
    shared_db.values("t", "v, y", "('1.5', 10), ('2', 20), ('1', 30), ('1', 30)")
    shared_db.train("'t', 'y'")
    shared_db.table("asked", f"SELECT {cell} AS V")
    assert_compiled_agrees(shared_db, "asked")


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        (
            ", ".join(
                f"i * {n + 2} % 7 AS x{n}, 'v' || i % {n + 2} % 3 AS c{n}" for n in range(250)
            ),
            12,
        ),
        ("i * 3 % 11 AS x, 'some words about topic ' || i % 77 || ' ' || i AS note", 400),
        ("'v' || i % 50000 AS v", 100000),
        ("'one two three four w' || i AS note", 100000),
    ],
    ids=["500 features", "77 classes", "50,000 values", "100,000 words"],
)
def test_large_models(db, columns, rows):
    db.table("t", f"SELECT {columns}, i % {77 if rows == 400 else 3} AS y FROM range({rows}) r(i)")
    db.train("'t', 'y'")
    db.table("asked", "FROM t LIMIT 50")
    assert_compiled_agrees(db, "asked")


@pytest.mark.parametrize(
    ("row", "word"),
    [
        ("'sunny' AS outlook, 'warm' AS temperature", "temperature"),
        ("'sunny' AS outlook, 'inf'::DOUBLE AS temperature", "temperature"),
        ("3 AS outlook, 66 AS temperature", "outlook"),
        ("66 AS temperature", "outlook"),
    ],
)
def test_it_refuses_what_the_udfs_refuse(shared_db, row, word):
    shared_db.train("'weather_numeric', 'play', features := ['outlook', 'temperature']")
    shared_db.table("asked", f"SELECT {row}")
    assert word in shared_db.refusal(shared_db.one("nb_compile('m', 'asked')"))
    assert word in shared_db.refusal(nbsql.load("m", con=shared_db.con).compile("asked"))


def test_an_unknown_dialect_lists_the_known(shared_db):
    shared_db.train("'tax', 'evade'")
    assert "'postgres'" in shared_db.refusal("SELECT nb_compile('m', 'tax', dialect := 'oracle')")


def test_cells_are_read_as_in_training(shared_db, written_model, written_row):
    written_model.save("m", con=shared_db.con)
    shared_db.table("asked", written_row)
    assert_compiled_agrees(shared_db, "asked")


def test_a_cell_that_could_be_misread_is_refused_by_name(shared_db, written_model, misread_row):
    column, row = misread_row
    shared_db.table("asked", row)
    assert f"Column '{column}'" in shared_db.refusal(written_model.compile("asked"))


def test_a_tuned_model_with_a_threshold(shared_db, tuned_model):
    model, rows = tuned_model
    model.adjust(threshold=0.3).save("m", con=shared_db.con)
    shared_db.con.register("some", rows.head(200))
    assert_compiled_agrees(shared_db, "some")


def test_a_float_on_an_edge_goes_up(shared_db):
    shared_db.table("t", "SELECT (i % 10 / 10)::FLOAT x, i % 10 >= 7 AS y FROM range(40) r(i)")
    shared_db.train("'t', 'y', edges := MAP {'x': [0.7]}")
    compiled = shared_db.one("nb_compile('m', 't')")
    assert shared_db.one(f"bool_and(predicted = y) FROM ({compiled})")


@pytest.mark.parametrize("collation", ["NOACCENT", "NOCASE"])
def test_a_collation_changes_nothing(db, collation):
    db.values("t", "v, y", "('cote', 'a'), ('côte', 'b'), ('Cote', 'c')")
    db.train("'t', 'y', case_sensitive := true")
    db.table("asked", f"SELECT v COLLATE {collation} AS v, y FROM t")
    compiled = db.one("nb_compile('m', 'asked')")
    db.rows(f"SET default_collation = '{collation}'")
    assert db.one(f"bool_and(predicted = y) FROM ({compiled})")


@pytest.mark.parametrize("rule", ["complement", "damped", "bernoulli"])
def test_a_category_that_is_also_read_as_words_and_letters(shared_db, shop_names, rule):
    model, rows = shop_names(rule)
    model.save("m", con=shared_db.con)
    shared_db.con.register("shops", rows)
    assert_compiled_agrees(shared_db, "shops")


@pytest.mark.parametrize(
    ("trained", "given"),
    [("TIMESTAMP", "TIMESTAMPTZ"), ("TIMESTAMPTZ", "TIMESTAMP"), ("TIMESTAMPTZ", "VARCHAR")],
)
def test_times_with_and_without_a_zone_are_not_mixed(db, trained, given):
    times = "SELECT (TIMESTAMP '2024-01-01' + to_hours(7 * i))::{} AS sent, i % 2 AS y"
    rows = db.con.sql(f"{times.format(trained)} FROM range(20) r(i)").to_arrow_table()
    model = nbsql.train(rows, "y", dates=["sent"])
    model.save("m", con=db.con)
    db.table("same", f"{times.format(trained)} FROM range(20) r(i)")
    assert_compiled_agrees(db, "same")
    db.table("asked", f"{times.format(given)} FROM range(3) r(i)")
    for query in (model.compile("asked"), db.one("nb_compile('m', 'asked')")):
        assert "Column 'sent' had times with" in db.refusal(query)


@pytest.mark.parametrize("source", ["codes", "cell", "words", "likelihoods"])
def test_the_names_in_the_query_do_not_capture_the_sources(shared_db, source):
    labels = ", ".join(f"'V' || i % 3 || ' ' AS {name}" for name in ("cell", "text", "earlier"))
    texts = "'tea ' || i % 4 AS word, 'jam' || i % 2 AS token, 'k' || i % 70 AS value"
    shared_db.table(
        source, f"SELECT {labels}, {texts}, i * i / 7 AS name, i % 3 y FROM range(280) r(i)"
    )
    shared_db.train(f"'{source}', 'y', text := ['word', 'token'], letters := 4")
    assert_compiled_agrees(shared_db, source)
    model = nbsql.load("m", con=shared_db.con)
    assert shared_db.one(f"count(predicted) FROM ({model.compile(source)})") == 280


def test_a_column_may_be_named_after_the_call_that_made_it(shared_db):
    day = "DATE '2024-01-01' + i::INT * 9"
    others = '1 AS "month(d)", 1 AS "date(d)", i % 3 AS y'
    shared_db.table("t", f"SELECT {day} AS d, {others} FROM range(40) r(i)")
    shared_db.train("'t', 'y', dates := ['d']")
    assert_compiled_agrees(shared_db, "t")


@pytest.mark.parametrize("values", [300, 12_000])
def test_categories_with_many_values(db, values):
    """The two columns have the same lists, and yes and no have several keys."""
    value = f"coalesce(['yes', 'no'][i % {values}], 'V' || i % {values})"
    rows = f"SELECT i, {value} AS a, a AS b, i % 7 % 3 AS y FROM range({3 * values}) r(i)"
    db.table("t", rows)
    db.train("'t', 'y', features := [], categorical := ['a', 'b']")
    odd = "[a, ' ' || lower(a), 'new', NULL, 'true'][i % 5 + 1]"
    db.table("new", f"SELECT * REPLACE ({odd} AS a) FROM t")
    compiled = db.one("nb_compile('m', 'new')")
    found = db.rows(f"SELECT p_0, p_1, p_2 FROM ({compiled}) ORDER BY i")
    expected = db.rows("SELECT map_values(nb_predict_proba('m', r)) FROM new r ORDER BY i")
    np.testing.assert_allclose(found, [row for (row,) in expected], rtol=0, atol=1e-9)
