import io
import sys

import pytest

from nbsql.errors import FileError
from nbsql.files import limits
from nbsql.files.table import open_table

CLEAN = "city,size,won\nMálaga,1.5,yes\n“Köln” – €,20,no\nOslo,3.25,no\n"
COLUMNS = {
    "city": ["Málaga", "“Köln” – €", "Oslo"],
    "size": [1.5, 20, 3.25],
    "won": ["yes", "no", "no"],
}
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows-1252": SEMICOLONS.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line endings": CLEAN.replace("yes\n", "yes\r\n").replace("20,no\n", "20,no\r"),
    "title with another line ending": "Results\r\n\r\n" + CLEAN,
    "no last line ending": CLEAN.strip(),
    "title": "Results, 2024\n\n" + CLEAN,
    "title in a semicolon file": "Results, by city, 2024\n" + SEMICOLONS,
    "title that is the target": "Won\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "title of two lines": '"Results\nof 2024",,\r\n' + CLEAN.replace("\n", "\r\n"),
    "export details": "Exported,today\nBy,a script\n\n" + CLEAN,
    "group names": "Place,,Result\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "at B4": ",,,\n" * 3 + "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "empty rows": CLEAN.replace("yes\n", "yes\n\n,,\n") + ",,\n\n",
    "a line of spaces": CLEAN.replace("yes\n", "yes\n   \n"),
    "empty column": CLEAN.replace("\n", ",\n"),
    "delimiter after the header only": CLEAN.replace("won\n", "won,\n"),
    "spaces in the header": CLEAN.replace("city,size,won", ' city , "size",won\u00a0'),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, form):
    assert read(FORMS[form], roles={"won": "target"}) == COLUMNS


def test_a_skipped_title_is_reported(read):
    assert read(FORMS["title"]) == COLUMNS
    assert "row 3" in read.table.notes[0]


def test_a_class_given_as_the_target_does_not_move_the_header(read):
    with pytest.raises(FileError, match=r"no column 'no' in row 1.*--header-row 3"):
        read(CLEAN, roles={"no": "target"})


def test_header_row_names_the_header(read):
    assert read("a,b,c\n" + CLEAN, header_row=2) == COLUMNS


def test_a_line_break_in_a_header_loses_no_row(read):
    assert read('"net\nsize",won\r\n1,yes\r\n2,no\r\n')["net\nsize"] == [1, 2]


@pytest.mark.parametrize("cell", ["'tis", "#1", '5" nail', "a;b|c"])
def test_punctuation_in_a_cell_is_not_a_dialect(read, cell):
    assert read(f"a,b\n{cell},1\nend',2\n")["a"] == [cell, "end'"]


def test_quotes_may_first_appear_late(read):
    cells = read("a,b\n" + "x,1\n" * 30_000 + '"y, ""z""\nend",2\n')["a"]
    assert cells[-1] == 'y, "z"\nend'


def test_an_accent_may_first_appear_late(read):
    text = "a,b\n" + f"{'plain text ' * 100},1\n" * 40_000 + "café,2\n"
    assert read(text.encode("cp1252"), roles={"a": "ignored"})["a"][-1] == "café"


def test_quotes_in_a_tsv_may_be_plain_text(read):
    assert read('a\tb\n"Hi" he said\t1\n"open\t2\n')["a"] == ['"Hi" he said', '"open']


def test_a_single_column_keeps_its_commas_and_its_empty_cell(read):
    text = 'note\nhi, there\n""\na; b\n\n'
    assert read(text, roles={"note": "text"}) == {"note": ["hi, there", None, "a; b"]}


def test_other_encodings_are_named(read):
    assert read("a,b\nПривет,1\n".encode("cp1251"), encoding="cp1251")["a"] == ["Привет"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "Rome,1\n", "line 5: 2 cell"),
        (CLEAN.replace("Oslo", "Oslo,Norway"), "line 4: 4 cell"),
        ("a,b\n" + "x,1\n" * 30_000 + "x,1,2\n", "line 30002: 3 cell"),
        (CLEAN.replace("Oslo", '"Oslo'), "line 4: a quoted cell is not closed"),
        (CLEAN + "Source: made up\n", "line 5.*--footer"),
        (CLEAN.replace("size", "City "), "columns 1 and 2 are each named 'city'"),
        (CLEAN + CLEAN, "line 5.*second row of column names"),
        (CLEAN + "Total,24.75,\n", "line 5.*totals row.*--footer 1"),
        (CLEAN + ",24.75,\n", "line 5.*totals row"),
        (CLEAN + "Yhteensä,24.75,\n", "line 5.*totals row"),
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        (b"\xd0\xcf\x11\xe0 old", "damaged"),
        (b"\x1f\x8b packed", "Cannot read"),
        (b"$FL2 made up\0\0\0\0 by a statistics program", "Save it as"),
        (bytes(range(256)) * 4, "--encoding"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_an_ambiguous_file_is_refused_with_the_place(read, content, message):
    with pytest.raises(FileError, match=message):
        read(content)


@pytest.mark.parametrize("footer", ["Total,24.75,\n", "\nSource: made up\n"])
def test_footer_leaves_out_the_last_rows(read, footer):
    assert read(CLEAN + footer, footer=1) == COLUMNS


def test_footer_zero_keeps_a_row_named_total(read):
    assert read(CLEAN + "Total,2,\n", footer=0)["city"][-1] == "Total"


def test_total_is_a_value_where_other_rows_have_it(read):
    assert read("loss,n\nTotal,1\nPartial,2\nTotal,3\n")["n"] == [1, 2, 3]


def test_an_unnamed_column_gets_a_name(read):
    assert read(",a\n0,x\n1,y\n", roles={"a": "target"}) == {"column0": [0, 1], "a": ["x", "y"]}


@pytest.mark.parametrize("name", ["a*.csv", "a[1].csv", "it's?.CSV", "a\\[.txt", "данные"])
def test_a_path_is_one_file(read, saved, name):
    if sys.platform == "win32" and set(name) & set("*?\\"):
        pytest.skip("Windows forbids this name")
    saved("other\n1\n", "a1.csv")
    assert read(saved(CLEAN, name)) == COLUMNS


def test_a_folder_name_adds_no_column(read, saved, tmp_path):
    (tmp_path / "year=2024").mkdir()
    assert read(saved(CLEAN, "year=2024/data.csv")) == COLUMNS


def test_standard_input(plain, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["windows-1252"])))
    with open_table(plain, "-") as table:
        assert plain.sql(f"FROM {table.name}").to_arrow_table().to_pydict() == COLUMNS


