"""LibreOffice's answers are nbsql's own: as exported, and after the inputs have changed."""

import numpy as np
import pandas as pd
import pytest

import nbsql
from nbsql.lectures import LECTURES

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.errors.UnseenValueWarning")

TEXTS = [
    "Win a FREE prize, win cash!!",
    "see you at the lab; it's free after three",
    "“Crème brûlée” — £5 😀 привет",
    "...",
    None,
    "?",
    "nothing known here",
    "free\tcash now now",
    "cash\nprize",
    "Maße",
    "masse ΟΔΟΣ",
]


def lecture_example(name):
    lecture = LECTURES[name]
    model, steps = lecture.train(), pd.DataFrame([step.evidence for step in lecture.steps[::-1]])
    if model.tables.given:
        return model, steps
    return model, pd.concat([steps, lecture.rows()[steps.columns][:3].astype(object)])


def made_up_messages(**options):
    rows = pd.DataFrame(
        {
            "body": [*TEXTS[:3], "win cash now", "free lunch at the lab", "maße", "masse οδοσ"],
            "size": [1.0, 5, 6, 2, 4, 9, 3],
            "y": ["spam", "ham", "ham", "spam", "ham", "ham", "spam"],
        }
    )
    model = nbsql.train(rows, target="y", text=["body"], **options)
    return model, pd.DataFrame({"body": TEXTS, "size": range(len(TEXTS))})


def certain_words():
    rows = pd.DataFrame({"body": ["a b", "a", "b c", "c", None], "y": list("xxyyz")})
    model = nbsql.train(rows, target="y", text=["body"], text_model="bernoulli", alpha=0)
    return model, pd.DataFrame({"body": ["a", "a b", "b", "c c", "a c", None]})


def repeated_words():
    rows = pd.DataFrame({"body": ["x", "y", "z"], "y": list("ABB"), "w": [1e6, 1e6, 1]})
    model = nbsql.train(rows, target="y", text=["body"], weight="w", alpha=1e-6)
    return model, pd.DataFrame({"body": ["z z x", "x " * 31 + "y " * 30]}), 61


def many_features():
    random = np.random.default_rng(0)
    numbers = {f"x{i}": random.normal(0, 10.0 ** (i % 5), 40) for i in range(100)}
    categories = {f"c{i}": random.choice(list("abcd"), 40) for i in range(100)}
    rows = pd.DataFrame(numbers | categories | {"y": random.choice(list("pq"), 40)})
    return nbsql.train(rows, target="y"), rows.drop(columns="y")[:2]


def many_classes():
    random = np.random.default_rng(1)
    y = np.arange(90) % 9
    words = [" ".join(f"w{w}" for w in random.integers(c, c + 6, 6)) for c in y]
    rows = pd.DataFrame({"x": random.normal(y), "c": random.choice(list("ab"), 90), "t": words})
    model = nbsql.train(rows.assign(y=[f"class {c}" for c in y]), target="y", text=["t"])
    return model, rows[:4]


def awkward_values(**options):
    values = ["a*", "ab", "a?", "~a", "a~*", "=1+1", "a  b", "a b", "007", "7", "é", "AB", "Nan"]
    values += ["ß", "ss", "x" * 300, '"q"', "<&>", "a\x07b", "_x0041_", "1.5", "#DIV/0!"]
    rows = pd.DataFrame({"=v": values * 2, "y": ["=A1", "b&c", "=A1"] * 14 + ["b&c"] * 2})
    model = nbsql.train(rows, target="y", categorical=["=v"], **options)
    typed = [" aB\xa0", "a   b", "*", "7.0", "07", "e\u0301", "NaN", " ? ", "\ta b", "1.50", "a.0"]
    return model, pd.DataFrame(
        {"=v": [v for v in values if v not in ("a\x07b", "_x0041_", "#DIV/0!")] + typed}
    )


def yes_and_no():
    rows = pd.DataFrame({"on": [True, False, True, True], "zone": [1, 2, 1, 3], "y": list("abab")})
    model = nbsql.train(rows, target="y", categorical=["zone"])
    return model, pd.DataFrame({"on": ["yes", "N", "1", "TRUE"], "zone": [1.0, 2.0, None, 9.0]})


