from pathlib import Path

import pytest

import nbsql

HEADER = "outlook,temperature,humidity,windy,play\n"


@pytest.fixture(autouse=True)
def more(folder):
    Path("more.csv").write_text(HEADER + "Fog,Cool,High,true,Maybe\nSUNNY,Hot,High,true,No\n")


def size(name):
    return nbsql.load(name).tables.classes.n.sum()


def test_it_replaces_the_model_and_says_what_is_new(run):
    printed = run("update play.parquet more.csv").words
    assert "Added 2 rows to 14" in printed
    assert "New classes: Maybe. New values of outlook: Fog." in printed
    assert size("play.parquet") == 16


def test_an_output_leaves_the_model_alone(run):
    run("update play.parquet more.csv -o new.parquet")
    assert (size("play.parquet"), size("new.parquet")) == (14, 16)


def test_a_failed_update_changes_nothing(refused):
    assert "'play'" in refused("update play.parquet day.csv")


def test_a_table_is_updated_in_place(run, shop):
    run("update play_model weather --db shop.duckdb")
    assert "28 rows" in run("show play_model --db shop.duckdb").out


def test_an_update_that_is_overtaken_starts_again(run, monkeypatch):
    update = nbsql.Model.update

    def overtaken(model, data, **how):
        monkeypatch.setattr(nbsql.Model, "update", update)
        update(model, "weather.csv").save("play.parquet")
        return update(model, data, **how)

    monkeypatch.setattr(nbsql.Model, "update", overtaken)
    run("update play.parquet more.csv")
    assert size("play.parquet") == 14 + 14 + 2
