"""The lectures' worked examples, with their fractions written out."""

from statistics import NormalDist

import pytest

COOL_DAY = "{outlook: 'Sunny', temperature: 'Cool', humidity: 'High', windy: true}"


def exactly(number):
    return pytest.approx(number, rel=1e-9, abs=1e-12)


def posterior(own, other):
    return exactly(own / (own + other))


def density(x, mean, variance):
    return NormalDist(mean, variance**0.5).pdf(x)


def test_weather_without_smoothing(db):
    db.train("'weather', 'play', alpha := 0")
    yes, no = 9 / 14 * 2 / 9 * 3 / 9 * 3 / 9 * 3 / 9, 5 / 14 * 3 / 5 * 1 / 5 * 4 / 5 * 3 / 5
    assert db.one(f"nb_probability('m', {COOL_DAY}, 'Yes')") == posterior(yes, no)
    assert db.one(f"nb_predict('m', {COOL_DAY})") == "No"
    assert db.one("count(*) FROM weather day WHERE play = nb_predict('m', day)") == 13


@pytest.mark.parametrize("gap", ["NULL", "'?'", "''", "' '"])
def test_a_missing_outlook_drops_its_factor(db, gap):
    db.train("'weather', 'play', alpha := 0")
    day = COOL_DAY.replace("'Sunny'", gap)
    yes, no = 9 / 14 * 3 / 9 * 3 / 9 * 3 / 9, 5 / 14 * 1 / 5 * 4 / 5 * 3 / 5
    assert db.one(f"nb_predict_proba('m', {day})")["Yes"] == posterior(yes, no)


def test_a_zero_count_rules_a_class_out(db):
    db.train("'weather', 'play', alpha := 0")
    assert db.one("n FROM nb_counts('m') WHERE (value, class) = ('Overcast', 'No')") == 0
    assert db.one("nb_probability('m', {outlook: 'Overcast'}, 'No', partial := true)") == 0


def test_laplace_corrects_likelihoods_but_not_priors(db):
    db.train("'weather', 'play'")
    yes, no = 9 / 14 * 3 / 12 * 4 / 12 * 4 / 11 * 4 / 11, 5 / 14 * 4 / 8 * 2 / 8 * 5 / 7 * 4 / 7
    assert db.one(f"nb_probability('m', {COOL_DAY}, 'Yes')") == posterior(yes, no)
    assert db.rows("FROM nb_priors('m')") == [("Yes", 9, 9 / 14, 1), ("No", 5, 5 / 14, 1)]


def test_the_explanation_is_the_slide(db):
    db.train("'weather', 'play'")
    lines = [line for line in db.one(f"nb_explain('m', {COOL_DAY})") if line["class"] == "Yes"]
    assert [line["status"] for line in lines] == ["prior", "used", "used", "used", "used"]
    assert [line["factor"] for line in lines] == exactly([9 / 14, 3 / 12, 4 / 12, 4 / 11, 4 / 11])


def test_laplace_from_a_table_of_counts(db):
    db.train("'outlook_counts', 'play', weight := 'days'")
    sunny = db.rows("SELECT class, n, total, probability FROM nb_counts('m') WHERE value = 'Sunny'")
    assert sunny == [("No", 0, 5, 1 / 8), ("Yes", 6, 9, 7 / 12)]


def test_each_feature_has_its_own_k(db):
    rows = "('A','A','Yes'), ('B','B','Yes'), ('A','C','No'), ('A','B','No'), ('B','C','No')"
    db.values("t", "x, y, class", rows)
    db.train("'t', 'class'")
    found = dict(db.rows("SELECT (feature, value, class), probability FROM nb_counts('m')"))
    assert found["x", "A", "No"] == 3 / 5
    assert found["y", "A", "No"] == 1 / 6
    assert found["y", "C", "Yes"] == 1 / 5


