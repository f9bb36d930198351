import re

import pandas as pd
import pytest

import nbsql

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
    ("Employee Number", "1000 + i * 3", "ignored"),
    ("customer_key", "(1000 + i * 3)::DOUBLE", "ignored"),
    ("Invoice #", "1000 + i * 3", "ignored"),
    ("phone", "5550000 + i * i", "ignored"),
    ("Unnamed: 0", "i * 3", "ignored"),
    ("Room No", "1 + i % 7", "numeric"),
    ("Mach number", "i / 7", "numeric"),
    ("Number of staff", "100 + i * 3", "numeric"),
    ("salary", "30000 + i * 977", "numeric"),
    ("charges", "if(i = 3, ' ', (i * 1.37)::VARCHAR)", "numeric"),
    ("age", "if(i = 3, '?', (20 + i % 5)::VARCHAR)", "numeric"),
    ("price", "(i * 1.37)::VARCHAR", "numeric"),
    ("grade", "(i % 5)::VARCHAR", "numeric"),
    ("LEADID", "7301 + i", "ignored"),
    ("customerkey", "520000 + i * 7919 % 9973", "ignored"),
    ("AMOUNTPAID", "1000 + i * 7919 % 9973", "numeric"),
    ("LIPID", "100 + i * 7", "numeric"),
    ("MAXBID", "1000 + i * i * i * i", "numeric"),
    ("branch", "if(i = 3, '', '00' || i % 5)", "categorical"),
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


def test_a_lone_feature_that_counts_needs_the_name_of_a_counter(db):
    rows = """'SELECT i AS "{}", i % 2 AS y FROM range(1, 9) r(i)', 'y'"""
    db.train(rows.format("dose"))
    assert kinds(db) == [("dose", "numeric")]
    for name in ("#", "No."):
        assert "an identifier" in db.refusal(f"FROM nb_train({rows.format(name)})")


@pytest.mark.parametrize("ids", ["i % 1500", "i // 40"])
def test_an_identifier_that_repeats_is_ignored_past_a_thousand_values(db, ids):
    db.table("t", f"SELECT {ids} AS user_id, i % 900 AS shop_id, i % 2 AS y FROM range(60000) r(i)")
    db.train("'t', 'y'")
    assert db.rows("SELECT kind, n FROM nb_features('m')") == [
        ("ignored", None),
        ("categorical", 60000),
    ]


@pytest.mark.parametrize(
    ("cell", "kind"),
    [
        ("i", "ignored"),
        ("i - 1", "ignored"),
        ("'D' || i", "ignored"),
        ("format('p{:02}', i)", "ignored"),
        ("2 * i", "numeric"),
        ("if(i = 3, 'E', 'D') || i", "categorical"),
    ],
)
def test_only_the_first_column_numbers_a_small_table(shared_db, cell, kind):
    shared_db.table("t", f"SELECT {cell} AS first, i AS dose, i % 2 AS y FROM range(1, 15) r(i)")
    shared_db.train("'t', 'y'")
    assert kinds(shared_db) == [("first", kind), ("dose", "numeric")]


def test_an_identifier_of_over_a_hundred_values_may_repeat_a_few_times(db):
    cells = "i % 600 AS customer_id, i % 600 AS customer_key, i % 120 AS shop_id, i % 600 AS visits"
    db.table("t", f"SELECT {cells}, i % 2 AS y FROM range(3600) r(i)")
    db.train("'t', 'y'")
    assert [kind for _, kind in kinds(db)] == ["ignored", "ignored", "categorical", "numeric"]


def test_with_no_headings_only_the_first_column_is_row_labels(db):
    db.table("t", "SELECT 3 * i AS column0, 7 * i AS column1, i % 2 AS column2 FROM range(30) r(i)")
    db.train("'t', 'column2'")
    assert kinds(db) == [("column0", "ignored"), ("column1", "numeric")]
    assert nbsql.train("t", "column2", con=db.con).features.kind.tolist() == ["ignored", "numeric"]


def test_amounts_that_are_text_count_as_their_numbers(db):
    db.values("t", "x, y", "('1.5', 'A'), (' 2.5', 'A'), (' ', 'A'), ('5', 'B'), ('9', 'B')")
    db.train("'t', 'y'")
    assert db.rows("SELECT n, mean, variance FROM nb_gaussians('m')") == [(2, 2, 0.5), (2, 7, 8)]


def test_an_update_leaves_a_key_whose_name_runs_together_ignored():
    rows = pd.DataFrame({"LEADID": range(7301, 7341), "k": list("uv") * 20, "y": list("aabb") * 10})
    model = nbsql.train(rows, "y").update(rows[:3].assign(LEADID=[9000, 9001, 9007]))
    assert model.features.kind.tolist() == ["ignored", "categorical"]


def test_an_ignored_column_of_short_strings_says_what_would_read_it(db):
    cells = "'shop number ' || i AS shop, 'A' || i * 7 AS ticket, i % 3 AS x"
    db.table("t", f"SELECT {cells}, i % 2 AS y FROM range(40) r(i)")
    db.train("'t', 'y'")
    notes = dict(db.rows("SELECT feature, note FROM nb_features('m')"))
    assert "--text or --tune" in notes["shop"]
    assert "--text" not in notes["ticket"]


def test_a_model_with_no_features_is_an_error_that_says_why(db):
    db.table("t", "SELECT 'shop number ' || i AS shop, i % 2 AS y FROM range(40) r(i)")
    why = "'shop' is ignored .mostly distinct.*--text or --tune"
    assert re.search(why, db.refusal("FROM nb_train('t', 'y')"))
    with pytest.raises(nbsql.NbsqlError, match=why):
        nbsql.train("t", "y", con=db.con)
    assert "no column besides" in db.refusal("FROM nb_train('SELECT y FROM t', 'y')")
    assert nbsql.train("t", "y", con=db.con, features=[]).priors.n.tolist() == [20, 20]
