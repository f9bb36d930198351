import json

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


def test_json_says_what_failed_and_exclude_leaves_it_out(attempt):
    rows = STAFF.assign(age=STAFF.age * 12)
    result = check(attempt, rows, "--json")
    found = json.loads(result.out)
    assert (result.status, found["fits"], found["rows"]) == (3, False, 200)
    assert found["unfamiliar"] == found["drifted"] == ["age"]
    result = check(attempt, rows, "--json --exclude AGE")
    assert result.status == 0
    assert [row["feature"] for row in json.loads(result.out)["columns"]] == ["team"]


def test_a_new_month_with_as_many_new_shops_as_ever_passes(attempt):
    def month(number):
        shops = [f"shop {at % 7 if at % 5 else 1000 * number + at}" for at in range(200)]
        days = [f"2024-{number:02}-{at % 28 + 1:02}" for at in range(200)]
        return STAFF.assign(shop=shops, day=days)

    nbsql.train(pd.concat([month(1), month(2)]), "left", dates=["day"]).save("staff.parquet")
    assert check(attempt, month(3)).status == 0
    assert check(attempt, month(3).assign(shop="elsewhere")).status == 3


def test_no_rows_do_not_pass(attempt):
    assert check(attempt, STAFF.head(0)).status == 3


def test_bad_input_is_an_error(refused):
    assert "--partial" in refused("check staff.parquet day.csv")
    assert "--tolerate" in refused("check staff.parquet day.csv --tolerate 5")
    assert "Cannot exclude 'teem'" in refused("check staff.parquet day.csv --exclude teem")
