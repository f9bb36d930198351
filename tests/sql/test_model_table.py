"""A model is an ordinary table, and only a whole one opens."""

import math
from pathlib import Path

import duckdb
import pytest

from nbsql.engine import macros

READERS = [
    "FROM nb_priors('m')",
    "FROM nb_counts('m')",
    "FROM nb_gaussians('m')",
    "FROM nb_words('m')",
    "FROM nb_features('m')",
    "FROM nb_boundaries('m')",
    "FROM nb_importance('m')",
    "FROM nb_evidence('m')",
    "FROM nb_check('m', 'tax')",
    "FROM nb_adjust('m', alpha := 2)",
    "FROM nb_merge('m', 'm')",
    "SELECT nb_predict('m', tax) FROM tax",
]


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_refuses_a_newer_format_and_another_table(shared_db, reader):
    shared_db.train("'tax', 'evade'")
    shared_db.rows("UPDATE m SET n = 4 WHERE section = 'format'")
    assert "Model 'm' has format 4" in shared_db.refusal(reader)
    shared_db.table("m", "FROM weather")
    assert "'m' is not an nbsql model" in shared_db.refusal(reader)


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM m WHERE value = 'Single'",
        "INSERT INTO m FROM m",
        "UPDATE m SET n = -1 WHERE value = 'Single'",
        "UPDATE m SET mean = NULL",
        "UPDATE m SET detail = 'lots' WHERE value = 'alpha'",
        "UPDATE m SET feature = 'other' WHERE section = 'moments'",
        "UPDATE m SET class = 'Yes' WHERE section = 'class'",
        "ALTER TABLE m DROP squares",
    ],
)
def test_a_damaged_model_is_refused_by_name(shared_db, damage):
    shared_db.train("'tax', 'evade'")
    shared_db.rows(damage)
    assert "Model 'm' is damaged" in shared_db.refusal("FROM nb_priors('m')")
    assert "Model 'm' is damaged" in shared_db.refusal("SELECT nb_predict('m', tax) FROM tax")


@pytest.mark.parametrize(
    ("section", "damage"),
    [
        ("power", "n = -1"),
        ("offset", "n = 0"),
        ("bandwidth", "n = 0"),
        ("range", "value = 'middle'"),
        ("joint", "class = 'maybe'"),
        ("reads", "value = 'price'"),
    ],
)
def test_damage_to_a_section_of_format_2_is_named(shared_db, section, damage):
    shared_db.table("m", f"FROM '{Path(__file__).parent / 'format_2.parquet'}'")
    shared_db.rows(f"UPDATE m SET {damage} WHERE section = '{section}'")
    assert f"its {section} rows hold impossible" in shared_db.refusal("FROM nb_priors('m')")


def test_a_model_of_format_1_opens_whole(db):
    """The file is never rewritten: it stands for the models that users have saved."""
    model = str(Path(__file__).parent / "format_1.parquet")
    sections = db.one(f"count(DISTINCT section) FROM '{model}'")
    row = "{colour: 'RED', size: 4, age: 30, note: 'free tea'}"
    # Alpha is 0.5. A size of 4 is as likely in either class, and "tea" is not in the vocabulary.
    yes, no = 0.25 * 2.5 / 3 * 2.5 / 3 * 2.5 / 3, 0.75 * 0.5 / 3 * 0.5 / 3 * 0.5 / 2
    assert sections == 14
    assert db.one(f"nb_probability('{model}', {row}, 'yes')") == pytest.approx(yes / (yes + no))


def test_a_model_of_format_2_opens_whole(db):
    """Like the file of format 1, it is never rewritten. Its rows weigh 0.5 each."""
    model = str(Path(__file__).parent / "format_2.parquet")
    row = "{colour: 'RED', size: 1, price: '$2.50', day: DATE '2025-01-06', note: 'free tea'}"
    # Price, weekday and the one word pair are alike in both classes, and so is the size.
    factors = {
        "prior and offset": (0.25 * 2, 0.75),
        "colour, to the power 2": ((3 / 6) ** 2, (2 / 6) ** 2),
        "month": (4 / 5, 1 / 5),
        "two words, damped": ((4 / 7 * 3 / 7) ** 0.5**0.5, (2 / 5 * 3 / 5) ** 0.5**0.5),
        "colour × size": ((1 + 1) / (2 / 3 + 1), (0 + 1) / (1 / 3 + 1)),
    }
    yes, no = map(math.prod, zip(*factors.values(), strict=True))
    assert db.one(f"count(DISTINCT section) FROM '{model}'") == 22
    assert db.one(f"nb_probability('{model}', {row}, 'yes')") == pytest.approx(yes / (yes + no))


