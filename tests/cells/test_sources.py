"""The forms in which a caller may give rows."""

import numpy as np
import pandas as pd
import pytest

import nbsql
from nbsql.api.data import Data

ROWS = pd.DataFrame({"k": list("uuv"), "x": [1.5, 2.5, 9], "y": list("aab")})


def opened(rows, con=None):
    with Data(rows, con).open({}) as (work, table):
        return work.sql(f"FROM {table.name}").fetchall()


@pytest.mark.parametrize("row", [ROWS.iloc[2], ROWS.iloc[2].to_dict(), [ROWS.iloc[2].to_dict()]])
def test_one_row(row):
    assert opened(row) == [("v", 9, "b")]


def test_a_dict_of_columns_of_any_kind():
    assert opened({"k": ("u", "v"), "x": np.array([1, 2])}) == [("u", 1), ("v", 2)]
    with pytest.raises(nbsql.NbsqlError, match=r"Cannot read the dict.*same length"):
        opened({"k": ["u"], "x": [1, 2]})


@pytest.mark.parametrize(
    "query",
    ["SELECT * FROM t WHERE x > 5;", " from t where x > 5", f"FROM t WHERE x > 5 -- {'.' * 300}"],
)
def test_a_query(con, query):
    con.register("t", ROWS)
    assert opened(query, con) == [("v", 9, "b")]


def test_a_query_needs_a_connection_and_may_only_read(con):
    with pytest.raises(nbsql.NbsqlError, match="con="):
        opened("SELECT * FROM t")
    con.execute("CREATE TABLE t AS SELECT 1 AS x").complete()
    with pytest.raises(nbsql.NbsqlError, match="one SELECT"):
        opened("FROM t; DROP TABLE t", con)
    assert opened("t", con) == [(1,)]


def test_predictions_do_not_replace_the_file_that_a_query_reads(con, tmp_path):
    ROWS.to_parquet(path := tmp_path / "rows.parquet")
    with pytest.raises(nbsql.NbsqlError):
        nbsql.train(ROWS, "y").predict_to(f"SELECT k, x FROM '{path}'", path, con=con)
    assert list(pd.read_parquet(path)) == list(ROWS)
