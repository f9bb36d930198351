"""A real table's workbook is fit to send: its form, its summary, its protection and its print."""

import string
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import nbsql
from nbsql.cli import main
from nbsql.lectures import LECTURES


@pytest.fixture(scope="module")
def model(customers):
    return nbsql.train(customers, "left")


@pytest.fixture(scope="module")
def path(export, model, customers):
    return export(model, source="customers.csv", evaluation=model.cross_validate(customers, 3))


@pytest.fixture(scope="module")
def form(path):
    """The cell beside each feature's name."""
    xlsx = openpyxl.load_workbook(path)
    [(sheet, area)] = xlsx.defined_names["evidence"].destinations
    return {cell.offset(column=-1).value: cell for (cell,) in xlsx[sheet][area]}


def test_the_form_runs_down_from_the_most_telling_feature_below_the_frozen_answer(form, model):
    assert list(form) == [name for name in model.importance["feature"] if name != "country"]
    first = next(iter(form.values()))
    assert first.parent.freeze_panes == f"A{first.row}"
    assert "$B$3" in first.parent.parent.defined_names["prediction"].attr_text


def test_inputs_have_their_columns_format_and_a_plausible_value(form):
    assert (form["age"].number_format, form["age"].value % 1) == ("0", 0)
    assert (form["spend"].number_format, form["spend"].value % 10) == ('"$"#,##0.00', 0)
    assert form["discount"].number_format == "0.0#%"
    assert 0.1 < form["discount"].value < 0.2


def test_a_text_opens_on_telling_words_rather_than_common_ones(export, open_book):
    said = ["my a card lost stolen", "my a my rate exchange", "a my a my"]
    rows = pd.DataFrame({"t": said * 20, "y": ["card", "rate", "card"] * 20})
    book = open_book(export(nbsql.train(rows, "y", text=["t"])))
    assert book["evidence"] == ["exchange rate"]
    assert book.row("Summary", "card")[0].startswith("card, lost, stolen")


def test_summary_says_what_from_where_how_well_and_why(path, open_book, customers):
    book = open_book(path)
    assert "It learnt from 400 rows of customers.csv: No (" in book.text("Summary")
    assert "3-fold cross-validation" in book.text("Summary")
    assert book.row("Summary", "Flag as Yes from a posterior of")[0] == "Rows flagged"
    plus, left = customers["plan"] == "plus", customers["left"] == "Yes"
    rate = left[plus].mean()
    assert book.row("Summary", "plus") == pytest.approx([plus.sum(), rate, rate / left.mean()])


def test_summary_joins_many_bins_into_a_few(export, open_book, tuned):
    powers = {term.name: int(term.name == "visits") for term in tuned.tables.terms}
    rows = open_book(export(tuned.adjust(powers=powers))).rows("Summary")
    start = rows.index(["visits"]) + 2
    assert sum(row[1] for row in rows[start : start + 5]) == 380
    assert rows[start + 5][:2] == ["(missing)", 20]


def test_a_pair_is_a_two_way_table_with_its_totals(export, open_book):
    rows = LECTURES["weather"].rows()
    book = open_book(export(nbsql.train(rows, "play", pairs=[["humidity", "windy"]], alpha=0)))
    table = book.rows("Pairs")
    at = table.index(["Yes: rows", "FALSE", "TRUE", "Total"])
    assert table[at + 1 : at + 4] == [["High", 2, 1, 3], ["Normal", 4, 2, 6], ["Total", 6, 3, 9]]
    assert table[at + 5] == ["High", 1, 1]


def test_batch_answers_at_the_left_and_prints_no_page_of_empty_rows(tmp_path, model, customers):
    model.to_excel(tmp_path / "book.xlsx", evidence=customers[:3])
    sheet = openpyxl.load_workbook(tmp_path / "book.xlsx", data_only=True)["Batch"]
    assert [cell.value for cell in sheet[4][:2]] == ["predicted", "top reason"]
    top = model.reasons(customers[:1], k=1)["feature"][0]
    assert sheet["B5"].value.startswith(f"{top} = ")
    assert sheet.max_row > 150
    assert sheet.print_area.endswith("$29")


