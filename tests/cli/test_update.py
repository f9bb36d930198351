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


def test_a_new_class_in_a_tuned_model_says_to_tune_again(run):
    Path("a.csv").write_text("x,y\n" + "u,p\nv,q\nu,p\nv,p\n" * 20)
    run("train a.csv -t y --tune -o m.parquet")
    assert "Tune again" not in run("update m.parquet a.csv").words
    Path("b.csv").write_text("x,y\nu,r\n")
    assert "Tune again" in run("update m.parquet b.csv").words
    assert "Tune again" not in run("update play.parquet more.csv").words
