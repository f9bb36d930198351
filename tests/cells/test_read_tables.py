"""The unit that `nbsql.read` finds holds wherever its numbers go on that connection."""

import duckdb
import pytest

import nbsql

REFUSAL = "'len' is in cm, but training had mm"


@pytest.fixture(scope="module")
def con(tmp_path_factory):
    folder, con = tmp_path_factory.mktemp("lengths"), nbsql.connect()
    rows = "".join(f"{10 + at + 40 * (at % 2)} mm,{'ab'[at % 2]}\n" for at in range(30))
    (folder / "old.csv").write_text(f"len,y\n{rows}")
    (folder / "new.csv").write_text("len\n6.1 cm\n7.2 cm\n")
    for name in ("old", "new"):
        nbsql.read(folder / f"{name}.csv", con=con, name=name)
    con.execute("CREATE TABLE m AS FROM nb_train('FROM old WHERE len > 10', 'y')").complete()
    con.execute("CREATE VIEW seen AS FROM new; CREATE TABLE copied AS FROM new").complete()
    return con


@pytest.mark.parametrize(
    "query",
    [
        "SELECT nb_predict('m', r) FROM new r",
        "FROM nb_score('m', 'FROM new WHERE len > 0')",
        "FROM nb_score('m', 'seen')",
        "FROM nb_check('m', 'copied')",
    ],
)
def test_another_unit_is_refused_in_sql(con, query):
    with pytest.raises(duckdb.Error, match=REFUSAL):
        con.sql(query).fetchall()


def test_another_unit_is_refused_in_python(con):
    model = nbsql.load("m", con=con)
    with pytest.raises(nbsql.NbsqlError, match=REFUSAL):
        model.predict(con.table("new").filter("len > 0"))
    for rows in ("seen", "SELECT len FROM copied"):
        with pytest.raises(nbsql.NbsqlError, match="but training had mm"):
            model.predict(rows, con=con)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT predicted FROM nb_score('m', 'SELECT len * 10 AS len FROM new') LIMIT 1",
        "SELECT nb_predict('m', old) FROM old WHERE len = 61",
        "SELECT nb_predict('m', {len: 61})",
    ],
)
def test_converted_numbers_and_those_of_another_table_are_scored(con, query):
    assert con.sql(query).fetchall() == [("b",)]
