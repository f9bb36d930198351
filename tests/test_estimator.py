import pickle
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import nbsql
from nbsql import NaiveBayesClassifier
from nbsql.training.options import TrainOptions


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    left = random.random(150) < 0.3
    plan = np.where(random.random(150) < 0.2 + 0.6 * left, "monthly", "yearly")
    mixed = pd.DataFrame({"plan": plan, "class": random.normal(2 * left), "paper": left[::-1]})
    mixed.loc[:9, ["plan", "class"]] = None
    return mixed.set_axis(range(300, 150, -1)), np.where(left, "left", "Stayed")


@parametrize_with_checks([NaiveBayesClassifier()])
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


def test_it_takes_every_option_of_training():
    options = {field.name for field in fields(TrainOptions)} - {"target", "weight"}
    options -= {"terms", "formats_applied"}  # These are not for users.
    assert options <= NaiveBayesClassifier().get_params().keys()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("tune", [False, True])
def test_a_mixed_frame_gives_the_model_of_train(rows, tune):
    X, y = rows
    weights = np.arange(len(y)) % 3 + 1
    fitted = NaiveBayesClassifier(tune=tune).fit(X, y, sample_weight=weights)
    expected = nbsql.train(X.assign(y=y, w=weights), "y", weight="w", tune=tune).predict(X)
    assert fitted.predict_proba(X) == pytest.approx(expected[["p_Stayed", "p_left"]].to_numpy())
    assert list(fitted.predict(pl.from_pandas(X))) == list(expected.predicted)
    assert list(pickle.loads(pickle.dumps(fitted)).predict(X)) == list(expected.predicted)


def test_it_works_in_pipelines_and_searches(rows):
    pipeline = make_pipeline(FunctionTransformer(), NaiveBayesClassifier())
    assert cross_val_score(pipeline, *rows, cv=2, scoring="roc_auc").min() > 0.85
    grid = {"features": [["paper"], ["class"]]}
    search = GridSearchCV(NaiveBayesClassifier(), grid, cv=2).fit(*rows)
    assert search.best_params_ == {"features": ["class"]}


def test_a_class_with_no_weight_keeps_its_column():
    fitted = NaiveBayesClassifier().fit([[1], [2], [3], [4]], [7, 8, 9, 9], [1, 0, 1, 1])
    assert fitted.predict_proba([[2]])[0, 1] == 0


def test_a_feature_may_be_named_like_a_prediction():
    X = pd.DataFrame({"predicted": list("uuvv"), "p_0": list("uvuv")})
    assert list(NaiveBayesClassifier().fit(X, [0, 0, 1, 1]).predict(X)) == [0, 0, 1, 1]


def test_classes_that_nbsql_would_merge_are_refused():
    with pytest.raises(ValueError, match="encode y"):
        NaiveBayesClassifier().fit([[1], [2], [3]], ["a", "A", "b"])


def test_without_scikit_learn_the_message_names_the_extra():
    code = "import sys, nbsql; sys.modules['sklearn'] = None; nbsql.NaiveBayesClassifier"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "needs scikit-learn" in done.stderr.splitlines()[-1]


def test_log_probabilities_do_not_underflow():
    X, y = np.array([[0.0], [1], [100], [101]]), [0, 0, 1, 1]
    logs = nbsql.NaiveBayesClassifier().fit(X, y).predict_log_proba(X[:1])
    assert logs[0] == pytest.approx([0, -(100.5**2 - 0.5**2)])


def test_weights_that_are_named_after_a_feature_leave_it_a_feature():
    X = pd.DataFrame({"weight": [50.0, 60, 80, 95]})
    fitted = nbsql.NaiveBayesClassifier().fit(X, [*"aabb"], sample_weight=X.weight // 40)
    assert fitted.model_.priors.n.tolist() == [2, 4]
    assert fitted.model_.gaussians.set_index("feature")["mean"]["weight"].tolist() == [55, 87.5]
    assert fitted.model_.features.feature.tolist() == ["weight"]
