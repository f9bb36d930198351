"""The forms that people bring from other tools."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import nbsql

ROWS = pd.DataFrame({"k": list("uuvv"), "x": [5.0, 7, 2, 3], "y": list("aabb")}, index=[9, 3, 3, 1])
X = ROWS[["k", "x"]]


@pytest.mark.parametrize(
    ("rows", "classes"),
    [
        (X, ROWS.y),
        (X, list(ROWS.y)),
        (ROWS, ROWS.y),
        (ROWS, ROWS[["y"]]),
        (X, ROWS[["y"]].to_numpy()),
        (pa.table(X.to_dict("list")), np.array(ROWS.y)),
    ],
)
def test_the_classes_may_come_beside_the_rows(rows, classes):
    pd.testing.assert_frame_equal(nbsql.train(rows, classes).counts, nbsql.train(ROWS, "y").counts)
    assert list(X) == ["k", "x"]


def test_the_columns_of_an_array_are_numbered():
    model = nbsql.train(np.array([[5, 2], [7, 3], [2, 9], [3, 8]]), [0, 0, 1, 1])
    assert model.predict({"x0": 6, "x1": 2}).predicted.tolist() == [0]
    assert model.predict(np.array([[6, 2], [2, 8]])).predicted.tolist() == [0, 1]


def test_a_series_beside_its_classes_is_a_column():
    assert nbsql.train(ROWS.x, ROWS.y).predict({"x": 6}).predicted.tolist() == ["a"]
    assert nbsql.NaiveBayesClassifier().fit(ROWS.x, ROWS.y).score(ROWS.x, ROWS.y) == 1


def test_a_pair_may_be_named_with_an_x():
    model = nbsql.train(ROWS, "y", binned="x", pairs=[("k", "x")])
    assert model.adjust(powers={"K x X": 2}).features.power.tolist() == [1, 1, 2]


def test_classes_may_come_beside_the_rows_of_an_update_or_an_evaluation():
    model, features = nbsql.train(ROWS, "y"), ROWS.drop(columns="y")
    assert model.update(features, ROWS.y.to_numpy()).priors.n.tolist() == [4, 4]
    assert model.evaluate(ROWS.assign(y="?"), ROWS.y.rename("truth")) == model.evaluate(ROWS)
    with pytest.raises(nbsql.NbsqlError, match="classes in the column 'y'"):
        model.evaluate("rows.csv", [0, 1])


def test_weights_beside_the_rows_replace_no_feature():
    model = nbsql.train(ROWS.rename(columns={"x": "Weight"}), "y", weight=np.array([1, 2, 3, 4]))
    assert model.priors.n.tolist() == [3, 7]
    assert model.features.feature.tolist() == ["k", "Weight"]


def test_values_that_cannot_be_put_beside_the_rows_are_explained():
    with pytest.raises(nbsql.NbsqlError, match="4 rows, so give one class for each"):
        nbsql.train(X, ["a", "b"])
    with pytest.raises(nbsql.NbsqlError, match="weight is the name of a column"):
        nbsql.train("rows.csv", "y", weight=[1, 2])


def test_a_setting_of_a_trained_model_points_to_adjust():
    with pytest.raises(nbsql.NbsqlError, match=r"adjust\(priors="):
        nbsql.train(ROWS, "y", priors="equal")


def test_one_pair_needs_its_list():
    with pytest.raises(nbsql.NbsqlError, match=r"pairs=\[\("):
        nbsql.train(ROWS, "y", pairs=("k", "x"))


def test_sql_takes_one_name_for_a_list_and_a_query_for_a_table(db):
    db.train("'SELECT outlook, windy, play FROM weather', 'play', exclude := 'windy'")
    kinds = db.rows("SELECT feature, kind FROM nb_features('m')")
    assert kinds == [("outlook", "categorical"), ("windy", "ignored")]
