import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nbsql


def statistics(model):
    """Every class, role, count, moment and edge of a model."""
    rows = model.stored.rows.to_pandas().query("section not in ('format', 'reading')")
    keys = ["section", "feature", "value", "class", "position", "n"]
    return rows.drop(columns="detail").sort_values(keys, ignore_index=True)


def assert_same(model, whole):
    pd.testing.assert_frame_equal(statistics(model), statistics(whole), rtol=1e-9)
    assert model.tables.settings == whole.tables.settings


@settings(max_examples=5)
@given(
    parts=st.lists(st.integers(0, 2), min_size=30, max_size=30),
    rule=st.sampled_from(["multinomial", "bernoulli", "presence"]),
)
def test_any_split_merges_into_the_model_of_the_whole(made_up, roles, parts, rule):
    rows, parts = made_up(32), np.array([0, 1, *parts])
    options = {"edges": {"amount": [2, 9]}, "weight": "w", "text_model": rule, "ngrams": 2, **roles}
    merged, *others = (nbsql.train(part, "y", **options) for _, part in rows.groupby(parts))
    for other in others:
        merged = merged.merge(other)
    assert_same(merged, nbsql.train(rows, "y", **options))


def test_an_update_adds_classes_values_and_words_and_keeps_the_edges(made_up, roles):
    early = made_up(classes=2)
    late = made_up(classes=4, seed=1).assign(note=lambda rows: rows.note + " brand new")
    first = nbsql.train(early, "y", weight="w", **roles)
    edges = first.stored.section("edge")["n"].to_pylist()
    whole = nbsql.train(pd.concat([early, late]), "y", weight="w", edges={"amount": edges}, **roles)
    updated = first.update(late)
    assert_same(updated, whole)
    assert set(updated.counts.value) > set(first.counts.value)
    assert {"brand", "new"} < set(updated.words.word)
    assert updated.predict(late).p_k3.to_numpy() == pytest.approx(
        whole.predict(late).p_k3.to_numpy()
    )


@pytest.mark.parametrize(
    ("kind", "old", "new", "after", "rows"),
    [
        ("BOOLEAN", ["false", "true"], "Yes", "BOOLEAN", [1, 2]),
        ("TINYINT", ["0", "1"], "2", "TINYINT", [1, 1, 1]),
        ("DOUBLE", ["0", "1"], "1", "DOUBLE", [1, 2]),
        ("ENUM('b', 'a')", ["a", "b"], "a", "ENUM('b', 'a')", [1, 2]),
        ("INTEGER", ["0", "1"], "0.9", "VARCHAR", [1, 1, 1]),
        ("VARCHAR", ["no", "yes"], "true", "VARCHAR", [1, 2]),
    ],
)
def test_an_update_keeps_the_class_type_if_it_can(db, tmp_path, kind, old, new, after, rows):
    db.table("t", f"SELECT 'p' AS x, unnest({old})::{kind} AS y")
    db.train("'t', 'y'")
    (tmp_path / "new.csv").write_text(f"x,y\nq,{new}\n")
    updated = nbsql.load("m", con=db.con).update(tmp_path / "new.csv")
    assert (updated.stored.class_type, updated.priors.n.tolist()) == (after, rows)