def bins():
    rows = pd.DataFrame({"x": np.arange(400) / 10, "y": np.arange(400) // 100 % 2})
    model = nbsql.train(rows, target="y", binned=["x"])
    return model, pd.DataFrame({"x": [*model.tables.terms[0].index.edges, -5, 15, None, 1e9]})


def empty_class_and_weights():
    rows = pd.DataFrame(
        {"c": ["a", "b", None, "a"], "d": list("uvvv"), "w": [0.5, 1 / 3, 2, 1], "y": list("xxyz")}
    )
    return nbsql.train(rows, target="y", weight="w", alpha=0), rows[["c", "d"]]


def outliers():
    rows = pd.DataFrame({"x": [-1, 0, 1, 40, 50, 60], "y": list("AAABBB")})
    return nbsql.train(rows, target="y"), pd.DataFrame({"x": [1000, 45, 1e6, None]})


def ties():
    rows = pd.DataFrame({"c": list("uvvuuvvv"), "y": list("aaabccdd")})
    model = nbsql.train(rows, target="y", alpha=0)
    return model, pd.DataFrame({"c": ["u", "v", None]})


def decisions(**settings):
    model = LECTURES["crocodile"].train().adjust(**settings)
    return model, pd.DataFrame({"length": [3, 4.5, -20, 30, -3]})


def public(folder, name, target, rows=50):
    table = pd.read_csv(folder / f"{name}.csv").drop(columns=["row_id", "split"])
    model = nbsql.train(table[rows:400], target=target)
    return model, table[[each.name for each in model.tables.inputs]][:rows], 40


def ticks():
    rows = pd.DataFrame({"tick": ["x", None, "x", None, None], "n": [1, 2, 4, 3, 7]})
    model = nbsql.train(rows.assign(y=list("abaab")), target="y")
    assert "" in model.tables.terms[0].index.matches
    return model, pd.DataFrame({"tick": ["X", "?", None], "n": [1, 2, 3]})


class Trial:
    """One model's workbook, recalculated as exported and again with everything changed."""

    def __init__(self, office, export, model, rows, words=20):
        self.path = export(model, evidence=rows.reset_index(drop=True), words=words)
        self.untouched = office.recalculate(self.path)

        settings = model.tables.settings
        alpha = 0.5 if settings.alpha == 0 or settings.text_model == "complement" else 0
        changes = {} if model.tables.given else {"alpha": [alpha]}
        self.model = model.adjust(alpha=alpha) if changes else model
        # The rows and their columns go in backwards, with filler so that no row is empty.
        self.rows = rows.iloc[::-1, ::-1].reset_index(drop=True)
        pasted = self.rows.assign(filler="-")
        changes["evidence"] = self.rows.astype(object).iloc[0].to_dict()
        self.changed = office.change(self.path, pasted, **changes)

    def check(self, open_book):
        assert open_book(self.path).differences(self.untouched()) == []

        book, expected = self.changed(), self.model.predict(self.rows)
        assert book.errors == []
        shares = [f"p_{label}" for label in self.model.tables.classes.labels]
        wanted, batch = expected[shares].astype(float).to_numpy(), book.batch(len(expected))
        np.testing.assert_allclose(batch[shares].astype(float), wanted, rtol=0, atol=1e-9)
        on_classify = pd.to_numeric(pd.Series(book["posteriors"]), errors="coerce")
        np.testing.assert_allclose(on_classify, wanted[0], rtol=0, atol=1e-9)
        labels = expected["predicted"].astype("string").fillna("").tolist()
        assert batch["predicted"].fillna("").tolist() == labels
        assert (book["prediction"][0] or "") == labels[0]


@pytest.fixture
def check_all(office, export, open_book, subtests):
    """Checks several models in one test, so that LibreOffice starts once for all of them."""

    def check(examples):
        trials = {name: Trial(office, export, *example) for name, example in examples.items()}
        for name, trial in trials.items():
            with subtests.test(name):
                trial.check(open_book)

    return check


def test_every_lecture_example(check_all):
    check_all({name: lecture_example(name) for name in LECTURES})


def test_every_text_rule(check_all, merchants):
    check_all(
        {
            "multinomial": made_up_messages(),
            "pairs of words": made_up_messages(ngrams=2, text_model="presence"),
            "bernoulli": made_up_messages(text_model="bernoulli"),
            "certain words": certain_words(),
            "repeated words": repeated_words(),
            "binary": made_up_messages(text_model="binary", smoothing="prior"),
            "complement": made_up_messages(text_model="complement", smoothing="prior", ngrams=2),
            "letters": made_up_messages(letters=4),
            "long runs": made_up_messages(letters=5, text_model="damped", ngrams=2),
            "letters of absent words": made_up_messages(
                letters=3, text_model="bernoulli", smoothing="prior"
            ),
            "a category with words": merchants,
        }
    )


def test_values_match_as_they_do_in_nbsql(check_all):
    check_all(
        {
            "awkward": awkward_values(),
            "case sensitive": awkward_values(case_sensitive=True),
            "yes and no": yes_and_no(),
            "ticks": ticks(),
            "bins": bins(),
        }
    )


def test_decisions_and_edges_of_the_arithmetic(check_all):
    check_all(
        {
            "empty class and weights": empty_class_and_weights(),
            "outliers": outliers(),
            "ties": ties(),
            "costs": decisions(
                costs=[{"actual": "crocodile", "predicted": "alligator", "cost": 5}]
            ),
            "minimum confidence": decisions(min_confidence=0.9),
        }
    )


def test_wide_models(check_all):
    check_all({"200 features": many_features(), "many classes": many_classes()})


def test_public_data(check_all, public_data):
    check_all(
        {
            "penguins": public(public_data, "penguins", "species"),
            "titanic": public(public_data, "titanic", "Survived"),
            "sms_spam": public(public_data, "sms_spam", "label", rows=8),
        }
    )


def test_tuned_models_dates_and_pairs(check_all, tuned, customers):
    numbers = {"spend": [400.0, 90, 1200, None], "discount": [0.1, None, 0.02, 0.29]}
    rows = customers[:4].assign(**numbers).drop(columns="left")
    rows.loc[1, ["age", "joined"]], rows.loc[2, "plan"] = None, "unheard of"
    rows.loc[3, "joined"] = pd.Timestamp("2030-12-25 23:00")
    pairs = [["region", "channel"], ["age", "visits"]]
    paired = nbsql.train(customers, "left", dates=["joined"], binned=["age", "visits"], pairs=pairs)
    texts, messages = made_up_messages(text_model="damped", ngrams=2)
    absent, _ = made_up_messages(text_model="bernoulli")
    check_all(
        {
            "tuned": (tuned, rows),
            "threshold": (tuned.adjust(threshold=0.2, positive="No"), rows),
            "dates and pairs": (paired.adjust(powers={"spend": 0.5, "region": 0}), rows),
            "prior smoothing": (tuned.adjust(smoothing="prior"), rows),
            "Poisson": (nbsql.train(customers, "left", poisson=["age"], smoothing="prior"), rows),
            "damped": (texts.adjust(powers={"body (word pairs)": 0.3}), messages),
            "absent words": (absent.adjust(powers={"body": 0.5, "size": 0}), messages),
        }
    )
