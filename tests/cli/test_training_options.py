from pathlib import Path

import nbsql


def test_dates_and_pairs_reach_the_model(run):
    Path("a.csv").write_text("day,a,b,y\n2024-03-10,u,p,no\n2024-04-15,v,p,yes\n")
    run("train a.csv -t y --dates day --pairs a,b -o m.parquet")
    features = nbsql.load("m.parquet").features.feature.tolist()
    assert features == ["day (month)", "day (weekday)", "a", "b", "a × b"]


def test_a_pair_is_two_columns(refused):
    assert "--pairs outlook,windy" in refused("train tax.csv -t evade --pairs refund")
