import pandas as pd
import pytest

import nbsql

STAFF = pd.DataFrame(
    {"age": [*range(20, 60)] * 5, "team": list("uv") * 100, "left": list("aabb") * 50}
)


@pytest.fixture(autouse=True)
def staff(folder):
    nbsql.train(STAFF, "left").save("staff.parquet")


def check(attempt, rows, options=""):
    return attempt(f"check staff.parquet - {options}", stdin=rows.to_csv(index=False))


def test_the_training_rows_fit(attempt):
    result = check(attempt, STAFF)
    assert result.status == 0
    assert "age +0.00 no team 0.000 no The rows fit the model." in result.words


def test_ages_in_months_fail(attempt):
    result = check(attempt, STAFF.assign(age=STAFF.age * 12))
    assert result.status == 3
    assert "age 0 0 200" in result.words
    assert "Drifted: 'age'." in result.words


def test_unseen_values_fail_past_what_is_tolerated(attempt):
    rows = STAFF.assign(team=["w"] * 3 + [None] + list("uv") * 98)
    result = check(attempt, rows)
    assert (result.status, "team 1 3 0" in result.words) == (3, True)
    assert check(attempt, rows, "--tolerate 1.5%").status == 0


def test_no_rows_do_not_pass(attempt):
    assert check(attempt, STAFF.head(0)).status == 3


def test_bad_input_is_an_error(refused):
    assert "--partial" in refused("check staff.parquet day.csv")
    assert "--tolerate" in refused("check staff.parquet day.csv --tolerate 5")
