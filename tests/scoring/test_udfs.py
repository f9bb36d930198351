"""The scoring functions work wherever an expression does, and never with a stale model."""

from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import nbsql
from nbsql.database.udfs.scoring import MODELS, RECENT_MODELS

LONG = "nb_predict('m', {length: 9})"
SWAPPED = "SELECT 9 - length AS length, species FROM reptiles"


def test_in_where_group_by_join_and_update(db):
    db.train("'weather', 'play'")
    db.table("days", "FROM weather")
    db.rows("UPDATE days d SET play = nb_predict('m', d)")
    grouped = db.rows(
        "SELECT nb_predict('m', w) AS p, count(*) FROM weather w GROUP BY p ORDER BY p"
    )
    assert grouped == db.rows("SELECT play, count(*) FROM days GROUP BY play ORDER BY play")
    joined = "count(*) FROM weather w JOIN nb_priors('m') p ON p.class = nb_predict('m', w)"
    assert db.one(joined) == 14


def test_a_model_replaced_in_an_open_transaction_is_the_one_used(db):
    db.train("'reptiles', 'species'")
    db.table("swapped", SWAPPED)
    assert db.one(LONG) == "crocodile"
    db.con.begin()
    db.train("'swapped', 'species'")
    assert db.one(LONG) == "alligator"
    db.con.rollback()
    assert db.one(LONG) == "crocodile"


def test_a_prepared_statement_sees_a_changed_model(db):
    db.train("'reptiles', 'species'")
    db.rows("PREPARE guess AS SELECT nb_predict('m', {length: $1::DOUBLE})")
    assert db.rows("EXECUTE guess(9)") == [("crocodile",)]
    db.rows("UPDATE m SET mean = 9 - mean")
    assert db.rows("EXECUTE guess(9)") == [("alligator",)]
    assert db.con.execute("SELECT nb_predict(?, {length: ?})", ["m", 0]).fetchall() == [
        ("crocodile",)
    ]


def test_a_read_only_database_is_left_as_it_was(tmp_path):
    path = tmp_path / "zoo.duckdb"
    with nbsql.connect(path) as con:
        con.execute("CREATE TABLE t AS SELECT i * 2 AS length, i > 4 AS y FROM range(9) r(i)")
        con.execute("CREATE TABLE m AS FROM nb_train('t', 'y')")
    with nbsql.connect(path, read_only=True) as con:
        assert con.sql("SELECT nb_predict('m', {length: 16})").fetchall() == [(True,)]
    with duckdb.connect(path) as stock:
        assert not stock.sql("FROM duckdb_functions() WHERE function_name ^@ 'nb_'").fetchall()


def test_registering_can_be_repeated_and_outlives_the_first_cursor():
    con = duckdb.connect()
    nbsql.register(con.cursor()).close()
    nbsql.register(nbsql.register(con))
    assert con.sql("SELECT nb_normalize([1, 3])").fetchall() == [(pytest.approx([0.25, 0.75]),)]


def test_registering_survives_a_rollback():
    con = duckdb.connect()
    con.begin()
    nbsql.register(con).rollback()
    assert nbsql.register(con).sql("SELECT nb_normalize([2])").fetchall() == [([1],)]


def test_threads_each_score_with_their_own_model(db):
    def work(shift):
        cursor = nbsql.register(db.con.cursor())
        rows = f"SELECT i % 50 AS x, (i % 50 // 25 + {shift}) AS y FROM range(20000) r(i)"
        cursor.execute(f"CREATE TEMP TABLE t AS {rows}")
        cursor.execute("CREATE TEMP TABLE m AS FROM nb_train('t', 'y')")
        return cursor.sql("SELECT count(*) FROM t WHERE nb_predict('m', t) = y").fetchall()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [[(20000,)]] * 4


def test_one_query_may_use_more_models_than_the_cache_keeps(db):
    db.train("'weather', 'play'")
    alphas = range(RECENT_MODELS + 3)
    for alpha in alphas:
        db.table(f"m{alpha}", f"FROM nb_adjust('m', alpha := {alpha})")
    calls = [
        f"nb_probability('m{n}', {{outlook: 'Sunny'}}, 'Yes', partial := true)" for n in alphas
    ]
    products = [(9 * (2 + n) / (9 + 3 * n), 5 * (3 + n) / (5 + 3 * n)) for n in alphas]
    assert db.one(f"[{', '.join(calls)}]") == pytest.approx(
        [yes / (yes + no) for yes, no in products]
    )
    held = len(MODELS)
    db.one(calls[-1])
    assert len(MODELS) <= held - 3


