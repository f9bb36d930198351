"""Tuning's evidence for a row is that of a model trained on the other folds."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from routes import log_factors

import nbsql
from nbsql.scoring.scorer import Scorer
from nbsql.training.groups import Groups
from nbsql.training.options import TrainOptions
from nbsql.training.train import find_roles, train
from nbsql.tuning.candidates import Candidates, quantile_edges
from nbsql.tuning.features import Scope, read_features, read_labels
from nbsql.tuning.sample import Sample
from nbsql.tuning.tuner import Choices


def candidates_of(con, rows, options):
    """The candidates of these rows, where each three rows in turn are a group."""
    con.register("given", rows)
    scope = Scope.of(options, find_roles(con, "given", options), rows.columns)
    labels, classes = read_labels(pa.array(rows.y.tolist()), scope.settings)
    features = read_features(pa.table(rows), scope, len(labels))
    groups = Groups(np.arange(len(rows)) // 3, np.zeros(len(rows), bool), len(rows) / 3)
    return Candidates(Sample.of(classes, rows.w.to_numpy(), groups, 1), features, scope)


def first_forms(candidates):
    settings = candidates.scope.settings
    pairs = [candidates.pair(*columns, settings) for columns in candidates.scope.pairs or ()]
    return [candidates.first(name, settings) for name in candidates.features] + pairs


def check(con, rows, candidates, terms):
    """Compare the terms' evidence with the scorer's, in the fold of the first three rows."""
    sample, options = candidates.sample, candidates.scope.options
    held_out = sample.folds == sample.folds[sample.rows == 0]
    learnt = [{"section": "gaps", "name": t.name} for t in terms if t.gaps]
    learnt += [
        {"section": "bandwidth", "name": t.name, "n": t.bandwidth} for t in terms if t.bandwidth
    ]
    con.register("others", rows.iloc[sample.rows[~held_out]])
    model = Choices(options, (), json.dumps(learnt)).added_to(train(con, "others", options))
    tables = nbsql.Model(model).tables
    logs = log_factors(Scorer(tables), pa.table(rows.iloc[sample.rows[held_out]]))
    scored = dict(zip((term.name for term in tables.terms), logs.swapaxes(0, 1), strict=True))
    assert scored.keys() == {term.name for term in terms}
    for term in terms:
        expected = scored[term.name] - scored[term.name].max(axis=1, keepdims=True)
        assert pytest.approx(expected, abs=2e-4) == term.evidence[:, held_out].T, term.name


@pytest.fixture
def rows(customers):
    rows = customers(90).rename(columns={"left": "y"})
    rows.loc[:9, "y"] = "perhaps"
    rows.loc[0, "plan"], rows.loc[1, "income"] = "seen once", np.nan
    rows.loc[[2, 20, 40], "region"] = None
    rows["visits"] = np.arange(90) % 7
    rows["joined"] = np.datetime64("2024-01-01") + np.arange(90) * np.timedelta64(2, "D")
    return rows.assign(w=1 + np.arange(90) % 4 / 2)


OPTIONS = TrainOptions.of(
    "y",
    {
        "weight": "w",
        "alpha": 0.3,
        "features": ["plan", "region"],
        "numeric": ["months"],
        "poisson": ["visits"],
        "smoothing": "prior",
        "dates": ["joined"],
        "edges": {"age": range(22, 78, 4), "income": [9e3, 2e4, 3e4, 5e4]},
        "pairs": [("plan", "region"), ("age", "income")],
    },
)


@pytest.mark.parametrize("smoothing", ["prior", "laplace"])
def test_counts_gaps_curves_dates_and_pairs(con, rows, smoothing):
    candidates = candidates_of(con, rows, replace(OPTIONS, smoothing=smoothing))
    candidates.bandwidth = candidates.pair_bandwidth = 0
    terms = first_forms(candidates)
    kinds = {"categorical", "binned", "numeric", "poisson", "date", "pair"}
    assert {term.kind for term in terms} == kinds
    check(con, rows, candidates, terms)


def test_smoothed_bins_and_pairs(con, rows):
    # Every fold has the bins' ranks in the whole sample, so only a very light fold matches.
    sample = candidates_of(con, rows, OPTIONS).sample
    rows.loc[sample.rows[sample.folds == sample.folds[sample.rows == 0]], "w"] = 1e-7
    candidates = candidates_of(con, rows, OPTIONS)
    terms = first_forms(candidates)
    assert sum(term.bandwidth > 0.1 for term in terms) == 3
    check(con, rows, candidates, terms)


def test_a_category_of_many_values(con, customers):
    rows = customers(1500).rename(columns={"left": "y"}).assign(w=1.0)
    rows["shop"] = [None if at % 50 == 1 else f"s{at * at % 997}" for at in range(1500)]
    options = TrainOptions("y", features=("shop",), weight="w", alpha=0.3, smoothing="prior")
    candidates = candidates_of(con, rows, options)
    assert candidates.size("shop") > 400
    check(con, rows, candidates, first_forms(candidates))


@pytest.mark.parametrize(
    "settings",
    [
        {"text_model": "damped", "ngrams": 2, "letters": 4},
        {"text_model": "damped", "ngrams": 1, "min_count": 3},
        {"text_model": "multinomial", "ngrams": 2, "letters": 3},
        {"text_model": "binary", "smoothing": "laplace"},
        {"text_model": "complement", "letters": 4},
        {"text_model": "presence", "vocabulary": ("Good", "not", "never")},
        {"text_model": "damped", "ngrams": 2, "vocabulary": ("good", "never", "not good")},
        {"text_model": "bernoulli"},
    ],
    ids=str,
)
def test_words(con, reviews, settings):
    rows = reviews(60).rename(columns={"liked": "y"}).assign(w=1 + np.arange(60) % 4 / 2)
    rows.loc[0, "body"], rows.loc[1, "body"] = "good good w1 unheard", None
    options = TrainOptions("y", (), text=("body",), weight="w", alpha=0.5, smoothing="prior")
    candidates = candidates_of(con, rows, replace(options, **{"letters": 0, **settings}))
    check(con, rows, candidates, first_forms(candidates))


def test_a_heavily_tied_value_has_a_bin_of_its_own():
    x = np.r_[np.arange(1.0, 41), np.full(40, 20.5), np.nan]
    edges = quantile_edges(x, 4)
    bins = np.searchsorted(edges, x[:-1], side="right")
    assert set(x[:-1][bins == bins[-1]]) == {20.5}


def test_edges_are_round_numbers_that_a_float_column_stays_clear_of():
    assert quantile_edges(np.array([1.0, 2, 3, 110]), 8) == (2, 3, 70)
    assert quantile_edges(np.array([-1.0, 0, 1]), 8) == (0, 1)
    assert quantile_edges(np.array([0.7, 0.9], np.float32).astype(float), 8) == (0.8,)
