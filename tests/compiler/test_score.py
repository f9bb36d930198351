"""nb_score gives the same rows and errors whether it runs compiled or by the UDF."""

import gc
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import nbsql
from nbsql.database.udfs import compiling
from nbsql.scoring.scorer import Scorer

ROWS = """
SELECT i AS id, ['red', ' RED', 'blue', '?', NULL][i % 5 + 1] AS colour, i % 3 AS grade,
  i % 7 > 2 AS flag, nullif(i * 7 % 31, 3) / 4 + i % 2 AS x, (i % 11)::INT AS visits,
  DATE '2024-01-01' + (i % 90)::INT AS day, 'v' || i * i % 97 AS shop,
  i % 2 + (i % 9 = 0)::INT AS y
FROM range(6000) r(i)
"""
TRAIN = """'t', 'y', exclude := ['id'], categorical := ['grade'], poisson := ['visits'],
  dates := ['day']"""


@pytest.fixture(autouse=True)
def by_udf(monkeypatch):
    """Makes every source large enough to compile, and lists the size of each batch of the UDF."""
    monkeypatch.setattr(compiling, "FEWEST_ROWS", 0)
    batches, predict = [], Scorer.predict

    def counted(self, encoded):
        batches.append(encoded.size)
        return predict(self, encoded)

    monkeypatch.setattr(Scorer, "predict", counted)
    return batches


@pytest.fixture
def shop(shared_db):
    shared_db.table("t", ROWS)
    shared_db.train(TRAIN)
    return shared_db


def assert_same_as_udf(db, query):
    """The query gives the same when `{}` is the model `m`, and a CTE that only the UDF sees."""
    found = db.con.sql(query.format("'m'"))
    expected = db.con.sql("WITH hidden AS (FROM m) FROM (" + query.format("'hidden'") + ")")
    assert (found.columns, found.types) == (expected.columns, expected.types)
    for row, same in zip(found.fetchall(), expected.fetchall(), strict=True):
        assert row[:-2] == same[:-2]
        assert row[-2] == pytest.approx(same[-2], abs=1e-11)
        assert row[-1] == pytest.approx(same[-1], abs=1e-11)


@pytest.mark.parametrize(
    "adjustment",
    ["alpha := 0", "min_confidence := 0.7, costs := [{actual: 0, predicted: 1, cost: 3}]"],
)
def test_compiled_rows_are_those_of_the_udf_in_the_same_order(shop, by_udf, adjustment):
    shop.table("m", f"FROM nb_adjust('m', {adjustment})")
    shop.table("new", "SELECT * REPLACE (if(id % 4, shop, upper(shop) || id % 3) AS shop) FROM t")
    assert len(shop.rows("FROM nb_score('m', 'new')")) == 6000
    assert by_udf == []
    assert_same_as_udf(shop, "FROM nb_score({}, 'new')")
    assert_same_as_udf(shop, "FROM nb_score({}, 'new') WHERE id < 40 AND grade = 1 AND flag")


def test_two_classes_with_a_threshold(shop, by_udf):
    shop.table("t", "FROM t WHERE y < 2")
    shop.train(f"{TRAIN}, binned := ['x']")
    shop.table("m", "FROM nb_adjust('m', threshold := 0.4, min_confidence := 0.55)")
    shop.rows("FROM nb_score('m', 'FROM t WHERE id > 9')")
    assert by_udf == []
    assert_same_as_udf(shop, "FROM nb_score({}, 't')")


def test_a_tuned_model_in_another_schema(db, by_udf, tuned):
    db.rows("CREATE SCHEMA sales")
    db.rows("USE sales")
    tuned.adjust(powers={"region": 0}).save("m", con=db.con)
    numbers = "18 + i AS age, 9e0 * i AS spend, i / 400 AS discount, nullif(i % 9, 4) AS visits"
    labels = "'north' AS region, 'plus' AS plan, if(i % 3, 'web', NULL) AS channel, 'here' country"
    joined = "TIMESTAMP '2024-01-01' + to_hours(101 * i) AS joined"
    db.table("t", f"SELECT {numbers}, {labels}, {joined} FROM range(8, 80) r(i)")
    db.rows("FROM nb_score('m', 't')")
    assert by_udf == []
    assert_same_as_udf(db, "FROM nb_score({}, 't')")


