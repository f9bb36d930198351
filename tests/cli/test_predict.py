from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest


def test_a_pipe_gets_csv(run):
    result = run("predict play.parquet -", stdin=Path("day.csv").read_text())
    [row] = result.rows
    assert (row["outlook"], row["predicted"], result.err) == ("Sunny", "No", "")
    assert float(row["p_No"]) == pytest.approx(486 / 611)


def test_a_terminal_gets_the_first_rows_as_a_table(run):
    result = run("predict play.parquet weather.csv --limit 2", terminal=True)
    assert "predicted p_No p_Yes" in result.words
    assert "Showing 2 of 14 rows" in result.words
    assert "Overcast" not in result.out


def test_a_file_gets_every_row(run):
    assert run("predict play.parquet weather.csv -o out.parquet", terminal=True).out == ""
    assert pq.read_table("out.parquet").num_rows == 14


def test_an_unseen_value_is_one_line_on_standard_error(run):
    Path("fog.csv").write_text(Path("day.csv").read_text().replace("Sunny", "Fog"))
    result = run("predict play.parquet fog.csv")
    [warning] = result.err.splitlines()
    assert warning.startswith("Warning: Column 'outlook'")
    assert len(result.rows) == 1


@pytest.mark.parametrize(
    ("option", "predicted"),
    [("--priors Yes=0.9,No=0.1", "Yes"), ("--costs Yes:No=5", "Yes"), ("--min-confidence 80%", "")],
)
def test_priors_costs_and_confidence_change_the_answer(run, option, predicted):
    assert run(f"predict play.parquet day.csv {option}").rows[0]["predicted"] == predicted


def test_classes_with_signs_of_their_own_can_be_named(run):
    Path("a.csv").write_text("x,y\nu,<=5:0\nu,<=5:0\nv,>5:0\nu,>5:0\n")
    run("train a.csv -t y -o m.parquet --priors '<=5:0=0.5,>5:0=0.5' --costs '>5:0:<=5:0=9'")
    assert {row["predicted"] for row in run("predict m.parquet a.csv").rows} == {">5:0"}


def test_an_absent_column_needs_partial(run, refused):
    Path("a.csv").write_text("temperature,humidity,windy\nCool,High,true\n")
    assert "--partial" in refused("predict play.parquet a.csv")
    [row] = run("predict play.parquet a.csv --partial").rows
    assert float(row["p_No"]) == pytest.approx(36 / 61)


def test_reasons_are_columns_of_their_own(run):
    [row] = run("predict play.parquet day.csv --reasons 2").rows
    assert (row["reason_1"], row["reason_2"]) == ("outlook = Sunny", "humidity = High")
    assert "outlook = Sunny" in run("predict play.parquet day.csv --reasons 1", terminal=True).words


def test_predictions_are_stored_as_a_table_but_replace_no_other(run, refused):
    with duckdb.connect("shop.duckdb") as con:
        con.execute("CREATE TABLE days AS FROM 'weather.csv'; CREATE TABLE kept (x INT)").complete()
    run("predict play.parquet day.csv --db shop.duckdb -o scored --reasons 1")
    run("predict play.parquet days --db shop.duckdb -o scored")
    assert "exists and is not" in refused("predict play.parquet days --db shop.duckdb -o kept")
    assert "also an input" in refused("predict play.parquet days --db shop.duckdb -o days")
    with duckdb.connect("shop.duckdb") as con:
        assert con.sql("SELECT count(predicted) FROM scored").fetchall() == [(14,)]


def test_a_call_list_is_ranked_and_has_reasons_for_its_class(run):
    rows = run("predict play.parquet weather.csv --rank no --top 6 --reasons 1").rows
    everyone = sorted(float(row["p_No"]) for row in run("predict play.parquet weather.csv").rows)
    assert [float(row["p_No"]) for row in rows] == everyone[:-7:-1]
    assert rows[-1]["predicted"] == "Yes"
    assert rows[-1]["reason_1"] in {"outlook = Sunny", "humidity = High", "windy = true"}


def test_alternatives_are_shown_with_their_confidence(run):
    shown = run("predict play.parquet day.csv --alternatives 1", terminal=True).words
    assert "predicted confidence predicted_2 confidence_2" in shown
    assert "No 79.5% Yes 20.5%" in shown