def test_only_inputs_are_unlocked(path):
    for sheet in openpyxl.load_workbook(path):
        assert sheet.protection.sheet
        assert not sheet.protection.password
        if sheet.title != "Batch":
            for cell in (cell for row in sheet.iter_rows() for cell in row):
                is_input = cell.fill.fgColor.rgb.endswith("FFF7D1")
                if is_input or cell.value is not None:
                    assert cell.protection.locked != is_input


def test_a_column_is_wide_enough_for_any_word_of_a_class(export):
    long = "card_payment_wrong_exchange_rate_abroad"
    rows = pd.DataFrame({"x": range(16), "y": [long, *"bcdefgh"] * 2})
    sheet = openpyxl.load_workbook(export(nbsql.train(rows, "y", numeric=["x"])))["Classify"]
    widths = [d.width for d in sheet.column_dimensions.values() if d.min <= 6 and d.max >= 2]
    assert min(widths) > len(long)


def test_pasted_cells_get_a_normal_style_that_is_unlocked(path):
    cell = openpyxl.load_workbook(path)["Batch"]["A5"]
    cell.style = "Normal"
    assert not cell.protection.locked


def test_with_an_evaluation_it_opens_on_summary_and_prints_briefly(export, customers):
    rows = customers.assign(branch=[f"branch {i % 150}" for i in range(len(customers))])
    model = nbsql.train(rows, "left", categorical=["branch"])
    xlsx = openpyxl.load_workbook(export(model, evaluation=model.evaluate(rows)))
    assert xlsx.active.title == xlsx.sheetnames[0] == "Summary"
    assert int(xlsx["Counts"].print_area.rpartition("$")[2]) < xlsx["Counts"].max_row
    assert xlsx["Classify"].print_area


def test_summary_joins_bins_and_names_that_of_one_whole_number_by_it(export, open_book):
    calls = [*range(8), *[8] * 8, *range(9, 17)] * 40
    rows = pd.DataFrame({"calls": calls, "y": ["yes" if n == 8 else "no" for n in calls]})
    shown = open_book(export(nbsql.train(rows, "y", tune=True))).rows("Summary")
    values = shown[shown.index(["calls"]) + 2 :]
    assert ["8", 320, 1, 3] in values
    assert sum(value[1] for value in values) == len(rows)


def test_summary_says_when_it_has_the_words_of_some_classes_only(export, open_book):
    rows = pd.DataFrame({"text": [f"word{i} here" for i in range(21)], "y": range(21)})
    book = open_book(export(nbsql.train(rows, "y", text=["text"]), words=2))
    assert "Telling words of text (the 20 largest classes)" in book.text("Summary")


@pytest.mark.parametrize("evaluated", [True, False])
def test_a_column_that_gives_the_class_away_comes_first(export, open_book, customers, evaluated):
    rows = customers.assign(farewell=np.where(customers["left"] == "Yes", "sent", "none"))
    model = nbsql.train(rows, "left")
    book = open_book(export(model, evaluation=model.cross_validate(rows, 3) if evaluated else None))
    [first] = book.rows("Summary")[2]
    assert "farewell" in first
    assert "away" in first


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_model_below_the_baseline_is_a_warning_and_notes_on_reading_stay_out(export, open_book):
    rows = pd.DataFrame({"x": [*"ab"] * 50, "y": [*"pq"] * 50})
    later = pd.DataFrame({"x": [*"ba"] * 50 + ["new"], "y": [*"pq"] * 50 + ["p"]})
    model = nbsql.train(rows, "y")
    evaluation = model.evaluate(later)
    sheet = openpyxl.load_workbook(export(model, evaluation=evaluation))["Summary"]
    red = [
        cell.value for cell in sheet["A"] if cell.font.color and cell.font.color.rgb == "FFB3261E"
    ]
    assert any("baseline" in sentence for sentence in red)
    assert any("tune" in sentence for sentence in red)
    reading = {*evaluation.notes} - {*evaluation.verdict}
    assert not reading & {cell.value for cell in sheet["A"]}