def test_a_missing_file_is_named(read, tmp_path):
    with pytest.raises(FileError, match=r"nowhere\.csv: No such file"):
        read(tmp_path / "nowhere.csv")


def test_too_many_columns_are_refused(read):
    with pytest.raises(FileError, match="limit is 5,000"):
        read(",".join(f"c{at}" for at in range(limits.COLUMNS + 1)) + "\n")


def test_an_endless_line_is_refused(read):
    with pytest.raises(FileError, match="line longer than"):
        read("a" * (limits.ROW_BYTES + 1))


@pytest.mark.parametrize("roles", [None, {"a": "numeric"}])
def test_commas_in_cells_do_not_outvote_the_headers_delimiter(read, roles):
    assert read("a;b\n1,5;2,5\n", roles=roles) == {"a": [1.5], "b": [2.5]}
    assert read("a\tb\n1\tso\n2\tyes, well, no\n", roles=roles)["b"] == ["so", "yes, well, no"]


def test_a_single_column_of_decimal_commas_below_a_title(read):
    assert read("Sizes, 2024\n\na\n1,5\n2,5\n", roles={"a": "numeric"}) == {"a": [1.5, 2.5]}


@pytest.mark.parametrize("after", [[], ["end"]])
@pytest.mark.parametrize(("quote", "space"), [("", " "), ('"', " "), ('"', "\n")])
def test_a_document_of_a_million_words(read, quote, space, after):
    cells = ["short", f"word{space}" * 1_000_000, *after]
    lines = "".join(f"{quote}{cell}{quote},1\n" for cell in cells)
    assert list(map(len, read("a,b\n" + lines)["a"])) == list(map(len, cells))


@pytest.mark.parametrize(
    "rows",
    [
        '18.5   8  1\t"a b"\n9.25   6  2\t"c"\n',
        '   18.5  8   1 "a b" \n   9.25  6   2 c \n',
        '18.5\t8\t\t1\t"a b"\n9.25\t6\t2\tc\n',
    ],
)
def test_any_run_of_spaces_and_tabs_may_set_columns_apart(read, rows):
    columns = list(read(rows, header_row=0).values())
    assert columns == [[18.5, 9.25], [8, 6], [1, 2], ["a b", "c"]]


def test_spaces_inside_the_cells_of_a_tsv_split_nothing(read):
    assert read("first name\ty\nAnn  Lee\t1\nBo  Wu\t0\n")["first name"] == ["Ann  Lee", "Bo  Wu"]


@pytest.mark.parametrize("before", [0, 300])
@pytest.mark.parametrize("padding", ["\t", " ", " \t"])
def test_padding_after_a_closing_quote_is_dropped(read, padding, before):
    rows = f'"a, b"{padding},"-1,200.50"{padding}\n""{padding},2.5\n" ,c",3.5\n'
    columns = read("name,amount\n" + "x,1.5\n" * before + rows)
    assert columns["name"][before:] == ["a, b", None, " ,c"]
    assert columns["amount"][before:] == [-1200.5, 2.5, 3.5]


@pytest.mark.parametrize("roles", [None, {"side": "target"}])
@pytest.mark.parametrize("last", ["fuel,9,D", "fuel,9,D,card,Ann"])
def test_rows_may_leave_out_their_empty_last_cells(read, last, roles):
    columns = read(f"payee,amount,side,way,by\nrent,5,D\npay,7,C\n{last}\n", roles=roles)
    assert (columns["amount"], columns["side"]) == ([5, 7, 9], ["D", "C", "D"])
    assert "short rows, such as line 2" in read.table.notes[0]


@pytest.mark.parametrize(
    "rows",
    [
        "{whole}Oslo,yes\nRome,no\n{whole}",
        "{whole}Oslo,1\n{whole}",
        "{whole}Exported,today\nBy,a script\n",
        "{whole}Os\nlo\n{whole}",
    ],
    ids=["cells lost in the middle", "one short row", "notes", "a broken line"],
)
def test_other_short_rows_are_refused(read, rows):
    with pytest.raises(FileError, match=r"line 6: \d cell"):
        read("city,size,won\n" + rows.format(whole="Bern,1,yes\nKiel,2,no\n" * 2))
