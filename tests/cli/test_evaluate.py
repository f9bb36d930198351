import json
import shlex
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest

import nbsql


def accuracy(evaluation):
    return f"Accuracy {evaluation.accuracy:.1%}"


def test_held_out_rows_get_figures_scores_and_a_confusion_matrix(run):
    printed = run("evaluate play.parquet weather.csv").words
    assert "Accuracy 92.9% Baseline accuracy 64.3%" in printed
    assert "No 5 100% 80.0% 0.889" in printed
    assert "No 4 1 Yes 0 9" in printed


def test_json_holds_the_figures_and_nothing_else_is_printed(run):
    found = json.loads(run("evaluate play.parquet weather.csv --json").out)
    assert (found["accuracy"], found["positive"]) == (pytest.approx(13 / 14), "Yes")
    assert found["confusion"] == [[4, 1], [0, 9]]
    assert (found["thresholds"][-1]["flagged"], sum(r["n"] for r in found["rates"])) == (14, 14)
    assert "above the baseline" in found["verdict"][0]


def next_command(printed):
    return shlex.split(printed.out.splitlines()[-1])[1:]


@pytest.fixture
def churn():
    """Eight copies of one weak sign, which the untuned model takes for eight signs."""
    random = np.random.default_rng(0)
    left = random.random(600) < 0.2
    sign = np.where(random.random(600) < 0.3 + 0.3 * left, "late", "on time")
    copies = {f"sign {n}": sign for n in range(8)}
    return pd.DataFrame(copies | {"month": np.arange(600) // 50, "left": np.where(left, "Y", "N")})


def test_a_poor_model_is_called_so_and_tuning_is_offered(run, churn):
    churn.to_csv("my churn.csv", index=False)
    printed = run("evaluate 'my churn.csv' -t left --folds 2 --exclude month")
    for said in ("below the baseline", "too sure of itself", "Calibration: the probability of Y"):
        assert said in printed.words
    command = next_command(printed)
    assert command[-5:] == ["--exclude", "month", "--folds", "2", "--tune"]
    tuned = run(shlex.join(command))
    assert "too sure" not in tuned.words
    assert next_command(tuned)[-2] == "--threshold"
    run(shlex.join(next_command(tuned)))


def test_a_feature_that_gives_the_class_away_is_pointed_out(run, churn):
    churn.assign(**{"state, now": churn.left.map({"Y": "shut", "N": "open"})}).to_csv("a.csv")
    printed = run("evaluate a.csv -t left --folds 2")
    assert printed.out.splitlines()[-2].startswith("'state, now' gives the class away")
    assert "gives the class away" not in run(shlex.join(next_command(printed))).words


@pytest.mark.parametrize("form", ["a.csv -t left", "m.parquet a.csv"])
def test_folds_may_follow_a_column(run, churn, form):
    churn.to_csv("a.csv", index=False)
    run("train a.csv -t left -o m.parquet")
    assert "earliest 200 rows untested" in run(f"evaluate {form} --folds 2 --order-by month").words
    assert "same 'month'" in run(f"evaluate {form} --folds 2 --group-by month").words


def test_unpredicted_rows_are_counted(run):
    printed = run("evaluate play.parquet weather.csv --min-confidence 0.99").words
    assert "Unpredicted rows 10" in printed


def test_a_target_cross_validates_training_with_its_options(run):
    printed = run("evaluate weather.csv -t play --folds 4 --seed 3 --features outlook").words
    expected = nbsql.cross_validate("weather.csv", "play", 4, 3, features="outlook")
    assert "4-fold cross-validation" in printed
    assert f"Log loss {expected.log_loss:.4f}" in printed


@pytest.mark.parametrize("form", ["play.parquet weather.csv", "weather.csv -t play --alpha 0"])
def test_folds_honour_costs(run, form):
    costs = [{"actual": "No", "predicted": "Yes", "cost": 9}]
    model = nbsql.load("play.parquet").adjust(costs=costs)
    expected = accuracy(model.cross_validate("weather.csv", 5))
    assert expected in run(f"evaluate {form} --folds 5 --costs No:Yes=9").words


@pytest.mark.parametrize("form", ["play.parquet weather.csv", "weather.csv -t play --folds 3"])
def test_the_workbook_gains_an_evaluation_sheet(run, form):
    run(f"evaluate {form} --excel a.xlsx")
    assert "Evaluation" in openpyxl.load_workbook("a.xlsx").sheetnames


def test_many_classes_get_the_commonest_mistakes(run):
    Path("a.csv").write_text(
        "x,y\n" + "".join(f"v{c // 2},c{c}\n" * (3 - c % 2) for c in range(30))
    )
    run("train a.csv -t y -o m.parquet")
    assert "2 c1 taken for c0" in run("evaluate m.parquet a.csv").words
    assert "c29" in run("evaluate m.parquet a.csv --all").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("weather.csv", "--target"),
        ("play.parquet weather.csv -t play", "DATA alone"),
        ("play.parquet weather.csv --tune", "For --tune"),
        ("play.parquet weather.csv --folds 1", "folds"),
        ("- -t play --excel a.xlsx", "not a pipe"),
    ],
)
def test_a_mixed_up_form_is_refused(refused, line, cause):
    assert cause in refused(f"evaluate {line}")


def test_costs_are_printed_with_the_cheapest_threshold(run):
    printed = run("evaluate play.parquet weather.csv --costs No:Yes=9").words
    assert "Cost per row" in printed
    assert "The cheapest threshold for 'Yes'" in printed


def test_many_classes_get_their_coverage(run):
    Path("a.csv").write_text("x,y\n" + "p,a\n" * 60 + "q,b\nq,c\n" * 20)
    printed = run("evaluate a.csv -t y --folds 2 --min-confidence 0.8").words
    assert "confidence coverage accuracy" in printed
    assert "answers 60.0% of the rows, and is right about 100% of those" in printed
    assert "--tune" not in printed


@pytest.mark.parametrize(
    ("line", "suggested"),
    [
        ("tuned.parquet a.csv --costs Y:N=3 --priors Y=0.01,N=0.99", "--threshold"),
        ("tuned.parquet a.csv --threshold 0.9", "--threshold"),
        ("plain.parquet a.csv --powers 'sign 0=2'", "--tune"),
        ("plain.parquet a.csv --folds 2 --group-by month", "--tune"),
        ("a.csv -t left --folds 2 --order-by month --seed 3", "--tune"),
        ("b.csv -t left --folds 2 --categorical shut --pairs 'shut,sign 0'", "--exclude"),
        ("b.csv -t left --folds 2 --features shut,month --edges shut=0.5", "--exclude"),
        ("t -t left --folds 2 --db a.duckdb --features 'sign 0' --costs Y:N=3", "train"),
    ],
)
def test_the_suggested_command_runs(run, churn, line, suggested):
    churn.to_csv("a.csv", index=False)
    churn.assign(shut=(churn.left == "Y") * 1).to_csv("b.csv", index=False)
    with duckdb.connect("a.duckdb") as con:
        con.from_df(churn).create("t")
    if ".parquet" in line:
        nbsql.train(churn, "left", tune="tuned" in line).save(line.split()[0])
    command = next_command(run(f"evaluate {line}"))
    assert suggested in command
    run(shlex.join("a.csv" if word.endswith("_DATA") else word for word in command))
