import datetime
import zipfile

import openpyxl
import pytest
import xlsxwriter

from nbsql.errors import FileError
from nbsql.files import limits

ROWS = [["income", "windy", "won"], [125_000, True, "yes"], [1.234, False, "no"], [70, True, "no"]]
COLUMNS = {"income": [125_000, 1.234, 70], "windy": [True, False, True], "won": ["yes", "no", "no"]}
FORMS = {
    "clean": ROWS,
    "at B4 below a title": [["Results"], [], [], *([None, *row] for row in ROWS)],
    "empty row and column": [
        [row[0], None, *row[1:]] if row else [] for row in [*ROWS[:2], [], *ROWS[2:]]
    ],
    "some saved as text": [ROWS[0], ["125K", "TRUE", "yes"], *ROWS[2:]],
    "notes first": {
        "Notes": [["About"], ["Made up", "for a test"], ["won", "the class"]],
        "Data": ROWS,
    },
    "empty sheets": {"Sheet1": [], "Data": ROWS, "Sheet3": []},
}


@pytest.fixture
def edited(saved):
    def edited(rows, change):
        book = openpyxl.load_workbook(path := saved(rows))
        change(book.worksheets[0])
        book.save(path)
        return path

    return edited


@pytest.mark.parametrize("form", FORMS)
def test_a_sheet_as_people_lay_it_out_reads_like_the_clean_one(read, form):
    assert read(FORMS[form], roles={"won": "target"}) == COLUMNS


def test_several_sheets_with_data_need_the_option(read):
    sheets = {"2023": ROWS[:2], "2024": ROWS}
    with pytest.raises(FileError, match=r"'2023', '2024'.*--sheet"):
        read(sheets, roles={"won": "target"})
    with pytest.raises(FileError, match=r"no sheet '2025'.*'2023', '2024'"):
        read(sheets, sheet="2025")
    assert read(sheets, sheet="2024") == COLUMNS


def test_a_refusal_names_the_cell(read):
    rows = [[], [None, "size"], *([None, size] for size in (1, 2, 3, "tbc", 5))]
    with pytest.raises(FileError, match="sheet 'Data', cell B6: 'tbc'"):
        read(rows)


def test_text_on_a_sheet_proves_no_decimal_mark_for_other_columns(read):
    with pytest.raises(FileError, match=r"cell A2: '125\.000'.*--decimal"):
        read([["a", "b"], ["125.000", 0.5], ["70.000", "N/A"]])


def test_a_totals_row_is_refused(read):
    with pytest.raises(FileError, match=r"cell A5.*totals row"):
        read([*ROWS, [125_071.234, None, "Total"]])
    assert read([*ROWS, [125_071.234, None, "Total"]], footer=1) == COLUMNS


def test_typed_cells(read):
    day, noon = datetime.date(2024, 1, 31), datetime.datetime(2024, 1, 31, 12)
    rows = [["a", "b", "c", "d", 2024], [day, 1, "#N/A", -9, "x"], [noon, None, 2.0, 3, 5]]
    assert read(rows, missing=["#N/A", "-9"]) == {
        "a": [noon.replace(hour=0), noon],
        "b": ["1", "(blank)"],
        "c": [None, 2],
        "d": [None, 3],
        "2024": ["x", "5"],
    }


def test_a_number_shown_with_leading_zeros_is_a_code(read, edited):
    path = edited(
        [["zip"], [2134], [90210]], lambda sheet: setattr(sheet["A2"], "number_format", "00000")
    )
    assert read(path) == {"zip": ["02134", "90210"]}


def test_a_merged_cell_belongs_to_each_of_its_rows(read, edited):
    path = edited(
        [["a", "b"], ["x", 1], [None, 2], ["y", 3]], lambda sheet: sheet.merge_cells("A2:A3")
    )
    assert read(path)["a"] == ["x", "x", "y"]


def test_a_formula_is_read_as_its_result(read, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "formulas.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 5])
        sheet.write_formula(2, 0, "=A2+1", None, 6)
    assert read(path) == {"a": [5, 6]}


def test_a_formula_without_a_result_is_refused_unless_ignored(read):
    rows = [["a", "b"], [1, "=A2*2"]]
    with pytest.raises(FileError, match="cell B2: a formula has no stored result"):
        read(rows)
    assert read(rows, roles={"b": "ignored"})["a"] == [1]


def test_a_small_file_that_unpacks_past_the_limit_is_refused(read, saved):
    path = saved(ROWS)
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/filler.xml", "w") as member,
    ):
        for _ in range(limits.WORKBOOK_BYTES // 10**7):
            member.write(bytes(10**7))
    with pytest.raises(FileError, match="unpacks to"):
        read(path)


def test_too_many_cells_are_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "SHEET_CELLS", 10)
    with pytest.raises(FileError, match="limit of 10 cells"):
        read(ROWS)


def test_a_damaged_workbook_is_refused(read, saved):
    with pytest.raises(FileError, match="damaged"):
        read(saved(saved(ROWS).read_bytes()[:500], "cut.xlsx"))


@pytest.mark.parametrize("shown", ["00000", "0%"])
def test_the_format_of_a_title_is_not_its_columns(read, edited, shown):
    path = edited([[7], [], *ROWS], lambda sheet: setattr(sheet["A1"], "number_format", shown))
    assert read(path) == COLUMNS
    assert read.table.source.sheet[0].number_format == "General"


def test_durations_under_and_over_a_day_are_one_column(read):
    rows = [["open"], [datetime.time(6)], [datetime.timedelta(hours=36)]]
    assert read(rows) == {"open": [0.25, 1.5]}
