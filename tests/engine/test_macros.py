"""Creating the macros: all of them for a client, or those that a private query calls."""

import subprocess
import sys

import duckdb
import pytest

from nbsql.database.connection import workspace
from nbsql.engine import macros


def test_the_script_stops_at_its_first_statement_on_duckdb_1():
    con = duckdb.connect()
    con.execute("CREATE TEMP MACRO version() AS 'v1.4.5'").complete()
    with pytest.raises(duckdb.Error, match=r"needs DuckDB 2 or later, and this is v1\.4\.5"):
        con.execute(macros.script()).complete()
    assert not con.sql("FROM duckdb_functions() WHERE function_name ^@ '_nb_'").fetchall()


def test_a_private_cursor_can_train_and_score():
    rows = "WITH t AS (FROM (VALUES ('u', 1), ('v', 2)) v(k, y)), m AS (FROM nb_train('t', 'y'))"
    for _ in range(2):
        with workspace() as con:
            scored = con.sql(f"{rows} SELECT predicted FROM nb_score('m', 't')")
            assert scored.fetchall() == [(1,), (2,)]


def test_predicting_a_file_creates_no_macro_for_training_and_imports_no_pandas(tmp_path):
    (tmp_path / "t.csv").write_text("k,x,y\nu,1.5,a\nu,2,a\nv,7,b\nv,9,b\n")
    train = [sys.executable, "-m", "nbsql", "train", "t.csv", "-t", "y", "-o", "m.parquet"]
    subprocess.run(train, cwd=tmp_path, check=True, capture_output=True)
    program = """
import sys, nbsql
from nbsql.database.connection import workspace
nbsql.load("m.parquet").predict_to("t.csv", "out.csv", reasons=1)
with workspace() as con:
    names = {name for name, in con.sql("SELECT function_name FROM duckdb_functions()").fetchall()}
print("_nb_key" in names, "nb_train" in names, "pandas" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.stdout.split() == [b"True", b"False", b"False"], done.stderr
