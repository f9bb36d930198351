import subprocess
import sys

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nbsql
from nbsql.errors import FileError, NbsqlError
from nbsql.files.table import DatabaseTable, open_table


def test_raw_is_untouched_and_cleaned_is_sql_over_it(plain, saved):
    with open_table(plain, saved(' pay ,"a""b"\n95K,N/A\n')) as table:
        both = plain.sql(f"SELECT *, {table.cleaned['pay']} FROM {table.raw}")
        assert both.columns[:2] == [" pay ", 'a"b']
        assert both.fetchall() == [("95K", "N/A", 95_000)]


def test_nothing_is_left_behind(plain, saved):
    with open_table(plain, saved([["a"], [1]])):
        pass
    with pytest.raises(FileError), open_table(plain, saved('a,b\n"1,200",2\n')):
        pass
    assert plain.sql("FROM duckdb_views() WHERE NOT internal").fetchall() == []


def test_parquet_numbers_pass_through(read, tmp_path):
    pq.write_table(
        pa.table({"a": [1.0, 2.0], "b": ["1K", "N/A"]}), path := tmp_path / "data.parquet"
    )
    assert read(path) == {"a": [1.0, 2.0], "b": [1000, None]}
    assert read.table.cleaned["a"] == '"a"'


def test_json_by_columns_is_refused_with_the_way_out(read, saved):
    with pytest.raises(FileError, match="orient='records'"):
        read(saved('{"a": {"0": 1, "1": 2}, "y": {"0": "u", "1": "v"}}', "data.json"))


def test_json_lines(read, saved):
    lines = '{"a": 1, "b": "007", "c": [1]}\n' * 30_000 + '{"a": "2K", "b": "1", "d": true}\n'
    last = {name: values[-1] for name, values in read(saved(lines, "data.jsonl")).items()}
    assert last == {"a": 2000, "b": "1", "c": None, "d": True}


@pytest.mark.parametrize(
    ("content", "name"), [('{"a": 1}\n{"a": \n', "data.jsonl"), ("not parquet", "data.parquet")]
)
def test_a_damaged_file_is_named(read, saved, content, name):
    with pytest.raises(FileError, match=f"Cannot read .*{name}"):
        read(saved(content, name))


def test_a_dataframe_of_awkward_columns(read):
    frame = pd.DataFrame(
        {0: [1, "2K"], "b": [None, None], "c": pd.array([1, None]), "d": pd.cut([1, 9], [0, 5, 10])}
    )
    assert read(frame.set_axis(["first", "second"])) == {
        "0": [1, 2000],
        "b": [None, None],
        "c": [1, None],
        "d": ["(0, 5]", "(5, 10]"],
    }


def test_categories_keep_their_order(plain):
    frame = pd.DataFrame({"a": pd.Categorical(["low", "NA"], ["low", "NA", "high"])})
    frame["b"] = frame["y"] = pd.Categorical([3, 1], [3, 1])
    with open_table(plain, frame, roles={"y": "target"}) as table:
        types = plain.sql(f"FROM {table.name}").types
    assert list(map(str, types)) == ["ENUM('low', 'NA', 'high')", "ENUM('3', '1')", "BIGINT"]


def test_a_relation_of_this_or_another_connection(plain, read):
    for con in plain, duckdb.connect():
        relation = con.sql("SELECT 'b'::ENUM('b', 'a') AS kind, '5%' AS share")
        assert read(relation) == {"kind": ["b"], "share": [0.05]}


def test_an_arrow_table(read):
    assert read(pa.table({" a": ["1", "2"]})) == {"a": [1, 2]}


@pytest.mark.parametrize("name", ["my table", "archive.sales"])
def test_a_table_of_a_read_only_database(tmp_path, name):
    with duckdb.connect(tmp_path / "shop.duckdb") as con:
        con.execute("""CREATE SCHEMA archive; CREATE TABLE archive.sales AS SELECT '1K' AS a;
            CREATE VIEW "my table" AS FROM archive.sales""").complete()
    with (
        duckdb.connect(tmp_path / "shop.duckdb", read_only=True) as con,
        open_table(nbsql.register(con), DatabaseTable(name)) as table,
    ):
        assert con.sql(f"FROM {table.name}").fetchall() == [(1000,)]


def test_what_is_not_a_table_is_refused(read):
    with pytest.raises(NbsqlError, match="Cannot read a set"):
        read({1, 2})
    with pytest.raises(NbsqlError, match="absent"):
        read(DatabaseTable("absent"))


