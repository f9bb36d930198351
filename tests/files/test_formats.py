import gzip
import zipfile

import pytest

from nbsql.errors import FileError
from nbsql.files import limits

CLEAN = "size,name,won\n1.5,Ann Lee,yes\n20,Bo,no\n3.25,Cy,no\n"
COLUMNS = {"size": [1.5, 20, 3.25], "name": ["Ann Lee", "Bo", "Cy"], "won": ["yes", "no", "no"]}
ROWS = [list(COLUMNS), *map(list, zip(*COLUMNS.values(), strict=True))]
ARFF = """% Made up.
@RELATION 'a game'
@attribute size REAL
@attribute 'name' string % of the player
@attribute won{yes, no}

@data
"""


def test_any_format_may_be_gzip(read, saved):
    lines = "".join(f'{{"size": {a}, "name": "{b}", "won": "{c}"}}\n' for a, b, c in ROWS[1:])
    for plain in (CLEAN.encode(), CLEAN.encode("utf-16"), lines.encode(), saved(ROWS).read_bytes()):
        assert read(saved(gzip.compress(plain), "data.gz")) == COLUMNS


def test_broken_json_is_not_named_by_its_temporary_copy(read):
    with pytest.raises(FileError, match=r"data\.csv: Malformed JSON at byte"):
        read(gzip.compress(b'{"a": 1}\n{"a":'))


def test_gzip_that_is_cut_short_is_refused(read):
    with pytest.raises(FileError, match="Cannot read"):
        read(gzip.compress(CLEAN.encode())[:-9])


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(b"a,b\n" + b"1,2\n" * 50_000),
        "@relation r\n"
        + "".join(f"@attribute a{i} real\n" for i in range(2000))
        + "@data\n"
        + "{}\n" * 9000,
    ],
    ids=["gzip", "sparse ARFF"],
)
def test_a_small_file_that_unpacks_past_the_limit_is_refused(read, monkeypatch, content):
    monkeypatch.setattr(limits, "SMALL_BYTES", 1000)
    with pytest.raises(FileError, match="unpacks to"):
        read(content)


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
def test_row_names_as_r_writes_them(read, delimiter):
    text = '"size"|"name"|"won"\n"1"|1.5|"Ann Lee"|"yes"\n"2"|20|"Bo"|"no"\n"4"|3.25|"Cy"|"no"\n'
    assert read(text.replace("|", delimiter)) == {"column0": [1, 2, 4], **COLUMNS}


def test_quotes_as_r_writes_them(read):
    assert read('"a" "b"\n1 "say \\"hi\\" C:\\x"\n2 "so, \\"ho\\""\n')["b"] == [
        'say "hi" C:\\x',
        'so, "ho"',
    ]


def test_columns_lined_up_with_spaces(read):
    assert read("  a   b\n  1  20 \n 10   2\n") == {"a": [1, 10], "b": [20, 2]}


def test_one_column_of_names_keeps_its_spaces(read):
    assert read("Full name\nAnn Lee\nBo Ray\n") == {"Full name": ["Ann Lee", "Bo Ray"]}


@pytest.mark.parametrize("before", [0, 300])
@pytest.mark.parametrize(
    "texts",
    [['"never again', "fine", 'too small for a 24"'], ['"no" he said', "fine"], ['"open', "fine"]],
)
def test_a_stray_quote_in_a_tsv_swallows_no_row(read, texts, before):
    texts = [f"parcel {i} came on time" for i in range(before)] + texts
    assert read("y\ttext\n" + "".join(f"a\t{text}\n" for text in texts))["text"] == texts


def test_a_tsv_may_quote_its_cells(read):
    text = 'y\ttext\na\t"two\nlines"\nb\t"a ""b"""\na\t"c\td"\n'
    assert read(text)["text"] == ["two\nlines", 'a "b"', "c\td"]


def test_garbled_names_offer_the_encoding(read):
    with pytest.raises(FileError, match="--encoding"):
        read("颜色,卖出\n红,是\n蓝,否\n".encode("gbk"), roles={"卖出": "target"})


def test_arff(read):
    assert read(ARFF + "1.5, 'Ann Lee', yes\n% a remark\n20,\"Bo\",'no'\n3.25\tCy\tno\n") == COLUMNS
    assert read.table.source.categories == {1: (), 2: ("yes", "no")}


