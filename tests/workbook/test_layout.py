"""The sheets show the slides' tables, from stored results alone."""

from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import nbsql
from nbsql.lectures import LECTURES


@pytest.fixture(scope="module")
def lecture_book(export, open_book):
    return lambda name: open_book(export(LECTURES[name]))


def test_weather_is_the_slide(lecture_book):
    book = lecture_book("weather")
    assert book.xlsx.sheetnames[0] == "Classify"
    assert book.row("Classify", "Evidence") == ["Sunny", "Cool", "High", "TRUE", "?"]
    assert book.row("Classify", "Yes: 9") == ["2/9", "3/9", "3/9", "3/9"]
    assert book.row("Classify", "No: 5") == ["3/5", "1/5", "4/5", "3/5"]
    assert book.row("Classify", "Total") == [5, 4, 7, 6]
    assert book.row("Classify", "P(outlook = Sunny | play)") == pytest.approx([2 / 9, 3 / 5])
    assert book.row("Classify", "Product") == pytest.approx([0.0053, 0.0206], abs=5e-5)
    posteriors = book.row("Classify", "Posterior = product / P(E), where P(E) = 0.0259")
    assert posteriors == pytest.approx([0.205, 0.795], abs=5e-4)
    assert book.row("Classify", "Prediction") == ["No"]
    assert book.row("Probabilities", "play")[:3] == ["Sunny", "Overcast", "Rainy"]
    assert book.row("Probabilities", "No: 5")[:3] == ["3/5", "0/5", "2/5"]


def test_the_correction_is_written_out(export, open_book):
    model = LECTURES["weather"].train().adjust(alpha=1)
    book = open_book(export(model, evidence=pd.DataFrame([LECTURES["weather"].steps[0].evidence])))
    assert book.row("Classify", "Yes: 9")[0] == "(2+1)/(9+3)"


def test_counts_are_the_laplace_slide(lecture_book):
    rows = lecture_book("laplace").rows("Counts")
    assert ["Sunny", "No", 0, 1, "0/5", "1/8"] in rows
    assert ["Sunny", "Yes", 6, 7, "6/9", "7/12"] in rows
    assert ["Total", "No", 5, 8] in rows
    assert ["k", 3] in rows


def test_a_number_shows_its_mean_variance_and_density(lecture_book):
    book = lecture_book("numeric-weather")
    assert book.row("Classify", "yes: 9")[1] == pytest.approx(0.0340, abs=5e-5)
    assert book.row("Classify", "mean")[0] == pytest.approx(73)
    assert book.row("Classify", "variance")[0] == pytest.approx(38)
    assert "Slide: f(66 | no) = 0.0291. Exact: 0.0279." in book.text("Classify")


def test_gaussians_have_a_chart_and_a_boundary(lecture_book):
    book = lecture_book("crocodile")
    assert book.row("Gaussians", "crocodile") == [5, 4, 2]
    assert book.row("Gaussians", 4.5) == ["alligator", "crocodile"]
    with ZipFile(book.path) as archive:
        assert "xl/charts/chart1.xml" in archive.namelist()


def test_words_come_most_telling_first(lecture_book):
    rows = [row[:3] for row in lecture_book("tweets").rows("Words")]
    assert rows[-3:] == [
        ["awesome", "(3+1)/6", "(0+1)/4"],
        ["crazy", "(2+1)/6", "(2+1)/4"],
        ["Prior", "4/6", "2/6"],
    ]


def test_a_small_dictionary_is_a_vector_whose_absent_words_count(lecture_book):
    book = lecture_book("emails")
    assert book.row("Classify", "label") == ["prince", "money", "free", "just"]
    assert book.row("Classify", "In the text") == [1, 0, 0, 1]
    assert book.row("Classify", "1 − P(money | label)") == pytest.approx([2 / 4, 4 / 5])


def test_a_large_vocabulary_lists_the_known_words_and_shares_a_row_for_the_absent(
    export, open_book
):
    rows = pd.DataFrame({"t": ["a b c d e f", "g h i j k a"], "y": ["p", "q"]})
    model = nbsql.train(rows, target="y", text=["t"], text_model="bernoulli")
    book = open_book(export(model, evidence=pd.DataFrame({"t": ["k zz b k"]})))
    assert book.row("Classify", "k")[2:] == [1, "(0+1)/3", "(1+1)/3"]
    assert book.row("Classify", "P(the words of t | y)") == pytest.approx([2 / 9, 2 / 9])
    assert book.row("Classify", "P(no other word in t | y)") == pytest.approx([2**4 / 3**9] * 2)
    assert "Known words: 2. Skipped as not in the vocabulary: 1." in book.text("Classify")


