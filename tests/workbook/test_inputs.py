"""What the live workbook does with each thing that a person may type or paste."""

from functools import cache

import pandas as pd
import pytest

import nbsql
from nbsql.lectures import LECTURES
from nbsql.workbook import limits

TAX = {"refund": "No", "status": "Married", "income": 95}
LONG_WORD = "w" * 300


def posteriors(model, **evidence):
    return pytest.approx(list(model.predict(pd.DataFrame([evidence])).iloc[0, -2:]), abs=1e-9)


@pytest.fixture(scope="module")
def cut_model():
    rows = pd.DataFrame(
        {
            "t": ["a a b c d e f g h i j", "a k l m n o p q r b", "a b"] * 2,
            "c": list("uvwxyu"),
            "y": list("pqq") * 2,
        }
    )
    return nbsql.train(rows, target="y", text=["t"], text_model="bernoulli")


@pytest.fixture(scope="module")
def after(office, export, cut_model):
    """Recalculated workbooks, by what was done to them."""
    tax, weather, tweets = (export(LECTURES[name]) for name in ("tax", "weather", "tweets"))
    reptiles = LECTURES["crocodile"].train()
    costly = export(
        reptiles.adjust(
            costs=[{"actual": "crocodile", "predicted": "alligator", "cost": 1.5}],
            min_confidence=0.51,
        )
    )
    rows = pd.DataFrame({"t": [LONG_WORD, "b"], "y": ["p", "q"]})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "VALUES_KEPT", 2)
        patch.setattr(limits, "VALUES_SHOWN", 2)
        patch.setattr(limits, "WORDS_SHOWN", 2)
        cut = export(cut_model, evidence=pd.DataFrame({"t": ["a r zz"], "c": ["y"]}))
    submit = office.change
    queued = {
        "one prior": submit(tax, given_priors=[0.8, None]),
        "bad priors": submit(tax, given_priors=[0.8, 0.8]),
        "bad alpha": submit(tax, alpha=[-1]),
        "95K": submit(tax, evidence=["No", "Married", "95K"]),
        "as text": submit(tax, evidence=["NO", "married ", " 95"]),
        "unseen": submit(tax, evidence=["No", "Widowed", 95]),
        "errors": submit(
            tax, paste=pd.DataFrame([{"Tid": 1} | TAX | {"income": x} for x in ("#N/A", "#REF!")])
        ),
        "renamed": submit(tax, paste=pd.DataFrame([{"Tid": 1, "refund": "No", "state": "Single"}])),
        "wide": submit(tax, paste=pd.DataFrame([dict.fromkeys("abcde", "-") | TAX])),
        "narrow": submit(tax, paste=pd.DataFrame([TAX])),
        "too narrow": submit(
            export(LECTURES["tax"].train()),
            paste=pd.DataFrame([{"Tid": 1, "refund": "No", "status": "Single"}]),
        ),
        "overflow": submit(weather, paste=pd.DataFrame({"outlook": ["Sunny"] * 3})),
        "boolean": submit(weather, evidence=["Sunny", "Cool", "High", True]),
        "dead end": submit(export(LECTURES["emails"]), alpha=[0]),
        "texts": submit(tweets, paste=pd.DataFrame({"tweet": ["天气 awesome", "crazy " * 7]})),
        "long word": submit(
            export(nbsql.train(rows, target="y", text=["t"])), evidence=[LONG_WORD]
        ),
        "cost": submit(costly, evidence=[-1], costs=[0, 1, 5, 0], given_priors=[0.6, None]),
        "confidence": submit(costly, evidence=[3], min_confidence=[0.9]),
        "cut": submit(cut),
        "cut word": submit(cut, evidence=["a q", "y"]),
        "cut alpha": submit(cut, alpha=[2]),
    }
    return cache(lambda name: queued[name]())