def test_arff_gaps_escapes_and_sparse_rows(read):
    assert read(ARFF + "?,'it\\'s 5%, {so}',?\n{1 Bo}\n{0 2, 1 Cy, 2 no}\n") == {
        "size": [None, 0, 2],
        "name": ["it's 5%, {so}", "Bo", "Cy"],
        "won": [None, "yes", "no"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF + "1,Ann Lee,yes\n", "line 8: 4 value"),
        (ARFF + "1,Ann,maybe\n", "line 8: maybe is not declared"),
        (ARFF + "{7 1}\n", "line 8: write a sparse row"),
        (ARFF + "1,Ann,yes,{5}\n", "weight"),
        (ARFF.replace("string", "relational"), "line 4: expected"),
        (ARFF.replace("@data", ""), "no @data"),
    ],
    ids=lambda value: value[-12:],
)
def test_bad_arff_is_refused_with_the_line(read, text, message):
    with pytest.raises(FileError, match=message):
        read(text)


SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text")
)


def ods(path, rows, repeated=1):
    def cell(value):
        if str(value).startswith("<"):
            return value
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        text = f"<text:p>{value}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{text}</table:table-cell>"

    start = f'<table:table-row table:number-rows-repeated="{repeated}">'
    body = "".join(start + "".join(map(cell, row)) + "</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml", f'<x {SPACES}><table:table table:name="S">{body}</table:table></x>'
        )
    return path


def test_ods(read, tmp_path, monkeypatch):
    assert read(ods(tmp_path / "a.ods", [["A title"], *ROWS])) == COLUMNS
    monkeypatch.setattr(limits, "SHEET_CELLS", 1000)
    with pytest.raises(FileError, match="limit of 1,000 cells"):
        read(ods(tmp_path / "b.ods", ROWS, repeated=1000))


def test_ods_keeps_codes_percentages_and_merged_cells(read, tmp_path):
    def cell(attributes, shown):
        return f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>"

    first = [
        cell('office:value-type="string" table:number-rows-spanned="2"', "x"),
        cell('office:value-type="float" office:value="2134"', "02134"),
        cell('office:value-type="percentage" office:value="0.04"', "4%"),
    ]
    rows = [["a", "zip", "rate"], first, ["<table:covered-table-cell/>", 90210]]
    assert read(ods(tmp_path / "a.ods", rows)) == {
        "a": ["x", "x"],
        "zip": ["02134", "90210"],
        "rate": [0.04, None],
    }
    assert "%" in read.table.source.sheet[2].number_format


def test_xls(read, tmp_path):
    import xlwt

    sheet = (book := xlwt.Workbook()).add_sheet("Data")
    for down, row in enumerate(ROWS, 2):
        for across, value in enumerate(row, 1):
            sheet.write(down, across, value)
    book.save(path := tmp_path / "old.xls")
    assert read(path) == COLUMNS


@pytest.mark.parametrize("part", ["styles.xml", "sheet1.xml", "workbook.xml"])
def test_the_parts_of_an_xlsx_may_have_any_name(read, saved, tmp_path, part):
    other = part.replace(".", "-2.")
    with (
        zipfile.ZipFile(saved(ROWS)) as book,
        zipfile.ZipFile(path := tmp_path / "b.xlsx", "w") as out,
    ):
        for name in book.namelist():
            out.writestr(
                name.replace(part, other), book.read(name).replace(part.encode(), other.encode())
            )
    assert read(path) == COLUMNS


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [('"yyyyMMdd"', "20240302"), ("'dd/MM/yy'", "02/03/24"), ("", "2024-03-02T00:00:00")],
)
def test_arffs_declared_types_hold(read, pattern, cell):
    head = (
        f"@relation r\n@attribute day date {pattern}\n@attribute n numeric\n@attribute s string\n"
    )
    columns = read(f"{head}@data\n{cell},007,12\n?,-010,5K\n")
    assert [day and str(day)[:10] for day in columns["day"]] == ["2024-03-02", None]
    assert (columns["n"], columns["s"]) == ([7, -10], ["12", "5K"])


def test_an_arff_date_in_another_format_is_refused_with_the_line(read):
    with pytest.raises(FileError, match=r"line 4: .*2024-03-02"):
        read("@relation r\n@attribute day date yyyyMMdd\n@data\n2024-03-02\n")
