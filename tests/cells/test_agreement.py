"""A whole column, each cell in SQL and each cell in Python are all read the same way."""

from datetime import datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbsql.cells.apply import format_sql, hours, input_sql, keys, numbers
from nbsql.cells.source import ReadOptions
from nbsql.engine import private
from nbsql.engine.names import name_key
from nbsql.engine.quoting import call
from nbsql.files.table import open_table
from nbsql.model.derived import Input
from nbsql.model.formats import GAPS, SPACES, ColumnFormat

READ_AS = {"number": "number", "date": "date"}
COLUMNS = [
    ["1", "0", "250", "-999", "3.0"],
    ["1.5", "1.250", "1,250.00", "$7", "(3)", "2K", "1e-3", "-999.0"],
    ["1,5", "1.250", "1 250,75 €", "-999,0"],
    ["3%", "12.5 %", "0.04"],
    ["39.1 mm", "40mm"],
    ["007", "C536379", "C536380"],
    ["TRUE", "false"],
    ["x", "X"],
    ["NA", "EU", "NC1"],
    ["red", "Red", "1.0", "NA", "Na"],
    ["2024-01-31", "2024-02-01 09:30:00.25"],
    ["2024-02-01T09:30:00Z", "2024-02-01 09:30+01:00", "2024-01-31"],
    ["15 Apr, 2021 00:03:00", "16 May, 2021 10:00:00"],
    ["31:05:00", "2:00", "1 days 02:00:00"],
    ["50.00-", "5.00 DR", "1,200.00 CR", "+ 7"],
    ["1/2/2024", "3/4/24 9:05 pm", "5 Jan 2024"],
]
PROOFS = {"1.5": "0.5", "1,5": "0,5", "1/2/2024": "13/1/2024"}


@st.composite
def columns(draw, values):
    padding = st.sampled_from(["", "", " ", "\t", "\u00a0"])
    cell = st.tuples(padding, st.sampled_from(values), padding).map("".join)
    gap = st.sampled_from([None, "", " ", "?", "N/A", "nan"])
    return [PROOFS.get(values[0], values[0]), *draw(st.lists(cell | gap, max_size=12))]


@pytest.mark.parametrize("values", COLUMNS, ids=lambda values: values[0])
@settings(max_examples=5)
@given(data=st.data())
def test_a_cell_is_read_alone_as_in_its_column(shared_db, values, data):
    cells = data.draw(columns(values)) + values
    options = ReadOptions(missing=("-999", "N/A") if "-999" in "".join(values) else None)
    with open_table(shared_db.con, pa.table({"x": cells}), options) as table:
        column_format = ColumnFormat.from_json(table.formats["x"].to_json())
        column = Input("x", READ_AS.get(column_format.kind, "label"), column_format)
        pair = table.cleaned["x"], format_sql(column, "x")
        if column.read_as == "label":
            pair = [f"_nb_key({each}, true)" for each in pair]
        differing = f"SELECT x FROM {table.raw} WHERE ({pair[0]}) IS DISTINCT FROM ({pair[1]})"
        assert shared_db.rows(differing) == []


@pytest.mark.parametrize(
    "column_format", [None, ColumnFormat("tick"), ColumnFormat("number", ",", ("-",), "%")]
)
def test_python_writes_the_input_that_sql_makes(shared_db, column_format):
    made = call("_nb_input", "x", column_format and column_format.to_json(), low=1.5)
    assert shared_db.one(made) == shared_db.one(input_sql(Input("x", "number", column_format, 1.5)))


def test_python_knows_the_gaps_that_sql_does(shared_db):
    assert all(shared_db.one(call("_nb_is_missing", SPACES + gap)) for gap in ("", *GAPS))


@pytest.mark.parametrize("case_sensitive", [False, True])
@pytest.mark.parametrize("kind", [None, "text", "tick", "boolean"])
def test_python_makes_the_keys_that_sql_does(kind, case_sensitive):
    texts = [None, "", " ", "?", "NA", " nan", "Nan", "1.0", "-2.00 ", "1.50", "TRUE\u00a0"]
    cells = pa.array([*texts, "İstanbul", "ΟΔΟΣ", "Cafe\u0301", "Straße", "a  b"])
    column_format = kind and ColumnFormat(kind)
    cell = format_sql(Input("", "label", column_format)) if kind else "cell"
    in_sql = private.evaluate(f"_nb_key({cell}, {case_sensitive})", cells)
    assert keys(cells, case_sensitive, column_format) == in_sql.to_pylist()


def test_python_matches_names_as_sql_does():
    codes = (*range(1, 0x590), *range(0x1E00, 0x2070), 0x3000)
    names = [f"a{chr(code)}" for code in codes] + [f"A{chr(code)} b" for code in codes]
    in_sql = private.evaluate("_nb_name_key(cell)", pa.array(names))
    assert list(map(name_key, names)) == in_sql.to_pylist()
    assert name_key("Straße") == name_key(" STRASSE")


def test_a_cell_that_is_read_twice_stays_the_same():
    rate = Input("x", "number", ColumnFormat("number", unit="%"), 0, 0.2)
    assert numbers(pa.array(["400%"]), rate) == numbers(pa.array([4.0]), rate) == 4
    at = Input("x", "date", ColumnFormat("date", zoned=True))
    written, read = pa.array(["1970-01-01 10:00+01"]), pa.array([datetime(1970, 1, 1, 9)])
    assert hours(written, at) == hours(read, at) == 9
    ticks = pa.array(["", "(blank)", "NA", "?"])
    assert keys(ticks, False, ColumnFormat("tick")) == ["(blank)", "(blank)", "?", "?"]
