"""What every kind of feature must do. A new kind is tested here by being listed in KINDS."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import nbsql
from nbsql.model.kinds import KINDS

SHARES = ["p_a", "p_b", "p_c"]
pytestmark = pytest.mark.filterwarnings("ignore::nbsql.UnseenValueWarning")


@pytest.fixture(params=KINDS, ids=lambda kind: kind.name)
def kind(request):
    return request.param


@pytest.fixture
def options(kind):
    """The options that make `kind` of the made-up column that suits it."""
    if kind.read_as is None:
        return {
            "features": ["label"],
            "edges": {"number": [2, 5]},
            kind.option: [["label", "number"]],
        }
    edges = {"edges": {kind.read_as: [2, 5]}} if kind.statistic == "bins" else {}
    return {"features": [], kind.option: [kind.read_as], **edges}


@pytest.fixture(params=["as trained", "with powers"])
def model(request, kind, options, kinded_rows):
    model = nbsql.train(kinded_rows(90), "y", **options)
    assert kind.name in set(model.features.kind)
    if request.param == "as trained":
        return model
    names = [term.name for term in model.tables.terms]
    return model.adjust(alpha=0.5, powers=dict(zip(names, [0.6, 1.7, 0], strict=False)))


def test_the_udfs_compiled_sql_and_the_workbook_agree(shared_db, model, kinded_rows, recalculated):
    rows = kinded_rows(20, seed=1)
    expected = model.predict(rows)[SHARES].to_numpy()
    model.save("m", con=shared_db.con)
    shared_db.con.register("asked", rows)
    by_udf = shared_db.rows("SELECT map_values(nb_predict_proba('m', r)) FROM asked r")
    with duckdb.connect() as bare:
        bare.register("asked", rows)
        compiled = bare.sql(model.compile("asked")).df()[SHARES]
    assert expected.std(axis=0).min() > 0.02
    for found in (np.array(by_udf)[:, 0], compiled, recalculated(model, rows)()):
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)


def test_the_explanation_multiplies_out_to_the_posteriors(model, kinded_rows):
    rows = kinded_rows(20, seed=1)
    products = model.explain(rows).groupby(["row", "class"]).factor.prod().unstack()
    np.testing.assert_allclose(
        products.div(products.sum(axis=1), axis=0), model.predict(rows)[SHARES]
    )


def assert_alike(model, other, rows):
    np.testing.assert_allclose(model.predict(rows)[SHARES], other.predict(rows)[SHARES], atol=1e-12)


def test_merged_and_updated_equal_whole(options, kinded_rows):
    rows = kinded_rows(90)
    whole, first, second = (
        nbsql.train(part, "y", **options) for part in (rows, rows[:40], rows[40:])
    )
    assert_alike(first.merge(second), whole, rows)
    assert_alike(first.update(rows[40:]), whole, rows)


def test_weights_equal_repeats(options, kinded_rows):
    rows = kinded_rows(60).assign(w=np.arange(60) % 4)
    repeated = nbsql.train(rows.loc[rows.index.repeat(rows.w)].drop(columns="w"), "y", **options)
    assert_alike(nbsql.train(rows, "y", weight="w", **options), repeated, rows)


def test_folds_equal_training_without_each_row(options, kinded_rows):
    rows = kinded_rows(12)
    held_out = pd.concat(
        nbsql.train(rows.drop(at), "y", **options).predict(rows[at : at + 1]) for at in rows.index
    )
    loss = -np.mean([np.log(row[f"p_{row.y}"]) for _, row in held_out.iterrows()])
    assert nbsql.cross_validate(rows, "y", folds=12, **options).log_loss == pytest.approx(loss)
