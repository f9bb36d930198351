"""Posteriors equal scikit-learn's, on made-up rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

import nbsql

SHARES = ["p_a", "p_b", "p_c"]


@pytest.fixture
def rows(kinded_rows):
    return kinded_rows(200).dropna()


def test_categories_and_numbers(rows):
    codes = pd.factorize(rows.label)[0][:, None]
    labels = CategoricalNB(alpha=0.5).fit(codes, rows.y)
    curves = GaussianNB(var_smoothing=0).fit(rows[["number"]], rows.y)
    # The one formula that differs: the lectures divide by n - 1.
    curves.var_ *= (curves.class_count_ / (curves.class_count_ - 1))[:, None]
    logs = labels.predict_joint_log_proba(codes) + curves.predict_joint_log_proba(rows[["number"]])
    model = nbsql.train(rows, "y", features=["label", "number"], alpha=0.5)
    expected = softmax(logs - labels.class_log_prior_, axis=1)
    np.testing.assert_allclose(model.predict(rows)[SHARES], expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("ngrams", [1, 2])
@pytest.mark.parametrize(
    ("rule", "peer"), [("multinomial", MultinomialNB), ("bernoulli", BernoulliNB)]
)
def test_text(rows, rule, peer, ngrams):
    counts = CountVectorizer(ngram_range=(1, ngrams)).fit_transform(rows.text)
    expected = peer().fit(counts, rows.y).predict_proba(counts)
    model = nbsql.train(rows, "y", features=[], text=["text"], text_model=rule, ngrams=ngrams)
    np.testing.assert_allclose(model.predict(rows)[SHARES], expected, rtol=0, atol=1e-12)
