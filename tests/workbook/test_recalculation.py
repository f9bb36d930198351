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
    steps = pd.DataFrame([step.evidence for step in reversed(lecture.steps)])
    return lecture.train(), pd.concat([steps, lecture.rows()[steps.columns][:3].astype(object)])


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
    return nbsql.train(rows, target="y"), rows.drop(columns="y")[:3]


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
    return model, pd.DataFrame({"x": [*model.tables.terms[0].edges, -5, 15, None, 1e9]})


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


def public(folder, name, target, rows=50, **options):
    table = pd.read_csv(folder / f"{name}.csv").drop(columns=["row_id", "split"])
    model = nbsql.train(table[rows:400], target=target, **options)
    return model, table[[term.name for term in model.tables.terms]][:rows], 40


COSTS = [{"actual": "crocodile", "predicted": "alligator", "cost": 5}]
MADE_UP = {
    **{name: lambda name=name: lecture_example(name) for name in LECTURES},
    "multinomial": made_up_messages,
    "pairs of words": lambda: made_up_messages(ngrams=2, text_model="presence"),
    "bernoulli": lambda: made_up_messages(text_model="bernoulli"),
    "certain words": certain_words,
    "repeated words": repeated_words,
    "200 features": many_features,
    "many classes": many_classes,
    "awkward values": awkward_values,
    "case sensitive": lambda: awkward_values(case_sensitive=True),
    "yes and no": yes_and_no,
    "bins": bins,
    "empty class and weights": empty_class_and_weights,
    "outliers": outliers,
    "ties": ties,
    "costs": lambda: decisions(costs=COSTS),
    "minimum confidence": lambda: decisions(min_confidence=0.9),
}
PUBLIC = {"penguins": ("species", 50), "titanic": ("Survived", 50), "sms_spam": ("label", 8)}


class Trial:
    """One model's workbook, recalculated as exported and again with everything changed."""

    def __init__(self, office, export, model, rows, words=20):
        self.model, self.rows = model, rows.reset_index(drop=True)
        self.path = export(model, evidence=self.rows, words=words)
        self.untouched = office.submit(self.path)

        alpha = 0.5 if model.tables.settings.alpha == 0 else 0
        self.adjusted = model.adjust(alpha=alpha)
        # The rows go in backwards, and so do their columns.
        self.pasted = self.rows.iloc[::-1, ::-1].reset_index(drop=True)
        typed = self.rows[[term.name for term in model.tables.terms]].astype(object).iloc[-1]
        self.changed = office.submit(
            self.path, edit=self.repaste, alpha=[alpha], evidence=list(typed)
        )

    def repaste(self, book):
        width = book.batch().columns.get_loc("predicted") - self.pasted.shape[1]
        book.paste(self.pasted.assign(**{f"unused {i}": "-" for i in range(width)}))


@pytest.fixture(scope="module")
def made_up_trials(office, export):
    return {name: Trial(office, export, *make()) for name, make in MADE_UP.items()}


@pytest.fixture(scope="module")
def public_trials(office, export, public_data):
    return {
        name: Trial(office, export, *public(public_data, name, *how))
        for name, how in PUBLIC.items()
    }


def assert_same_answers(book, model, rows):
    expected = model.predict(rows)
    shares = [f"p_{label}" for label in model.tables.classes.labels]
    wanted, batch = expected[shares].astype(float).to_numpy(), book.batch()[: len(rows)]
    np.testing.assert_allclose(batch[shares].astype(float), wanted, rtol=0, atol=1e-9)
    on_classify = pd.to_numeric(pd.Series(book["posteriors"]), errors="coerce")
    np.testing.assert_allclose(on_classify, wanted[0], rtol=0, atol=1e-9)
    labels = expected["predicted"].astype("string").fillna("").tolist()
    assert batch["predicted"].fillna("").tolist() == labels
    assert (book["prediction"][0] or "") == labels[0]


def check(trial, open_book, differences):
    recalculated = trial.untouched()
    assert differences(open_book(trial.path), recalculated) == []
    assert_same_answers(recalculated, trial.model, trial.rows)
    changed = trial.changed()
    assert_same_answers(changed, trial.adjusted, trial.pasted)
    cells = (cell for sheet in changed.xlsx for row in sheet.iter_rows() for cell in row)
    assert [cell for cell in cells if cell.data_type == "e"] == []


# One test loops over the trials, so that parallel workers do not each start LibreOffice for all.
def test_made_up_models_recalculate_to_nbsql_answers(
    made_up_trials, open_book, differences, subtests
):
    for name, trial in made_up_trials.items():
        with subtests.test(name):
            check(trial, open_book, differences)


def test_public_data_recalculates_to_nbsql_answers(public_trials, open_book, differences, subtests):
    for name, trial in public_trials.items():
        with subtests.test(name):
            check(trial, open_book, differences)
