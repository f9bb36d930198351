"""Rows may be cut, inserted, deleted and sorted. A Basic macro makes each edit in LibreOffice."""

from xml.sax.saxutils import escape

import pandas as pd
import pytest

import nbsql
from nbsql.lectures import LECTURES

TAX = LECTURES["tax"]
ASKED = TAX.steps[0].evidence
LOANS = TAX.rows().drop(columns="evade")[:5].assign(Tid=[901, 902, 903, 904, 905])
NEW_ROW = {"refund": "No", "status": "Married", "income": 100, "evade": "Yes"}

BASIC = """
Dim book, sheet

Sub Start(url, name)
  book = StarDesktop.loadComponentFromURL(url, "_blank", 0, Array(Setting("Hidden", True)))
  sheet = book.Sheets.getByName(name)
End Sub

Sub Finish(url)
  book.storeToURL(url, Array(Setting("FilterName", "Calc MS Excel 2007 XML")))
  book.close(True)
End Sub

Function Setting(name, value)
  Dim one As New com.sun.star.beans.PropertyValue
  one.Name = name
  one.Value = value
  Setting = one
End Function

Function Area(address)
  Area = sheet.getCellRangeByName(address)
End Function

Sub Cut(source, target)
  sheet.moveRange(Area(target).CellAddress, Area(source).RangeAddress)
End Sub

Sub Enter(address, values)
  Area(address).setDataArray(Array(values))
End Sub

Sub Sort(address, column)
  Dim fields(0) As New com.sun.star.table.TableSortField
  fields(0).Field = column
  fields(0).IsAscending = True
  Area(address).sort(Array(Setting("SortFields", fields()), Setting("ContainsHeader", False)))
End Sub
"""
ADD = 'Enter("B{0}:E{0}", Array("No", "Married", 100, "Yes"))'
# On Batch, the answers are in columns A to F, and the pasted table starts at G.
EDITS = {
    "cut": ("Data", 'Cut("A9:E14", "A10")'),
    "cut and type": ("Data", 'Cut("A9:E14", "A10")', ADD.format(9)),
    "insert and type": ("Data", "sheet.Rows.insertByIndex(6, 1)", ADD.format(7)),
    "delete": ("Data", "sheet.Rows.removeByIndex(4, 1)"),
    "sort": ("Data", 'Sort("A5:F14", 3)'),
    "too far down": ("Data", ADD.format(99)),
    "cut loans": ("Batch", 'Cut("G6:J9", "G7")'),
    "cut answers too": ("Batch", 'Cut("A6:J9", "A7")'),
    "sort by rank": ("Batch", 'Sort("A5:M9", 5)'),
    "insert a loan": (
        "Batch",
        'sheet.unprotect("")',
        "sheet.Rows.insertByIndex(5, 1)",
        'Enter("G6:J6", Array(999, "No", "Single", 90))',
    ),
    "type over a formula": ("Classify", 'Enter("B9", Array("edited"))'),
}


@pytest.fixture(scope="module")
def after(office, open_book, tmp_path_factory):
    """Opens the workbook that an edit left."""
    folder = tmp_path_factory.mktemp("edits")
    lecture, loans = folder / "tax.xlsx", folder / "loans.xlsx"
    TAX.to_excel(lecture)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("nbsql.workbook.limits.MOST_READY_ROWS", 8)
        TAX.train().to_excel(loans, evidence=LOANS)
    lines = ["Sub Main", "On Error Resume Next"]
    for name, (sheet, *steps) in EDITS.items():
        source, saved = loans if sheet == "Batch" else lecture, folder / f"{name}.xlsx"
        lines += [f'Start("{source.as_uri()}", "{sheet}")', *steps, f'Finish("{saved.as_uri()}")']
    code = escape("\n".join([BASIC, *lines, "StarDesktop.terminate()", "End Sub"]))

    office.run("--terminate_after_init")
    (office.folder / "profile/user/basic/Standard/Module1.xba").write_text(
        '<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1"'
        f' script:language="StarBasic">{code}</script:module>'
    )
    office.run("macro:///Standard.Module1.Main")
    return lambda name: open_book(folder / f"{name}.xlsx")


def trained_on(rows):
    rows = rows.astype({"evade": TAX.rows()["evade"].dtype})
    return nbsql.train(rows, "evade", exclude=["Tid"], numeric=["income"])


@pytest.mark.parametrize(("edit", "cell", "holds"), [("cut", (15, 1), 10), ("sort", (5, 4), 60)])
def test_moving_training_rows_changes_no_answer(after, agrees, edit, cell, holds):
    assert after(edit).cells["Data", *cell] == holds
    agrees(after(edit), TAX.train(), ASKED)


@pytest.mark.parametrize("edit", ["cut and type", "insert and type"])
def test_a_row_that_is_typed_into_a_gap_counts(after, agrees, edit):
    agrees(after(edit), trained_on(pd.concat([TAX.rows(), pd.DataFrame([NEW_ROW])])), ASKED)


def test_a_deleted_row_no_longer_counts(after, agrees):
    agrees(after("delete"), trained_on(TAX.rows()[1:]), ASKED)


def test_a_row_below_the_last_that_counts_is_flagged_on_classify(after):
    assert after("too far down")["message"] == ["Data: rows below row 34 are not counted."]


@pytest.mark.parametrize(
    ("edit", "order"),
    [
        ("cut loans", [901, None, 902, 903, 904, 905]),
        ("cut answers too", [901, None, 902, 903, 904, 905]),
        ("sort by rank", [905, 902, 903, 904, 901]),
        ("insert a loan", [901, 999, 902, 903, 904, 905]),
    ],
)
def test_every_answer_stays_beside_its_own_row(after, edit, order):
    batch = after(edit).batch(len(order))
    assert [None if pd.isna(loan) else loan for loan in batch["Tid"]] == order
    expected = TAX.train().predict(LOANS).set_index("Tid")["p_Yes"]
    shown = batch.dropna(subset="p_Yes").set_index("Tid")
    assert shown["p_Yes"].to_dict() == pytest.approx(expected.to_dict())
    assert shown["rank"].to_dict() == expected.rank(ascending=False).to_dict()


def test_an_inserted_row_that_has_no_formulas_is_flagged(after):
    assert "Some rows have no formulas" in after("insert a loan").text("Batch")


def test_formulas_stay_protected_though_the_normal_style_is_unlocked(after):
    book = after("type over a formula")
    assert book["prediction"] == [book.cells["Classify", 9, 2]] == ["Yes"]
