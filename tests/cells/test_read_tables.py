"""The unit that `nbsql.read` finds holds in the queries and views that read its table."""

import duckdb
import pytest

import nbsql

REFUSAL = "'len' is in cm, but training had mm"


@pytest.fixture(scope="module")
def con(tmp_path_factory):
    folder, con = tmp_path_factory.mktemp("lengths"), nbsql.connect()
    rows = "".join(f"{10 + at + 40 * (at % 2)} mm,{'ab'[at % 2]}\n" for at in range(30))
    (folder / "old.csv").write_text(f"len,y\n{rows}")
    (folder / "new.csv").write_text("len,y\n6.1 cm,b\n7.2 cm,b\n1.5 cm,a\n2.2 cm,a\n")
    for name in ("old", "new"):
        nbsql.read(folder / f"{name}.csv", con=con, name=name)
    con.execute("CREATE TABLE m AS FROM nb_train('FROM old WHERE len > 10', 'y')").complete()
    con.execute("CREATE TABLE in_cm AS FROM nb_train('new', 'y')").complete()
    con.execute(
        "CREATE VIEW inner_view AS FROM new; CREATE VIEW seen AS FROM inner_view"
    ).complete()
    con.execute("CREATE VIEW old_view AS FROM old; CREATE TABLE copied AS FROM old").complete()
    return con


@pytest.mark.parametrize(
    "query",
    [
        "SELECT nb_predict('m', r) FROM new r",
        "FROM nb_score('m', 'FROM new WHERE len > 0')",
        "FROM nb_score('m', 'seen')",
        "SELECT accuracy, (SELECT count(*) FROM old) FROM nb_evaluate('m', 'new')",
        "WITH latest AS (FROM seen) FROM nb_check('m', 'latest')",
        "WITH fresh AS (FROM nb_train('old', 'y')) SELECT nb_predict('fresh', r) FROM new r",
    ],
)
def test_another_unit_is_refused_in_sql(con, query):
    with pytest.raises(duckdb.Error, match=REFUSAL):
        con.sql(query).fetchall()


def test_another_unit_is_refused_in_python(con):
    model = nbsql.load("m", con=con)
    with pytest.raises(nbsql.NbsqlError, match=REFUSAL):
        model.predict(con.table("new").filter("len > 0"))
    for rows in ("seen", "SELECT len FROM seen"):
        with pytest.raises(nbsql.NbsqlError, match="but training had mm"):
            model.predict(rows, con=con)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT predicted FROM nb_score('m', 'SELECT len * 10 AS len FROM new') LIMIT 1",
        "SELECT nb_predict('m', old) FROM old WHERE len = 61",
        "SELECT nb_predict('m', {len: 61})",
        "SELECT nb_predict('m', r) FROM old_view r WHERE len = 61",
        "SELECT predicted FROM nb_score('m', 'copied') WHERE len = 61",
        "SELECT nb_predict('m', r) FROM old r WHERE len = 61"
        " INTERSECT SELECT nb_predict('in_cm', r) FROM new r WHERE len = 6.1",
    ],
)
def test_converted_numbers_and_those_of_another_table_are_scored(con, query):
    assert con.sql(query).fetchall() == [("b",)]


def test_a_model_takes_no_unit_from_a_table_that_it_was_not_trained_on(con):
    model = nbsql.train("copied", "y", con=con)
    assert model.predict("copied", con=con).predicted[1] == "b"
    query = "FROM nb_train('copied', 'y') WHERE section = 'reading' AND contains(detail, 'unit')"
    assert con.sql(query).fetchall() == []


def test_nb_score_checks_its_own_source_whatever_else_the_query_reads(con):
    with pytest.raises(duckdb.Error, match="cm"):
        con.execute(
            "SELECT predicted FROM nb_score('m', 'new'), (SELECT count(*) FROM old)"
        ).fetchall()