def test_reading_csv_imports_no_heavy_library(saved):
    script = (
        "import sys, duckdb, nbsql.files.table\n"
        "with nbsql.files.table.open_table(duckdb.connect(), sys.argv[1]): pass\n"
        "print({'pandas', 'openpyxl', 'xlsxwriter'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, saved("a,b\n1,x\n")]
    assert subprocess.check_output(command, text=True) == "set()\n"


def test_the_public_data_needs_no_option(read, public_data):
    for path in public_data.glob("*.csv"):
        assert len(read(path)["row_id"]) == len(pd.read_csv(path))
    assert set(read(public_data / "mushroom.csv")["bruises"]) == {"t", "f"}


@pytest.mark.parametrize("lazy", [False, True])
def test_a_polars_frame(plain, lazy):
    pl = pytest.importorskip("polars")
    types = {"size": pl.Enum(["S", "M"]), "kind": pl.Categorical}
    cells = {"size": ["M", "S"], "kind": ["N/A", "b"], "pay": ["1K", None]}
    frame = pl.DataFrame(cells, schema_overrides=types)
    with open_table(plain, frame.lazy() if lazy else frame) as table:
        rows = plain.sql(f"FROM {table.name}")
        assert str(rows.types[0]) == "ENUM('S', 'M')"
        assert rows.fetchall() == [("M", None, 1000), ("S", "b", None)]


def test_the_coded_view_has_the_cleaned_cells(plain):
    labels = ["it's", "N/A", None, "b", " "] * 5000
    with open_table(plain, pa.table({"a": labels, "n": ["1", "2"] * 12_500})) as table:
        coded = plain.sql(f"FROM {table.coded}")
        assert coded.types[0].id == "enum"
        assert coded.fetchall() == plain.sql(f"FROM {table.name}").fetchall()


def test_repeating_cells_are_converted_as_any_others_are(db):
    columns = {
        "amount": ["$1,200.50", "($3)", None, "N/A", "$4K"],
        "day": ["31/1/2024", "1/2/2024", "", None, "?"],
        "either": ["1/2/2024", "3/4/2024", None, "5/6/2024", "5/6/2024"],
        "zoned": ["2024-01-31 23:00:00+02:00", None, None, None, "2024-02-01T01:00:00Z"],
        "tick": ["x", None, "", "N/A", "x"],
        "truth": ["TRUE", "false", None, "?", "true"],
    }
    rows = pd.DataFrame({name: cells * 5000 for name, cells in columns.items()})
    rows["many"] = [str(at % 300) for at in range(len(rows))]
    # Unused categories must not be read, and their codes are too narrow for the other columns'.
    rows["few"] = pd.Categorical(["1", None] * 12_500, ["inf", "1"])
    rows["none"] = pd.Categorical([None] * 25_000, pd.Index([], str))
    db.con.execute("SET preserve_insertion_order = false; SET TimeZone = 'Asia/Tokyo'").complete()
    with open_table(db.con, rows, roles={"few": "numeric", "none": "numeric"}) as table:
        coded, cleaned = (
            db.con.sql(f"FROM {view} ORDER BY ALL") for view in (table.coded, table.name)
        )
        assert coded.types == cleaned.types
        assert coded.fetchall() == cleaned.fetchall()
        assert {row[0] for row in coded.fetchall()} == {1200.5, -3, 4000, None}


def test_every_batch_of_a_long_relation_has_a_say(read):
    last = "SELECT if(i = 119999, '007', (i % 50)::VARCHAR) AS a FROM range(120000) r(i)"
    assert read(duckdb.connect().sql(last))["a"][-2:] == ["48", "007"]


def test_a_collation_makes_no_marker_of_a_word(read):
    con = nbsql.connect()
    con.execute("""SET default_collation = 'nocase';
        CREATE TABLE t AS SELECT unnest(['Na', 'NA', 'Li']) COLLATE NOCASE AS a""").complete()
    with open_table(con, DatabaseTable("t")) as table:
        assert con.sql(f"FROM {table.name}").fetchall() == [("Na",), (None,), ("Li",)]


def test_a_connection_that_gives_string_views():
    con = nbsql.connect()
    con.execute("""SET arrow_output_version = '1.5'; SET produce_arrow_string_view = true;
        CREATE TABLE t AS FROM (VALUES ('u', 'a'), ('v', 'b')) t(k, y)""").complete()
    con.begin()
    nbsql.train("t", "y", con=con).save("m", con=con)
    model = nbsql.load("m", con=con).update("t", con=con)
    assert list(model.predict("t", con=con).predicted) == ["a", "b"]
    assert con.sql("SELECT current_setting('produce_arrow_string_view')").fetchall() == [(True,)]
