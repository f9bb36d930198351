from pathlib import Path

import openpyxl
import pytest

import nbsql


def accuracy(evaluation):
    return f"Accuracy {evaluation.accuracy:.1%}"


def test_held_out_rows_get_figures_scores_and_a_confusion_matrix(run):
    printed = run("evaluate play.parquet weather.csv").words
    assert "Accuracy 92.9% Baseline accuracy 64.3%" in printed
    assert "No 5 100% 80.0% 0.889" in printed
    assert "No 4 1 Yes 0 9" in printed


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
        ("weather.csv -t play --tune --costs No:Yes=2", "other rows"),
        ("- -t play --excel a.xlsx", "not a pipe"),
    ],
)
def test_a_mixed_up_form_is_refused(refused, line, cause):
    assert cause in refused(f"evaluate {line}")
