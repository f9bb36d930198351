"""The same rows give the same tuned model, by every route."""

import numpy as np
import pandas as pd
import pytest

import nbsql
from nbsql.training.options import TrainOptions
from nbsql.tuning import sample

COMPARED = """SELECT section, feature, value, class, round(n, 6), position, detail FROM {}
WHERE section NOT IN ('format', 'reading') ORDER BY ALL"""


def in_sql(db, rows, arguments):
    db.con.register("given", rows)
    db.table("m", f"FROM nb_tune('given', {arguments})")
    return db.rows(COMPARED.format("m"))


def in_python(db, rows, target, **options):
    nbsql.train(rows, target, tune=True, **options).save("p", con=db.con)
    return db.rows(COMPARED.format("p"))


@pytest.mark.parametrize("size", [600, 60_000], ids=["whole", "sampled"])
def test_whatever_the_route_order_threads_or_types(db, customers, size):
    rows = customers(size)
    expected = in_python(db, rows, "left")
    assert sum(row[0] == "power" for row in expected) > 3
    assert sum(row[4] for row in expected if row[0] == "class") == size
    db.con.execute("SET threads = 1; SET default_order = 'DESC'; SET default_collation = 'nocase'")
    changed = rows[::-1].astype({"age": int, "months": float})
    db.con.register("given", changed)
    db.table("m", "FROM nb_tune('given', 'left')")
    db.con.execute("RESET default_order; RESET default_collation")
    assert db.rows(COMPARED.format("m")) == expected


def test_nb_tune_takes_the_options_of_nb_train(db, reviews):
    rows = reviews(400).assign(w=np.arange(400) % 3, spare=1.5)
    options = {"weight": "w", "exclude": ["spare"], "min_count": 2, "edges": {"stars": [3, 4]}}
    arguments = """'liked', weight := 'w', exclude := ['spare'], min_count := 2,
        edges := MAP {'stars': [3, 4]}"""
    assert in_sql(db, rows, arguments) == in_python(db, rows, "liked", **options)


def test_nb_tune_reads_ticks_and_numbers_in_text_as_python_does(db, customers):
    rows = customers(400)
    rows["plan"] = rows.plan.map({"plus": "x", "basic": ""})
    rows["income"] = rows.income.map(lambda x: "NA" if np.isnan(x) else f"{x:.0f}")
    db.con.register("given", rows)
    db.table("m", "FROM nb_tune('given', 'left')")
    in_sql, in_python = nbsql.load("m", con=db.con), nbsql.train(rows, "left", tune=True)
    assert {"income", "plan × region"} <= {term.name for term in in_sql.tables.terms}
    pd.testing.assert_frame_equal(in_sql.predict(rows), in_python.predict(rows))


def test_nb_tune_reads_a_cte_and_refuses_as_nb_train_does(db, customers):
    db.con.register("given", customers(300))
    young = "WITH young AS (FROM given WHERE age < 50)"
    assert (
        db.one(f"({young} SELECT count(*) FROM nb_tune('young', 'left') WHERE section = 'offset')")
        == 2
    )
    assert "There is no column 'gone'" in db.refusal("FROM nb_tune('given', 'gone')")


def test_nb_tune_keeps_the_types_of_classes_and_the_order_of_an_enum(db):
    db.table(
        "t",
        """SELECT ['small', 'large'][1 + i % 2]::ENUM('small', 'large') AS size,
          (i % 2 + (i % 7 = 0)::INTEGER)::DECIMAL(3, 1) AS y FROM range(100) r(i)""",
    )
    db.table("m", "FROM nb_tune('t', 'y')")
    assert db.one("typeof(nb_predict('m', {size: 'small'}))") == "DECIMAL(3,1)"
    assert db.rows("SELECT value FROM nb_counts('m') WHERE class = 0") == [("small",), ("large",)]


@pytest.mark.parametrize("batch", [3_000_000, 30_000], ids=["held", "read twice"])
def test_the_sample_keeps_a_rare_class_and_the_shares_of_equal_rows(con, monkeypatch, batch):
    monkeypatch.setattr(sample, "_BATCH_CELLS", batch)
    rows = pd.DataFrame({"x": np.arange(200_000) % 10 < 3, "y": "common"})
    rows.loc[:29, "y"] = "rare"
    con.register("given", rows)
    drawn = sample.draw(con, "given", TrainOptions("y"), ["x"], 50_000, None)
    drawn = drawn.to_pandas().groupby("_nb_class").x
    assert drawn.size().to_dict() == {"common": pytest.approx(49_992, abs=2), "rare": 30}
    assert drawn.mean().tolist() == pytest.approx([0.3, 0.3], abs=1e-4)


def test_nb_tune_keeps_the_readings_of_a_file(db, tmp_path):
    lines = [f"{i % 9 + 6 * (i % 2)},5%;{'ab'[i % 2]}" for i in range(60)]
    (path := tmp_path / "rates.csv").write_text("\n".join(["rate;y", *lines]))
    nbsql.read(path, con=db.con, name="rates")
    db.table("m", "FROM nb_tune('rates', 'y')")
    assert db.one("nb_predict('m', {rate: '14,5%'})") == "b"
    assert nbsql.load("m", con=db.con).tables.formats == nbsql.train(path, "y").tables.formats
