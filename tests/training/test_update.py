"""An update gives the model that training on all the rows would, or refuses."""

import numpy as np
import pandas as pd
import pytest

import nbsql


def table(cells, name="x"):
    cells = list(cells)
    size = len(cells)
    return pd.DataFrame(
        {name: cells, "k": np.resize(list("uvv"), size), "y": np.resize(list("ab"), size)}
    )


def statistics(model):
    rows = model.stored.rows.to_pandas().query("section not in ('format', 'reading')")
    rows["detail"] = rows.detail.where(rows.section != "feature")
    return rows.sort_values(
        ["section", "feature", "value", "class", "position", "detail", "n"], ignore_index=True
    )


def sentences(start, stop):
    return [f"this is remark number {i}" for i in range(start, stop)]


def names(start, stop):
    return [f"name {i * 7}" for i in range(start, stop)]


@pytest.mark.parametrize(
    ("name", "first", "more"),
    [
        ("x", [None] * 4, [1.5, 2.5, 4, 8]),
        ("x", [None] * 4, list("ppqq")),
        ("x", [None] * 4, [None] * 2),
        ("x", [0, 1, 1, 0], [1, 1]),
        ("x", [3, 9, 4, 4], [0, 1]),
        ("x", names(0, 30), names(30, 32)),
        ("x", sentences(0, 30), ["ok", "ok"]),
        ("Case", range(1, 15), [15, 16]),
        ("order_id", range(100, 130), [130, 135]),
    ],
)
def test_an_update_equals_training_on_all_the_rows(name, first, more):
    updated = nbsql.train(table(first, name), "y").update(table(more, name))
    whole = pd.concat([table(first, name), table(more, name)]).infer_objects()
    pd.testing.assert_frame_equal(statistics(updated), statistics(nbsql.train(whole, "y")))


@pytest.mark.parametrize(
    ("name", "first", "more", "role"),
    [
        ("x", [0, 1, 1, 0], [2, 5], "numeric"),
        ("x", names(0, 10), names(10, 40), "ignored"),
        ("x", names(0, 20), names(0, 20) * 10, "categorical"),
        ("x", sentences(0, 6), ["ok"] * 40, "categorical"),
        ("dose", [1, 2, 3, 4], [2, 2, 9, 4], "numeric"),
        ("customer_key", [5, 5, 8, 9], range(200), "ignored"),
    ],
)
def test_an_update_that_would_change_a_role_is_refused(name, first, more, role):
    model = nbsql.train(table(first, name), "y")
    with pytest.raises(nbsql.NbsqlError, match=f"'{name}' was .* would be {role}"):
        model.update(table(more, name))


def test_a_named_role_never_changes():
    model = nbsql.train(table([0, 1, 1, 0]), "y", categorical="x").update(table([2, 5]))
    assert set(model.counts.query("feature == 'x'").value) == {"0", "1", "2", "5"}


def test_new_rows_may_lack_an_ignored_column_or_number_themselves_afresh():
    model = nbsql.train(table(range(1, 15), "Case"), "y")
    for more in (table([1, 2, 3], "Case"), table([1, 2, 3], "other")):
        assert model.update(more).features.kind.tolist() == ["ignored", "categorical"]


def test_an_update_keeps_edges_pairs_and_date_parts_and_adds_their_counts():
    random = np.random.default_rng(0)
    rows = table(random.normal(size=60)).assign(
        at=pd.Timestamp("2024-01-01")
        + pd.to_timedelta(np.arange(60) * 240 + (np.arange(60) < 40), "h"),
        note=[" ".join(random.choice(list("abc"), 4)) for _ in range(60)],
    )
    options = {
        "edges": {"x": [-0.5, 0.5], "x × k: x": [0]},
        "pairs": [("x", "k")],
        "dates": "at",
        "text": "note",
        "text_model": "damped",
        "ngrams": 2,
    }
    # The later rows are all at midnight, and must still count their hour.
    updated = nbsql.train(rows[:40], "y", **options).update(rows[40:])
    pd.testing.assert_frame_equal(
        statistics(updated), statistics(nbsql.train(rows, "y", **options))
    )


def test_an_update_keeps_what_tuning_learnt():
    x = np.random.default_rng(0).normal(np.arange(400) % 2)
    model = nbsql.train(table(x), "y", tune=True)
    updated = model.update(table(x))
    learnt = "section in ('power', 'offset', 'edge', 'bandwidth')"
    before, after = (
        statistics(each).query(learnt).reset_index(drop=True) for each in (model, updated)
    )
    pd.testing.assert_frame_equal(after, before)
    assert updated.counts.n.tolist() == (2 * model.counts.n).tolist()
