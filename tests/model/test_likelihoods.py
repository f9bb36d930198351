"""Smoothing and the text rules by hand, and NumPy's likelihoods against those of SQL."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import ComplementNB, MultinomialNB

import nbsql
from nbsql.model.terms import Curve, Lookup, Words

TEXTS = ["free money free", "money now", "lunch now now", "free lunch today", "see you today"]
LABELS = ["spam", "spam", "ham", "ham", "work"]


@pytest.fixture(scope="module")
def rows():
    random, n = np.random.default_rng(0), 300
    y = random.choice(3, n, p=[0.7, 0.25, 0.05])
    gaps = lambda cells: pd.Series(cells).where(random.random(n) > 0.1)  # noqa: E731
    return pd.DataFrame(
        {
            "plan": gaps(np.array(["a", "B", "b", "c"])[(y + random.integers(3, size=n)) % 4]),
            "age": gaps(random.normal(40 + 8 * y, 9)),
            "spend": gaps(np.where(y == 2, 5, random.lognormal(y))),
            "rooms": pd.Series(random.normal(size=n)).where(y > 0),
            "calls": gaps(random.poisson(1 + y)),
            "note": np.array(TEXTS)[(y + random.integers(3, size=n)) % 5],
            "share": random.random(n),
            "y": np.array(["low", "mid", "high"])[y],
        }
    )


def assert_sql_agrees(model):
    counts, curves, words = model.counts, model.gaussians, model.words
    for term in model.tables.terms:
        match term:
            case Lookup():
                table = counts[counts.feature == term.name]
                pairs = {"probability": term.probability, "n": term.n, "total": term.out_of}
                assert list(dict.fromkeys(table.value)) == list(term.values)
            case Curve():
                table = curves[curves.feature == term.name]
                pairs = {"mean": term.mean, "variance": term.variance, "n": term.n}
                assert list(table.note.fillna("")) == [note or "" for note in term.notes]
            case Words():
                table = words[words.feature == term.name]
                power = -1 if term.rule == "complement" else 1
                pairs = {"probability": term.probability**power, "n": term.counted}
        for column, own in pairs.items():
            assert table[column].to_numpy() == pytest.approx(own.ravel(), rel=1e-10, abs=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 0, "text_model": "presence"},
        {"smoothing": "prior", "text_model": "complement", "letters": 4, "weight": "share"},
        {"smoothing": "prior", "text_model": "bernoulli", "min_count": 100},
        {"tune": True, "text_model": "binary", "ngrams": 2},
    ],
    ids=str,
)
def test_numpy_and_sql_give_the_same_tables(rows, options):
    named = {"numeric": ["spend", "rooms"], "poisson": ["calls"], "text": ["note"]}
    model = nbsql.train(rows, "y", binned=["age"], pairs=[("plan", "age")], **named, **options)
    assert {type(term) for term in model.tables.terms} == {Lookup, Curve, Words}
    assert_sql_agrees(model)


def test_prior_smoothing_shares_the_pseudo_counts_by_class_size(db):
    db.train("'weather', 'play', smoothing := 'prior'")
    found = db.rows(
        "SELECT alpha, probability FROM nb_counts('m') WHERE value = 'Overcast' ORDER BY n"
    )
    # Two classes have two pseudo-counts between them, and 5 and 9 of the 14 rows.
    no, yes = 2 * 5 / 14, 2 * 9 / 14
    assert found[0] == pytest.approx((no, no / (5 + 3 * no)))
    assert found[1] == pytest.approx((yes, (4 + yes) / (9 + 3 * yes)))


def test_under_prior_smoothing_a_rare_value_never_argues_against_its_own_row():
    rows = pd.DataFrame({"branch": ["A"] * 200 + ["Z"], "y": ["yes"] * 6 + ["no"] * 195})
    laplace = nbsql.train(rows, "y")
    assert laplace.predict({"branch": "Z"}).p_yes[0] > 6 / 201
    assert laplace.adjust(smoothing="prior").predict({"branch": "Z"}).p_yes[0] < 6 / 201


@pytest.mark.parametrize(
    ("rule", "peer", "binary"),
    [("binary", MultinomialNB(fit_prior=False), True), ("complement", ComplementNB(), False)],
)
def test_a_text_rule_agrees_with_scikit_learn(rule, peer, binary):
    rows, new = pd.DataFrame({"t": TEXTS, "y": LABELS}), ["free free lunch", "money today you"]
    model = nbsql.train(rows, "y", text=["t"], text_model=rule).adjust(priors="equal")
    counter = CountVectorizer(binary=binary).fit(TEXTS)
    expected = peer.fit(counter.transform(TEXTS), LABELS).predict_proba(counter.transform(new))
    found = model.predict(pd.DataFrame({"t": new}))[["p_ham", "p_spam", "p_work"]]
    assert found.to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("setting", "message"),
    [("alpha := 0", "needs an alpha above 0"), ("smoothing := 'add one'", "'laplace' or 'prior'")],
)
def test_smoothing_that_cannot_work_is_refused(db, setting, message):
    db.train("'tweets', 'mood', text := ['tweet'], text_model := 'complement'")
    assert message in db.refusal(f"FROM nb_adjust('m', {setting})")


def test_letters_are_the_runs_in_each_padded_word(db):
    runs = [" a ", " caf", "café", "afé ", " to "]
    assert db.one("nb_tokens('A café, to', letters := 4)") == runs


def test_a_bin_of_one_whole_number_is_named_by_it(db):
    db.values("t", "rooms, area, y", "(1, 1.5, 'a'), (8, 8, 'b'), (9, 9, 'a'), (20, 20, 'b')")
    db.train("'t', 'y', edges := MAP {'rooms': [8, 9, 11], 'area': [8, 9]}")
    names = db.rows("SELECT value FROM nb_counts('m') WHERE class = 'a'")
    assert [name for (name,) in names] == [
        "< 8",
        "8",
        "9 to < 11",
        "≥ 11",
        "< 8",
        "8 to < 9",
        "≥ 9",
    ]
