import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import nbsql
from nbsql.training.digests import digests
from nbsql.training.groups import Key, choose_key, find_groups


def coin(random, log_odds):
    return np.where(random.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds)), "yes", "no")


def customers(size, seed=0):
    """Only age matters."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "customer_id": np.arange(size) * 7,
            "age": random.integers(18, 80, size),
            "income": random.lognormal(10, 0.5, size).round(),
            "town": random.choice([f"t{i}" for i in range(60)], size),
            "job": random.choice([f"j{i}" for i in range(40)], size),
        }
    )
    return rows.assign(y=coin(random, (50 - rows.age) / 25))


def orders(size, each):
    rows = customers(size)
    rows = rows.loc[rows.index.repeat(each)].reset_index(drop=True)
    return rows.assign(spend=np.random.default_rng(1).exponential(50, len(rows)).round(2))


def plans(size=20_000):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "plan": random.choice(list("abc"), size, p=[0.7, 0.2, 0.1]),
            "member": random.choice(list("uv"), size, p=[0.85, 0.15]),
            "region": random.choice(list("NSW"), size, p=[0.8, 0.1, 0.1]),
        }
    )
    return rows.assign(y=coin(random, 1.5 * (rows.plan != "a") + (rows.member == "v") - 1))


def groups_of(rows, weight=None):
    features = {name: "categorical" for name in rows if name not in ("y", weight)}
    weights = rows[weight].to_numpy(float) if weight else np.ones(len(rows))
    return find_groups(pa.table(rows), features, rows.y.factorize(sort=True)[0], weights, None)


@pytest.mark.parametrize("each", [6, 12], ids=["ignored", "a feature"])
def test_cross_validation_promises_what_new_customers_get(each):
    rows = orders(1000, each)
    found = nbsql.cross_validate(rows, "y", folds=5)
    fresh = customers(3000, 1).assign(spend=50.0, customer_id=None)
    assert found.roc_auc < nbsql.train(rows, "y").evaluate(fresh).roc_auc + 0.04
    said = "Rows with the same 'customer_id' were kept together, in 1,000 groups."
    assert (found.groups, found.notes[-1], found.verdict[-1]) == (1000, said, said)
    apart = nbsql.cross_validate(rows, "y", folds=5, group_by="")
    assert apart.roc_auc > found.roc_auc + 0.05
    assert apart.method_notes == ()


@pytest.mark.parametrize("name", ["Customer", "patient_name", "contact e-mail"])
def test_an_identifier_may_be_named_for_its_case(name):
    rows = orders(200, 4)
    rows[name] = "c" + rows.pop("customer_id").astype(str)
    said = f"Rows with the same '{name}' were kept together, in 200 groups."
    assert said in nbsql.cross_validate(rows, "y", 3).notes
    assert said in nbsql.train(rows, "y", tune=True).notes


@pytest.mark.parametrize("each", [2, 12])
def test_with_no_identifier_a_number_that_tells_cases_apart_makes_the_groups(each):
    rows = orders(400, each).drop(columns="customer_id")
    for notes in (
        nbsql.cross_validate(rows, "y", 3).notes,
        nbsql.train(rows, "y", tune=True).notes,
    ):
        assert any(note.startswith("Rows with the same 'income' were kept") for note in notes)
    assert nbsql.cross_validate(rows, "y", 3, group_by="").groups == len(rows)


def test_a_number_whose_size_decides_the_class_makes_no_groups():
    rows = customers(600).drop(columns="customer_id").assign(y=lambda rows: rows.age > 40)
    assert nbsql.cross_validate(rows, "y", 3).groups == 600


def test_a_model_remembers_the_column_that_was_named():
    rows = orders(100, 3).rename(columns={"customer_id": "household"})
    model = nbsql.train(rows, "y", exclude="household", group_by="household")
    assert "'household'" in model.cross_validate(rows, 3).notes[-1]
    assert model.cross_validate(rows, 3, group_by="").groups == 300


@pytest.mark.parametrize("written", ["%Y-%m-%dT%H:%M:%S", "%d %b %Y %H:%M"])
def test_the_rows_of_a_day_stay_together_even_if_the_date_is_left_out(tmp_path, written):
    random = np.random.default_rng(0)
    day = np.arange(60).repeat(20)
    hours = pd.to_timedelta(24 * day + random.integers(24, size=1200), "h")
    storm = random.normal(size=60)[day]
    rows = {"left": pd.Timestamp("2024-01-01") + hours, "wind": storm, "y": coin(random, storm)}
    pd.DataFrame(rows).to_csv(file := tmp_path / "flights.csv", date_format=written, index=False)
    said = "Rows on the same day of 'left' were kept together, in 60 groups."
    assert said in nbsql.cross_validate(pd.DataFrame(rows), "y", 3).notes
    assert said in nbsql.cross_validate(file, "y", 3, exclude="left").notes
    assert said in nbsql.train(file, "y").cross_validate(file, 3).notes


def test_groups_that_were_found_cap_the_number_of_folds():
    assert nbsql.cross_validate(orders(40, 3), "y", 60, exclude="customer_id").folds == 40


def test_the_key_whose_rows_agree_most_is_chosen_and_chance_chooses_none():
    random, order = np.random.default_rng(0), np.arange(3000) // 3
    cells = {"order": order, "customer": order // 4, "product": random.integers(200, size=3000)}
    classes = random.integers(2, size=1000)[order]

    def chosen(*names):
        return choose_key([*map(Key, names)], lambda key: (pa.array(cells[key.column]), classes))

    assert chosen(*cells).column == "order"
    assert chosen("customer", "product").column == "customer"
    assert chosen("product") is None


def test_blanks_and_a_placeholder_are_no_groups_and_long_numbers_stay_apart():
    cells = [0] * 200 + [None] * 10 + [2**60 + at // 2 for at in range(100)]
    rows = pa.table({"id": cells, "x": range(310)})
    found = find_groups(rows, {"x": "numeric"}, np.zeros(310, int), np.ones(310), Key("id"))
    assert found.count == 200 + 10 + 50


def test_a_sample_takes_small_groups_whole_and_large_ones_in_pieces():
    rows = digests([np.arange(8000)])
    for size, pieces in ((4, 1), (200, 9)):
        cells = pa.array(np.arange(8000) // size)
        key = choose_key(
            [Key("id", named=True)], lambda _, cells=cells: (cells, np.zeros(8000, int))
        )
        assert len(set(key.sampling_digests(cells, rows))) == 8000 // size * pieces


def test_copies_stay_together_but_rows_that_meet_by_chance_do_not():
    rows = customers(400).drop(columns="customer_id")
    assert groups_of(rows).sentence is None
    twice = groups_of(pd.concat([rows, rows], ignore_index=True))
    assert (twice.count, twice.ids[:400].tolist()) == (400, twice.ids[400:].tolist())
    assert groups_of(plans(500).assign(y=lambda rows: rows.plan)).count == 500


def test_the_order_of_the_rows_does_not_change_their_folds():
    rows = orders(200, 2).drop(columns=["customer_id", "spend"])
    folds = [
        each.assign(fold=groups_of(each).deal((each.y == "yes").to_numpy(int), 5)).sort_index().fold
        for each in (rows, rows[::-1])
    ]
    assert folds[0].equals(folds[1])


@pytest.mark.parametrize("options", [{}, {"tune": True, "folds": 2}])
def test_a_table_of_counts_is_its_rows(options):
    rows = plans()
    counts = rows.value_counts().rename("n").reset_index()
    of_counts = nbsql.cross_validate(counts, "y", weight="n", **options)
    of_rows = nbsql.cross_validate(rows, "y", **options)
    assert (of_counts.n, of_counts.groups) == (20_000, 20_000)
    assert of_counts.accuracy == pytest.approx(of_rows.accuracy, abs=0.01)
    assert of_counts.log_loss == pytest.approx(of_rows.log_loss, abs=0.002)


@pytest.mark.parametrize("least", [1, 100])
def test_a_survey_weight_is_one_case(least):
    rows = customers(300).drop(columns="customer_id").assign(people=np.arange(300) % 50 + least)
    assert groups_of(rows, "people").count == 300
    assert groups_of(plans(300).assign(people=rows.people + 1), "people").count == 300
