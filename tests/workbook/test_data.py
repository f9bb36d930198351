"""After the Data sheet is edited, the workbook has the answer of a model trained on its rows."""

from functools import cache

import pandas as pd
import pytest

import nbsql
from nbsql.lectures import LECTURES
from nbsql.workbook import limits

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TAX, WEATHER = LECTURES["tax"], LECTURES["weather"]
ASKED = TAX.steps[0].evidence
SHARES = pd.DataFrame(
    {"c": [*"uvuvv"], "x": [1, 2, 4, 3, 7], "w": [0.1, 0.3, 0.2, 0.1, 0.3], "y": [*"aabbb"]}
)


def edited(rows, changes):
    rows = rows.astype(object)
    for (row, column), value in changes.items():
        rows.loc[row, column] = value
    return rows.infer_objects()


def added(row, **cells):
    return {(row, column): value for column, value in cells.items()}


def tax_rows(where):
    return TAX.rows().query(where).index


EDITS = {
    "changed": {(0, "evade"): "Yes", (1, "income"): 300, (2, "status"): None},
    "added": added(10, refund="Yes", status="married", income=60, evade="Yes"),
    "one row left": {(row, "evade"): None for row in tax_rows("evade == 'Yes'")[1:]},
    "no spread": {(row, "income"): 0.1 for row in tax_rows("evade == 'Yes'")},
    "no numbers": {(row, "income"): None for row in tax_rows("evade == 'Yes'")},
    "a value gone": {(row, "status"): "Single" for row in tax_rows("status == 'Divorced'")},
    "the asked value gone": {(row, "status"): "Single" for row in tax_rows("status == 'Married'")},
}
NEW_ROWS = added(400, age=45, plan="plus", visits=9, country="here", left="No") | added(
    401, age=19, plan="basic", channel="web", country="here", left="Yes"
)


@pytest.fixture(scope="module")
def after(office, export, tuned, customers):
    def submit(path, rows, changes):
        cells = {("Data", r + 5, rows.columns.get_loc(c) + 1): v for (r, c), v in changes.items()}
        return office.change(path, cells=cells)

    tax, weather = export(TAX), export(WEATHER)
    weighted = nbsql.train(SHARES, "y", weight="w", numeric=["x"])
    paths = {
        "tax": tax,
        "shares": export(weighted, data=SHARES, evidence=SHARES[:1]),
        "prior": export(tuned.adjust(smoothing="prior"), data=customers, evidence=customers[:1]),
        "tuned": export(tuned, data=customers, evidence=customers[:1]),
    }
    queued = {name: submit(tax, TAX.rows(), changes) for name, changes in EDITS.items()}
    queued |= {name: office.recalculate(path) for name, path in paths.items()}
    queued |= {
        "no longer played": submit(weather, WEATHER.rows(), {(2, "play"): "No"}),
        "new value": submit(tax, TAX.rows(), added(10, status="Widowed", evade="No")),
        "new class": submit(tax, TAX.rows(), added(11, status="Single", evade="Maybe")),
        "weight": submit(paths["shares"], SHARES, {(0, "w"): 0.9}),
        "prior, added": submit(paths["prior"], customers, NEW_ROWS),
        "tuned, added": submit(paths["tuned"], customers, NEW_ROWS),
    }
    books = cache(lambda name: queued[name]())
    books.paths = paths
    return books


@pytest.mark.parametrize("name", ["tax", "shares", "tuned", "prior"])
def test_the_formulas_give_the_models_own_figures(after, open_book, name):
    assert open_book(after.paths[name]).differences(after(name)) == []


@pytest.mark.parametrize("change", EDITS)
def test_the_answer_is_that_of_training_again(after, agrees, change):
    rows = edited(TAX.rows(), EDITS[change]).astype({"evade": TAX.rows()["evade"].dtype})
    agrees(after(change), nbsql.train(rows, "evade", exclude=["Tid"], numeric=["income"]), ASKED)


def test_the_class_sizes_and_priors_follow(after):
    book = after("no longer played")
    assert book.row("Classify", "Yes: 8")[0] == "2/8"
    assert book.row("Classify", "P(play)") == pytest.approx([8 / 14, 6 / 14])
    assert ["Overcast", "No", 1, 1, "1/6", "1/6"] in book.rows("Counts")


def test_weights_are_summed_and_shares_scaled(after, agrees):
    model = nbsql.train(edited(SHARES, {(0, "w"): 0.9}), "y", weight="w", numeric=["x"])
    agrees(after("weight"), model, SHARES[:1])


def test_a_tuned_model_follows_as_an_update_would(after, agrees, tuned, customers):
    more = edited(customers, NEW_ROWS)[400:]
    agrees(after("tuned, added"), tuned.update(more), customers[:1])
    agrees(after("prior, added"), tuned.adjust(smoothing="prior").update(more), customers[:1])


@pytest.mark.parametrize(
    ("change", "start"),
    [("new value", "Data, row 15: status"), ("new class", "Data, row 16: evade")],
)
def test_a_value_that_the_tables_lack_is_flagged_on_classify_too(after, change, start):
    notice = f"{start}: has no row in the tables yet, so it is not counted"
    assert after(change)["message"] == [notice]
    assert notice in after(change).text("Data")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            TAX.rows()[1:],
            "not the model's training rows: class 'No' has 5 rows with 'refund'|has 2",
        ),
        (edited(TAX.rows(), {(0, "income"): 1}), "as the mean of 'income'"),
        (TAX.rows().drop(columns="status"), "no column 'status'"),
        (TAX.rows().sample(limits.DATA_ROWS + 1, replace=True), "more than the 5,000 rows"),
    ],
)
def test_other_rows_than_the_models_are_refused(export, rows, message):
    with pytest.raises(nbsql.NbsqlError, match=message):
        export(TAX.train(), data=rows)


def test_a_given_model_has_no_rows(export):
    with pytest.raises(nbsql.NbsqlError, match="made from no rows"):
        export(LECTURES["crocodile"].train(), data=TAX.rows())
