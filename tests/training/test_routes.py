"""The stacked query, the written one and the stages give one model, on any connection."""

import json

import pytest
from routes import training_query

import nbsql
from nbsql.engine.quoting import literal
from nbsql.model.kinds import KINDS
from nbsql.training.options import KIND_OPTIONS, TrainOptions
from nbsql.training.train import train

ROWS = """
SELECT 3 * i AS row_id, ['u', 'U ', 'v', '?', NULL][1 + i % 5] AS label, [i] AS tags,
  (i % 3 = 0)::INTEGER AS flag, if(i % 11 = 0, 'NaN', sin(i)) AS amount,
  (i % 10 / 10)::FLOAT AS share, i % 4 * 0.50 AS "price code",
  if(i % 13 = 0, ' ', (i % 50)::VARCHAR) AS typed, 'the note of row number ' || i AS note,
  ['b', 'a'][1 + i % 2]::ENUM('b', 'a') AS "it's ""graded\"\"",
  TIMESTAMP '2024-01-01' + INTERVAL (i * 317) MINUTE AS seen, i % 4 / 2 AS w,
  ['yes', 'no', 'no', '', 'no', 'yes', 'yes'][1 + i % 7] AS y
FROM range({}) r(i)"""
EVERYTHING = {
    "weight": "w",
    "binned": ["amount"],
    "edges": {"Share": [0.7, 0.2], "amount × label: amount": [0], "typed": [25]},
    "pairs": [["amount", "label"], ["flag", "share"], ["typed", "price code"]],
    "dates": ["seen"],
    "text_model": "damped",
    "ngrams": 2,
}
# Under this name the table `t` gets a query written for it, however short it is.
WRITTEN_FOR = "main.t"
ROUNDED = "SELECT * REPLACE (round(mean, 9) AS mean, round(squares, 5) AS squares)"


def model(db, query, prefix=""):
    return sorted(db.rows(f"{prefix} {ROUNDED} FROM ({query})"), key=str)


def in_stages(db, options):
    with train(db.con, "t", options).view(db.con) as view:
        return model(db, f"FROM {view}")


@pytest.mark.parametrize("size", [70, 20100])
@pytest.mark.parametrize("given", [{}, EVERYTHING])
def test_every_route_gives_the_model_of_the_stacked_query(db, size, given):
    db.table("t", ROWS.format(size))
    options = TrainOptions.of("y", given)
    stacked = model(db, training_query(options, "c"), "WITH c AS (FROM t)")
    assert model(db, training_query(options, WRITTEN_FOR)) == stacked
    assert in_stages(db, options) == stacked


def test_a_wide_table_is_stacked_to_the_same_model(db):
    cells = ", ".join(
        f"i % {3 + at} AS x{at}, 'v' || i % {2 + at % 5} AS k{at}" for at in range(65)
    )
    db.table("t", f"SELECT {cells}, i % 2 AS y FROM range(20100) r(i)")
    options = TrainOptions("y", exclude=("k0",), edges={"x9": [4]}, pairs=(("x9", "k1"),))
    stacked = model(db, training_query(options, "c"), "WITH c AS (FROM t)")
    assert model(db, training_query(options, WRITTEN_FOR)) == in_stages(db, options) == stacked


