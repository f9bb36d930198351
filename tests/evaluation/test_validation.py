from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import nbsql
from nbsql import NbsqlError
from nbsql.evaluation import held_out
from nbsql.evaluation.folds import Folds, LabelledRows

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.UnseenValueWarning")


def deal(con, rows, model, count, seed=0):
    con.register("rows", rows)
    return Folds.deal(LabelledRows.read(con, "rows", model.tables), count, seed).of_row


def assert_equals_retraining(found, rows, folds, train, weight=None):
    scored = pd.concat(train(rows[folds != f]).predict(rows[folds == f]) for f in set(folds))
    posteriors = scored.filter(like="p_").sort_index(axis=1).fillna(0).to_numpy()
    weights = scored[weight] if weight else None
    matrix = pd.crosstab(
        scored.y, scored.predicted.fillna("(unpredicted)"), scored.get(weight, 1), aggfunc="sum"
    ).reindex(index=found.labels, columns=found.predictions)
    assert np.array(found.confusion) == pytest.approx(matrix.fillna(0).to_numpy())
    loss = metrics.log_loss(scored.y, posteriors, sample_weight=weights)
    assert found.log_loss == pytest.approx(loss, abs=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weight": "w", "text_model": "bernoulli", "ngrams": 2, "min_count": 3, "alpha": 0.5},
        {"edges": {"Amount": [2, 9]}, "text_model": "presence", "vocabulary": ["w2", "w3", "no"]},
    ],
)
def test_cross_validation_equals_retraining_each_fold(con, made_up, roles, options):
    rows, options = made_up(), {"features": [], **roles, **options}
    rows.loc[0, ["colour", "note", "y"]] = ["only here", "a word of its own", "lone"]

    def train(part):
        return nbsql.train(part, "y", **options)

    found = nbsql.cross_validate(rows, "y", folds=3, seed=7, **options)
    folds = deal(con, rows, train(rows), 3, seed=7)
    assert_equals_retraining(found, rows, folds, train, options.get("weight"))


def test_a_model_lends_its_settings_but_not_its_edges(con, made_up, roles):
    def train(part):
        return nbsql.train(part, "y", features=[], alpha=2, **roles).adjust(
            priors={"k0": 0.2, "k1": 0.3, "k2": 0.5},
            costs=[{"actual": "k1", "predicted": "k0", "cost": 9}],
            min_confidence=0.7,
        )

    rows, model = made_up(), train(made_up(seed=1))
    found = model.cross_validate(rows, folds=2)
    assert found.unpredicted > 0
    assert_equals_retraining(found, rows, deal(con, rows, model, 2), train)


def test_each_fold_is_tuned_on_its_own_training_rows(con, made_up):
    rows, options = made_up(200), {"features": ["size", "amount"], "alpha": 1}
    found = nbsql.cross_validate(rows, "y", folds=2, tune=True, **options)
    folds = deal(con, rows, nbsql.train(rows, "y", **options), 2)
    assert_equals_retraining(
        found, rows, folds, lambda part: nbsql.train(part, "y", tune=True, **options)
    )


def test_folds_are_stratified_and_seeded(con, made_up):
    rows = made_up()
    model = nbsql.train(rows, "y")
    sizes = pd.crosstab(deal(con, rows, model, 7), rows.y)
    assert (sizes.max() - sizes.min()).max() == np.ptp(sizes.sum(axis=1)) == 1
    assert (deal(con, rows, model, 7) != deal(con, rows, model, 7, seed=1)).any()


def test_threads_and_row_order_change_nothing(con):
    con.execute(
        "CREATE TABLE t AS SELECT i, hash(i) % 50 + i % 2 AS x, i % 2 AS y FROM range(260000) r(i);"
        "CREATE VIEW shuffled AS FROM t ORDER BY hash(i); SET threads = 4"
    ).complete()
    many = nbsql.cross_validate("shuffled", "y", con=con, features=["x"])
    con.execute("SET threads = 1").complete()
    one = nbsql.cross_validate("t", "y", con=con, features=["x"])
    assert one.confusion == many.confusion
    assert one.log_loss == pytest.approx(many.log_loss, abs=1e-12)


def test_folds_derived_in_batches_give_the_same(made_up, monkeypatch):
    together = nbsql.cross_validate(made_up(), "y", folds=3)
    monkeypatch.setattr(held_out, "_MOST_CELLS", 1)
    apart = nbsql.cross_validate(made_up(), "y", folds=3)
    assert astuple(apart)[1:7] == pytest.approx(astuple(together)[1:7])


def test_classes_times_folds_may_pass_the_limit_on_classes():
    rows = pd.DataFrame({"y": np.arange(1500) % 150}).assign(x=lambda r: r.y.map("v{}".format))
    assert nbsql.cross_validate(rows, "y").accuracy == 1


def test_rows_without_a_class_are_counted(made_up):
    rows = made_up(30).assign(y=["a", "b", None] * 10)
    found = nbsql.cross_validate(rows, "y", folds=20, features=[])
    assert (found.n, found.unlabelled, found.folds) == (20, 10, 20)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"folds": 1}, "from 2"), ({"folds": 31}, "there are 30"), ({"seed": -1}, "seed must")],
)
def test_impossible_folds_are_refused(made_up, options, message):
    with pytest.raises(NbsqlError, match=message):
        nbsql.cross_validate(made_up(30), "y", **options)
