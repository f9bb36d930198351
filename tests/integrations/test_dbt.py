import shutil
import subprocess

import duckdb
import pytest


@pytest.fixture
def project(quiet_tools, repository, tmp_path):
    return shutil.copytree(repository / "examples" / "dbt", tmp_path / "project")


def build(project):
    return subprocess.run(["dbt", "build"], cwd=project, capture_output=True, text=True)


def test_one_model_trains_and_the_next_predicts(project):
    built = build(project)
    assert built.returncode == 0, built.stdout
    with duckdb.connect(project / "play.duckdb") as bare:
        monday = "SELECT predicted, p_yes FROM play_predictions WHERE day = 'Monday'"
        assert bare.sql(monday).fetchall() == [("no", pytest.approx(0.208, abs=5e-4))]


def test_an_unseen_value_fails_the_projects_test(project):
    with (project / "seeds" / "forecast.csv").open("a") as forecast:
        forecast.write("Thursday,foggy,70,80,true\n")
    assert "FAIL 1 no_unseen_values" in build(project).stdout
