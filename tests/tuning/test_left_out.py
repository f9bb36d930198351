"""Tuning's leave-one-out arithmetic is that of a model trained without the row."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import nbsql
from nbsql.engine.quoting import call
from nbsql.scoring import Scorer
from nbsql.training.options import TrainOptions
from nbsql.tuning.bins import quantile_edges
from nbsql.tuning.candidates import Candidates
from nbsql.tuning.columns import SampledRows
from nbsql.tuning.sample import Sample
from nbsql.tuning.scope import Scope


def candidates_of(con, rows, options):
    """Tuning's view of the rows, and each of its rows' `number`."""
    con.register("given", rows)
    scope = Scope.of(options, options.train(con, "given"), con.sql("FROM given"))
    drawn = pa.table(rows.rename(columns={"y": "_nb_class", "w": "_nb_weight"}))
    read = SampledRows.of(drawn, scope)
    sample = Sample.arrange(read.classes, read.weights, read.digests, 1)
    return Candidates(sample, read.features, scope), sample.places


def check(con, rows, options, terms, numbers, left_out):
    """Each term's evidence is what the derived tables of the other rows say."""
    learnt = [{"section": "gaps", "name": t.name} for t in terms if t.gaps]
    learnt += [
        {"section": "bandwidth", "name": t.name, "n": t.bandwidth} for t in terms if t.bandwidth
    ]
    finished = call("_nb_with_learnt", "counted", json.dumps(learnt))
    for number in left_out:
        con.register("others", rows[rows.number != number])
        con.execute(f"CREATE OR REPLACE TABLE counted AS {options.query('others')}")
        con.execute(f"CREATE OR REPLACE TABLE m AS FROM {finished}")
        tables = nbsql.load("m", con=con).tables
        [logs] = Scorer(tables).contributions(pa.table(rows[rows.number == number]))
        derived = {
            term.name: each - each.max() for term, each in zip(tables.terms, logs, strict=True)
        }
        for term in terms:
            restated = term.evidence[:, list(numbers).index(number)]
            assert restated == pytest.approx(derived[term.name], abs=1e-4), (term.name, number)


@pytest.fixture
def rows(customers):
    rows = customers(90).rename(columns={"left": "y"}).assign(number=range(90))
    rows.loc[:9, "y"] = "perhaps"
    rows.loc[0, "plan"], rows.loc[1, "income"] = "seen once", np.nan
    rows.loc[[2, 20], "region"] = None
    rows["joined"] = np.datetime64("2024-01-01") + np.arange(90) * np.timedelta64(2, "D")
    return rows.assign(w=1 + np.arange(90) % 4 / 2)


OPTIONS = TrainOptions.of(
    "y",
    {
        "weight": "w",
        "alpha": 0.3,
        "features": ["plan", "region"],
        "numeric": ["months"],
        "dates": ["joined"],
        "edges": {"age": range(22, 78, 4), "income": [9e3, 2e4, 3e4, 5e4]},
        "pairs": [("plan", "region"), ("age", "income")],
    },
)


def all_terms(candidates):
    pairs = [candidates.pair(*sides, 0.3) for sides in OPTIONS.pairs]
    return [candidates.first(name, 0.3) for name in candidates.features] + pairs


def test_counts_gaps_curves_dates_and_pairs(con, rows):
    candidates, numbers = candidates_of(con, rows, OPTIONS)
    candidates.bandwidth = candidates.pair_bandwidth = 0
    terms = all_terms(candidates)
    assert {term.kind for term in terms} == {"categorical", "binned", "numeric", "date", "pair"}
    check(con, rows, OPTIONS, terms, numbers, left_out=[0, 1, 2, 50])


def test_smoothed_bins_and_pairs(con, rows):
    # Tuning keeps the bins' ranks when it takes a row out, so only a very light row matches.
    rows.loc[[1, 50], "w"] = 1e-7
    candidates, numbers = candidates_of(con, rows, OPTIONS)
    terms = all_terms(candidates)
    assert sum(term.bandwidth > 0.1 for term in terms) == 3
    check(con, rows, OPTIONS, terms, numbers, left_out=[1, 50])


@pytest.mark.parametrize(
    "settings",
    [
        {"text_model": "damped", "ngrams": 2},
        {"text_model": "damped", "ngrams": 1, "min_count": 3},
        {"text_model": "multinomial", "ngrams": 2},
        {"text_model": "presence", "vocabulary": ("good", "not", "never")},
        {"text_model": "bernoulli"},
    ],
    ids=str,
)
def test_words(con, reviews, settings):
    rows = reviews(60).rename(columns={"liked": "y"}).assign(number=range(60), w=2.0)
    rows.loc[0, "body"], rows.loc[1, "body"] = "good good w1 unheard", None
    options = replace(
        TrainOptions("y", features=(), text=("body",), weight="w", alpha=0.5), **settings
    )
    candidates, numbers = candidates_of(con, rows, options)
    terms = [candidates.first(name, 0.5) for name in candidates.features]
    check(con, rows, options, terms, numbers, left_out=[0, 1, 7])


def test_a_heavily_tied_value_has_a_bin_of_its_own():
    x = np.r_[np.arange(1.0, 41), np.full(40, 20.5), np.nan]
    edges = quantile_edges(x, 4)
    bins = np.searchsorted(edges, x[:-1], side="right")
    assert set(x[:-1][bins == bins[-1]]) == {20.5}


def test_edges_are_round_numbers_that_a_float_column_stays_clear_of():
    assert quantile_edges(np.array([1.0, 2, 3, 110]), 8) == (2, 3, 70)
    assert quantile_edges(np.array([-1.0, 0, 1]), 8) == (0, 1)
    assert quantile_edges(np.array([0.7, 0.9], np.float32).astype(float), 8) == (0.8,)