@pytest.mark.parametrize("collation", ["", "NOCASE"])
def test_a_category_with_many_values_keeps_the_order_of_rows(shop, by_udf, collation):
    shop.table("t", "SELECT * REPLACE ('V' || id % 500 AS shop) FROM t")
    shop.train(TRAIN)
    odd = "['V', ' v', 'new', NULL][id % 4 + 1] || id % 601"
    shop.table("new", f"SELECT * REPLACE ({odd} AS shop) FROM t")
    shop.rows(f"SET default_collation = '{collation}'")
    try:
        shop.rows("FROM nb_score('m', 'new')")
        assert by_udf == []
        assert_same_as_udf(shop, "FROM nb_score({}, 'new')")
    finally:
        shop.rows("RESET default_collation")


def test_only_the_doubtful_rows_go_to_the_udf(shop, by_udf):
    shop.table("new", "SELECT * REPLACE (if(id = 77, 'nan'::DOUBLE, x) AS x) FROM t")
    shop.rows("FROM nb_score('m', 'new')")
    assert by_udf == [1]
    assert_same_as_udf(shop, "SELECT * EXCLUDE (x) FROM nb_score({}, 'new')")


@pytest.mark.parametrize(
    "columns",
    [
        "* REPLACE (if(id = 77, 'inf'::DOUBLE, x) AS x)",
        "* REPLACE (visits - 1 AS visits)",
        "* REPLACE (grade AS colour)",
        "* REPLACE ('warm' AS x)",
        "* EXCLUDE (x)",
        "*, 1 AS Confidence",
    ],
)
def test_errors_are_those_of_the_udf(shop, columns):
    shop.table("new", f"SELECT {columns} FROM t LIMIT 100")
    expected = shop.refusal("WITH hidden AS (FROM m) FROM nb_score('hidden', 'new')")
    assert shop.refusal("FROM nb_score('m', 'new')") == expected
    hiding = f"WITH t AS (SELECT {columns} FROM main.t LIMIT 100)"
    assert shop.refusal(f"{hiding} FROM nb_score('m', 't')") == expected


def test_a_cte_may_hide_the_source(shop):
    hiding = "WITH t AS (SELECT x || ' ' AS x, 'new' AS note FROM main.t)"
    assert_same_as_udf(shop, f"{hiding} FROM nb_score({{}}, 't', partial := true)")


def test_a_replaced_model_is_never_used(shop):
    classes = "SELECT DISTINCT predicted FROM nb_score('m', 't')"
    sure = "FROM nb_adjust('main.m', priors := MAP {0: 0, 1: 0, 2: 1})"
    shop.rows(f"PREPARE classes AS {classes}")
    before = sorted(shop.rows(classes))
    assert len(before) > 1
    assert shop.rows(f"WITH m AS ({sure}) {classes}") == [(2,)]
    shop.con.begin()
    shop.table("m", sure)
    assert shop.rows(classes) == shop.rows("EXECUTE classes") == [(2,)]
    shop.con.rollback()
    assert sorted(shop.rows("EXECUTE classes")) == before


def test_a_source_that_only_the_transaction_sees_does_not_abort_it(shop):
    shop.con.begin()
    shop.table("draft", "FROM t LIMIT 5")
    assert shop.one("count(predicted) FROM nb_score('m', 'draft')") == 5
    shop.con.rollback()


def test_reasons_are_for_the_class_that_is_asked_for(shop):
    asked = "nb_reasons('m', r, 2, class := 2) AS expected FROM t r LIMIT 50"
    shop.table("new", f"SELECT *, {asked}")
    assert shop.one("bool_and(reasons = expected) FROM nb_score('m', 'new', 2, class := 2)")


def test_several_threads_cursors(shop, by_udf):
    def work(remainder):
        with nbsql.register(shop.con.cursor()) as cursor:
            scored = f"nb_score('m', 'FROM t WHERE id % 3 = {remainder}')"
            return cursor.execute(f"SELECT id, predicted FROM {scored}").fetchall()

    with ThreadPoolExecutor(3) as pool:
        found = sorted(row for rows in pool.map(work, range(3)) for row in rows)
    assert by_udf == []
    assert found == shop.rows("SELECT id, nb_predict('m', t) FROM t")


@pytest.mark.parametrize("closed", [True, False])
def test_a_read_only_database_is_released_afterwards(tmp_path, by_udf, closed):
    with nbsql.connect(path := tmp_path / "shop.duckdb") as con:
        con.execute(
            f"CREATE TABLE t AS {ROWS}; CREATE TABLE m AS FROM nb_train({TRAIN})"
        ).complete()
    con = nbsql.connect(path, read_only=True)
    assert con.execute("SELECT count(predicted) FROM nb_score('m', 't')").fetchall() == [(6000,)]
    assert by_udf == []
    if closed:
        con.close()
    del con
    gc.collect()
    with duckdb.connect(path) as writer:
        writer.execute("DROP TABLE m").complete()
