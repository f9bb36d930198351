from pathlib import Path

import duckdb
import openpyxl
import pytest

import nbsql
from nbsql.errors import FileError


def kinds(path):
    return {role.feature: role.kind for role in nbsql.load(path).tables.roles}


def test_a_target_is_enough(run):
    printed = run("train tax.csv --target evade").words
    assert "Tid ignored it numbers the rows" in printed
    assert "Saved the model as tax.model.parquet" in printed
    assert kinds("tax.model.parquet")["income"] == "numeric"


def test_a_file_that_the_user_did_not_name_is_never_replaced(refused):
    Path("tax.model.parquet").write_text("precious")
    assert "-o tax.model.parquet" in refused("train tax.csv --target evade")


def test_it_reports_skipped_rows_merged_spellings_and_reading_notes(run):
    Path("a.csv").write_bytes("drink,y\ncafé,a\nCafé,a\ncafé,b\ntea,b\ntea,\n".encode("cp1252"))
    printed = run("train a.csv -t y").words
    for text in ["Skipped 1 row with no class", "merged 'Café' with 'café'", "Windows-1252"]:
        assert text in printed


def test_column_lists_take_commas_repeats_and_quotes(run, refused):
    Path("a.csv").write_text('a,b,c,"kg, net",d,y\n1,2,3,4,u,p\n5,6,7,8,v,q\n')
    assert """--exclude '"kg, net"'""" in refused("train a.csv -t y --exclude 'kg, net'")
    run("""train a.csv -t y -o m.parquet --exclude a,b --exclude '"kg, net", c'""")
    assert [name for name, kind in kinds("m.parquet").items() if kind != "ignored"] == ["d"]


def test_every_option_of_nb_train_is_an_option(run, con):
    query = "SELECT parameters FROM duckdb_functions() WHERE function_name = 'nb_train'"
    [(parameters,)] = con.sql(query).fetchall()
    offered = run("train --help").out
    assert [p for p in parameters[1:] if f"--{p.replace('_', '-')}" not in offered] == []


def test_settings_reach_the_model(run):
    run(
        "train tax.csv -t evade -o m.parquet --alpha 0.5 --case-sensitive --edges income=80,100"
        " --priors Yes=1/4,No=75% --costs Yes:No=5 --min-confidence 0.6"
    )
    tables = nbsql.load("m.parquet").tables
    assert (tables.settings.alpha, tables.settings.min_confidence) == (0.5, 0.6)
    assert tables.settings.case_sensitive
    assert tables.terms[-1].index.edges.tolist() == [80, 100]
    assert tables.classes.priors.tolist() == [0.75, 0.25]
    assert tables.classes.costs.tolist() == [[0, 1], [5, 0]]


def test_standard_input_is_read_with_the_reading_options(run):
    rows = "title\nx;y\n1,200;a\n1,400;a\ngap;b\n3,000;b\n3,200;b\n"
    run("train - -t y --header-row 2 --decimal , --missing gap", stdin=rows)
    assert nbsql.load("model.parquet").tables.terms[0].mean.tolist() == pytest.approx([1.3, 3.1])


def test_a_workbook_alone_leaves_no_model_file(run, folder):
    run("train tax.csv -t evade --excel tax.xlsx")
    assert "Classify" in openpyxl.load_workbook("tax.xlsx").sheetnames
    assert not list(folder.glob("tax*.parquet"))


@pytest.mark.parametrize("output", ["play.parquet", "play_model --db shop.duckdb"])
def test_the_model_stays_as_it_was_when_the_workbook_fails(attempt, monkeypatch, shop, output):
    def fail(*arguments, **options):
        raise FileError("The disk is full.")

    monkeypatch.setattr(nbsql.Model, "to_excel", fail)
    assert attempt(f"train tax.csv -t evade --excel a.xlsx -o {output}").status == 1
    assert "A model of play" in attempt(f"show {output}").out


def test_tables_of_a_database_are_read_and_written(run, shop):
    run("train weather -t play --db shop.duckdb -o second")
    assert run("predict second days --db shop.duckdb").rows[0]["predicted"] == "No"


