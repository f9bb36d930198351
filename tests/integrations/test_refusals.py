"""What PostgreSQL and Spark cannot do exactly is refused while compiling."""

import pytest

import nbsql


@pytest.mark.parametrize(
    ("dialect", "cells", "message"),
    [
        ("postgres", f"'u' AS \"{'é' * 32}\", y", "PostgreSQL cannot have the name 'éé"),
        ("postgres", "y AS x, repeat(y, 62) AS y", "cannot have the name 'p_aaa"),
        ("postgres", "'u' || chr(0) AS x, y", "the NUL character in 'u"),
        ("postgres", "y AS x, [y] AS y", "classes of type VARCHAR"),
        ("spark", "'u' AS \"${x}\", y", "Spark cannot have the name '.{x}'"),
        ("spark", "y AS x, ascii(y)::HUGEINT AS y", "classes of type HUGEINT"),
    ],
)
def test_refused_by_name(con, dialect, cells, message):
    con.execute(f"CREATE TABLE t AS SELECT {cells} FROM (VALUES ('a'), ('b')) v(y)").complete()
    con.execute("CREATE TABLE m AS FROM nb_train('t', 'y')").complete()
    with pytest.raises(nbsql.NbsqlError, match=message):
        nbsql.load("m", con=con).compile("t", dialect)
