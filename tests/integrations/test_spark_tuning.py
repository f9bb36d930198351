"""nbsql.train(..., tune=True) on Spark DataFrames."""

import re

import numpy as np
import pandas as pd
import pytest

import nbsql


def made_up_rows(size):
    rng = np.random.default_rng(0)
    age, plus, north = rng.uniform(18, 80, size).round(), *(rng.random((2, size)) < 0.5)
    odds = 2 * np.cos(age / 8) + 3 * (plus == north) - 1.5
    left = np.where(rng.logistic(size=size) < odds, "yes", "no")
    plan = np.where(plus, "plus", "basic")
    return pd.DataFrame({"age (y.)": age, "plan": plan, "north": north, "left": left})


def test_spark_tunes_the_model_that_duckdb_does(spark):
    rows = made_up_rows(800)
    in_spark = nbsql.train(spark.createDataFrame(rows).repartition(3), "left", tune=True)
    in_duckdb = nbsql.train(rows, "left", tune=True)
    assert "plan × north" in [term.name for term in in_spark.tables.terms]
    assert in_spark.notes == in_duckdb.notes
    pd.testing.assert_frame_equal(in_spark.predict(rows), in_duckdb.predict(rows))


def test_spark_keeps_groups_together_and_reads_short_strings(spark):
    rows = made_up_rows(300)
    shops = np.where(rows.left == "yes", "corner shop ", "market stall ")
    rows = rows.assign(order_id=range(300), shop=shops + (rows.index % 70).astype(str))
    rows = rows.loc[rows.index.repeat(3)].assign(line=np.arange(900) % 3)
    in_spark = nbsql.train(spark.createDataFrame(rows), "left", tune=True)
    assert "Rows with the same 'order_id' were kept together, in 300 groups." in in_spark.notes
    assert "shop (words)" in [term.name for term in in_spark.tables.terms]
    in_duckdb = nbsql.train(rows, "left", tune=True)
    pd.testing.assert_frame_equal(in_spark.predict(rows), in_duckdb.predict(rows))


def test_spark_learns_from_a_sample_and_counts_every_row(spark):
    rows = made_up_rows(80_000).assign(home=np.arange(80_000) // 4, x=np.arange(80_000) % 4)
    options = {"group_by": "home", "exclude": ["home"]}
    model = nbsql.train(spark.createDataFrame(rows), "left", tune=True, **options)
    groups = re.search(r"kept together, in ([\d,]+) groups", " ".join(model.notes))[1]
    assert int(groups.replace(",", "")) == pytest.approx(50_000 / 4, rel=0.05)
    assert model.tables.classes.n.sum() == 80_000
    assert model.predict(rows).p_yes.mean() == pytest.approx((rows.left == "yes").mean(), abs=0.01)