def test_a_long_table_is_counted_by_grouping_sets_and_a_cte_is_stacked(db):
    db.table("t", "SELECT 'v' || i % 3 AS label, i / 7 AS x, i % 2 AS y FROM range(60000) r(i)")

    def most_stacked(query):
        """The most rows that any UNPIVOT or unnest made."""
        plan = json.loads(db.rows(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}")[0][1])
        nodes = list(plan["operator"])
        for node in nodes:
            nodes += node.get("children", [])
        return max(node["intermediate_rows"] for node in nodes if node["type"] == "UNNEST")

    assert most_stacked("FROM nb_train('t', 'y')") < 100
    assert most_stacked("WITH c AS (FROM t) FROM nb_train('c', 'y')") >= 60000


def test_a_plan_shows_whether_a_source_is_a_stored_table_and_a_short_one(db):
    db.table("t", "FROM range(10)")
    db.table("long", "FROM range(50000)")
    db.con.execute("CREATE VIEW drawn AS SELECT random() FROM long").complete()
    names = "unnest(['t', 'long', 'drawn', 'absent']) v(n)"
    found = db.rows(f"SELECT _nb_is_stored_table(n), _nb_is_short_table(n) FROM {names}")
    assert found == [(True, True), (True, False), (False, False), (False, False)]


@pytest.mark.parametrize(
    "cells",
    ["b, y", "a, b * 2 AS c, y", "b AS a, a AS b, y", "a AS A, b AS B, day::VARCHAR AS day, y"],
)
def test_a_cte_may_hide_a_table(shared_db, cells):
    rows = "VALUES ('x', 5, DATE '2024-01-01', 'A'), ('z', 7, NULL, 'B')"
    shared_db.table("t", f"SELECT v.* FROM ({rows}) v(a, b, day, y), range(25000)")
    hiding, other = (
        model(
            shared_db,
            f"FROM nb_train('{name}', 'y')",
            f"WITH {name} AS (SELECT {cells} FROM main.t)",
        )
        for name in ("t", "c")
    )
    assert hiding == other


@pytest.mark.parametrize(
    "setting",
    [
        "default_order = 'desc'",
        "default_null_order = 'nulls_first'",
        "default_collation = 'nocase.noaccent'",
        "preserve_insertion_order = false",
    ],
)
def test_the_connections_settings_change_nothing(db, setting):
    db.table("t", ROWS.format(200))
    options = TrainOptions.of("y", EVERYTHING)
    expected = in_stages(db, options)
    db.con.execute(f"SET {setting}").complete()
    assert in_stages(db, options) == expected
    assert (
        model(db, training_query(options, "t"))
        == model(db, training_query(options, WRITTEN_FOR))
        == expected
    )


@pytest.mark.parametrize("source", ["t", "SELECT * FROM t"])
def test_a_collation_merges_no_values_and_no_classes(db, source):
    cells = "c::VARCHAR COLLATE NOACCENT AS c, c::VARCHAR COLLATE NOACCENT AS y"
    db.table("t", f"SELECT {cells} FROM unnest(['cote', 'côte']) v(c)")
    db.train(f"'{source}', 'y'")
    counted = db.rows("SELECT value, class FROM m WHERE section = 'count'")
    assert sorted(counted) == [("cote", "cote"), ("côte", "côte")]


def test_a_folder_named_like_a_partition_replaces_no_column(db, tmp_path):
    (tmp_path / "n=1").mkdir()
    path = literal(tmp_path / "n=1" / "t.parquet")
    db.con.execute(f"COPY (SELECT 5 + i AS n, i % 2 AS y FROM range(4) r(i)) TO {path}").complete()
    db.train(f"{path}, 'y'")
    assert db.rows("SELECT mean FROM nb_gaussians('m')") == [(6,), (7,)]


def test_each_kind_that_reads_a_column_has_its_option():
    listed = {kind.option: kind.name for kind in KINDS if kind.read_as}
    assert {option: about["kind"] for option, about in KIND_OPTIONS.items()} == listed


@pytest.mark.parametrize(
    "cell",
    [
        "if(i % 3 = 0, 'SAVE10', NULL)",
        "['x', 'X ', '', ' ', '?', 'NA', NULL][1 + i % 7]",
        "if(i % 5 = 0, '1', '')",
        "(i % 7 * 3)::VARCHAR",
        "if(i % 9 = 0, 'NA', (i % 7 / 4)::VARCHAR)",
        "['0', '1', 'n/a'][1 + i % 3]",
        "'00' || i % 3",
    ],
)
@pytest.mark.parametrize("options", [{}, {"weight": "w"}])
def test_sql_and_python_read_one_table_to_one_model(shared_db, cell, options):
    db = shared_db
    db.table("t", f"SELECT {cell} AS c, i % 3 / 2 + 1 AS w, i % 4 = 0 AS y FROM range(60) r(i)")
    db.table("m", training_query(TrainOptions.of("y", options), "t"))
    in_sql, in_python = nbsql.load("m", con=db.con), nbsql.train("t", "y", con=db.con, **options)
    assert in_sql.features.kind.tolist() == in_python.features.kind.tolist()
    expected = in_python.predict("t", con=db.con).iloc[:, -1].tolist()
    assert in_sql.predict("t", con=db.con).iloc[:, -1].tolist() == pytest.approx(expected)


def test_a_tick_column_counts_its_blanks_in_a_pair_too(db):
    db.table("t", "SELECT if(i % 3 = 0, 'x', NULL) AS c, i % 2 AS k, i < 4 AS y FROM range(9) r(i)")
    db.train("'t', 'y', pairs := [['c', 'k']]")
    joint = db.rows("SELECT value, sum(n) FROM m WHERE section = 'joint' GROUP BY ALL")
    assert dict(joint) == {"x": 3, "(blank)": 6}


@pytest.mark.parametrize(
    "cell",
    ["format('${:,}', 900 + i % 9 * 50)", "'2024-01-1' || i % 5", "['p', 'q', 'NA'][1 + i % 3]"],
)
def test_cells_that_only_python_reads_get_a_note(shared_db, cell):
    shared_db.table("t", f"SELECT {cell} AS c, i % 2 AS y FROM range(60) r(i)")
    shared_db.train("'t', 'y'")
    assert "nbsql.read" in shared_db.one("note FROM nb_features('m')")


def test_times_are_stored_with_whether_they_had_a_zone(db):
    db.table("t", "SELECT now() AS zoned, now()::TIMESTAMP AS plain, 1 AS y")
    db.train("'t', 'y', dates := ['zoned', 'plain']")
    formats = nbsql.load("m", con=db.con).tables.formats
    assert {name: each.zoned for name, each in formats.items()} == {"zoned": True, "plain": False}


@pytest.mark.parametrize("size", [60, 20100])
def test_a_columns_name_makes_no_difference(db, size):
    names = ["name", "value", "second", "class", "n", "rows", "{0}", "it's", "Été", "x y"]
    cells = ", ".join(f"""'v' || i % {2 + at} AS "{name}\"""" for at, name in enumerate(names))
    db.table("t", f"SELECT {cells}, i % 2 AS y FROM range({size}) r(i)")
    options = TrainOptions("y", pairs=(("éTé", "{0}"), ("value", "NAME")))
    assert model(db, training_query(options, WRITTEN_FOR)) == in_stages(db, options)
    db.table("m", training_query(options, "t"))
    counted = "section IN ('count', 'joint') AND value IS NOT NULL"
    totals = db.rows(f"SELECT sum(n) FROM m WHERE {counted} GROUP BY feature")
    assert totals == [(size,)] * 12
