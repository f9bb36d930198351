"""What is derived from a model does not depend on where it is kept, or on who asks."""

import duckdb
import pytest

from nbsql.engine import macros

ROWS = """
SELECT ['cote', 'côte', 'Cote', 'b'][1 + i * i % 7 % 4] AS k,
  i % 11 + i % 3 * 4 AS x, i % 13 + i % 3 * 3 AS z,
  ['é e', 'e f', 'É'][1 + i % 5 % 3] AS body, ['e', 'é', 'F'][1 + i % 3] AS y
FROM range(60) r(i)
"""
OPTIONS = "edges := MAP {'z': [4, 9]}, text := ['body'], pairs := [['k', 'z']]"
TABLES = "features priors counts gaussians words boundaries importance evidence"
QUERIES = [f"FROM nb_{name}('{{0}}')" for name in TABLES.split()] + [
    "WITH twice AS (FROM nb_merge('{0}', '{0}')) FROM nb_counts('twice')",
    "WITH a AS (FROM nb_adjust('{0}', priors := MAP(['é', 'e', 'f'], [1, 0, 0])))"
    " FROM nb_priors('a')",
]


def derived(con, model):
    return [row for query in QUERIES for row in con.sql(query.format(model)).fetchall()]


@pytest.fixture(scope="module")
def stock():
    """A client without Python's functions, holding the model m, and what is derived from it."""
    with duckdb.connect() as con:
        con.execute(macros.script()).complete()
        con.execute(f"CREATE TABLE t AS {ROWS}").complete()
        con.execute(f"CREATE TABLE m AS FROM nb_train('t', 'y', {OPTIONS})").complete()
        yield con, [pytest.approx(row) for row in derived(con, "m")]


@pytest.mark.parametrize(
    "setting",
    [
        "default_order = 'desc'",
        "default_null_order = 'nulls_first'",
        "default_collation = 'nocase.noaccent'",
        "preserve_insertion_order = false",
        "integer_division = true",
        "ieee_floating_point_ops = false",
    ],
)
def test_a_setting_changes_nothing(stock, setting):
    con, expected = stock
    con.execute(f"SET {setting}").complete()
    try:
        assert derived(con, "m") == expected
    finally:
        con.execute(f"RESET {setting.split()[0]}").complete()


def test_a_collation_of_the_model_table_changes_nothing(stock):
    con, expected = stock
    collated = "value COLLATE noaccent AS value, class COLLATE noaccent AS class"
    con.execute(f"CREATE TABLE c AS SELECT * REPLACE ({collated}) FROM m").complete()
    assert derived(con, "c") == expected


def test_a_folder_named_like_a_partition_changes_nothing(stock, tmp_path):
    con, expected = stock
    (tmp_path / "n=1").mkdir()
    con.sql("FROM m").write_parquet(path := str(tmp_path / "n=1" / "m.parquet"))
    assert derived(con, path) == expected


@pytest.mark.parametrize(
    "query", ["FROM m", "FROM nb_check('m', 't')", "FROM nb_drift('m', 't')", *QUERIES]
)
def test_results_bring_no_collation_to_clash_with_a_callers(stock, query):
    con, _ = stock
    con.execute(f"CREATE OR REPLACE TABLE kept AS {query.format('m')}").complete()
    [(definition,)] = con.sql("SELECT sql FROM duckdb_tables WHERE table_name = 'kept'").fetchall()
    assert "COLLATE" not in definition
