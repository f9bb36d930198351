"""`macros` and `compile`, as seen from a process that never imports nbsql."""

import json
import shutil
import subprocess
import sys
import sysconfig

import pytest

CLIENT = """
import duckdb, json, sys
rows = duckdb.connect(sys.argv[1]).execute(sys.stdin.read()).fetchall()
assert "nbsql" not in sys.modules
print(json.dumps(rows))
"""
TRAIN = "CREATE TABLE m AS FROM nb_train('weather', 'play'); SELECT class, n FROM nb_priors('m');"


def python_client(script):
    command = [sys.executable, "-c", CLIENT, "shop.duckdb"]
    return json.loads(subprocess.check_output(command, input=script.encode()))


def duckdb_shell(script):
    if not (program := shutil.which("duckdb", path=sysconfig.get_path("scripts"))):
        pytest.skip("duckdb-cli is not installed")
    command = [program, "-bail", "-json", "shop.duckdb"]
    rows = json.loads(subprocess.check_output(command, input=script.encode()))
    return [list(row.values()) for row in rows]


@pytest.fixture(params=[python_client, duckdb_shell])
def stock(request, shop):
    return request.param


def test_printed_macros_train_and_inspect(run, stock):
    assert stock(run("macros").out + TRAIN) == [["No", 5], ["Yes", 9]]


def test_stored_macros_train_and_inspect(run, stock):
    run("macros --db shop.duckdb")
    run("macros --db shop.duckdb")
    assert stock(TRAIN) == [["No", 5], ["Yes", 9]]
    assert run("predict m days --db shop.duckdb").rows[0]["predicted"] == "No"


def test_a_printed_query_scores(run, stock):
    [row] = stock(run("compile play.parquet days").out)
    assert row[4:] == ["No", pytest.approx(486 / 611), pytest.approx(125 / 611)]


def test_a_stored_view_scores_and_is_replaced(run, stock):
    run("compile play_model days --db shop.duckdb --view scored")
    assert stock("SELECT predicted FROM scored") == [["No"]]
    run("compile play_model days --db shop.duckdb --view scored --costs Yes:No=5")
    assert stock("SELECT predicted FROM scored") == [["Yes"]]


@pytest.mark.parametrize("name", ["days", "PLAY_MODEL", "mine", "main.mine", "shop.mine"])
def test_a_view_takes_the_place_of_nothing_else(run, refused, shop, name):
    run("sql 'CREATE VIEW mine AS SELECT 1' --db shop.duckdb")
    line = f"compile play_model days --db shop.duckdb --view {name}"
    assert "not a scoring view" in refused(line)


def test_a_failed_view_leaves_the_older_one(run, attempt, shop):
    run("compile play_model days --db shop.duckdb --view scored")
    for source in ["nowhere", "scored"]:
        assert attempt(f"compile play_model {source} --db shop.duckdb --view scored").status == 1
    assert run("sql 'FROM scored' --db shop.duckdb").rows[0]["predicted"] == "No"
