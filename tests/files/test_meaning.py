import datetime

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nbsql.errors import FileError

# More than the rows by which a column is judged to be worth a dictionary.
MANY = 2048

NUMBERS = {
    "$1,200.50": 1200.5,
    "$1,200": 1200,
    "-$5": -5,
    "$-5": -5,
    "(1,200.50)": -1200.5,
    "$ (3.50)": -3.5,
    "−7": -7,
    "+7": 7,
    "+ £1,100.00": 1100,
    "50.00-": -50,
    "1.200,50 €-": -1200.5,
    "5.00 DR": -5,
    "$1,200.00CR": 1200,
    "7%": 0.07,
    "12,5 %": 0.125,
    "125K": 125_000,
    "1.1k": 1100,
    "$2.5M": 2_500_000,
    "1.200,50 €": 1200.5,
    "EUR 12": 12,
    "1\u00a0234,5": 1234.5,
    "1'234.5": 1234.5,
    "1,234,567": 1_234_567,
    "1.234.567": 1_234_567,
    "12,34,567": 1_234_567,
    "1.234": 1.234,
    "0,125": 0.125,
    ".5": 0.5,
    "1.234E+03": 1234,
    "1,5e-3": 0.0015,
    " 12\u00a0": 12,
}


@pytest.mark.parametrize("written", NUMBERS)
def test_a_written_number(column, written):
    assert column(written, "") == [NUMBERS[written], None]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,"]),
)
def test_amounts_read_back_in_any_convention(column, cents, marks):
    written = [f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents]
    assert column(*written, delimiter=";", footer=0) == [each / 100 for each in cents]


@pytest.mark.parametrize("cells", [("1", "2"), ("1.0", "2.0"), ("1K", "2.5K"), ("1,00", "2")])
def test_whole_numbers_are_integers(column, cells):
    assert {type(value) for value in column(*cells)} == {int}


@pytest.mark.parametrize(
    "cells",
    [
        ("007", "12"),
        ("12345678901234567890", "1"),
        ("t", "f"),
        ("y", "n"),
        ("Yes", "No"),
        ("2024_01", "2024_02"),
        ("0", "1", "2", "1", "0", "3+"),
        ("2", "4", "more") * 3,
        ("NA", "EU", "APAC"),
        ("NA", "ZA", "NO"),
        ("NA", "NB", "NC1"),
        ("1", "2", "3", "4") * 3 + ("A", "B"),
        ("4G", "5G"),
        ("4th", "5th"),
        ("2 rooms", "3 rooms", "studio"),
        ("10+ years", "2 years", "< 1 year", "3 years"),
        ("1.5m", "2.1m", "1 km"),
        ("None", "Some", "Nan", "Na"),
        ("A/5 21171", "PC 17599", *map(str, range(1000, 1020))),
    ],
    ids=lambda cells: cells[0],
)
def test_codes_keep_their_spelling(column, cells):
    assert column(*cells) == list(cells)


@pytest.mark.parametrize("gap", ["", " ", "?", "NA", "N/A", " n/a ", "NULL", "#N/A", "NaN"])
def test_a_marker_is_missing(read, gap):
    assert read(f"a,b\n2,red\n{gap},{gap}\n3,blue\n".replace("\n", ",end\n")) == {
        "a": [2, None, 3],
        "b": ["red", None, "blue"],
        "end": ["end"] * 3,
    }


@pytest.mark.parametrize("cells", [("Y", "N"), ("YES", "NO"), ("MALE", "FEMALE"), ("A1", "B2")])
def test_na_among_answers_is_missing(column, cells):
    assert column(*cells, "NA") == [*cells, None]


def test_missing_replaces_the_list(column):
    assert column("N/A", "-", "a b", "b", missing=["-", "a b"]) == ["N/A", None, None, "b"]
    assert column("5", "-999", "-999.0", missing=["-999"]) == [5, None, None]


@pytest.mark.parametrize("tick", ["x", "✓", "Yes", "1", "TRUE", "Newsletter"])
def test_a_tick_column_has_two_values(column, tick):
    assert column(tick, "", " ", "N/A") == [tick, "(blank)", "(blank)", "?"]


@pytest.mark.parametrize("cells", [("5", ""), ("2024-01-31", ""), ("male", "N/A"), ("a", "b", "")])
def test_what_is_no_tick_column(column, read, cells):
    assert column(*cells)[-1] is None


def test_booleans_in_any_case(column):
    assert column("TRUE", "true", " False", "") == [True, True, False, None]


@pytest.mark.parametrize(
    "day",
    ["2024-01-31", "31/01/2024", "1/31/2024", "31.01.2024", "31 Jan 2024"],
)
def test_dates_are_not_categories(column, day):
    assert column(day, "") == [datetime.date(2024, 1, 31), None]