def test_numeric_weather(db):
    db.train("'weather_numeric', 'play', alpha := 0")
    yes = 9 / 14 * 2 / 9 * density(66, 73, 38) * density(90, 712 / 9, 3757 / 36) * 3 / 9
    no = 5 / 14 * 3 / 5 * density(66, 74.6, 62.3) * density(90, 86.2, 94.7) * 3 / 5
    day = "{outlook: 'Sunny', temperature: 66, humidity: 90, windy: true}"
    assert db.one(f"nb_probability('m', {day}, 'yes')") == posterior(yes, no)
    assert db.one("variance FROM nb_gaussians('m') LIMIT 1") == exactly(38)


def test_the_two_steps_on_their_own(db):
    assert db.one("nb_gaussian_pdf(66, 73, 38)") == exactly(density(66, 73, 38))
    assert db.one("nb_normalize([0.0053, 0.0206])") == exactly([53 / 259, 206 / 259])


def test_tax_leaves_the_row_number_out(db):
    db.train("'tax', 'evade'")
    yes = 3 / 10 * 4 / 5 * 1 / 6 * density(95, 90, 25)
    no = 7 / 10 * 5 / 9 * 5 / 10 * density(95, 110, 2975)
    payer = "{refund: 'No', status: 'Married', income: 95}"
    assert db.one(f"nb_probability('m', {payer}, 'Yes')") == posterior(yes, no)
    assert db.one("kind FROM nb_features('m') WHERE feature = 'Tid'") == "ignored"


def test_meningitis_takes_its_priors_from_outside(db):
    db.train("'patients', 'diagnosis'")
    priors = "MAP {'meningitis': 1 / 50000, 'other': 49999 / 50000}"
    db.rows(f"CREATE VIEW rare AS FROM nb_adjust('m', priors := {priors})")
    assert db.one("nb_probability('rare', {stiff_neck: true}, 'meningitis')") == exactly(1 / 50000)


def test_crocodiles_start_at_four_and_a_half(db):
    db.train("'reptiles', 'species'")
    short = db.one("nb_probability('m', {length: 3}, 'alligator')")
    assert short == posterior(density(3, 4, 4), density(3, 5, 4))
    assert db.rows("FROM nb_boundaries('m')") == [
        ("length", exactly(4.5), "alligator", "crocodile")
    ]


def test_tweets_count_only_the_words_present(db):
    db.train("'tweets', 'mood', text := ['tweet'], text_model := 'presence'")
    db.table("slide", "FROM nb_adjust('m', priors := MAP {'positive': 0.6, 'negative': 0.4})")
    asked = "nb_probability('{}', {{tweet: 'awesome!'}}, 'positive')"
    assert db.one(asked.format("m")) == posterior(4 / 6 * 4 / 6, 2 / 6 * 1 / 4)
    assert db.one(asked.format("slide")) == posterior(0.4, 0.1)
    crazy = "probability FROM nb_words('m') WHERE (word, class) = ('crazy', 'positive')"
    assert db.one(crazy) == 3 / 6


def test_emails_count_absent_words_too(db):
    words = "vocabulary := ['prince', 'money', 'free', 'just']"
    db.train(f"'emails', 'label', text := ['body'], text_model := 'bernoulli', {words}")
    db.table("bare", "FROM nb_adjust('m', alpha := 0)")
    poster, price = "{body: 'A free poster of the Prince'}", "{body: 'Just a price, prince'}"
    assert db.one(f"nb_probability('bare', {poster}, 'ham')") == posterior(3 / 5 / 3, 2 / 5 / 8)
    assert db.one(f"nb_predict('bare', {price})") is None
    spam, ham = 2 / 5 * 2 / 4 * 2 / 4 * 2 / 4 * 1 / 4, 3 / 5 * 2 / 5 * 4 / 5 * 1 / 5 * 1 / 5
    assert db.one(f"nb_probability('m', {price}, 'spam')") == posterior(spam, ham)
    assert db.one("nb_probability('m', {body: NULL}, 'spam')") == exactly(2 / 5)