def test_a_model_from_a_file_may_start_a_database(run):
    assert "Created" in run("train tax.csv -t evade --db new.duckdb -o tax").err
    with duckdb.connect("new.duckdb") as con:
        assert con.sql("SHOW TABLES").fetchall() == [("tax",)]


def test_titanic_needs_only_its_target(run, public_data):
    printed = run(f"train {public_data / 'titanic.csv'} --target Survived").words
    for column in ["row_id", "PassengerId", "Name", "Ticket", "Cabin"]:
        assert f"{column} ignored" in printed


def test_it_points_out_a_feature_that_gives_the_class_away(run):
    rows = [f"{'ab'[i % 3 % 2]},{'uv'[i % 2]},{'pq'[i % 2]}" for i in range(60)]
    Path("a.csv").write_text("\n".join(["fair,leak,y", *rows]))
    printed = run("train a.csv -t y").out
    assert "'leak' gives the class away" in printed
    assert "'fair' gives" not in printed


def test_tuning_says_what_it_chose_and_keeps_a_given_alpha(run):
    printed = run("train weather_numeric.csv -t play --tune --alpha 3 -o m.parquet").words
    notes = nbsql.train("weather_numeric.csv", "play", tune=True, alpha=3).notes
    assert notes
    assert all(" ".join(note.split()) in printed for note in notes)
    assert nbsql.load("m.parquet").tables.settings.alpha == 3


def write_a_table_that_counts_noise_many_times():
    """Twenty copies of a weak sign outvote a prior of nine to one."""
    rows = [
        ",".join([*["uv"[i % 100 < 50 or i % 40 == 0]] * 20, "yes" if i % 10 == 0 else "no"])
        for i in range(600)
    ]
    Path("my rows.csv").write_text("\n".join([",".join([*"abcdefghijklmnopqrst", "y"]), *rows]))


def test_a_model_below_the_baseline_gets_a_tune_command_that_runs(run):
    write_a_table_that_counts_noise_many_times()
    printed = run("train 'my rows.csv' -t y --exclude a --alpha 2 --group-by ''")
    assert "commonest class is right 90" in printed.words
    [command] = [line for line in printed.out.splitlines() if line.strip().startswith("nbsql ")]
    assert "--tune" not in run(command.strip().removeprefix("nbsql ")).words
    tables = nbsql.load("my rows.model.parquet").tables
    assert tables.classes.offsets is not None
    assert (tables.settings.alpha, tables.settings.group_by) == (2, "")


@pytest.mark.parametrize("given", ["tax.csv -t evade", "weather.csv -t play"])
def test_the_lectures_get_no_warning(run, given):
    assert run(f"train {given} -o m.parquet").words.endswith("Saved the model as m.parquet")


def test_an_unused_date_that_gives_the_class_away_is_named_last(run):
    rows = [
        f"{i % 3 + 5},2024-01-{1 + i % 28:02},yes" if i % 5 == 0 else f"{i % 3 + 5},,no"
        for i in range(200)
    ]
    Path("a.csv").write_text("\n".join(["region,written off,y", *rows]))
    assert "'written off' gives" in run("train a.csv -t y").words.partition("Saved the model")[2]


def test_dates_pairs_and_letters_reach_the_model(run):
    Path("a.csv").write_text("day,a,b,t,y\n2024-03-10,u,p,tea,no\n2024-04-15,v,p,bus,yes\n")
    given = "--dates day --pairs a,b --text t --letters 4 --smoothing prior"
    printed = run(f"train a.csv -t y {given} -o m.parquet").words
    assert "smoothing by the classes' sizes, multinomial words, runs of 4 letters" in printed
    features = nbsql.load("m.parquet").features.feature.tolist()
    assert features == ["day (month)", "day (weekday)", "a", "b", "t", "t (letters)", "a × b"]


def test_a_pair_is_two_columns(refused):
    assert "--pairs outlook,windy" in refused("train tax.csv -t evade --pairs refund")


def test_rows_of_one_class_make_a_model_to_add_to(run):
    Path("first.csv").write_text("colour,y\nred,a\nblue,a\n")
    assert "With one class" in run("train first.csv --target y -o first.parquet").words
    assert nbsql.load("first.parquet").tables.classes.labels == ("a",)
