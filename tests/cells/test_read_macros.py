"""Reading one cell under a stored reading, which every route shares."""

from datetime import datetime

import duckdb
import pytest

from nbsql.cells.apply import format_sql
from nbsql.engine import macros
from nbsql.engine.quoting import literal
from nbsql.model.derived import Input
from nbsql.model.formats import USUAL_MISSING, ColumnFormat


@pytest.fixture(scope="module", params=["", "nocase.noaccent"])
def sql(request):
    with duckdb.connect() as con:
        con.execute(f"SET default_collation = '{request.param}'; SET TimeZone = 'Asia/Tokyo'")
        con.execute(macros.script(macros.CELLS)).complete()
        yield con


@pytest.fixture
def read(sql):
    """Read these cells, which are texts unless `typed` makes them SQL."""

    def read(column, *cells, typed=False):
        listed = ", ".join(cells) if typed else literal(cells)[1:-1]
        rows = sql.sql(f"SELECT {format_sql(column)} FROM unnest([{listed}]) t(cell)").fetchall()
        return [value for (value,) in rows]

    return read


def number(low=None, high=None, **fields):
    return Input("x", "number", ColumnFormat("number", **fields), low, high)


def test_amounts_under_each_mark(read):
    assert read(number(decimal=","), "1.250,00", "1.250", " 2,5K", "(3 €)", "1,5e-3", "$1,200") == [
        *(1250, 1250, 2500, -3, 0.0015, 1200)
    ]
    assert read(number(decimal="."), "1,250", "7%", "12,34,567", "−.5") == [
        1250,
        0.07,
        1234567,
        -0.5,
    ]
    assert read(number(), "1.250", "1,5", "$1,200", "1.234.567") == [1.25, 1.5, 1200, 1234567]


def test_markers_are_missing_as_text_and_as_numbers(read):
    column = number(decimal=",", missing=("-999", "-"))
    assert read(column, "-999", "-999,0", " - ", "?", "", None, "5") == [*[None] * 6, 5]
    assert read(column, "-999.0", "1.250", typed=True) == [None, 1.25]


@pytest.mark.parametrize(
    ("column", "cell", "problem"),
    [
        (number(decimal="."), "1,5", "decimal mark of training"),
        (number(decimal=","), "1.5", "decimal mark of training"),
        (number(), "1,200", "either decimal mark"),
        (number(), "many", "is numeric"),
        (number(), "na", "is numeric"),
        (number(), "1e200", "is numeric"),
        (number(), "5 kg", "no unit"),
        (number(unit="$"), "5 EUR", "is in €"),
        (number(unit="mm"), "5 km", "is in km"),
        (number(0.03, 0.19, unit="%"), "4", "4% or 400%"),
        (number(0.003, 0.009, unit="%"), "0.5", "0.5% or 50%"),
        (number(3, 19), "4%", "4 or 0.04"),
        (number(0, 30), "15%", "15 or 0.15"),
        (Input("x", "number"), "N/A", "is numeric"),
    ],
)
def test_a_doubtful_number_is_refused_by_name(read, column, cell, problem):
    with pytest.raises(duckdb.Error, match=problem) as refusal:
        read(column, cell)
    assert "'x'" in str(refusal.value)


def test_a_plain_meaning_is_not_refused(read):
    assert read(number(0, 0.19, unit="%"), "0.04", "0.2", "400%", "0") == [0.04, 0.2, 4, 0]
    assert read(number(0, 1000), "1001", "$5") == [1001, 5]
    assert read(number(0, 1), "4%") == [0.04]
    assert read(number(unit="month"), "1 month", "12 Months", "3") == [1, 12, 3]
    assert read(number(unit="km"), "5km", "5k") == [5, 5000]


@pytest.mark.parametrize(
    ("column_format", "cells", "labels"),
    [
        (ColumnFormat("text"), ["NA", "Na", " N/A ", "007"], [None, "Na", None, "007"]),
        (None, ["NA", "?"], ["NA", None]),
        (ColumnFormat("tick"), ["x", " ", None, "N/A"], ["x", "(blank)", "(blank)", "?"]),
        (ColumnFormat("boolean"), ["TRUE", "Yes"], ["true", "Yes"]),
        (ColumnFormat("number", ","), ["007", "1,0", "2,5", "crew"], ["7", "1", "2.5", "crew"]),
    ],
)
def test_labels(read, column_format, cells, labels):
    assert read(Input("x", "label", column_format), *cells) == labels


def date(day_first=None):
    return Input("x", "date", ColumnFormat("date", day_first=day_first))


def test_dates_in_any_spelling(read):
    days = "2024-01-31", "31/1/24", "1-31-2024", "31.01.2024", "31-Jan-24", "January 31, 2024"
    assert read(date(), *days) == [datetime(2024, 1, 31)] * len(days)
    times = "2024-01-31T21:05", "1/31/2024 9:05 PM", "2024-02-01 02:35:00+05:30"
    assert read(date(), *times) == [datetime(2024, 1, 31, 21, 5)] * len(times)
    assert read(date(), "12:30 am", "soon", "2024-02-31", "") == [
        *(datetime(1970, 1, 1, 0, 30), None, None, None)
    ]


@pytest.mark.parametrize(
    "cell", ["TIMESTAMP '2024-01-31 21:05'", "TIMESTAMPTZ '2024-01-31 21:05Z'"]
)
def test_typed_dates_do_not_follow_the_connections_zone(read, cell):
    assert read(date(), cell, typed=True) == [datetime(2024, 1, 31, 21, 5)]


def test_the_order_of_day_and_month_is_that_of_training(read):
    assert (
        read(date(True), "1/2/2024") + read(date(False), "2/1/2024") == [datetime(2024, 2, 1)] * 2
    )
    with pytest.raises(duckdb.Error, match="day or the month first"):
        read(date(), "1/2/2024")
    with pytest.raises(duckdb.Error, match="another order"):
        read(date(False), "31/1/2024")


@pytest.mark.parametrize("macro", ["_nb_text(c)", "_nb_key(c, true)"])
def test_no_collation_joins_two_values(sql, macro):
    cells = "SELECT unnest(['cote', 'côte', 'Cote']) COLLATE NOACCENT AS c"
    assert sql.sql(f"SELECT count(DISTINCT {macro}) FROM ({cells})").fetchall() == [(3,)]


def test_python_and_sql_have_the_same_usual_markers(sql):
    assert sql.sql("SELECT _nb_usual_missing()").fetchall() == [(list(USUAL_MISSING),)]
