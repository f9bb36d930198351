"""Smoothing, gaps, pairs and shares, against the rules worked out again in NumPy."""

import numpy as np
import pandas as pd
import pytest

import nbsql

EDGES = {"x": [-1, 0, 0.5, 1, 2], "k × x: x": [0, 1]}
ALPHA, WIDTH = 0.5, 0.6


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    y = random.integers(2, size=200)
    k = np.array(["p", "q", "r", None])[(y + random.integers(3, size=200)) % 4]
    x = np.where(random.random(200) < 0.1, np.nan, random.normal(y))
    return pd.DataFrame({"k": k, "x": x, "y": y})


def with_rows(db, name, added):
    """Add rows of `section, feature, class, n` to a model, as tuning does."""
    db.table(
        name,
        f"WITH body AS (FROM {name} WHERE section <> 'format' UNION ALL BY NAME"
        f" FROM (VALUES {added}) v(section, feature, class, n)),"
        " none AS (SELECT NULL::TEXT AS fault) FROM _nb_finish_model('body', 'none')",
    )


@pytest.fixture(scope="module")
def model(shared_db, rows):
    trained = nbsql.train(rows, "y", edges=EDGES, pairs=[["k", "x"]], alpha=ALPHA)
    trained.save("tuned", con=shared_db.con)
    smoothing = f"('bandwidth', 'x', NULL, {WIDTH}), ('bandwidth', 'k × x', NULL, {WIDTH})"
    with_rows(shared_db, "tuned", f"('gaps', 'x', NULL, NULL), {smoothing}")
    return nbsql.load("tuned", con=shared_db.con)


def counted(rows, edges):
    """Values of k (and its gap) by bins of x (and its gap) by classes."""
    k = rows.k.map({"p": 0, "q": 1, "r": 2}).fillna(3).astype(int)
    x = np.where(rows.x.isna(), len(edges) + 1, np.digitize(rows.x, edges))
    n = np.zeros((4, len(edges) + 2, 2))
    np.add.at(n, (k, x, rows.y), 1)
    return n


def shared_out(n):
    sizes = n.sum(axis=(0, 2))[:-1]
    rank = (sizes.cumsum() - sizes / 2) / sizes.sum()
    pull = np.maximum(0, 1 - abs(rank[:, None] - rank) / WIDTH) * sizes[:, None]
    bins = np.einsum("ij,kjc->kic", pull / pull.sum(axis=0), n[:, :-1])
    return np.concatenate([bins, n[:, -1:]], axis=1)


def test_bins_share_their_rows_and_the_gap_keeps_its_own(model, rows):
    term, n = model.tables.terms[1], counted(rows, EDGES["x"])
    smoothed = shared_out(n).sum(axis=0)
    assert term.values[-2:] == ("≥ 2", "(missing)")
    assert term.n == pytest.approx(n.sum(axis=0))
    assert term.probability == pytest.approx((smoothed + ALPHA) / (n.sum(axis=(0, 1)) + 7 * ALPHA))


def test_a_pair_is_its_smoothed_count_over_the_count_expected(model, rows):
    together = shared_out(counted(rows, EDGES["k × x: x"])[:3])
    expected = (
        together.sum(axis=0) * together.sum(axis=1, keepdims=True) / together.sum(axis=(0, 1))
    )
    term = model.tables.terms[2]
    assert term.values[:2] == ("p × < 0", "p × 0 to < 1")
    assert term.probability == pytest.approx(
        ((together + ALPHA) / (expected + ALPHA)).reshape(-1, 2)
    )


def test_every_probability_can_be_checked_from_its_row(model):
    table = model.counts
    fraction = (table.smoothed.fillna(table.n) + ALPHA) / (table.total + ALPHA * table.k)
    assert table.probability.tolist() == pytest.approx(fraction.tolist())
    assert table.feature.unique().tolist() == ["k", "x", "k × x"]


def test_an_update_adds_the_counts_and_keeps_the_rest(model, rows):
    for before, after in zip(model.tables.terms, model.update(rows).tables.terms, strict=True):
        assert after.values == before.values
        assert after.counted == pytest.approx(2 * before.counted)


def test_boundaries_follow_powers_and_offsets_and_stay_in_range(db):
    db.values("t", "x, y", "(0, 'a'), (2, 'a'), (4, 'b'), (6, 'b')")
    db.train("'t', 'y'")
    with_rows(db, "m", "('power', 'x', NULL, 0.5), ('offset', NULL, 'a', exp(1))")
    assert db.rows("FROM nb_boundaries('m')") == [("x", pytest.approx(4), "a", "b")]
    db.table("sure", "FROM nb_adjust('m', priors := MAP {'a': 0.99, 'b': 0.01})")
    assert db.rows("FROM nb_boundaries('sure')") == []


@pytest.mark.parametrize("weight", [1 / 200, 0.5])
def test_weights_that_average_below_one_are_shares(rows, weight):
    texts = rows.assign(body=[f"w{i // 2} all" for i in range(200)])
    options = {"text": ["body"], "min_count": 2}
    plain = nbsql.train(texts, "y", **options)
    first, second = (
        nbsql.train(half.assign(w=weight), "y", weight="w", **options)
        for half in (texts[:100], texts[100:])
    )
    assert first.merge(second).predict(texts).p_1.tolist() == pytest.approx(
        plain.predict(texts).p_1.tolist()
    )
