import datetime

import duckdb
import openpyxl
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from nbsql.engine.quoting import literal
from nbsql.errors import NbsqlError
from nbsql.files.table import open_table
from nbsql.files.writing import write_table
from nbsql.model.formats import ColumnFormat


@pytest.fixture
def predicted(plain, saved, tmp_path):
    """Write some data back with a prediction beside each row, and return the path."""

    def predicted(content, suffix, label="yes", formats=None):
        path = suffix and tmp_path / f"out{suffix}"
        data = saved(content) if isinstance(content, str | bytes | list) else content
        with open_table(plain, data, formats=formats or {}) as table:
            query = f"SELECT *, {literal(label)} AS predicted, 0.25E0 AS p FROM {table.raw}"
            write_table(plain, query, path, like=table)
        return path

    return predicted


def cells(path):
    return [list(row) for row in openpyxl.load_workbook(path).active.iter_rows(values_only=True)]


def test_csv_comes_back_as_it_was(predicted):
    path = predicted(',a ,b,b\n007,"$1,200.50",N/A,=A1\n1.50,,"x\ny",-\n', ".csv")
    assert path.read_text("utf-8") == (
        ',a ,b,b,predicted,p\n007,"$1,200.50",N/A,=A1,yes,0.25\n1.50,,"x\ny",-,yes,0.25\n'
    )


def test_a_semicolon_file_comes_back_fit_for_its_spreadsheet(predicted):
    path = predicted("a;b\n1,5;café\n".encode("cp1252"), ".csv")
    assert path.read_bytes() == "a;b;predicted;p\n1,5;café;yes;0,25\n".encode("utf-8-sig")


def test_a_semicolon_file_with_decimal_points_keeps_them(predicted):
    path = predicted("a;b\n1.5;x\n", ".csv", formats={"a": ColumnFormat("number")})
    assert path.read_text() == "a;b;predicted;p\n1.5;x;yes;0.25\n"


def test_no_rows_give_a_header(predicted):
    assert predicted("a,b\n", ".TSV").read_text() == "a\tb\tpredicted\tp\n"


def test_standard_output(predicted, capsys):
    predicted("a,b\né,2\n", None)
    assert capsys.readouterr().out == "a,b,predicted,p\né,2,yes,0.25\n"


@pytest.mark.parametrize("label", ["=1+1", "@SUM(A1)", "-1+1", "+cmd", " =1"])
def test_a_label_does_not_become_a_formula(predicted, label):
    assert f",'{label}," in predicted("a,b\n1,2\n", ".csv", label).read_text()


@pytest.mark.parametrize("label", ["-1", "+1", "-0.5", "<=50K", "-", "+"])
def test_a_harmless_label_stays(predicted, label):
    assert f",{label}," in predicted("a,b\n1,2\n", ".csv", label).read_text()


def test_csv_numbers_are_numbers_in_parquet(predicted):
    path = predicted("a,b,c,d\n1,1.5,007,NA\n,2,12,3\n", ".parquet")
    assert list(pq.read_table(path).to_pydict().values())[:4] == [
        [1, None],
        [1.5, 2],
        ["007", "12"],
        ["NA", "3"],
    ]


def test_csv_numbers_are_numbers_in_xlsx(predicted):
    path = predicted("a;b;c\n1,5;007;1.200\nNA;12;5\n", ".xlsx")
    assert cells(path)[1:] == [[1.5, "007", "1.200", "yes", 0.25], ["NA", "12", "5", "yes", 0.25]]


def test_xlsx_cells_keep_their_types_and_formats(predicted, saved):
    day = datetime.datetime(2024, 1, 31)
    rows = [["a", "b", "c", "d", "e"], [0.12, day, "007", True, 1.234], [3, day, 12, False, day]]
    book = openpyxl.load_workbook(source := saved(rows))
    book.active["A2"].number_format = "0%"
    book.save(source)
    path = predicted(source, ".xlsx")
    assert [row[:5] for row in cells(path)] == rows
    assert openpyxl.load_workbook(path).active["A2"].number_format == "0%"


@pytest.mark.parametrize("text", ["=1+1", "{=A1}", "http://localhost/", "<r><t>x</t></r>"])
def test_no_text_becomes_anything_else_in_xlsx(predicted, text):
    sheet = openpyxl.load_workbook(predicted(f"{text},b\n{text},2\n", ".xlsx", text)).active
    written = [sheet["A1"], sheet["A2"], sheet["C2"]]
    assert {(cell.value, cell.data_type, cell.hyperlink) for cell in written} == {(text, "s", None)}


