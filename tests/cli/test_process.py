"""What only a process of its own can show: signals, pipes and a real terminal."""

import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

import nbsql

pty = pytest.importorskip("pty")
ENDLESS = "FROM range(1_000_000_000_000)"


@pytest.fixture
def screen():
    """A terminal: what a process writes to, and a function that waits for a text to appear."""
    ours, theirs = pty.openpty()

    def expect(text, typing=""):
        os.write(ours, typing.encode())
        seen, patience = b"", time.monotonic() + 60
        while text.encode() not in seen:
            assert time.monotonic() < patience, seen
            if select.select([ours], [], [], 1)[0]:
                seen += os.read(ours, 1)

    yield theirs, expect
    os.close(ours)
    os.close(theirs)


def test_help_imports_nothing_heavy():
    script = "import sys, nbsql.cli; nbsql.cli.main(['--help']); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "predict" in printed
    assert not {"duckdb", "pyarrow", "numpy", "pandas", "rich"} & set(printed)


def test_version(run):
    assert run("--version").out == f"nbsql {nbsql.__version__}\n"


@pytest.mark.parametrize(
    "line", ["predict play.parquet weather.csv", "show play.parquet", "macros"]
)
def test_a_closed_pipe_ends_quietly(start, line):
    process = start(line)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_a_prediction_and_leaves_the_output_as_it_was(run, start, folder, number):
    run("train weather_numeric.csv -t play --features humidity -o m.parquet")
    run("predict m.parquet weather_numeric.csv -o out.parquet")
    before = Path("out.parquet").read_bytes()
    with duckdb.connect("big.duckdb") as con:
        con.execute(f"CREATE VIEW big AS SELECT range % 9 AS humidity {ENDLESS}").complete()
    process = start("predict m.parquet big --db big.duckdb -o out.parquet")
    patience = time.monotonic() + 120
    while not list(folder.glob(".nbsql-*/*")):
        assert time.monotonic() < patience, "the prediction never began to write"
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    process.send_signal(number)
    assert process.communicate(timeout=60) == (b"", b"")
    assert process.returncode == 128 + number
    assert Path("out.parquet").read_bytes() == before
    assert not list(folder.glob(".nbsql-*"))


def test_the_prompt_shows_progress_and_outlives_an_error_and_ctrl_c(start, screen):
    terminal, expect = screen
    process = start("sql", {"TERM": "xterm"}, stdin=terminal, stdout=terminal, stderr=terminal)
    expect("nbsql> ")
    expect("Error: Catalog", typing="FROM nowhere;\n")
    expect("nbsql> ")
    expect("Running", typing=f"SELECT sum(hash(range)) {ENDLESS};\n")
    process.send_signal(signal.SIGINT)
    expect("nbsql> ")
    expect("...> ", typing="SELECT upper('a;\n")
    expect("A;", typing="b'); -- two lines\n")
    expect("nbsql> ")
    expect("exit", typing="exit\n")
    assert process.wait(60) == 0
