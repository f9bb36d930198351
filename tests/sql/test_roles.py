import pytest

# name, the column over i in range(40), its role
COLUMNS = [
    ("customer_id", "5000 + i * 7", "ignored"),
    ("PassengerId", "'p' || i", "ignored"),
    ("store_id", "1 + i % 3", "categorical"),
    ("zip", "90210 + i % 2 * 1000", "categorical"),
    ("invoice", "'INV-' || i", "ignored"),
    ("paid", "i * i", "numeric"),
    ("day", "DATE '2024-01-01' + i::INT", "ignored"),
    ("tags", "[i % 2]", "ignored"),
    ("line", "40 - i", "ignored"),
    ("almost", "if(i = 7, 8, i)", "numeric"),
    ("flag", "i % 2", "categorical"),
    ("share", "i % 3 / 2", "numeric"),
    ("visit", "md5(i::VARCHAR)::UUID::VARCHAR", "ignored"),
    ("remark", "'this is remark number ' || i", "text"),
    ("chinese", "'今天天气很好' || i", "text"),
    ("answer", "'I agree with this a lot ' || i % 2", "categorical"),
    ("empty", "NULL::VARCHAR", "ignored"),
]
SELECTED = ", ".join(f'{sql} AS "{name}"' for name, sql, _ in COLUMNS)
ROWS = f"SELECT {SELECTED}, i % 4 = 0 AS y FROM range(40) r(i)"


def kinds(db):
    return db.rows("SELECT feature, kind FROM nb_features('m')")


def test_each_column_gets_the_first_role_that_fits(db):
    db.table("t", ROWS)
    db.train("'t', 'y'")
    assert kinds(db) == [(name, kind) for name, _, kind in COLUMNS]
    assert db.one("bool_and(note <> '') FROM nb_features('m')")


def test_a_cte_gives_the_model_that_a_table_does(db):
    db.table("t", ROWS)
    rounded = "SELECT * REPLACE (round(mean, 9) AS mean, round(squares, 6) AS squares)"
    of_table = db.rows(f"{rounded} FROM nb_train('t', 'y') ORDER BY ALL")
    of_cte = db.rows(f"WITH c AS (FROM t) {rounded} FROM nb_train('c', 'y') ORDER BY ALL")
    assert of_cte == of_table


def test_a_cte_may_hide_a_table_of_its_name(db):
    db.values("t", "a, b, y", "('x', 5, 'A'), ('z', 7, 'B')")
    db.table("m", "WITH t AS (SELECT a, b * 2 AS c, y FROM main.t) FROM nb_train('t', 'y')")
    assert kinds(db) == [("a", "categorical"), ("c", "numeric")]
    db.table("m", "WITH t AS (SELECT b AS a, a AS b, y FROM main.t) FROM nb_train('t', 'y')")
    assert kinds(db) == [("a", "numeric"), ("b", "categorical")]


def test_naming_a_column_settles_its_role(db):
    db.table("t", ROWS)
    db.train("'t', 'y', features := ['PAID'], categorical := ['day'], numeric := ['line', 'flag']")
    used = [row for row in kinds(db) if row[1] != "ignored"]
    assert used == [
        ("paid", "numeric"),
        ("day", "categorical"),
        ("line", "numeric"),
        ("flag", "numeric"),
    ]


@pytest.mark.parametrize(
    ("name", "kind"), [("#", "ignored"), ("No.", "ignored"), ("dose", "numeric")]
)
def test_a_short_count_needs_the_name_of_one(db, name, kind):
    db.table("t", f'SELECT i AS "{name}", i % 2 AS y FROM range(1, 9) r(i)')
    db.train("'t', 'y'")
    assert kinds(db) == [(name, kind)]


@pytest.mark.parametrize("ids", ["i % 1500", "i // 40"])
def test_an_identifier_that_repeats_is_ignored_past_a_thousand_values(db, ids):
    db.table("t", f"SELECT {ids} AS user_id, i % 900 AS shop_id, i % 2 AS y FROM range(60000) r(i)")
    db.train("'t', 'y'")
    assert db.rows("SELECT kind, n FROM nb_features('m')") == [
        ("ignored", None),
        ("categorical", 60000),
    ]
