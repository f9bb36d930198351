import duckdb
import openpyxl
import pandas as pd
import pytest

import nbsql
from nbsql.cells.source import ReadOptions
from nbsql.errors import FileError, NbsqlError
from nbsql.model.formats import ColumnFormat

POINT, COMMA = ColumnFormat("number", "."), ColumnFormat("number", ",")


@pytest.mark.parametrize(
    ("training", "cell", "value"),
    [
        (("125K", "70K"), "95K", 95_000),
        (("1", "2"), "2.5", 2.5),
        (("1,200.5", "3"), "1,200", 1200),
        (("1", "2"), "007", 7),
        (("007", "12"), "12", "12"),
        (("x", ""), "", "(blank)"),
        (("x", "o"), "", None),
        (("NA", "EU"), "NA", "NA"),
        (("red", "blue"), "NA", None),
        (("red", "1,200"), "1,200", "1,200"),
        (("true", "false"), "yes", "yes"),
    ],
)
def test_one_row_is_read_as_in_training(column, read, training, cell, value):
    column(*training)
    stored = read.table.formats["x"].to_json()
    assert column(cell, column_format=ColumnFormat.from_json(stored)) == [value]


def test_the_markers_of_training_still_count(column, read):
    column("1", "-", missing=["-"])
    assert column("-", column_format=read.table.formats["x"]) == [None]


def test_a_file_of_the_other_convention_is_read_or_refused(column):
    assert column("1,5", "1,200", delimiter=";", column_format=POINT) == [1.5, 1.2]
    assert column("1.5", column_format=COMMA) == [1.5]
    assert column("1,200", delimiter=";", column_format=COMMA) == [1.2]
    for cell, delimiter, column_format in (
        ("1,200", ";", POINT),
        ("1.200", ";", POINT),
        ("1.200", ",", COMMA),
    ):
        with pytest.raises(FileError, match="--decimal"):
            column(cell, delimiter=delimiter, column_format=column_format)


def test_a_word_for_a_number_is_refused_unless_the_feature_is_categorical(column):
    with pytest.raises(FileError, match="line 2: 'crew'"):
        column("crew", column_format=POINT)
    assert column("crew", column_format=POINT, role="categorical") == ["crew"]


def test_only_the_models_columns_are_read(read):
    cleaned = read('INCOME ,a,a\n95K,"1,200",1\n', formats={"income": POINT, "absent": POINT})
    assert cleaned == {"income": [95_000], "a": ["1,200"], "a_1": ["1"]}


def test_a_dataframe_is_read_as_in_training(read):
    frame = pd.DataFrame({"a": ["95K"], "b": pd.Categorical(["12%"]), "c": [float("nan")]})
    formats = {"a": POINT, "b": POINT, "c": ColumnFormat("tick")}
    assert read(frame, formats=formats) == {"a": [95_000], "b": [0.12], "c": ["(blank)"]}


def test_a_model_trained_in_sql_keeps_its_markers_as_values(column):
    assert column("N/A", column_format=ColumnFormat.for_role("categorical")) == ["N/A"]
    assert column("N/A", "1K", column_format=ColumnFormat.for_role("numeric")) == [None, 1000]


def test_the_stored_form():
    assert ColumnFormat("tick").to_json() == '{"kind": "tick"}'
    stored = '{"kind": "number", "decimal": ",", "missing": ["-"]}'
    assert ColumnFormat.from_json(stored) == ColumnFormat("number", ",", ("-",))
    assert ColumnFormat.from_json(stored).to_json() == stored


@pytest.mark.parametrize(
    "stored",
    [
        "",
        "[]",
        "{}",
        '{"kind": "x"}',
        '{"kind": "date", "day_first": 1}',
        '{"kind": "text", "missing": 1}',
    ],
)
def test_a_damaged_reading_is_refused(stored):
    with pytest.raises(NbsqlError, match="damaged"):
        ColumnFormat.from_json(stored)


@pytest.mark.parametrize(
    "options", [{"decimal": ";"}, {"header_row": -1}, {"footer": -1}, {"encoding": "nothing"}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(FileError, match="--" + next(iter(options)).replace("_", "-")):
        ReadOptions(**options)


@pytest.fixture(scope="module")
def rates():
    rates = ["3%", "4%", "5%", "11%", "14%", "19%"]
    return nbsql.train({"rate": rates, "fee": ["$5", "$9"] * 3, "y": list("aaabbb")}, "y")


@pytest.mark.parametrize(
    ("rate", "fee", "message"),
    [
        ("4", "5", "'4' in column 'rate' has no % sign"),
        (4, 5, "'4' in column 'rate' has no % sign"),
        ("4%", "€5", r"'€5' in column 'fee' is in €, but training had \$"),
        ("4%", "5 kg", "'5 kg' in column 'fee' is in kg"),
    ],
)
def test_another_scale_or_unit_is_refused_by_every_route(rates, saved, con, rate, fee, message):
    frame = pd.DataFrame({"rate": [rate], "fee": [fee], "y": ["a"]})
    for data in frame, saved(frame.to_csv(index=False)):
        for use in rates.predict, rates.update, rates.evaluate, rates.check:
            with pytest.raises(NbsqlError, match=message):
                use(data)
    rates.save("m", con=con)
    with pytest.raises(duckdb.Error, match=message):
        con.sql("SELECT nb_predict('m', frame) FROM frame").fetchall()


def test_a_percentage_that_says_so_is_scored_however_large(rates):
    with pytest.warns(UserWarning, match="far outside"):
        assert rates.predict({"rate": "400%", "fee": 5}).predicted[0] == "b"


def test_a_sheets_number_format_is_its_unit(rates, tmp_path):
    book = openpyxl.Workbook()
    for row in ["rate", "fee", "y"], [4, 5, "a"], [0.05, 6, "b"]:
        book.active.append(row)
    for rate, fee, _ in book.active["A2:C3"]:
        rate.number_format, fee.number_format = "0.0%", "[$€-407] 0.00"
    book.save(path := tmp_path / "rates.xlsx")
    formats = nbsql.train(path, "y").tables.formats
    assert (formats["rate"].unit, formats["fee"].unit) == ("%", "€")
    with pytest.raises(FileError, match="'fee' is in €"):
        rates.predict(path)


def test_the_order_of_training_settles_a_date(column):
    column_format = ColumnFormat("date", day_first=True)
    assert column("1/2/2024", column_format=column_format, role="date")[0].month == 2
    assert column("1/2/2024", "1/13/2024", column_format=column_format, role="date")[0].month == 1
