"""Export's refusals, and what it keeps as it is."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import nbsql
from nbsql.lectures import LECTURES
from nbsql.workbook import limits


def test_labels_that_look_like_formulas_stay_text(export):
    rows = pd.DataFrame({"=x": ["=1+1", "{=2}", "http://a.b", "a\x07"], "=y": ["=A1", "=B1"] * 2})
    path = export(nbsql.train(rows, target="=y"), evidence=rows[::-1])
    book = openpyxl.load_workbook(path)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    ours = [cell for cell in cells if cell.value in {*rows, *rows.to_numpy().flat}]
    assert len(ours) > 20
    assert {(cell.data_type, cell.hyperlink) for cell in ours} == {("s", None)}


def test_categories_have_dropdowns_and_numbers_are_checked(export):
    sheet = openpyxl.load_workbook(export(LECTURES["tax"].train()))["Classify"]
    rules = {str(rule.sqref): rule for rule in sheet.data_validations.dataValidation}
    source, area = rules["C7"].formula1.replace("$", "").split("!")
    assert [cell.value for (cell,) in sheet.parent[source][area]] == [
        "Single",
        "Married",
        "Divorced",
    ]
    assert "ISNUMBER(D7)" in rules["D7"].formula1
    assert rules["D7"].showErrorMessage


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["awesome"] * (limits.BATCH_ROWS + 1), "10,001 rows"),
        (["awesome"] * 5000, "5,000 rows"),
        (["awesome " * 5000], "'tweet' has a text of over"),
    ],
)
def test_evidence_past_a_limit_is_refused_and_not_cut(tmp_path, texts, message):
    with pytest.raises(nbsql.NbsqlError, match=message):
        LECTURES["tweets"].train().to_excel(
            tmp_path / "x.xlsx", evidence=pd.DataFrame({"tweet": texts})
        )
    assert not list(tmp_path.iterdir())


def test_the_evaluation_of_another_target_is_refused(export):
    rows = {"x": ["p", "p", "q", "q"], "y": ["a", "b", "a", "a"]}
    with pytest.raises(nbsql.NbsqlError, match="must judge predictions of 'y'"):
        export(nbsql.train(rows, "y"), evaluation=nbsql.train(rows, "x").evaluate(rows))


def test_a_model_past_a_limit_is_refused(export, monkeypatch):
    monkeypatch.setattr(limits, "FEATURES", 3)
    with pytest.raises(nbsql.NbsqlError, match="up to 3 features, and this model has 4"):
        export(LECTURES["weather"].train())


@pytest.mark.parametrize("name", LECTURES)
def test_the_lecture_workbooks_are_up_to_date(tmp_path, open_book, name):
    LECTURES[name].to_excel(tmp_path / "fresh.xlsx")
    kept = Path(__file__).parents[2] / "workbooks" / f"{name}.xlsx"
    fresh, kept = (open_book(path, formulas=True) for path in (tmp_path / "fresh.xlsx", kept))
    assert fresh.differences(kept) == [], "run python workbooks/build.py"


def test_a_lecture_workbook_is_the_same_on_every_build(export):
    assert export(LECTURES["tax"]).read_bytes() == export(LECTURES["tax"]).read_bytes()
