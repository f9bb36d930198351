"""What a practised user writes instead: pandas' own codes, and scikit-learn's Naive Bayes.

As a script: `peer.py train DATA MODEL`, or `peer.py predict MODEL DATA OUTPUT`.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import CategoricalNB, GaussianNB


class Mixed(ClassifierMixin, BaseEstimator):
    """Categories by `factorize`, which is several times as quick as `OrdinalEncoder`."""

    def fit(self, rows, y):
        classes, self.classes_ = pd.factorize(y, sort=True)
        self.known_, codes = {}, []
        for name in rows.select_dtypes(exclude="number"):
            code, self.known_[name] = pd.factorize(rows[name])
            codes.append(code)
        self.categories_ = CategoricalNB().fit(np.transpose(codes), classes)
        self.curves_ = GaussianNB(var_smoothing=0).fit(self._numbers(rows), classes)
        # The one formula that differs: the lectures divide by n - 1.
        sizes = self.curves_.class_count_[:, None]
        self.curves_.var_ *= sizes / (sizes - 1)
        return self

    def _numbers(self, rows):
        return rows.drop(columns=list(self.known_)).to_numpy(float)

    def _codes(self, column):
        code, values = pd.factorize(column)
        return np.maximum(self.known_[column.name].get_indexer(values), 0)[code]

    def predict_proba(self, rows):
        codes = np.transpose([self._codes(rows[name]) for name in self.known_])
        both = self.categories_.predict_joint_log_proba(codes)
        both += self.curves_.predict_joint_log_proba(self._numbers(rows))
        return softmax(both - self.categories_.class_log_prior_, axis=1)

    def predict(self, rows):
        return self.classes_[self.predict_proba(rows).argmax(axis=1)]


def train(rows):
    if "body" not in rows:
        return Mixed().fit(rows.drop(columns="y"), rows.y)
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    return make_pipeline(CountVectorizer(), MultinomialNB()).fit(rows.body, rows.y)


def posteriors(model, rows):
    return model.predict_proba(rows.body if "body" in rows else rows.drop(columns="y"))


def predict(model, rows):
    shares = posteriors(model, rows)
    added = {f"p_{label}": column for label, column in zip(model.classes_, shares.T, strict=True)}
    return rows.assign(predicted=model.classes_[shares.argmax(axis=1)], **added)


def read(path):
    if path.endswith(".xlsx"):
        return pd.read_excel(path, engine="calamine")
    return pd.read_csv(path, engine="pyarrow")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["train", data, model]:
            Path(model).write_bytes(pickle.dumps(train(read(data))))
        case ["predict", model, data, output]:
            scored = predict(pickle.loads(Path(model).read_bytes()), read(data))
            (scored.to_excel if output.endswith(".xlsx") else scored.to_csv)(output, index=False)
