"""`nbsql compile` writes its query to a file, for the types of the database's table."""

import duckdb

import nbsql
from nbsql.cli import main


def test_the_query_is_written_in_utf8_for_the_known_types(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with nbsql.connect("shop.duckdb") as con:
        rows = "SELECT i AS size, if(i > 4, 'groß', '小') AS y FROM range(9) r(i)"
        con.execute(
            f"CREATE TABLE t AS {rows}; CREATE TABLE m AS FROM nb_train('t', 'y')"
        ).complete()
    assert main(["compile", "m", "t", "--db", "shop.duckdb", "-o", "score.sql"]) == 0
    query = (tmp_path / "score.sql").read_bytes().decode("utf-8")
    assert "regexp" not in query
    with duckdb.connect("shop.duckdb") as stock:
        assert stock.sql(query).select("predicted").fetchall()[::8] == [("小",), ("groß",)]
