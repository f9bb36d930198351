"""Test accuracy and log loss with and without tuning, beside scikit-learn's, and the time to fit.

Usage: python benchmarks/accuracy.py [FOLDER ...]

A FOLDER holds CSV files with a `class` and a `split` (train or test); the default is
../shared/accuracy. nbsql gets the training rows and the target's name, and nothing else,
except that the untuned model is told when a lone column is text.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import nbsql

Posteriors = Callable[[pd.DataFrame], np.ndarray]
Method = Callable[[pd.DataFrame, pd.Series], Posteriors]


def tuned(x: pd.DataFrame, y: pd.Series) -> Posteriors:
    return _posteriors(nbsql.train(x.assign(**{"class": y}), "class", tune=True), y)


def untuned(x: pd.DataFrame, y: pd.Series) -> Posteriors:
    text = ["text"] if list(x) == ["text"] else None
    return _posteriors(nbsql.train(x.assign(**{"class": y}), "class", text=text), y)


def _posteriors(model: nbsql.Model, y: pd.Series) -> Posteriors:
    columns = [f"p_{label}" for label in sorted(y.unique())]
    return lambda new: model.predict(new)[columns].to_numpy(float)


def logistic_regression(x: pd.DataFrame, y: pd.Series) -> Posteriors:
    if list(x) == ["text"]:
        encoder = make_column_transformer((TfidfVectorizer(ngram_range=(1, 2)), "text"))
    else:
        numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
        encoder = make_column_transformer(
            (numbers, make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(handle_unknown="ignore"),
        )
    strengths = {"C": [0.01, 0.1, 1, 10, 100]}
    search = GridSearchCV(LogisticRegression(max_iter=300), strengths, scoring="neg_log_loss", cv=3)
    return make_pipeline(encoder, search).fit(x, y).predict_proba


def boosting(x: pd.DataFrame, y: pd.Series) -> Posteriors:
    # It takes up to 255 values of a category, so the rarer ones count as missing.
    kinds = {
        name: pd.CategoricalDtype(x[name].value_counts().index[:255])
        for name in x.select_dtypes(exclude="number")
    }
    model = HistGradientBoostingClassifier(early_stopping=True, max_iter=500, random_state=0)
    model.fit(x.astype(kinds), y)
    return lambda new: model.predict_proba(new.astype(kinds))


METHODS: dict[str, Method] = {
    "nbsql": untuned,
    "nbsql, tuned": tuned,
    "Logistic regression": logistic_regression,
    "Gradient boosting": boosting,
}


def figures(file: Path) -> Iterator[dict[str, object]]:
    rows = pd.read_csv(file, keep_default_na=False, na_values=[""])
    if "split" not in rows:
        return
    y, train, x = rows["class"], rows.split == "train", rows.drop(columns=["class", "split"])
    kind = "texts" if list(x) == ["text"] else "tables"
    actual = y[~train].map(sorted(y.unique()).index).to_numpy(int)
    for name, method in METHODS.items():
        if kind == "texts" and method is boosting:
            continue
        start = time.perf_counter()
        posteriors = method(x[train], y[train])
        seconds = time.perf_counter() - start
        p = posteriors(x[~train])
        yield {
            "kind": kind,
            "data": file.stem,
            "method": name,
            "accuracy": 100 * (p.argmax(axis=1) == actual).mean(),
            "log loss": -np.log(p[np.arange(len(p)), actual].clip(1e-15)).mean(),
            "seconds": seconds,
        }


def main(folder: Path) -> None:
    found = pd.DataFrame(row for file in sorted(folder.glob("*.csv")) for row in figures(file))
    print(found.round(3).to_string(index=False), end="\n\n")
    print(found.groupby(["kind", "method"], sort=False).mean(numeric_only=True).round(3))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for folder in sys.argv[1:] or [Path(__file__).parents[2] / "shared" / "accuracy"]:
        main(Path(folder))