def test_one_given_prior_leaves_the_rest_to_the_other_classes(after):
    model = LECTURES["tax"].train().adjust(priors={"Yes": 0.8, "No": 0.2})
    assert after("one prior")["posteriors"] == posteriors(model, **TAX)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("bad priors", "must add up to 1"),
        ("bad alpha", "Alpha must be"),
        ("95K", "income: not a plain number"),
        ("dead end", "Every class is impossible"),
        ("cut word", "t: may be among the values or words too many to keep"),
        ("cut alpha", "alpha must stay 1"),
    ],
)
def test_what_cannot_be_scored_shows_a_reason_and_no_number(after, change, message):
    book = after(change)
    assert message in book["message"][0]
    assert book["posteriors"] == ["–", "–"]
    assert not book["prediction"][0]


def test_a_number_typed_as_text_is_the_number(after):
    assert after("as text")["posteriors"] == posteriors(LECTURES["tax"].train(), **TAX)


def test_a_logical_cell_matches_true(after):
    weather = LECTURES["weather"]
    assert after("boolean")["posteriors"] == posteriors(
        weather.train(), **weather.steps[0].evidence
    )


def test_an_unseen_value_is_skipped_and_marked(after):
    book = after("unseen")
    assert book["posteriors"] == posteriors(LECTURES["tax"].train(), **TAX | {"status": None})
    assert book["message"] == ["status: unseen in training, so skipped"]
    assert ["unseen in training, so skipped"] in book.rows("Classify")


def test_not_available_is_missing_and_other_errors_are_refused(after):
    batch = after("errors").batch()
    expected = posteriors(LECTURES["tax"].train(), **TAX | {"income": None})
    assert list(batch.loc[0, ["p_Yes", "p_No"]]) == expected
    assert batch.loc[1, "note"] == "income: holds an error"
    assert batch.loc[1, ["predicted", "p_Yes"]].isna().all()


def test_batch_names_a_column_that_it_cannot_find(after):
    book = after("renamed")
    assert "No column is headed status." in book.text("Batch")
    assert book.batch()["predicted"].isna().all()


def test_batch_takes_a_table_wider_than_the_training_table(after):
    shares = after("wide").batch().loc[0, ["p_Yes", "p_No"]]
    assert list(shares) == posteriors(LECTURES["tax"].train(), **TAX)


def test_batch_takes_a_narrower_table_over_its_old_headings(after):
    shares = after("narrow").batch().loc[0, ["p_Yes", "p_No"]]
    assert list(shares) == posteriors(LECTURES["tax"].train(), **TAX)
    assert "Two columns are headed income. The first is used." in after("narrow").text("Batch")


def test_batch_says_when_a_pasted_table_leaves_an_old_heading_with_no_cells(after):
    assert "The column income is empty." in after("too narrow").text("Batch")


def test_batch_says_when_rows_run_past_its_formulas(after):
    assert "Some rows have no formulas" in after("overflow").text("Batch")


def test_text_that_formulas_cannot_read_gets_a_reason(after):
    batch = after("texts").batch()
    assert "cannot split" in batch.loc[0, "note"]
    assert "more words" in batch.loc[1, "note"]
    assert batch["p_positive"].isna().all()


def test_a_word_too_long_for_match_is_still_found(after):
    assert after("long word")["posteriors"] == pytest.approx([2 / 3, 1 / 3])


def test_costs_move_the_decision_and_priors_move_the_boundary(after):
    model = LECTURES["crocodile"].train().adjust(priors={"crocodile": 0.6, "alligator": 0.4})
    book = after("cost")
    assert book["posteriors"] == posteriors(model, length=-1)
    assert book.rows("Gaussians")[-1][0] == pytest.approx(model.boundaries["x"][0])
    assert book["posteriors"][1] > 0.7
    assert book["prediction"] == ["crocodile"]


def test_below_the_minimum_confidence_there_is_no_prediction(after):
    book = after("confidence")
    assert not book["prediction"][0]
    assert "minimum confidence" in book["message"][0]
    assert sum(book["posteriors"]) == pytest.approx(1)


@pytest.mark.filterwarnings("ignore::nbsql.errors.UnseenValueWarning")
def test_a_vocabulary_too_large_to_keep_still_gives_the_whole_models_posterior(after, cut_model):
    book = after("cut")
    assert book["posteriors"] == posteriors(cut_model, t="a r zz", c="y")
    assert "The 2 most telling of the 18 words" in book.text("Words")
    assert "the 2 commonest of 5 values" in book.text("Counts")
    assert "this workbook keeps" in book.text("About")
