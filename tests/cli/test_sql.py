from pathlib import Path

import duckdb
import pytest

import nbsql
from nbsql.api.reading import read


def test_several_statements_print_only_their_rows(run):
    script = """CREATE TABLE m AS FROM nb_train('weather.csv', 'outlook');
        SELECT count(*) AS classes FROM nb_priors('m');
        SELECT 'a;b' AS text, '+1 2' AS phone; -- end"""
    assert run("sql", stdin=script).out == "classes\n3\ntext,phone\na;b,+1 2\n"


def test_a_terminal_gets_a_bounded_table_with_every_column(run):
    columns = [f"column_number_{i}" for i in range(12)]
    query = f"SELECT {', '.join(f'range AS {c}' for c in columns)} FROM range(1_000_000_000_000)"
    result = run(f"sql '{query}' --limit 3", terminal=True)
    assert set(columns) <= set(result.out.split())
    assert "The first 3 rows" in result.out
    assert max(map(len, result.out.splitlines())) <= 80


def test_the_first_error_stops_the_script(attempt):
    result = attempt("sql 'SELECT 1 AS a; FROM nowhere; SELECT 2'")
    assert (result.status, result.out) == (1, "a\n1\n")
    assert len(result.err.splitlines()) == 1


def test_a_write_is_kept(run, shop):
    assert run("sql 'DELETE FROM weather WHERE windy' --db shop.duckdb").out == ""
    assert run("sql 'SELECT count(*) AS n FROM weather' --db shop.duckdb").out == "n\n8\n"


def test_only_a_script_that_creates_something_creates_the_database(run, refused):
    for query in ["SELECT 1", "DELETE FROM weather", "CREATE TABLE t AS FROM weather"]:
        refused(f"sql '{query}' --db typo.duckdb")
    assert "Created" in run("sql 'CREATE TABLE t (a INT)' --db new.duckdb").err
    assert Path("new.duckdb").exists()


@pytest.mark.parametrize(
    "line",
    [
        "sql 'FROM days'",
        "show play_model",
        "predict play_model days",
        "explain play_model days",
        "export play_model a.xlsx --evidence days",
        "evaluate play_model weather",
        "compile play_model days",
        "train weather -t play",
        "update play_model weather -o new.parquet",
    ],
)
def test_reading_shares_the_database_and_never_creates_one(run, refused, shop, line):
    assert "no database typo.duckdb" in refused(f"{line} --db typo.duckdb")
    with duckdb.connect(shop, read_only=True):
        run(f"{line} --db {shop}")


LOANS = """Loans

Income;Member;Code;Repaid
52.000,50 €;x;1K;yes
61.500 €;x;2K;yes
2.300 €;;1K;no
N/A;;2K;no
"""


def test_files_are_tables(run):
    Path("loans.csv").write_text(LOANS)
    query = "SELECT max(Income) AS most, min(Code) AS code, (SELECT count(*) FROM w) AS days FROM l"
    result = run(f"sql '{query}' --table l=loans.csv --table w=weather.csv --categorical code")
    assert result.out == "most,code,days\n61500.0,1K,14\n"
    assert "l: Took row 3" in result.err


def test_a_file_trains_in_sql_as_it_does_in_python(con):
    Path("loans.csv").write_text(LOANS)
    assert len(read("loans.csv", con=con, name="loans")) == len(read("loans.csv")) == 4
    nbsql.train("loans.csv", "Repaid").save("m", con=con)
    learnt = "FROM {} ORDER BY ALL".format
    from_file = con.sql(learnt("m")).fetchall()
    assert con.sql(learnt("nb_train('loans', 'Repaid')")).fetchall() == from_file
    con.execute("CREATE TABLE in_sql AS FROM nb_train('loans', 'Repaid')")
    raw = {"Income": "58.000 €", "Member": "", "Code": "1K"}
    assert nbsql.load("in_sql", con=con).predict(raw).equals(nbsql.load("m", con=con).predict(raw))


def test_python_keeps_the_readings_of_a_table_that_was_read(con):
    Path("loans.csv").write_text(LOANS)
    expected = nbsql.train("loans.csv", "Repaid").tables.formats
    assert nbsql.train(read("loans.csv"), "Repaid").tables.formats == expected
    read("loans.csv", con=con, name="loans")
    assert nbsql.train("loans", "Repaid", con=con).tables.formats == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--table weather.csv", "NAME=FILE"),
        ("--table t=nowhere", "Cannot read nowhere"),
        ("--table t=day.csv --table T=day.csv", "already exists"),
        ("--table t=day.csv --header-row 9", "Row 9"),
    ],
)
def test_a_bad_table_is_refused(refused, options, cause):
    assert cause in refused(f"sql 'SELECT 1' {options}")


def test_piped_rows_wait_in_bounded_memory(run):
    script = "SELECT current_setting('operator_memory_limit') AS bound"
    assert run("sql", stdin=script).out == "bound\n953.6 MiB\n"


def test_the_last_querys_rows_go_to_a_new_file(run, refused):
    assert run("""sql "SELECT 1 AS a; SELECT 'Тверь' AS b" -o out.csv""").rows == [{"a": "1"}]
    assert Path("out.csv").read_text(encoding="utf-8-sig").split() == ["b", "Тверь"]
    assert "exists" in refused("sql 'SELECT 2' -o out.csv")
    assert "end the SQL with a query" in refused("sql 'CREATE TABLE t (a INT)' -o other.csv")


def test_the_macros_go_to_a_file_or_to_a_database_of_duckdb_1(run):
    run("macros -o nbsql.sql")
    with duckdb.connect() as con:
        con.execute(Path("nbsql.sql").read_text(encoding="utf-8")).complete()
        assert con.sql("SELECT nb_tokens('A b')").fetchall() == [(["a", "b"],)]
        con.execute("ATTACH 'old.duckdb' (STORAGE_VERSION 'v1.0.0')").complete()
    run("macros --db old.duckdb")
    with duckdb.connect("old.duckdb") as con:
        assert con.sql("SELECT nb_tokens('A b')").fetchall() == [(["a", "b"],)]
