"""Each shape of term, built by hand, contributes what its definition says."""

import math
from datetime import UTC, date, datetime

import numpy as np
import pyarrow as pa
import pytest
from routes import log_factors, posteriors_of

from nbsql import NbsqlError
from nbsql.model.derived import Classes, DerivedTables, Input, Settings
from nbsql.model.terms import (
    GAP,
    Curve,
    DatePart,
    Edges,
    Family,
    Keys,
    Lookup,
    Pair,
    Quadratic,
    Words,
)
from nbsql.scoring.encoding import MISSING, UNSEEN
from nbsql.scoring.scorer import Scorer

ALPHA = np.ones(2)
COLOUR = Keys("colour", ("Red", "Blue", GAP), {"red": 0, "blue": 1}, True, counts_gaps=True)
SIZE = Edges("size", ("small", "large"), np.array([0.7]))
INPUTS = (
    Input("colour", "label"),
    Input("size", "number", low=0, high=10),
    Input("day", "date"),
    Input("note", "text"),
)


def scorer_of(*terms, offsets=None):
    settings = Settings("y", None, 1, False, "multinomial", 1, 1, None, 0)
    priors = np.array([0.75, 0.25])
    classes = Classes(
        ("a", "b"), "VARCHAR", {"a": 0, "b": 1}, priors, priors, False, (0, 1), None, 0, offsets
    )
    read = tuple(each for each in INPUTS if any(each.name in term.columns for term in terms))
    return Scorer(DerivedTables(settings, classes, (), terms, read))


def codes_of(scorer, rows, partial=False):
    codes = scorer.encode(rows, partial).codes
    return {term.name: codes[term.index] for term in scorer.tables.terms}


def lookup(name, index, power=1):
    p = np.random.default_rng(0).uniform(0.1, 1, (len(index.values), 2))
    return Lookup(name, index, p, np.ones(2), len(p), p, ALPHA, power)


def words(rule, vocabulary, lengths=(1,), power=1, letters=0):
    p = np.random.default_rng(0).uniform(0.1, 0.9, (len(vocabulary), 2))
    return Words(
        f"note {lengths}",
        "note",
        rule,
        lengths,
        vocabulary,
        p,
        np.ones(2),
        2,
        p,
        ALPHA,
        power,
        letters,
    )


def poisson(rates, power=1):
    def quadratic(mean, variance):
        with np.errstate(divide="ignore"):
            return Quadratic(0 * mean, -mean, np.log(mean), 0 * mean)

    rate = np.array(rates, float)
    family = Family("Poisson curve", quadratic, "", "", of_counts=True)
    return Curve("size", family, np.ones(2), rate, rate, rate, (None, None), ALPHA, power)


def test_a_gap_has_a_code_where_an_unseen_value_and_an_absent_column_have_none():
    scorer = scorer_of(lookup("colour", COLOUR))
    rows = pa.table({"COLOUR": [" BLUE", None, "?", "green"]})
    assert codes_of(scorer, rows)["colour"].tolist() == [1, 2, 2, UNSEEN]
    assert codes_of(scorer, pa.table({"other": [1]}), partial=True)["colour"].tolist() == [MISSING]


def test_a_pair_has_a_code_only_if_both_axes_do():
    scorer = scorer_of(lookup("pair", Pair(COLOUR, SIZE)))
    rows = pa.table({"colour": ["blue", None, "red", "green"], "size": [0.7, 0, None, 1]})
    assert codes_of(scorer, rows)["pair"].tolist() == [3, 4, MISSING, UNSEEN]
    assert [lines[1].value for lines in scorer.steps(rows)][:2] == [
        "Blue × large",
        f"{GAP} × small",
    ]


@pytest.mark.parametrize("count", [0, 1, 128, 129, 600])
def test_a_number_on_an_edge_goes_up(count):
    edges = np.arange(count, dtype=float)
    scorer = scorer_of(lookup("size", Edges("size", ("bin",) * (count + 1), edges)))
    x = np.arange(-2, 2 * count + 2) / 2
    assert (codes_of(scorer, pa.table({"size": x}))["size"] == edges.searchsorted(x, "right")).all()