def test_a_thousand_classes_and_many_batches(db):
    db.table("t", "SELECT 'v' || i % 1000 AS v, i % 1000 AS y FROM range(5000) r(i)")
    db.train("'t', 'y'")
    assert db.one("count(*) FROM t WHERE nb_predict('m', t) = y") == 5000


def test_other_columns_of_the_row_are_not_touched(db):
    db.train("'reptiles', 'species'")
    row = "{length: 9, due: 'infinity'::DATE, parts: [MAP {1: 2}], wait: INTERVAL 3 MONTH}"
    assert db.one(f"nb_predict('m', {row})") == "crocodile"


def test_a_null_row_is_all_missing(db):
    db.train("'weather', 'play'")
    row = "NULL::STRUCT(outlook VARCHAR)"
    assert db.one(f"nb_probability('m', {row}, 'Yes', partial := true)") == pytest.approx(9 / 14)


@pytest.mark.parametrize(
    ("call", "answer"),
    [
        ("nb_gaussian_pdf(NULL, 0, 1)", None),
        ("nb_gaussian_pdf(1e300, 0, 1)", 0),
        ("nb_normalize([0, 0])", None),
        ("nb_normalize(NULL)", None),
        ("nb_normalize([1, NULL])", None),
        ("nb_normalize([1e308, 1e308])", [0.5, 0.5]),
    ],
)
def test_the_two_steps_never_give_nan(shared_db, call, answer):
    assert shared_db.one(call) == answer


def test_strings_that_duckdb_hashes_alike_stay_apart(db):
    texts = "SELECT 'abcdefg' || chr(a::INT) || 'abcdefg' || chr(b::INT) AS v"
    texts += " FROM range(97, 123) x(a), range(97, 123) y(b)"
    first, second, *_ = db.one(
        f"list(v) FROM ({texts}) GROUP BY hash(v) ORDER BY -count(*) LIMIT 1"
    )
    for role in ["categorical", "text"]:
        for seen, answer in [(first, "B"), (second, "A")]:
            db.values("t", "v, y", f"('other', 'A'), ('{seen}', 'B')")
            db.train(f"'t', 'y', {role} := ['v']")
            assert db.one(f"nb_predict('m', {{v: '{first}'}})") == answer


def test_a_model_may_lie_in_a_folder_named_like_a_partition(db, tmp_path):
    (path := tmp_path / "n=1" / "m.parquet").parent.mkdir()
    nbsql.train({"k": ["u", "u", "u", "v"], "y": ["a", "a", "a", "b"]}, "y").save(path)
    assert db.one(f"nb_probability('{path}', {{k: 'u'}}, 'a')") == pytest.approx(36 / 41)


def test_registering_and_predicting_change_no_setting_and_leave_no_function(tmp_path):
    con, model = duckdb.connect(), nbsql.train({"k": ["u", "v"], "y": ["a", "b"]}, "y")
    settings = "SELECT name, value FROM duckdb_settings()"
    before = con.sql(settings).fetchall()
    nbsql.register(con).execute("CREATE TABLE t AS SELECT 'u' AS k").complete()
    model.predict_to("t", tmp_path / "out.csv", con=con)
    assert con.sql(settings).fetchall() == before
    assert not con.sql("FROM duckdb_functions() WHERE function_name ^@ 'nbsql'").fetchall()


@pytest.mark.parametrize(
    "setting",
    [
        "arrow_large_buffer_size = true",
        "arrow_lossless_conversion = true",
        "arrow_output_version = '1.5'; SET produce_arrow_string_view = true",
        "default_collation = 'nocase.noaccent'",
        "default_order = 'desc'",
    ],
)
def test_answers_do_not_depend_on_the_connections_settings(db, setting):
    db.table("t", "SELECT *, outlook || ' and a long sentence' AS note FROM weather_numeric")
    db.train("'t', 'play', text := ['note']")
    query = "SELECT *, nb_explain('m', s) FROM nb_score('m', 't', 2) s"
    expected = db.rows(query)
    db.rows(f"SET {setting}")
    assert db.rows(query) == expected


def test_models_that_a_collation_takes_for_one_stay_apart(db):
    db.rows("SET default_collation = 'nocase'")
    for first, second in [("Go", "Stop"), ("GO", "STOP")]:
        db.values("t", "v, y", f"('u', '{first}'), ('w', '{second}')")
        db.train("'t', 'y'")
        assert db.one("nb_predict('m', {v: 'u'})") == first