def test_summary_says_which_rows_were_kept_together(export, open_book):
    order = np.arange(600) // 3
    rows = pd.DataFrame({"order id": order, "x": order % 7, "y": np.where(order % 3, "p", "q")})
    model = nbsql.train(rows, "y", exclude=["order id"], group_by="order id")
    book = open_book(export(model, evaluation=model.cross_validate(rows)))
    assert "order id" in book.text("Summary")


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"threshold": 0.3}, "It predicts Yes from a threshold of 30.0%."),
        ({"costs": [{"actual": "Yes", "predicted": "No", "cost": 5}]}, "No when it is Yes costs 5"),
        ({"min_confidence": 0.8}, "where its confidence is below 80.0%"),
    ],
)
def test_summary_states_the_rule_for_deciding(export, open_book, model, settings, sentence):
    assert sentence in open_book(export(model.adjust(**settings))).text("Summary")


def test_summary_has_the_coverage_of_more_than_two_classes(export, open_book, customers):
    model = nbsql.train(customers, "region")
    evaluation = model.evaluate(customers)
    book = open_book(export(model, evaluation=evaluation))
    assert book.row("Summary", 0) == pytest.approx([1, evaluation.accuracy])


def test_batch_keeps_the_columns_that_the_model_ignores_and_ranks_the_rows(export, open_book):
    rows = pd.DataFrame({"Loan ID": range(6), "Home": ["Owner", "Tenant"] * 3, "y": [*"ababaa"]})
    model = nbsql.train(rows, "y", exclude=["Loan ID"])
    loans = {"Loan ID": [901, 902], "home": ["Owner", "Tenant"], "Branch": ["007", "=1+1"]}
    path = export(model.adjust(positive="b"), evidence=pd.DataFrame(loans), data=rows)
    batch = open_book(path).batch()[["Loan ID", "Branch", "rank"]]
    assert batch.to_numpy().tolist() == [[901, "007", 2], [902, "=1+1", 1]]
    assert open_book(path).row("Data", 3) == ["Tenant", "b"]
    assert openpyxl.load_workbook(path)["Batch"].auto_filter.ref.startswith("A4:")


def test_the_figures_shown_give_the_posterior_by_hand(export, open_book):
    weather = LECTURES["weather"]
    path = export(weather.train(), evidence=pd.DataFrame([weather.steps[0].evidence]))
    assert "where P(E) = 0.02586" in open_book(path).text("Classify")
    sheet = openpyxl.load_workbook(path, data_only=True)["Classify"]
    product = next(cell for cell in sheet["A"] if cell.value == "Product").offset(column=1)
    assert "[>=0.001]0.000000" in product.number_format


def test_what_plays_no_part_is_left_out(export, open_book, model):
    numbers = {"age", "spend"}
    powers = {term.name: int(term.name in numbers) for term in model.tables.terms}
    text = open_book(export(model.adjust(powers=powers))).text("Classify")
    assert "f(age = " in text
    assert [word for word in ("region", "visits", "Alpha") if word in text] == []


def test_names_that_tuning_dropped_leave_no_trace(tmp_path, monkeypatch, customers):
    random = np.random.default_rng(0)
    first, last = (
        random.choice([stem + c for c in string.ascii_lowercase], 400) for stem in ("Zqx", "Vwk")
    )
    rows = customers.assign(
        name=[f"{a} {b}" for a, b in zip(first, last, strict=True)],
        address=[f"{number} {b} Jjyroad" for number, b in enumerate(random.permutation(last))],
    )
    monkeypatch.chdir(tmp_path)
    rows.to_csv("customers.csv", index=False)
    assert main(["train", "customers.csv", "-t", "left", "--tune", "--excel", "book.xlsx"]) == 0
    with ZipFile("book.xlsx") as book:
        stored = b"".join(map(book.read, book.namelist())).lower()
    assert b"address" in stored
    assert [stem for stem in (b"zqx", b"vwk", b"jjy") if stem in stored] == []
