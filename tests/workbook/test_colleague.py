"""A real table's workbook is fit to send: its form, its summary, its protection and its print."""

import openpyxl
import pandas as pd
import pytest

import nbsql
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
    assert sheet.max_row > 200
    assert sheet.print_area.endswith("$29")


def test_only_inputs_are_unlocked(path):
    for sheet in openpyxl.load_workbook(path):
        assert sheet.protection.sheet
        assert not sheet.protection.password
        if sheet.title != "Batch":
            for cell in (cell for row in sheet.iter_rows() for cell in row):
                assert cell.protection.locked != cell.fill.fgColor.rgb.endswith("FFF7D1")


def test_a_column_is_wide_enough_for_any_word_of_a_class(export):
    long = "card_payment_wrong_exchange_rate_abroad"
    rows = pd.DataFrame({"x": range(16), "y": [long, *"bcdefgh"] * 2})
    sheet = openpyxl.load_workbook(export(nbsql.train(rows, "y", numeric=["x"])))["Classify"]
    widths = [d.width for d in sheet.column_dimensions.values() if d.min <= 6 and d.max >= 2]
    assert min(widths) > len(long)
