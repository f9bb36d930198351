"""Export's refusals, and the rules that Excel keeps but LibreOffice does not."""

import re
from itertools import accumulate
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.formula import Tokenizer

import nbsql
from nbsql.lectures import LECTURES
from nbsql.workbook import limits

# All of these are in Excel 2007, so none needs a prefix in the file.
FUNCTIONS = re.compile(
    "ABS|AND|CHAR|COLUMN|COUNT|COUNTA|COUNTIF|EXACT|EXP|FIND|IF|IFERROR|INDEX|INT|ISERROR|"
    "ISLOGICAL|ISNA|ISNUMBER|ISTEXT|LOG10|REPT|LEFT|LEN|LN|LOOKUP|LOWER|MATCH|MAX|MID|MIN|N|NA|NORMDIST|NOT|"
    "OR|PI|PRODUCT|ROUND|ROW|ROWS|SQRT|SUBSTITUTE|SUM|SUMPRODUCT|TRIM|VALUE"
)


@pytest.fixture(scope="module")
def widest(export, open_book):
    """The formulas of a model with every kind of feature and as many texts as are allowed."""
    texts = {f"t{i}": ["a b c d e", "f g h i j", "a j"] for i in range(limits.TEXT_FEATURES)}
    rows = pd.DataFrame(texts | {"c" * 300: ["1", "a b", "1"], "x": [1.5, 2, 4], "y": list("pqq")})
    model = nbsql.train(rows, target="y", text=list(texts), text_model="bernoulli", numeric=["x"])
    model = model.adjust(costs=[{"actual": "p", "predicted": "q", "cost": 2}], min_confidence=0.6)
    cells = open_book(export(model, words=2), formulas=True).cells.values()
    return [cell for cell in cells if str(cell).startswith("=")]


def test_formulas_keep_within_excels_limits(widest):
    assert max(map(len, widest)) <= 8192
    for formula in widest:
        tokens = Tokenizer(formula).items
        calls = (t.subtype == "OPEN" or -1 for t in tokens if t.type == "FUNC")
        assert max(accumulate(calls), default=0) <= 64
        assert all(len(t.value) <= 255 for t in tokens if t.subtype == "TEXT")


def test_formulas_use_only_functions_that_every_spreadsheet_has(widest):
    code = re.sub(r'"[^"]*"', "", " ".join(widest))
    called = set(re.findall(r"([\w.]+)\(", code))
    assert {name for name in called if not FUNCTIONS.fullmatch(name)} == set()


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