@pytest.mark.parametrize(
    ("cells", "delimiter", "message"),
    [
        (("5", "1,200"), ",", "line 3: '1,200' in column 'x'.*--decimal"),
        (("1.200", "5"), ";", "line 2: '1.200'.*--decimal"),
        (("1.200", "5"), "\t", "--decimal"),
        (("1.5", "2,5", "1,200"), ",", "line 4.*--decimal"),
        (("1", "2", "3", "about 4", "5"), ",", "line 5: 'about 4'.*--missing.*--categorical"),
        (("1.5", "#DIV/0!", "2", "3"), ",", "line 3: '#DIV/0!'"),
        (("1", "2", "3", "4", "inf"), ",", "'inf'"),
        ((*map(str, range(11)), *["none"] * 20), ",", "line 13: 'none'"),
        (("$5", "$6", "€7"), ",", "line 4.*one unit"),
        (("12%", "15"), ",", "line 3.*one unit"),
        ((*(f"{at} mm" for at in range(11)), "4 cm"), ",", "line 13: '4 cm'.*one unit"),
        ((*(f"{at}.5m" for at in range(11)), "300k"), ",", "line 13: '300k'.*one unit"),
        ((*(f"{at} mm" for at in range(11)), "long"), ",", "line 13: 'long'.*not a number"),
        (("1", "2", "3", "4", "5 kg"), ",", "line 6: '5 kg'"),
        (("1.5", "2.5", "3.5", "4.5", "A"), ",", "line 6: 'A'"),
    ],
)
def test_an_ambiguous_column_is_refused_with_the_place(column, cells, delimiter, message):
    with pytest.raises(FileError, match=message):
        column(*cells, delimiter=delimiter)


def test_other_cells_or_the_option_settle_the_decimal_mark(column, read):
    assert column("1,200", "1.5") == [1200, 1.5]
    assert column("1,200", "1,5") == [1.2, 1.5]
    assert column("1,200", decimal=".") == [1200]
    assert column("1,200", decimal=",") == [1.2]
    assert read("a;b\n1.200;0,5\n")["a"] == [1200]


@pytest.mark.parametrize("role", ["categorical", "text", "ignored", "target"])
def test_a_role_is_the_way_out(column, role):
    cells = ["1", "2", "3", "1,200", "many"]
    assert column(*cells, role=role) == cells


def test_a_numeric_role_names_the_word(column):
    with pytest.raises(FileError, match="line 3: 'low'"):
        column("1", "low", "high", role="numeric")
    assert column("007", role="numeric") == [7]


def test_columns_outside_features_cause_no_refusal(read):
    assert read('a,b,b,y\n1K,"1,200",2,n\n', features=["A"], roles={"y": "target"})["a"] == [1000]
    assert list(read.table.formats) == ["a", "y"]


@pytest.mark.parametrize(
    ("cells", "classes"),
    [(("0", "1.0"), [0, 1]), (("01", "02"), None), (("5K", "10K"), None), (("1.1", "1.10"), None)],
)
def test_the_target_keeps_its_spelling(column, cells, classes):
    assert column(*cells, role="target") == (classes or list(cells))


@pytest.mark.parametrize(
    ("late", "first", "last"),
    [("2.5", 0.0, 2.5), ("$3K", 0, 3000), ("007", "0", "007"), ("N/A", 0, None)],
)
def test_a_type_may_change_late(column, late, first, last):
    values = column(*range(51_000), late)
    assert (values[0], type(values[0]), values[-1]) == (first, type(first), last)


def test_a_late_word_is_found(column):
    with pytest.raises(FileError, match="line 51002: 'unknown'"):
        column(*(at / 8 for at in range(51_000)), "unknown")


def test_late_cells_settle_what_the_first_rows_leave_open(column):
    assert column(*["1,200"] * MANY, "2,5")[0] == 1.2
    assert column(*[""] * MANY, "2")[-1] == 2
    assert column(*["x", ""] * MANY, "o")[1] is None
    assert column(*(f"word {at}" for at in range(MANY)), "N/A")[-1] is None


def test_late_numbers_are_not_taken_for_categories(column):
    with pytest.raises(FileError, match="line 2: 'pending'"):
        column(*["pending"] * MANY, *range(100))


@pytest.mark.parametrize("slip", ["New York.", "New\u00a0York", "Ｎｅｗ York"])
def test_categories_that_look_alike_are_pointed_out(column, read, slip):
    column("New York", "new york ", "Oslo")
    assert read.table.notes == ()
    column("New York", slip, "Oslo")
    assert repr(slip) in read.table.notes[0]


