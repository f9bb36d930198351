import pytest

TRAINING = [
    ("'weather', 'plya'", ["plya", "'play'"]),
    ("'weather', 'play', exclude := ['outlok', 'wind']", ["outlok", "'wind'", "'outlook'"]),
    ("'weather', 'play', numeric := ['outlook']", ["outlook"]),
    ("'weather', 'play', text := ['outlook'], exclude := ['outlook']", ["outlook", "at once"]),
    ("'weather', 'play', features := ['play']", ["play", "at once"]),
    ("'weather', 'play', weight := 'wieght'", ["no column 'wieght'"]),
    ("'weather', 'play', weight := 'outlook'", ["outlook", "weight"]),
    ("'weather', 'play', alpha := -1", ["alpha"]),
    ("'weather', 'play', ngrams := 3", ["ngrams"]),
    ("'weather', 'play', text_model := 'bernouli'", ["bernouli", "bernoulli"]),
    ("'emails', 'label', vocabulary := ['tax-free']", ["tax-free"]),
    ("'no_days', 'play'", ["rows"]),
    ("'odd', 'price'", ["price", "amount"]),
    ("'odd', 'serial'", ["serial", "1,000"]),
    ("'odd', 'y', weight := 'debt'", ["debt", "0 or more"]),
]
ADJUSTING = [
    ("priors := MAP {'Yes': 0.5, 'flu': 0.5}", ["flu", "'No'"]),
    ("priors := MAP {'Yes': 1}", ["every class", "'No'"]),
    ("priors := MAP {'Yes': 0.5, 'No': 0.9}", ["sum"]),
    ("priors := MAP {'Yes': 1.5, 'No': -0.5}", ["from 0 to 1"]),
    ("alpha := -1", ["alpha"]),
    ("min_confidence := 90", ["min_confidence"]),
    ("costs := [{actual: 'Yes', predicted: 'Maybe', cost: 2}]", ["Maybe"]),
    ("costs := [{actual: 'Yes', predict: 'No', cost: 2}]", ["predicted"]),
    ("costs := [{actual: 'Yes', predicted: 'No', cost: -2}]", ["0 or more"]),
]
SCORING = [
    ("nb_predict('m', {outlook: 'sunny', temp: 66, humidity: 90})", ["'temperature'", "'windy'"]),
    ("nb_predict('m', {temperature: 'warm'}, partial := true)", ["temperature", "warm"]),
    ("nb_predict('m', {outlook: 3}, partial := true)", ["outlook", "numbers"]),
    ("nb_probability('m', {x: 1}, 20, partial := true)", ["20", "'yes'"]),
    ("nb_predict('m', 'sunny')", ["struct"]),
    ("nb_predict('weather', {outlook: 'sunny'})", ["'weather' is not an nbsql model"]),
    ("nb_predict('absent', {outlook: 'sunny'})", ["absent"]),
    ("nb_gaussian_pdf(1, 0, 0)", ["variance"]),
    ("nb_normalize([1, -1])", ["0 or more"]),
]


def mentions(message, words):
    return [word for word in words if word in message] == words


@pytest.mark.parametrize(("arguments", "words"), TRAINING)
def test_training_names_the_mistake(shared_db, arguments, words):
    shared_db.table("no_days", "FROM weather LIMIT 0")
    odd = "i AS serial, i % 20 / 7 AS price, i - 1 AS debt, i % 2 AS y"
    shared_db.table("odd", f"SELECT {odd} FROM range(1001) r(i)")
    assert mentions(shared_db.refusal(f"FROM nb_train({arguments})"), words)


@pytest.mark.parametrize(("arguments", "words"), ADJUSTING)
def test_adjusting_names_the_mistake(shared_db, arguments, words):
    shared_db.train("'weather', 'play'")
    assert mentions(shared_db.refusal(f"FROM nb_adjust('m', {arguments})"), words)


@pytest.mark.parametrize(("expression", "words"), SCORING)
def test_scoring_names_the_mistake(shared_db, expression, words):
    shared_db.train("'weather_numeric', 'play'")
    assert mentions(shared_db.refusal(f"SELECT {expression}"), words)


def test_one_class_trains_but_does_not_score(db):
    db.table("fine", "FROM weather WHERE play = 'Yes'")
    db.train("'fine', 'play'")
    assert "one class" in db.refusal("SELECT nb_predict('m', w) FROM weather w")


def test_a_filter_on_the_result_does_not_hide_a_refusal(db):
    assert "plya" in db.refusal("SELECT count(*) FROM nb_train('weather', 'plya') WHERE n > 5")
