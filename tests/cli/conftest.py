import csv
import io
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pytest

import nbsql
from nbsql.cli import main
from nbsql.engine.resources import LECTURE_DATA as DATA


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def words(self):
        """Standard output, with each run of spaces as one."""
        return " ".join(self.out.split())

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A folder with the lectures' rows, and a model of the weather with alpha 0."""
    folder = tmp_path_factory.mktemp("trained")
    for file in DATA.iterdir():
        if file.name.endswith(".csv"):
            (folder / file.name).write_bytes(file.read_bytes())
    (folder / "day.csv").write_text("outlook,temperature,humidity,windy\nSunny,Cool,High,true\n")
    nbsql.train(folder / "weather.csv", "play", alpha=0).save(folder / "play.parquet")
    return folder


@pytest.fixture(autouse=True)
def folder(trained, tmp_path, monkeypatch):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def attempt(capsys, monkeypatch):
    """Run a command line in this process."""

    def attempt(line, *, stdin="", terminal=False):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
            if terminal:
                patch.setattr(sys.stdout, "isatty", lambda: True)
                patch.setenv("COLUMNS", "80")
                patch.setenv("TERM", "dumb")
            status = main(shlex.split(line))
        return Result(status, *capsys.readouterr())

    return attempt


@pytest.fixture
def run(attempt):
    """Run a command line that must succeed."""

    def run(line, **how):
        result = attempt(line, **how)
        assert result.status == 0, result.err
        return result

    return run


@pytest.fixture
def refused(attempt, folder):
    """The one line that a command line fails with, having changed no file."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    def refused(line, **how):
        before = contents()
        result = attempt(line, **how)
        assert result.status in (1, 2)
        assert contents() == before
        [message] = result.err.splitlines()
        assert message.startswith("Error: ")
        return message

    return refused


@pytest.fixture
def start():
    """Start a command line as a process of its own."""
    started = []

    def start(line, env=None, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        command = [sys.executable, "-m", "nbsql", *shlex.split(line)]
        started.append(subprocess.Popen(command, env=os.environ | (env or {}), **streams))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def shop():
    """A database with the tables `weather`, `days` and `play_model`."""
    with duckdb.connect("shop.duckdb") as con:
        for table, file in {
            "weather": "read_csv('weather.csv', types = {play: 'VARCHAR'})",
            "days": "'day.csv'",
            "play_model": "'play.parquet'",
        }.items():
            con.execute(f"CREATE TABLE {table} AS FROM {file}").complete()
    return Path("shop.duckdb")