def test_a_late_cell_is_found_in_a_wide_table(read):
    lines = [[f"c{at}" for at in range(70)], *[["1"] * 70] * MANY, ["1"] * 69 + ["2K"]]
    assert read("\n".join(map(",".join, lines)))["c69"][-1] == 2000


def test_many_padded_codes_stay_codes(column):
    codes = [f"{at:06}" for at in range(3 * MANY)]
    assert column(*codes, "N/A") == [*codes, None]


def test_many_decimal_commas_meet_a_late_thousands_point(column):
    values = column(*(f"{at},5" for at in range(2 * MANY)), "1.200", delimiter=";")
    assert (values[1], values[-1]) == (1.5, 1200)


@pytest.mark.parametrize("rows", [20, MANY, 30_000])
@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_whole_numbers_with_a_blank_are_numbers_at_every_size(read, tmp_path, rows, form):
    numbers = [None if at == 5 else 9000 + at for at in range(rows)]
    frame = pd.DataFrame({"x": [number and str(number) for number in numbers], "y": "a"})
    getattr(frame, f"to_{form}")(path := tmp_path / f"data.{form}", index=False)
    assert read(path)["x"] == numbers


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (("39.1 mm", "40mm", "N/A"), [39.1, 40, None], "mm"),
        (("1 month", " 12 Months"), [1, 12], "month"),
        (("-3 °C", "21.5°C"), [-3, 21.5], "°c"),
        (("USD 5", "$6", "7"), [5, 6, 7], "$"),
        (("5 CHF", "2K CHF"), [5, 2000], "CHF"),
        (("12%", "0.15"), [0.12, 0.15], "%"),
        (("5K", "6"), [5000, 6], None),
    ],
)
def test_numbers_keep_their_one_unit(column, read, cells, values, unit):
    assert column(*cells) == values
    assert read.table.formats["x"].unit == unit


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        (("yes", "no", "-"), None),
        (("+", "-"), "-"),
        (("spam", "-"), "-"),
        (("+", "none", "-"), "-"),
    ],
)
def test_a_dash_among_word_classes_is_missing(column, cells, last):
    assert column(*cells, role="target") == [*cells[:-1], last]
    assert column(*cells)[-1] == "-"


@pytest.mark.parametrize(
    ("proof", "day_first", "month"), [("13/1/2024", True, 2), ("1/13/2024", False, 1)]
)
def test_the_column_settles_the_order_of_day_and_month(column, read, proof, day_first, month):
    assert column("1/2/2024", proof)[0].month == month
    assert read.table.formats["x"].day_first is day_first


def test_dates_of_no_known_order_are_refused_only_if_they_are_used(column, read):
    both = {"day_first": datetime.date(2024, 2, 1), "month_first": datetime.date(2024, 1, 2)}
    assert column("1/2/2024", "3/3/2024")[0] == both
    assert "cannot be used" in read.table.notes[0]
    with pytest.raises(FileError, match=r"line 3: '1/2/2024'.*day or the month first"):
        column("3/3/2024", "1/2/2024", role="date")
    with pytest.raises(FileError, match=r"line 2: 'soon'.*not a date"):
        column("soon", "2024-01-31", role="date")


@pytest.mark.parametrize(
    "cell", ["2024-01-31 21:05:00", "2024-01-31T22:05+01", "1/31/2024 9:05 PM"]
)
def test_a_time_of_day_is_kept(column, cell):
    assert column(cell, "") == [datetime.datetime(2024, 1, 31, 21, 5), None]


@pytest.mark.parametrize("cells", [("5a", "6a"), ("2wd", "4wd"), ("20s", "30s"), ("3g", "4g")])
def test_a_few_recurring_numbers_with_letters_attached_are_names(column, cells):
    assert column(*cells * 2) == [*cells * 2]


def test_a_few_numbers_and_their_subdivisions_are_labels(column):
    cells = ["1", "2", "4"] * 3 + ["3a"]
    assert column(*cells) == cells


def test_every_cell_has_a_say_among_many_distinct_fractions(read):
    column = "x\n" + "".join(f"{row}.51\n" for row in range(25_000))
    assert read(column + "-99.9\n", missing=("-99.9",))["x"][-2:] == [24_999.51, None]
    with pytest.raises(FileError, match=r"'soon'.* 25,000 of its 25,001"):
        read(column + "soon\n")


@pytest.mark.parametrize(
    "cells",
    [
        ("1. Etage", "2. Etage", "3. Etage"),
        ("1-", "2+", "2-"),
        (*map(str, range(98100, 98130)), "98141-1067"),
    ],
    ids=["floors", "grades", "postcodes"],
)
def test_labels_that_look_like_numbers_keep_their_spelling(column, cells):
    assert column(*cells) == list(cells)
