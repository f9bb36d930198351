"""nbsql's speed and memory beside those of pandas plus scikit-learn, in one run.

Usage: python benchmarks/speed.py [PART ...], where a part is `interfaces`, `shapes` or `growth`.
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import peer
from jobs import FOLDS, FRAMES, ONE_ROW, SQL, TUNED, TUNING, Job, Side, commands
from measure import Cost, apart, measure, print_header, print_row
from shapes import Messages, Shape, Table

import nbsql

INTERFACES = {
    Table("1 million rows"): [*FRAMES, TUNED, *SQL, *commands(".csv")],
    Table("200,000 rows", 200_000): [FOLDS, TUNING],
    Table("50,000 rows", 50_000): commands(".xlsx"),
    Table("1,000 rows", 1000): [*FRAMES, ONE_ROW, *commands(".csv")],
    Messages("200,000 texts", 200_000): [*FRAMES, *SQL],
}
SHAPES = {
    Table("300 columns", 100_000, categories=150, numbers=150): [*FRAMES, *SQL],
    Table("50 classes", 500_000, classes=50): [*FRAMES, *SQL],
    Table("50,000 values", values=50_000): [*FRAMES, *SQL],
}
_BASE = Table("base", 100_000, classes=10)
GROWTH = {
    "rows": replace(_BASE, rows=1_000_000),
    "columns": replace(_BASE, categories=100, numbers=100),
    "classes": replace(_BASE, classes=100),
}


@contextmanager
def written(shape: Shape, jobs: Sequence[Job] = ()) -> Iterator[Path]:
    """The rows as a Parquet file, with a copy beside it in each format that the jobs read."""
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as con:
        data = Path(folder, "rows.parquet")
        con.execute("SET enable_progress_bar = false")
        con.sql(shape.query).to_parquet(str(data))
        for suffix in {job.suffix for job in jobs} - {None}:
            rows = pd.read_parquet(data)
            (rows.to_csv if suffix == ".csv" else rows.to_excel)(
                data.with_suffix(suffix), index=False
            )
        yield data


def cost(side: Side, data: Path) -> Cost:
    return measure(side(data))


def check_agreement(data: Path) -> None:
    rows = pd.read_parquet(data).head(20_000)
    ours = nbsql.train(rows, "y").predict(rows).filter(regex="^p_")
    np.testing.assert_allclose(ours, peer.posteriors(peer.train(rows), rows), rtol=0, atol=1e-9)


def compare(plan: dict[Shape, list[Job]]) -> None:
    print_header("Data", "Job", "Times as fast", "nbsql, s", "Peer, s", "nbsql, MB", "Peer, MB")
    for shape, jobs in plan.items():
        with written(shape, jobs) as data:
            apart(check_agreement, data)
            for job in jobs:
                costs = ours, peers = apart(cost, job.ours, data), apart(cost, job.peers, data)
                print_row(
                    shape.name,
                    job.title,
                    f"**{peers.seconds / ours.seconds:.2g}**",
                    *(f"{each.seconds:.2g}" for each in costs),
                    *(f"{each.megabytes:,.0f}" for each in costs),
                )


def growth() -> None:
    jobs, costs = [*FRAMES, *SQL[:2], FOLDS], []
    for shape in (_BASE, *GROWTH.values()):
        with written(shape) as data:
            costs.append([apart(cost, job.ours, data) for job in jobs])
    print_header("Job", "At first", *(f"10 times the {what}" for what in GROWTH))
    for job, base, *grown in zip(jobs, *costs, strict=True):
        ratios = (f"{c.seconds / base.seconds:.1f} times, {c.megabytes:,.0f} MB" for c in grown)
        print_row(job.title, f"{base.seconds:.2g} s, {base.megabytes:,.0f} MB", *ratios)


PARTS = {
    "interfaces": lambda: compare(INTERFACES),
    "shapes": lambda: compare(SHAPES),
    "growth": growth,
}

if __name__ == "__main__":
    if set(sys.argv[1:]) - set(PARTS):
        sys.exit(__doc__)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
