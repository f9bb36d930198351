"""Test accuracy with and without tuning, beside the peers', and what tuning costs in time.

Usage: python benchmarks/accuracy.py [FOLDER]

FOLDER holds the public data sets and peers.json; the default is ../shared/data. Each model gets
the training split and the target's name, and nothing else.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import nbsql


def write_splits(data: Path, folder: Path) -> tuple[Path, Path]:
    rows = pd.read_csv(data, dtype=str, keep_default_na=False)
    train, test = (folder / f"{data.stem}-{split}.csv" for split in ("train", "test"))
    for split, path in (("train", train), ("test", test)):
        rows[rows.split == split].drop(columns=["row_id", "split"]).to_csv(path, index=False)
    return train, test


def accuracies(train: Path, test: Path, target: str) -> dict[str, float]:
    return {
        name: nbsql.train(train, target, tune=tune).evaluate(test).accuracy
        for name, tune in (("nbsql", False), ("nbsql --tune", True))
    }


def seconds_to_train(train: Path, target: str, *options: str) -> float:
    command = [sys.executable, "-m", "nbsql", "train", str(train), "--target", target]
    start = time.perf_counter()
    model = train.with_suffix(f".{len(options)}.parquet")
    subprocess.run([*command, "-o", str(model), *options], check=True, capture_output=True)
    return time.perf_counter() - start


def main(public: Path, scratch: Path) -> None:
    cases = json.loads((public / "peers.json").read_text(encoding="utf-8"))
    found = {}
    for case in cases:
        if not case["text"]:
            train, test = write_splits(public / case["file"], scratch)
            found[case["name"]] = accuracies(train, test, case["target"]) | case["peer_accuracy"]
    table = pd.DataFrame(found)
    print((100 * table.assign(mean=table.mean(axis=1))).round(1).to_string())
    adult = scratch / "adult-train.csv"
    plain, tuned = (seconds_to_train(adult, "income", *more) for more in ((), ("--tune",)))
    print(
        f"\nnbsql train on adult: {plain:.1f} s; with --tune {tuned:.1f} s ({tuned / plain:.1f}x)"
    )


if __name__ == "__main__":
    default = Path(__file__).parents[2] / "shared" / "data"
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]) if sys.argv[1:] else default, Path(scratch))
