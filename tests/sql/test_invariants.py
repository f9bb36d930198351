import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

ROW = st.fixed_dictionaries(
    {
        "colour": st.sampled_from(["red", "Red ", "blue", "green", "?", None]),
        "x": st.none() | st.integers(-40, 40).map(lambda quarters: quarters / 4),
        "note": st.lists(st.sampled_from(["tea", "Tea!", "jam", "天", "..."]), max_size=4).map(
            " ".join
        ),
        "y": st.sampled_from(["A", "a", "B", "C", None]),
        "w": st.integers(0, 3),
    }
)
ANCHORS = [{"colour": "red", "x": 1.0, "note": "tea", "y": y, "w": 1} for y in "AB"]
TABLES = st.lists(ROW, max_size=12).map(lambda rows: ANCHORS + rows)
RULES = st.sampled_from(["multinomial", "bernoulli", "presence"])
OPTIONS = "categorical := ['colour'], numeric := ['x'], text := ['note'], text_model := '{}'"


def posteriors(db, training, asked, rule, options="exclude := ['w']"):
    db.con.register("training", pa.Table.from_pylist(training))
    db.con.register("asked", pa.Table.from_pylist(asked))
    db.train(f"'training', 'y', {OPTIONS.format(rule)}, {options}")
    return [found for (found,) in db.rows("SELECT nb_predict_proba('m', asked) FROM asked")]


@given(TABLES, RULES)
def test_posteriors_sum_to_one(shared_db, rows, rule):
    found = posteriors(shared_db, rows, rows, rule)
    assert [sum(each.values()) for each in found] == pytest.approx([1] * len(rows))


@given(TABLES, RULES, st.randoms())
def test_the_order_of_rows_and_columns_changes_nothing(shared_db, rows, rule, random):
    names = random.sample(list(rows[0]), len(rows[0]))
    shuffled = [{name: row[name] for name in names} for row in random.sample(rows, len(rows))]
    expected = [pytest.approx(each, abs=1e-9) for each in posteriors(shared_db, rows, rows, rule)]
    assert posteriors(shared_db, shuffled, rows, rule) == expected


@given(TABLES, RULES)
def test_weights_equal_repeated_rows(shared_db, rows, rule):
    repeated = [row for row in rows for _ in range(row["w"])]
    expected = [
        pytest.approx(each, abs=1e-9) for each in posteriors(shared_db, repeated, rows, rule)
    ]
    assert posteriors(shared_db, rows, rows, rule, "weight := 'w'") == expected
