"""What training stores for ranges, dates, pairs and word pairs."""

import pytest


def section(db, name, columns="feature, value, n"):
    return sorted(db.rows(f"SELECT {columns} FROM m WHERE section = '{name}'"), key=str)


def test_the_range_and_the_rows_are_those_that_were_learnt_from(db):
    rows = "(1, 2.5, 2, 'A'), (4, NULL, 0.5, 'B'), (-9, 7, 0, 'A'), (99, 0.1, 1, NULL)"
    db.values("t", "whole, x, w, y", rows)
    db.train("'t', 'y', weight := 'w', binned := 'x'")
    assert section(db, "rows", "n") == [(2,)]
    assert section(db, "range") == [
        ("whole", "fractions", 0),
        ("whole", "high", 4),
        ("whole", "low", 1),
        ("x", "fractions", 1),
        ("x", "high", 2.5),
        ("x", "low", 2.5),
    ]


@pytest.mark.parametrize(
    ("cell", "parts"),
    [
        ("DATE '2024-03-10'", {"month": "3", "weekday": "7"}),
        ("TIMESTAMP '2024-03-10 00:00'", {"month": "3", "weekday": "7"}),
        ("TIMESTAMP '2024-03-10 17:45'", {"month": "3", "weekday": "7", "hour": "17"}),
        ("TIMESTAMPTZ '2024-04-01 01:00+02'", {"month": "3", "weekday": "7", "hour": "23"}),
        ("TIME '17:45'", {"hour": "17"}),
        ("'10 March 2024'", {"month": "3", "weekday": "7"}),
    ],
)
def test_a_date_has_only_the_parts_that_it_shows(shared_db, cell, parts):
    shared_db.values("t", "d, y", f"({cell}, 'A'), (NULL, 'B')")
    shared_db.train("'t', 'y', dates := ['d']")
    assert section(shared_db, "count") == sorted((f"d ({p})", v, 1) for p, v in parts.items())


def test_a_pair_counts_its_two_columns_together(db):
    db.train(
        "'weather_numeric', 'play', edges := MAP {'humidity': [80]},"
        " pairs := [['humidity', 'windy']]"
    )
    by_hand = db.rows(
        "SELECT (humidity >= 80)::INTEGER::VARCHAR, windy::VARCHAR, play::VARCHAR, count(*)"
        " FROM weather_numeric GROUP BY ALL"
    )
    assert section(db, "joint", "value, detail, class, n") == sorted(by_hand)


def test_damped_counts_documents_and_keeps_word_pairs_apart(db):
    db.values("t", "body, y", "('no no tea', 'A'), ('No!', 'A')")
    db.train("'t', 'y', text := ['body'], text_model := 'damped', ngrams := 2")
    assert section(db, "word") == [
        ("body (word pairs)", "no no", 1),
        ("body (word pairs)", "no tea", 1),
        ("body", "no", 2),
        ("body", "tea", 1),
    ]


@pytest.mark.parametrize("source", ["t", "FROM t"])
def test_a_float_on_an_edge_goes_up(db, source):
    db.table("t", "SELECT (i / 10)::FLOAT AS x, i >= 7 AS y FROM range(10) r(i)")
    db.train(f"'{source}', 'y', edges := MAP {{'x': [0.7]}}")
    assert section(db, "bin", "class, position, n") == [(False, 0, 7), (True, 1, 3)]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("pairs := ['k', 'x']", "lists of two columns"),
        ("pairs := [['k', NULL]]", "lists of two columns"),
        ("pairs := [['k', 'nowhere']]", "no column 'nowhere'"),
        ("pairs := [['k', 'x']]", "'x' is numeric, so it cannot be in a pair"),
        ("pairs := [['k', 'y']]", "'y' cannot be target and a feature"),
        ("pairs := [['k', 'K']]", "repeats"),
        ("categorical := ['x', 'z'], pairs := [['x', 'z']]", "limit is 10,000"),
        ("weight := ['x']", "the name of one column"),
        ("group_by := 'nowhere'", "no column 'nowhere'"),
        ("exclude := 3", "no column '3'"),
        ("dates := ['k']", "'k' holds no dates"),
        ("numeric := ['day']", "'day' is a DATE"),
        ("edges := MAP {'x': [1, 'inf'::DOUBLE]}", "finite"),
        ("edges := [1, 2]", "MAP"),
        ("categorical := ['day (month)'], dates := ['day']", "'day (month)'"),
    ],
)
def test_a_mistake_in_the_options_is_named(shared_db, options, words):
    cells = "'v' || i % 2 AS k, 2 * i AS x, -i AS z, DATE '2024-01-01' AS day, 1 AS \"day (month)\""
    shared_db.table("t", f"SELECT {cells}, i % 2 AS y FROM range(120) r(i)")
    assert words in shared_db.refusal(f"FROM nb_train('t', 'y', {options})")
