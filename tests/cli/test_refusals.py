from pathlib import Path

import pytest

import nbsql


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("trian", "Did you mean 'train'"),
        ("train weather.csv", "--target"),
        ("train weather.csv -t plya", "'plya'"),
        ("train nowhere.csv -t play", "nowhere.csv"),
        ("train weather.csv -t play --alpha x", "--alpha"),
        ("train weather.csv -t play --alpha -1", "alpha"),
        ("train weather.csv -t play --text-model words", "'bernoulli'"),
        ("train weather.csv -t play --edges 3", "COLUMN=X"),
        ("train weather.csv -t play --db weather.csv", "not a DuckDB database"),
        ("train weather.csv -t play --db no/such.duckdb -o m", "such.duckdb"),
        ("predict weather.csv day.csv", "not an nbsql model"),
        ("predict play.parquet day.csv --priors Yes", "CLASS=PRIOR"),
        ("predict play.parquet day.csv --priors Yes=1/0", "'1/0'"),
        ("predict play.parquet day.csv --priors Yes=0.5,Yes=0.5", "twice"),
        ("predict play.parquet day.csv --priors Yes=0.5,Nope=0.5", "'Nope'"),
        ("predict play.parquet day.csv --costs Yes=2", "ACTUAL:PREDICTED"),
        ("predict play.parquet day.csv --min-confidence 80", "from 0 to 1"),
        ("explain play.parquet outlook=Sunny day", "'day' is not COLUMN=VALUE"),
        ("explain play.parquet windy=true WINDY=false", "twice"),
        ("compile play.parquet days --view v", "--db"),
        ("sql 'SELEC 1'", "syntax error"),
        ("""sql "SELECT nb_predict('play.parquet', {a: 1})" """, "no column 'outlook'"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(refused, line, cause):
    assert cause in refused(line)


@pytest.mark.parametrize(
    "line",
    [
        "predict play.parquet day.csv -o ./day.csv",
        "predict play.parquet day.csv -o link.csv",
        "predict play.parquet day.csv -o play.parquet",
        "predict play_model days --db db.parquet -o db.parquet",
        "train rows.parquet -t play -o rows.parquet",
        "train rows.xlsx -t play --excel rows.xlsx",
        "update play.parquet rows.parquet -o rows.parquet",
        "export play.parquet rows.xlsx --evidence rows.xlsx",
        "evaluate play.parquet rows.xlsx --excel rows.xlsx",
    ],
)
def test_no_output_overwrites_an_input(refused, shop, line):
    Path("link.csv").symlink_to("day.csv")
    shop.rename("db.parquet")
    Path("rows.parquet").write_text("rows")
    Path("rows.xlsx").write_text("rows")
    assert "also an input" in refused(line)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o m.csv", ".parquet"),
        ("-o no/m.parquet", "no folder"),
        ("--excel book.xls", ".xlsx"),
        ("--excel no/book.xlsx", "no folder"),
        ("--db shop.duckdb -o weather", "not a model"),
    ],
)
def test_outputs_are_checked_before_training(refused, monkeypatch, shop, options, cause):
    monkeypatch.setattr(nbsql, "train", lambda *_, **__: pytest.fail("trained"))
    assert cause in refused(f"train weather.csv -t play {options}")
