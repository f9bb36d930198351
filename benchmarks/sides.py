"""The same jobs on the same rows, by nbsql and by scikit-learn."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
from measure import Cost, measure
from numpy.typing import NDArray
from shapes import Messages, Shape

import nbsql

COMPARED_ROWS = 20_000


@dataclass(frozen=True)
class Side:
    costs: dict[str, Cost]
    posteriors: list[NDArray[np.float64]]
    """Of the first rows, by each way of scoring, with the classes in sort order."""


def run_nbsql(shape: Shape, database: Path) -> Side:
    con = nbsql.connect()
    con.execute(f"ATTACH '{database}' AS stored (READ_ONLY); SET enable_progress_bar = false")
    con.execute(f"CREATE {'TABLE' if shape.in_memory else 'VIEW'} t AS FROM stored.t")
    con.execute(f"CREATE TABLE head AS FROM t LIMIT {COMPARED_ROWS}")
    con.create_function(
        "nothing", lambda rows: pa.nulls(len(rows), pa.bool_()), None, "BOOLEAN",
        type="arrow", null_handling="special",
    )  # fmt: skip
    options = ", text := ['body']" if isinstance(shape, Messages) and shape.named else ""
    runs = itertools.count(1)

    def keep(query: str, name: str = "answers") -> None:
        con.execute(f"CREATE OR REPLACE TABLE {name} AS {query}").complete()

    def predict() -> None:
        # A model that no earlier run has seen, so that parsing it is part of the time.
        unseen = (
            f"if(value = 'min_confidence' AND section = 'setting', '{next(runs)}e-300', detail)"
        )
        model = f"WITH fresh AS (SELECT * REPLACE ({unseen} AS detail) FROM m)"
        keep(f"{model} SELECT nb_predict('fresh', t) FROM t")

    def compiled(source: str) -> str:
        return str(con.sql(f"SELECT nb_compile('m', '{source}')").fetchall()[0][0])

    costs = {
        "scan": measure(lambda: keep("SELECT max(hash(COLUMNS(*))) FROM t")),
        "idle UDF": measure(lambda: keep("SELECT nothing(t) FROM t")),
        "train": measure(lambda: keep(f"FROM nb_train('t', 'y'{options})", "m")),
        "predict": measure(predict),
    }
    select = compiled("t")
    costs["compiled"] = measure(lambda: keep(f"SELECT predicted FROM ({select})"))
    by_udf = con.sql("SELECT map_values(nb_predict_proba('m', head)) FROM head").fetchall()
    by_sql = con.sql(f"SELECT COLUMNS('^p_') FROM ({compiled('head')})").fetchall()
    return Side(costs, [np.array(by_udf)[:, 0], np.array(by_sql)])


def run_peer(shape: Shape, database: Path) -> Side:
    with duckdb.connect(database, read_only=True) as con:
        rows = con.sql("FROM t").df()
    classes = rows.pop("y").factorize(sort=True)[0]
    return _text_peer(rows, classes) if isinstance(shape, Messages) else _table_peer(rows, classes)


def _table_peer(rows, classes) -> Side:
    from scipy.special import softmax
    from sklearn.naive_bayes import CategoricalNB, GaussianNB
    from sklearn.preprocessing import OrdinalEncoder

    labels, numbers = rows.filter(regex="^c"), rows.filter(regex="^x").to_numpy()
    encoder = OrdinalEncoder(dtype=np.int64).fit(labels)
    # Each in the memory order that suits it: CategoricalNB works column by column.
    codes, numbers = np.asfortranarray(encoder.transform(labels)), np.ascontiguousarray(numbers)
    categorical, gaussian = CategoricalNB(), GaussianNB(var_smoothing=0)

    def joint(codes, numbers):
        both = categorical.predict_joint_log_proba(codes) + gaussian.predict_joint_log_proba(
            numbers
        )
        return both - categorical.class_log_prior_

    costs = {
        "train": measure(lambda: (categorical.fit(codes, classes), gaussian.fit(numbers, classes))),
        "predict": measure(lambda: joint(encoder.transform(labels), numbers).argmax(axis=1)),
        "compiled": measure(lambda: joint(codes, numbers).argmax(axis=1)),
    }
    # The one formula that differs: the lectures divide by n - 1.
    gaussian.var_ *= (gaussian.class_count_ / (gaussian.class_count_ - 1))[:, None]
    return Side(costs, [softmax(joint(codes[:COMPARED_ROWS], numbers[:COMPARED_ROWS]), axis=1)])


def _text_peer(rows, classes) -> Side:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    texts = rows.body.tolist()
    peer = make_pipeline(CountVectorizer(), MultinomialNB())
    costs = {"train": measure(lambda: peer.fit(texts, classes))}
    costs["predict"] = costs["compiled"] = measure(lambda: peer.predict(texts))
    return Side(costs, [peer.predict_proba(texts[:COMPARED_ROWS])])
