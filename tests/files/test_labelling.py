"""Classes and weights that come beside the rows."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import nbsql

ROWS = pd.DataFrame({"age": [20, 35, 50, 65, 70, 30], "job": list("ppqqpq"), "y": list("aabbba")})
CODES = [1234567890123456789, 1234567890123456791, None] * 2


def totals(model):
    return list(model.priors.n)


def test_weights_that_pandas_named_after_a_feature_leave_it_a_feature():
    model = nbsql.train(ROWS, "y", weight=ROWS.age.gt(60) + 1)
    assert (list(model.features.feature), totals(model)) == (["age", "job"], [3, 5])


def test_weights_that_pandas_named_after_the_class():
    weights = ROWS.y.map({"a": 2, "b": 1})
    assert totals(nbsql.train(ROWS, "y", weight=weights)) == [6, 3]
    assert totals(nbsql.train(ROWS[["job"]], ROWS.y, weight=weights)) == [6, 3]


def test_weights_that_are_a_column_name_it():
    model = nbsql.train(ROWS, "y", weight=ROWS.age)
    assert list(model.features.feature) == ["job"]
    assert model.evaluate(ROWS).n == 270


@pytest.mark.parametrize("weights", [np.full(6, 2), pd.Series([2] * 6, name="weight")])
def test_weights_beside_the_rows_are_never_looked_up_as_a_column(weights):
    model = nbsql.train(ROWS, "y", weight=weights)
    assert model.tables.settings.weight is None
    assert model.evaluate(ROWS.assign(weight=70.5)).n == 6
    assert totals(model.update(ROWS)) == [9, 9]


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table, dict])
def test_long_codes_beside_a_null_stay_apart(frame):
    model = nbsql.train(frame({"account": CODES}), list("abaaba"), categorical=["account"])
    assert set(model.counts.value) == set(map(str, CODES[:2]))


@pytest.mark.parametrize("column", [pl.Series, pa.array, list])
def test_long_codes_as_classes_stay_apart(column):
    model = nbsql.train(ROWS[["job"]], column(CODES))
    assert list(model.priors["class"]) == CODES[:2]


def test_the_callers_frame_is_left_alone():
    rows = ROWS[["job"]].copy()
    nbsql.train(rows, ROWS.y, weight=[1] * 6)
    assert list(rows) == ["job"]


@pytest.mark.parametrize(
    ("rows", "features"),
    [
        (ROWS[["age", "job"]].to_records(index=False), ["age", "job"]),
        (pl.Series("job", list(ROWS.job)), ["job"]),
        (pd.DataFrame({("work", "job"): ROWS.job}), ["('work', 'job')"]),
    ],
    ids=["record array", "Polars Series", "two levels of names"],
)
def test_classes_may_come_beside_other_kinds_of_rows(rows, features):
    model = nbsql.train(rows, list(ROWS.y))
    assert (list(model.features.feature), totals(model)) == (features, [3, 3])


@pytest.mark.parametrize("classes", [set("abcdef"), np.array(1)])
def test_classes_without_an_order_are_refused(classes):
    with pytest.raises(nbsql.NbsqlError, match="one class for each"):
        nbsql.train(ROWS, classes)