@pytest.mark.parametrize(
    ("name", "sheets"),
    [
        ("weather", ["Summary", "Batch", "Probabilities", "Counts"]),
        ("crocodile", ["Batch", "Gaussians"]),
        ("meningitis", ["Batch", "Probabilities"]),
        ("tweets", ["Summary", "Batch", "Words"]),
    ],
)
def test_sheets_that_a_model_does_not_need_are_left_out(export, open_book, name, sheets):
    book = open_book(export(LECTURES[name].train())).xlsx
    visible = [sheet.title for sheet in book if sheet.sheet_state == "visible"]
    assert visible == ["Classify", *sheets, "About"]


def test_without_evidence_classify_holds_the_commonest_value_or_the_mean(export, open_book):
    book = open_book(export(LECTURES["tax"].train()))
    assert book["evidence"] == ["No", "Single", 104]
    assert book.row("About", "Tid")[0] == "ignored"
    assert book.batch()["predicted"].isna().all()


def test_a_product_too_small_for_a_cell_keeps_its_digits(export, open_book):
    model = LECTURES["crocodile"].train()
    book = open_book(export(model, evidence=pd.DataFrame({"length": [105]})))
    assert book.row("Classify", "Product")[0] == "1.351E-544"


def test_an_evaluation_gets_a_sheet_with_its_matrix_and_two_charts(export, open_book):
    lecture = LECTURES["weather"]
    model = lecture.train()
    book = open_book(export(model, evaluation=model.evaluate(lecture.rows())))
    assert book.row("Evaluation", "Accuracy") == pytest.approx([13 / 14])
    assert book.row("Evaluation", "No") == pytest.approx([5, 1, 4 / 5, 8 / 9, "Yes"])
    assert ["No", 1, 4] in book.rows("Evaluation")
    with ZipFile(book.path) as archive:
        assert "xl/charts/chart2.xml" in archive.namelist()


def test_many_classes_show_the_likeliest_five(export, open_book):
    rows = pd.DataFrame({"x": [c + d for c in range(8) for d in (-1, 1)]})
    model = nbsql.train(rows.assign(y=sorted("abcdefgh" * 2)), target="y")
    book = open_book(export(model, evidence=pd.DataFrame({"x": [5.2]})))
    assert list("fgehd") in book.rows("Classify")
    assert sum(book["posteriors"]) == pytest.approx(1)


def test_prior_smoothing_shows_each_classs_own_pseudo_count(export, open_book):
    model = LECTURES["weather"].train().adjust(alpha=1, smoothing="prior")
    book = open_book(export(model, evidence=pd.DataFrame([LECTURES["weather"].steps[0].evidence])))
    assert book.row("Classify", "Yes: 9")[0] == "(2+1.286)/(9+3.857)"
    assert book.row("Classify", "No: 5")[0] == "(3+0.7143)/(5+2.143)"


def test_the_complement_rule_shows_the_other_classes_fraction(export, open_book):
    rows = pd.DataFrame({"t": ["a a b", "b c", "c c a"], "y": [*"pqr"]})
    book = open_book(export(nbsql.train(rows, "y", text=["t"], text_model="complement")))
    assert book.row("Words", "Word")[0] == "P(w | not p)"
    assert book.row("Words", "a")[:3] == ["(1+1)/8", "(3+1)/9", "(2+1)/8"]


def test_a_text_comes_first_with_its_reasons_below_the_result(export, open_book):
    rows = pd.DataFrame({"n": [1, 2, 2, 3], "t": ["espresso bar", "fuel stop"] * 2, "y": [*"pqpq"]})
    model = nbsql.train(rows, "y", text=["t"], numeric=["n"], letters=4)
    book = open_book(export(model, evidence=pd.DataFrame({"n": [2], "t": ["espreso stop"]})))
    labels = [row[0] for row in book.rows("Classify")[3:6]]
    assert labels == ["Evidence", "Result", f"Why, rather than {'pq'[book['prediction'] == ['p']]}"]
    assert book["evidence"] == ["espreso stop", 2]
    assert book.row("Classify", "espreso")[:2] == ["–", "–"]
    assert not any("spre" in book.text(sheet).split() for sheet in ("Classify", "Summary", "Words"))
    used = sorted({row for sheet, row, _ in book.cells if sheet == "Classify"})
    assert max(np.diff(used)) <= 4
