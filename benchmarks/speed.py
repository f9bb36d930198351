"""nbsql's speed and memory beside scikit-learn's, in one run.

Usage: python benchmarks/speed.py [PART ...], where a part is a shape's name, `small` or `large`.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
from measure import Cost, apart, measure, print_header, print_row
from shapes import SHAPES, Shape, Table
from sides import run_nbsql, run_peer

import nbsql

JOBS = {"train": "`nb_train`", "predict": "`nb_predict`", "compiled": "compiled SQL"}


def compare(shape: Shape, folder: Path) -> None:
    database = folder / "rows.duckdb"
    with duckdb.connect(database) as con:
        con.execute(f"SET enable_progress_bar = false; CREATE TABLE t AS {shape.query}").complete()
    ours, peer = apart(run_nbsql, shape, database), apart(run_peer, shape, database)
    database.unlink()
    for posteriors in ours.posteriors:
        np.testing.assert_allclose(posteriors, peer.posteriors[0], rtol=0, atol=1e-9)
    for job, title in JOBS.items():
        own, other = ours.costs[job], peer.costs[job]
        floor = ours.costs["idle UDF" if job == "predict" else "scan"]
        print_row(
            shape.name,
            title,
            f"**{other.seconds / own.seconds:.1f}**",
            *(f"{cost.seconds:.2f}" for cost in (own, other, floor)),
            *(f"{cost.megabytes:,.0f}" for cost in (own, other)),
        )


def small_jobs() -> None:
    con = nbsql.connect()
    con.execute(f"CREATE TABLE t AS {Table('small', rows=1000).query}")
    con.execute("CREATE TABLE m AS FROM nb_train('t', 'y'); CREATE TABLE one AS FROM t LIMIT 1")

    def query(sql: str) -> str:
        return f"{measure(lambda: con.execute(sql).fetchall(), 20).seconds * 1000:.1f}"

    def command(*words: object) -> str:
        cost = measure(lambda: subprocess.run(words, check=True, capture_output=True), 10)
        return f"{cost.seconds * 1000:.0f}"

    print_header("Small job", "ms", "Beside", "ms")
    one_row = query("SELECT nb_predict('m', one) FROM one")
    print_row("one-row `nb_predict`", one_row, "`SELECT 1`", query("SELECT 1"))
    help_page = command(Path(sys.executable).with_name("nbsql"), "--help")
    bare = command(sys.executable, "-c", "import duckdb")
    print_row("`nbsql --help`", help_page, '`python -c "import duckdb"`', bare)


def train_and_score(data: Path) -> tuple[Cost, Cost]:
    path = data.with_name("model.parquet")
    training = measure(lambda: nbsql.train(data, "y").save(path), 2)
    scored = data.with_name("scored.parquet")
    return training, measure(lambda: nbsql.load(path).predict_to(data, scored), 2)


def large_jobs(folder: Path) -> None:
    data, costs = folder / "rows.parquet", []
    for rows in (4_000_000, 40_000_000):
        with duckdb.connect() as con:
            made = replace(SHAPES[0], rows=rows).query
            con.execute(f"SET enable_progress_bar = false; COPY ({made}) TO '{data}'").complete()
        costs.append(apart(train_and_score, data))
    print_header("Parquet", "4 million rows, s", "40 million, s", "Ratio", "Peak at 40 million, MB")
    for job, small, large in zip(("train", "predict to a file"), *costs, strict=True):
        ratio = large.seconds / small.seconds
        times = (f"{number:.1f}" for number in (small.seconds, large.seconds, ratio))
        print_row(job, *times, f"{large.megabytes:,.0f}")


def main(parts: list[str]) -> None:
    known = [*(shape.name for shape in SHAPES), "small", "large"]
    if set(parts) - set(known):
        sys.exit(f"The parts are {known}.")
    parts = parts or known
    with tempfile.TemporaryDirectory() as folder:
        if shapes := [shape for shape in SHAPES if shape.name in parts]:
            times = ("nbsql, s", "scikit-learn, s", "Floor, s")
            print_header("Data", "Job", "Times as fast", *times, "nbsql, MB", "scikit-learn, MB")
            for shape in shapes:
                compare(shape, Path(folder))
            print("\nBoth sides' posteriors agree within 1e-9.")
        if "small" in parts:
            small_jobs()
        if "large" in parts:
            large_jobs(Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
