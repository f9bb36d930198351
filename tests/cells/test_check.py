"""nb_check, which counts the cells that a model cannot use."""

import duckdb
import pandas as pd
import pytest

import nbsql
from nbsql.cells.source import ReadOptions

LOANS = (
    "amount;rate;member;region;y\n"
    "1.200,50;3%;x;north;a\n1.300,00;4%;x;south;a\n-999;5%;x;north;a\n"
    "300,5;11%;;south;b\n200,1;19%;;north;b\n"
)


@pytest.fixture(scope="module")
def loans(shared_db, tmp_path_factory):
    (path := tmp_path_factory.mktemp("loans") / "loans.csv").write_text(LOANS)
    model = nbsql.train(path, "y", read=ReadOptions(missing=("-999", "N/A")))
    model.save("m", con=shared_db.con)
    return model


def checked(db, column, cells):
    db.values("new", column, cells)
    rows = db.rows("FROM nb_check('m', 'new', partial := true)")
    return next(row[1:] for row in rows if row[0] == column)


@pytest.mark.parametrize(
    ("column", "cells", "counts"),
    [
        ("amount", "('1.250,00'), ('-999'), ('N/A'), (NULL), ('lots'), ('9.000')", (6, 3, 1, 1)),
        ("amount", "(1250.125), (-999), (2399), (2400)", (4, 1, 0, 1)),
        ("rate", "('4%'), ('0,04'), ('4'), ('400%'), ('4 €')", (5, 0, 2, 1)),
        ("member", "('X'), (''), (NULL), ('N/A'), ('o')", (5, 1, 1, 0)),
        ("region", "(' North'), ('N/A'), ('east'), ('east')", (4, 1, 2, 0)),
    ],
)
def test_cells_are_read_as_in_training(loans, shared_db, column, cells, counts):
    assert checked(shared_db, column, cells) == counts


def test_an_absent_tick_column_is_missing(loans, shared_db):
    shared_db.values("new", "region", "('north'), ('south')")
    rows = shared_db.rows("FROM nb_check('m', 'new', partial := true)")
    assert rows[2] == ("member", 2, 2, 0, 0)


def test_python_reads_the_cells_once(loans):
    found = loans.check({"amount": ["1.250,00", "-999"], "rate": ["400%", "4%"]}, partial=True)
    assert found[["missing", "unseen", "outside"]].to_numpy().tolist()[:2] == [[1, 0, 0], [0, 0, 1]]


def test_names_match_as_they_do_in_scoring(loans, shared_db):
    shared_db.values("new", '" REGION "', "('east')")
    rows = shared_db.rows("FROM nb_check('m', 'new', partial := true)")
    assert rows[3] == ("region", 1, 0, 1, 0)


def test_two_columns_of_one_name_are_refused_as_in_scoring(loans, shared_db):
    shared_db.values("new", '"region", " REGION"', "('north', 'south')")
    for function in ("nb_check", "nb_score"):
        with pytest.raises(duckdb.Error, match="Columns 1 and 2 of the rows are each named"):
            shared_db.rows(f"FROM {function}('m', 'new', partial := true)")


def test_a_date_is_one_column_and_a_new_month_is_not_unseen(shared_db):
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=14), "y": list("ab") * 7})
    nbsql.train(days, "y", dates=["day"]).save("by_day", con=shared_db.con)
    shared_db.values("new", "day", "('2025-01-15'), ('2025-06-15'), (''), ('1/2/2025')")
    assert shared_db.rows("FROM nb_check('by_day', 'new')") == [("day", 4, 1, 1, 0)]


def test_a_count_that_scoring_refuses_is_unseen():
    model = nbsql.train({"calls": [0, 1, 4, 6], "y": [*"aabb"]}, "y", poisson=["calls"])
    assert model.check({"calls": [2, -1, 1.5]}).unseen.tolist() == [2]


@pytest.mark.parametrize("cell", [45000, "20240304"])
def test_a_date_written_as_a_number_is_no_gap(con, cell):
    rows = {"day": ["2024-03-04", "2024-04-09"], "y": ["a", "b"]}
    (model := nbsql.train(rows, "y", dates="day")).save("m", con=con)
    with pytest.raises(nbsql.NbsqlError, match="is not written as a date"):
        model.predict({"day": cell})
    row = f"SELECT {cell!r} AS day"
    with pytest.raises(duckdb.Error, match="is not written as a date"):
        con.execute("FROM nb_score('m', ?)", [row]).fetchall()
    assert con.execute("SELECT unseen FROM nb_check('m', ?)", [row]).fetchall() == [(1,)]