def test_a_given_model_of_format_2_opens_whole(db):
    model = Path(__file__).parent / "format_2_given.parquet"
    found = db.one(f"nb_probability('{model}', {{cough: false, heat: 38}}, 'flu')")
    assert found == pytest.approx(1 / 4 / (1 / 4 + 1 / 2))


def test_a_model_of_format_3_opens_whole(db):
    """It is never rewritten. It has prior smoothing, and a category's words and letters."""
    model = str(Path(__file__).parent / "format_3.parquet")

    def likelihood(n, total, other_total, k):
        alpha = 2 * total / (total + other_total)
        return (n + alpha) / (total + alpha * k)

    # The shop is new. "tea" is one of 4 words, and " tea " one of 5 runs of five characters.
    yes = 3 / 4 * likelihood(3, 6, 1, 4) * likelihood(3, 6, 2, 5)
    no = 1 / 4 * likelihood(0, 1, 6, 4) * likelihood(0, 2, 6, 5)
    assert db.one(f"detail FROM '{model}' WHERE value = 'group_by'") == "customer"
    found = db.one(f"nb_probability('{model}', {{shop: 'Tea room'}}, 'yes')")
    assert found == pytest.approx(yes / (yes + no))


def test_names_stay_names(db):
    columns = '"odd ""name""; --", "{0}", "the class"'
    db.values("my data", columns, """('it''s', 3, 'p'), ('x"y', 7, 'q')""")
    db.train("'my data', 'the class'", "my model")
    right = """nb_predict('my model', d) = "the class" """
    assert db.one(f'count(*) FROM "my data" d WHERE {right}') == 2


@pytest.mark.parametrize("name", ["counts", "source", "model", "classes", "rows"])
def test_a_table_may_have_any_ordinary_name(shared_db, name):
    shared_db.table(name, "FROM weather")
    shared_db.train(f"'{name}', 'play'", name)
    assert shared_db.one(f"prior FROM nb_priors('{name}') WHERE class = 'Yes'") == 9 / 14
    assert shared_db.one(f"count(nb_predict('{name}', w)) FROM weather w") == 14


def test_columns_may_be_named_like_the_macros_parameters(db):
    names = [
        "source",
        "target",
        "weight",
        "text",
        "class",
        "value",
        "n",
        "rows",
        "name",
        "c",
        "r",
        "alpha",
    ]
    cells = ", ".join(
        f'i % 3 * 5 AS "{n}"' if len(n) % 2 else f"'v' || i % 3 AS \"{n}\"" for n in names
    )
    db.table("t", f"SELECT {cells}, i % 3 AS y FROM range(9) r(i)")
    for source in ["t", "copied"]:
        db.table("m", f"WITH copied AS (FROM t) FROM nb_train('{source}', 'y')")
        assert db.one("list(feature) FROM nb_features('m') WHERE n = 9") == names
    assert db.one("count(*) FROM t WHERE nb_predict('m', t) = y") == 9
    assert db.one("sum(missing + unseen) FROM nb_check('m', 't')") == 0


def test_a_model_can_be_a_cte_a_view_or_a_parquet_file(db, tmp_path):
    path = tmp_path / "model.parquet"
    db.rows(f"COPY (FROM nb_train('reptiles', 'species')) TO '{path}'")
    db.rows("CREATE VIEW viewed AS FROM nb_train('reptiles', 'species')")
    for name in ["fresh", "viewed", path]:
        asked = (
            f"SELECT nb_predict('{name}', {{length: 9}}), (SELECT sum(n) FROM nb_priors('{name}'))"
        )
        found = db.rows(f"WITH fresh AS (FROM nb_train('reptiles', 'species')) {asked}")
        assert found == [("crocodile", 6)]


def test_all_the_statistics_come_from_one_read_of_a_sample(db):
    db.rows(
        "CREATE VIEW t AS SELECT 'v' || i % 3 AS v, i / 7 AS x, i % 2 AS y"
        " FROM range(99999) r(i) WHERE random() < 0.5"
    )
    db.train("'t', 'y'")
    assert (
        db.rows("SELECT missing, n = (SELECT sum(n) FROM nb_priors('m')) FROM nb_features('m')")
        == [(0, True)] * 2
    )


def test_training_and_inspection_need_no_udf():
    with duckdb.connect() as stock:
        stock.execute(macros.script())
        stock.execute("CREATE TABLE t AS SELECT i % 2 AS y, i * i AS x FROM range(9) r(i)")
        stock.execute("CREATE TABLE m AS FROM nb_train('t', 'y')")
        assert stock.sql("SELECT mean FROM nb_gaussians('m')").fetchall() == [(24,), (21,)]
