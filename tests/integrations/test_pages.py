"""The examples of the four pages that need another tool."""

import re
import shutil
import subprocess

import pytest


@pytest.fixture
def blocks(repository, quiet_tools, tmp_path, monkeypatch):
    """A page's blocks of one language, to be run beside copies of the rows and the examples."""
    shutil.copytree(repository / "workbooks" / "data", tmp_path, dirs_exist_ok=True)
    shutil.copytree(repository / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def find(page, language):
        text = (repository / "docs" / page).read_text(encoding="utf-8")
        found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
        assert found
        return found

    return find


def bash(script):
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_dbt(blocks, tmp_path):
    files = [*tmp_path.glob("examples/dbt/*/*.sql"), tmp_path / "examples/dbt/profiles.yml"]
    project = "".join(file.read_text() for file in files)
    for block in blocks("dbt.md", "(?:sql|yaml)"):
        assert block in project
    assert "Monday" in bash(*blocks("dbt.md", "bash"))


def test_notebooks(blocks, run_cells):
    cells = run_cells(blocks("notebooks.md", "python"))
    assert "Naive Bayes model of play: 14 rows" in cells[-1].outputs[-1].data["text/html"]


def test_postgresql(blocks, postgres):
    [expected] = blocks("postgresql.md", "text")
    assert expected in re.sub(" +\n", "\n", bash(*blocks("postgresql.md", "bash")))


def test_spark(blocks, spark, capsys, tmp_path):
    # Spark resolves a relative path in the folder where its session started.
    script = "".join(blocks("spark.md", "python")).replace('"weather_', f'"{tmp_path}/weather_')
    exec(script, {})
    assert capsys.readouterr().out.count("|predicted|") == 2