def test_what_a_cell_cannot_hold_is_written_as_text(plain, tmp_path):
    query = "SELECT 1234567890123456789, 'inf'::DOUBLE, [1], DATE '1850-01-02', 1.50"
    write_table(plain, query, path := tmp_path / "out.xlsx")
    assert cells(path)[1] == ["1234567890123456789", "inf", "[1]", "1850-01-02", 1.5]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_many_rows_keep_their_order(predicted, read, suffix):
    path = predicted("a,b\n" + "".join(f"{at},x\n" for at in range(300_000)), suffix)
    assert read(path)["a"] == list(range(300_000))


@pytest.mark.parametrize(
    ("query", "name", "message"),
    [
        ("FROM range(1048576)", "out.xlsx", "1,048,575 rows"),
        ("SELECT repeat('x', 40000)", "out.xlsx", "32,767"),
        ("SELECT if(range < 9999, 1, error('late')) FROM range(10000)", "out.csv", "late"),
        ("SELECT 1", "out.doc", "End it in .csv"),
    ],
)
def test_a_failed_write_leaves_the_old_file(plain, saved, tmp_path, query, name, message):
    path = saved("", name)
    with pytest.raises(NbsqlError, match=message):
        write_table(plain, query, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == [""]


def test_a_sheets_text_does_not_start_to_calculate_in_csv(predicted, tmp_path):
    with xlsxwriter.Workbook(
        source := tmp_path / "in.xlsx", {"strings_to_formulas": False}
    ) as book:
        book.add_worksheet().write_column(0, 0, ["=a", "=1+1", "@SUM(1)", "@name hi", "-ve"])
    lines = predicted(source, ".csv").read_text("utf-8-sig").splitlines()
    assert [line.split(",")[0] for line in lines] == ["'=a", "'=1+1", "'@SUM(1)", "@name hi", "-ve"]


@pytest.mark.parametrize(
    ("setting", "during"),
    [
        ("SET threads = 2", "953.6 MiB"),
        ("SET operator_memory_limit = '3GiB'", "3.0 GiB"),
        ("SET lock_configuration = true", None),
    ],
)
def test_writing_bounds_memory_and_leaves_the_connection_as_it_was(tmp_path, setting, during):
    asked = "SELECT current_setting('operator_memory_limit') AS bound"
    con = duckdb.connect().execute(setting)
    before = con.sql(asked).fetchall()
    write_table(con, asked, tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == [{"bound": during}]
    assert con.sql(asked).fetchall() == before


def test_an_error_in_a_transaction_leaves_the_settings_alone(tmp_path):
    con = duckdb.connect().begin()
    with pytest.raises(NbsqlError, match="late"):
        write_table(con, "SELECT error('late' || range) FROM range(3)", tmp_path / "out.csv")
    con.rollback()
    assert con.sql("SELECT current_setting('operator_memory_limit')").fetchall() == [(None,)]


def test_a_sheet_holds_times_and_awkward_text(plain, tmp_path):
    query = """SELECT TIMESTAMP '2024-01-31 12:30:00', TIME '06:00', INTERVAL 36 HOURS,
        ' a & b ', 'x' || chr(13) || chr(1) || '_x0041_', NULL"""
    write_table(plain, query, path := tmp_path / "out.xlsx")
    sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python()[1] == [
        datetime.datetime(2024, 1, 31, 12, 30),
        datetime.time(6),
        datetime.timedelta(hours=36),
        " a & b ",
        "x\r\x01_x0041_",
        "",
    ]


def test_each_number_format_keeps_to_its_cells(predicted):
    sheet = openpyxl.load_workbook(predicted("a,b\n1.50,2.0\n3.000,4.5\n", ".xlsx")).active
    shown = [[cell.number_format for cell in row] for row in sheet["A2:B3"]]
    assert shown == [["0.00", "0.0"], ["0.000", "General"]]
    assert (sheet["A1"].font.b, sheet["A2"].font.b, sheet.freeze_panes) == (True, False, "A2")


def test_predictions_in_xlsx_are_ready_to_read(plain, tmp_path):
    query = """SELECT 'Ann' AS name, 'yes' AS predicted, 0.123456789e0 AS p_yes,
        0.5e0 AS confidence_2, repeat('long ', 30) AS reason_1 FROM range(3)"""
    write_table(plain, query, path := tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(path).active
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:E4")
    assert [cell.number_format for cell in sheet[2][1:4]] == ["General", "0.0%", "0.0%"]
    assert [int(sheet.column_dimensions[letter].width) for letter in "BCE"] == [13, 9, 60]


def test_an_inputs_own_column_is_no_probability(predicted):
    sheet = openpyxl.load_workbook(predicted([["p_value", "b"], [0.5, 1]], ".xlsx")).active
    assert sheet["A2"].number_format == "General"


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_a_sorted_query_is_written_in_its_order(plain, read, tmp_path, suffix):
    size = 3000 if suffix == ".xlsx" else 300_000
    query = f"SELECT range AS a FROM range({size}) ORDER BY -range ASC"
    write_table(plain, query, path := tmp_path / f"out{suffix}")
    assert read(path)["a"] == list(reversed(range(size)))
