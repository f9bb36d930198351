"""Each job as nbsql's users and the peer's call it, on the rows of a Parquet file.

A side does its setting up when called, and returns the part that is timed.
"""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import peer
import pyarrow as pa
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_predict

import nbsql

Timed = Callable[[], object]
Side = Callable[[Path], Timed]


def frame_train(data):
    return partial(nbsql.train, pd.read_parquet(data), "y")


def peer_train(data):
    return partial(peer.train, pd.read_parquet(data))


def frame_predict(data, tune=False):
    rows = pd.read_parquet(data)
    return partial(nbsql.train(rows, "y", tune=tune).predict, rows)


def peer_predict(data):
    rows = pd.read_parquet(data)
    return partial(peer.predict, peer.train(rows), rows)


def dict_predict(data):
    rows = pd.read_parquet(data)
    return partial(nbsql.train(rows, "y").predict, rows.iloc[0].to_dict())


def peer_dict_predict(data):
    rows = pd.read_parquet(data)
    model, row = peer.train(rows), rows.iloc[0].to_dict()
    return lambda: peer.predict(model, pd.DataFrame([row]))


def cross_validate(data):
    return partial(nbsql.cross_validate, pd.read_parquet(data), "y", folds=10)


def peer_cross_validate(data):
    rows = pd.read_parquet(data)
    y = rows.pop("y")
    return partial(cross_val_predict, peer.Mixed(), rows, y, cv=10, method="predict_proba")


def tune(data):
    return partial(nbsql.train, pd.read_parquet(data), "y", tune=True)


def peer_boost(data):
    rows = pd.read_parquet(data)
    y = rows.pop("y")
    coded = rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))
    return partial(
        HistGradientBoostingClassifier(early_stopping=True, random_state=0).fit, coded, y
    )


def database(data):
    """A connection with the rows as the in-memory table `t`."""
    con = nbsql.connect()
    con.execute("SET enable_progress_bar = false")
    con.execute("CREATE TABLE t AS FROM read_parquet(?)", [str(data)])
    return con


def fetch(con):
    return con.sql("FROM t").to_arrow_table().to_pandas()


def peer_sql_train(data):
    con = database(data)
    return lambda: peer.train(fetch(con))


def peer_score(data):
    con = database(data)
    model = peer.train(fetch(con))

    def score():
        chosen = peer.posteriors(model, fetch(con)).argmax(axis=1)
        con.register("scored", pa.table({"predicted": pa.array(list(model.classes_)).take(chosen)}))
        con.execute("CREATE OR REPLACE TABLE answer AS FROM scored").complete()

    return score


def in_sql(data, query):
    """Store the result of a query over the table `t` and its model `m`."""
    con = database(data)
    con.execute("CREATE TABLE m AS FROM nb_train('t', 'y')").complete()
    if "{compiled}" in query:
        query = query.format(compiled=con.sql("SELECT nb_compile('m', 't')").fetchall()[0][0])
    return lambda: con.execute(f"CREATE OR REPLACE TABLE answer AS {query}").complete()


def command(data, verb, suffix, ours):
    file, output = data.with_suffix(suffix), data.with_name(f"scored-{ours}{suffix}")
    model = data.with_name("model.parquet" if ours else "model.pickle")
    program = [sys.executable, *(["-m", "nbsql"] if ours else [peer.__file__])]
    words = {
        "train": [file, "--target", "y", "-o", model] if ours else [file, model],
        "predict": [model, file, *["-o"] * ours, output],
    }

    def run(verb):
        subprocess.run([*program, verb, *words[verb]], check=True, capture_output=True)

    if verb == "predict":
        run("train")
    return partial(run, verb)


@dataclass(frozen=True)
class Job:
    title: str
    ours: Side
    peers: Side
    suffix: str | None = None
    """Of the file that a command reads."""


def commands(suffix):
    sides = lambda verb: (partial(command, verb=verb, suffix=suffix, ours=o) for o in (True, False))  # noqa: E731
    return [Job(f"`nbsql {v}`, {suffix[1:]}", *sides(v), suffix) for v in ("train", "predict")]


FRAMES = [
    Job("`nbsql.train`", frame_train, peer_train),
    Job("`model.predict`", frame_predict, peer_predict),
]
SQL = [
    Job("`nb_train`", partial(in_sql, query="FROM nb_train('t', 'y')"), peer_sql_train),
    Job("`nb_predict`", partial(in_sql, query="SELECT nb_predict('m', t) FROM t"), peer_score),
    Job(
        "`nb_score`",
        partial(in_sql, query="SELECT predicted FROM nb_score('m', 't')"),
        peer_score,
    ),
    Job(
        "compiled SQL",
        partial(in_sql, query="SELECT predicted FROM ({compiled})"),
        peer_score,
    ),
]
TUNED = Job("`model.predict`, tuned", partial(frame_predict, tune=True), peer_predict)
ONE_ROW = Job("`model.predict`, one dict", dict_predict, peer_dict_predict)
TUNING = Job("`nbsql.train`, tuned, beside boosting", tune, peer_boost)
FOLDS = Job("`nbsql.cross_validate`", cross_validate, peer_cross_validate)