@pytest.mark.parametrize(("edge", "code"), [(0.7, 1), (0.70000001, 0)])
@pytest.mark.parametrize("kind", [pa.float32(), pa.float64(), pa.decimal128(9, 3), pa.string()])
def test_a_number_of_any_type_is_binned_as_it_prints(kind, edge, code):
    scorer = scorer_of(lookup("size", Edges("size", SIZE.values, np.array([edge]))))
    assert codes_of(scorer, pa.table({"size": pa.array(["0.7"]).cast(kind)}))["size"] == [code]


@pytest.mark.parametrize(
    ("cell", "codes"),
    [
        (date(1969, 12, 31), [11, 2, 0]),
        (datetime(2024, 2, 25, 23, 59), [1, 6, 23]),
        (datetime(2024, 2, 25, 23, 59, tzinfo=UTC), [1, 6, 23]),
        ("2024-02-25 23:59:00", [1, 6, 23]),
    ],
)
def test_a_date_has_a_month_a_weekday_and_an_hour(cell, codes):
    parts = {"month": range(1, 13), "weekday": range(1, 8), "hour": range(24)}
    scorer = scorer_of(
        *(lookup(p, DatePart("day", tuple(map(str, n)), p, tuple(n))) for p, n in parts.items())
    )
    found = codes_of(scorer, pa.table({"day": [cell, None]}))
    assert [each.tolist() for each in found.values()] == [[code, MISSING] for code in codes]


def test_a_curve_of_counts_gives_poisson_probabilities():
    scorer = scorer_of(poisson([2, 0], power=0.5))
    factors = np.exp(log_factors(scorer, pa.table({"size": [3, 0, None]}))[:, 0])
    expected = [[math.exp(-2) * 8 / 6, 0], [math.exp(-2), 1], [1, 1]]
    np.testing.assert_allclose(factors, np.sqrt(expected))


@pytest.mark.parametrize("x", [-1, 2.5])
def test_a_count_must_be_whole(x):
    with pytest.raises(NbsqlError, match=f"'size' is a count, but holds {x}"):
        posteriors_of(scorer_of(poisson([2, 1])), pa.table({"size": [x]}))


def test_a_power_of_zero_silences_even_a_likelihood_of_zero():
    scorer = scorer_of(poisson([2, 0], power=0))
    np.testing.assert_allclose(posteriors_of(scorer, pa.table({"size": [3]})), [[0.75, 0.25]])


def test_damped_words_count_once_over_the_root_of_their_number():
    singles, pairs = words("damped", ("big", "win")), words("damped", ("big win",), (2,), 0.5)
    [found] = log_factors(scorer_of(singles, pairs), pa.table({"note": ["Big win, big news"]}))
    np.testing.assert_allclose(found[0], np.log(singles.probability).sum(axis=0) / math.sqrt(2))
    np.testing.assert_allclose(found[1], np.log(pairs.probability[0]) * 0.5)


@pytest.mark.parametrize(
    "rule", ["multinomial", "binary", "complement", "bernoulli", "presence", "damped"]
)
def test_likelihoods_raised_to_their_powers_multiply_to_the_numerator(rule):
    terms = (
        lookup("colour", COLOUR, 0.3),
        poisson([2, 5], 1.5),
        words(rule, ("big", "big win", "no", "win"), (1, 2), 0.7),
        words(rule, (" big", " no ", "big ", "win "), power=0.4, letters=4),
        lookup("pair", Pair(COLOUR, SIZE), 2),
    )
    scorer = scorer_of(*terms, offsets=np.array([0.5, 2]))
    rows = pa.table(
        {
            "colour": ["red", "pink", None],
            "size": [3, 21, None],
            "note": ["big win big twin", "x", None],
        }
    )
    explained = scorer.steps(rows)
    for steps, joint in zip(explained, scorer.joint_logs(rows), strict=True):
        factors = [each.likelihood**each.power for each in steps if each.likelihood is not None]
        np.testing.assert_allclose(np.prod(factors, axis=0), np.exp(joint))
        np.testing.assert_allclose(sum(each.logs for each in steps), joint)
    assert [each.status for each in explained[1][:4]] == ["prior", "offset", "unseen", "outside"]
