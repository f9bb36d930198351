from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import metrics

import nbsql
from nbsql import NbsqlError
from nbsql.evaluation.folds import DealtRows, Folds, blocks_in_order
from nbsql.evaluation.validation import Validation

STATISTIC = "_nb_is_statistic(section)"

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.UnseenValueWarning")


def deal(con, rows, model, count, seed=0, **by):
    con.register("rows", rows)
    dealt = DealtRows.read(con, "rows", model.scorer, Folds(count, seed, **by))
    return dealt.blocks[dealt.origins.argsort()]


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
        {"edges": {"amount": [5]}, "pairs": [("colour", "amount")], "dates": ["day"]},
        {"edges": {"amount": [5]}, "text_model": "damped", "ngrams": 2},
        {"edges": {"amount": [5]}, "smoothing": "prior", "text_model": "binary", "letters": 3},
        {"edges": {"amount": [5]}, "text_model": "complement", "min_count": 2, "weight": "w"},
    ],
)
def test_cross_validation_equals_retraining_each_fold(con, made_up, roles, options):
    rows, options = made_up(), {"features": [], **roles, **options}
    rows["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows.index * 5, "D")
    rows.loc[0, ["colour", "note"]] = ["only here", "a word of its own"]
    if "smoothing" not in options:  # A fold shares its pseudo-counts among the whole's classes.
        rows.loc[0, "y"] = "lone"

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


@pytest.mark.parametrize(
    "settings",
    [{"threshold": 0.2, "powers": {"size": 2}}, {"priors": "equal", "costs": {("k1", "k0"): 3}}],
)
def test_settings_apply_to_each_tuned_fold(con, made_up, settings):
    rows, options = made_up(200).query("y != 'k2'"), {"features": [], "numeric": ["size", "amount"]}

    def adjust(model):
        return model.adjust(positive="k1", **settings)

    found = nbsql.cross_validate(rows, "y", folds=2, tune=True, adjust=adjust, **options)
    folds = deal(con, rows, nbsql.train(rows, "y", **options), 2)
    assert_equals_retraining(
        found, rows, folds, lambda part: adjust(nbsql.train(part, "y", tune=True, **options))
    )


def recount(con, model, part):
    """An update, once the model's own rows have faded to nothing."""
    with model.stored.view(con) as view:
        faded = f"SELECT * REPLACE (n * if({STATISTIC}, 1e-15, 1) AS n, squares * 1e-15 AS squares)"
        con.execute(f"CREATE OR REPLACE TABLE faded AS {faded} FROM {view}").complete()
    con.execute("UPDATE faded SET n = 0 WHERE section = 'rows'").complete()
    return nbsql.load("faded", con=con).update(part)


def test_a_tuned_model_keeps_its_choices_and_is_recounted(con, made_up):
    early, rows = (made_up(300, seed=seed).drop(columns=["note", "w"]) for seed in (0, 1))
    for part in (early, rows):
        part["colour"] = part.colour.mask(part.colour > "c3", "c3").str[:2]
        part["twin"] = np.where((part["size"] > 1) == (part.y == "k1"), "same", "other")
    model = nbsql.train(early, "y", tune=True)
    assert all(len(model.stored.section(name)) for name in ("joint", "bandwidth", "offset"))

    found = model.cross_validate(rows, folds=2)
    assert "flatter" in found.notes[-1]
    assert_equals_retraining(found, rows, deal(con, rows, model, 2), partial(recount, con, model))


def test_columns_may_be_spelt_otherwise_than_in_training(made_up):
    rows = made_up()
    model = nbsql.train(rows, "y", weight="w", binned="amount")
    found = model.cross_validate(rows.rename(columns=str.upper), 2)
    assert found.log_loss == pytest.approx(model.cross_validate(rows, 2).log_loss)


def test_a_given_model_is_refused():
    given = {"feature": ["x", "x"], "class": ["a", "b"], "mean": [1, 2], "variance": [1, 1]}
    model = nbsql.given(pd.DataFrame(given), priors={"a": 0.5, "b": 0.5})
    with pytest.raises(NbsqlError, match="given model cannot be cross-validated"):
        model.cross_validate({"x": [1, 2, 3], "class": ["a", "b", "a"]}, 2)


def test_a_group_stays_in_one_fold(con, made_up):
    rows = made_up().assign(customer=[f"c{n // 4}" for n in range(120)])
    rows.loc[0, "customer"], rows.loc[110:, "customer"] = " C0", None
    folds = pd.Series(deal(con, rows, nbsql.train(rows, "y"), 3, group_by="Customer"))
    assert folds[:110].groupby(np.arange(110) // 4).nunique().max() == 1
    assert folds[110:].nunique() == 3
    assert np.ptp(folds.value_counts()) <= 12


def test_grouping_stops_a_model_from_knowing_its_customers():
    customers = np.repeat(np.arange(40), 5)
    rows = pd.DataFrame({"name": [f"c{n}" for n in customers], "y": customers % 2})
    assert nbsql.cross_validate(rows, "y", 4).accuracy > 0.95
    assert nbsql.cross_validate(rows, "y", 4, group_by="name").accuracy == 0.5


def test_ordered_folds_test_on_later_rows(con, made_up):
    months = np.random.default_rng(0).permutation([1] * 90 + [2] * 10 + [10] * 10 + [11] * 10)
    rows = made_up().assign(month=months)
    con.register("given", rows)
    options = "features := ['size', 'colour']"
    found = con.sql(
        f"FROM nb_cross_validate('given', 'y', folds := 3, order_by := 'month', {options})"
    )
    for (fold, *figures), month in zip(found.fetchall(), [2, 10, 11], strict=True):
        con.register("early", rows[months < month]).register("late", rows[months == month])
        trained = f"WITH m AS (FROM nb_train('early', 'y', {options}))"
        [expected] = con.sql(f"{trained} FROM nb_evaluate('m', 'late')").fetchall()
        assert figures == pytest.approx(list(expected)), fold
    assert nbsql.cross_validate(rows, "y", 3, order_by="month", features="size").n == 30


@pytest.mark.parametrize(
    "spell", [str, "2024-{:02}".format, "13/{}/2024".format, lambda n: pd.Timestamp(2024, n, 1)]
)
def test_time_may_be_written_in_several_ways(spell):
    cells = pa.array([spell(month) for month in (11, 2, 10, 2)])
    blocks = blocks_in_order(cells, Folds(2, order_by="month"))
    assert blocks.tolist() == [2, 0, 1, 0]


def test_dates_whose_order_is_in_doubt_are_refused():
    cells = pa.array(["1/2/2024", "2/1/2024", "3/3/2024"])
    with pytest.raises(NbsqlError, match="order is not certain"):
        blocks_in_order(cells, Folds(2, order_by="day"))


def test_classes_and_weights_may_come_beside_the_rows(made_up):
    rows = made_up(30)
    found = nbsql.cross_validate(rows[["size"]], rows.y, 2, weight=rows.w.to_numpy())
    assert found.n == pytest.approx(rows.w.sum())


def test_sql_has_the_folds_of_python_and_the_options_of_training(con, made_up):
    con.register("given", rows := made_up())
    folds = con.sql(
        "WITH cte AS (FROM given) FROM nb_cross_validate('cte', 'y', folds := 3, seed := 2,"
        " weight := 'w', edges := MAP {'amount': [2.5]}, alpha := 0.5)"
    ).df()
    pooled = nbsql.cross_validate(rows, "y", 3, 2, weight="w", edges={"amount": [2.5]}, alpha=0.5)
    assert list(folds.fold) == [1, 2, 3]
    assert np.average(folds.log_loss, weights=folds.n) == pytest.approx(pooled.log_loss)
    parameters = "SELECT parameters FROM duckdb_functions() WHERE function_name = ?"
    [own], [trains] = (
        con.execute(parameters, [name]).fetchone() for name in ("nb_cross_validate", "nb_train")
    )
    assert set(trains) <= set(own)


@pytest.mark.parametrize("binned", [[], ["amount"]])
def test_sql_reads_ticks_and_numbers_in_text_as_python_does(con, made_up, binned):
    rows = made_up().assign(tick=lambda r: np.where(r["size"] > 1, "x", None), g=np.arange(120))
    rows = rows[["tick", "g", "y"]].assign(amount=[str(x) if x > 0 else "NA" for x in rows.amount])
    con.register("given", rows)
    options = f"folds := 2, group_by := 'g', binned := {binned}"
    folds = con.sql(f"FROM nb_cross_validate('given', 'y', {options})").df()
    found = nbsql.cross_validate(rows, "y", 2, group_by="g", binned=binned)
    assert np.average(folds.log_loss, weights=folds.n) == pytest.approx(found.log_loss)


def test_a_category_with_tables_of_words_is_recounted(con):
    random, y = np.random.default_rng(0), np.arange(1500) % 3
    kinds = np.array(["cafe", "garage", "hotel"])[(y + (random.random(1500) < 0.2)) % 3]
    names = [f"{''.join(random.choice(list('abcdef'), 3))} {kind}" for kind in kinds]
    rows = pd.DataFrame({"merchant": names, "y": [f"k{label}" for label in y]})
    model = nbsql.train(rows, "y", tune=True)
    assert {"merchant (words)", "merchant (letters)"} & {term.name for term in model.tables.terms}

    def counted_in_sql(part):
        con.register("part", part)
        return nbsql.Model(Validation.of_model(con, "part", model, Folds(2)).whole.stored)

    found = model.cross_validate(rows, 2)
    assert_equals_retraining(found, rows, deal(con, rows, model, 2), counted_in_sql)


def test_a_fold_may_be_trained_on_one_class():
    rows = {"x": list("uuuuv"), "y": list("aaaab")}
    assert nbsql.cross_validate(rows, "y", 5).confusion == ((4, 0), (1, 0))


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


def test_classes_times_folds_may_pass_the_limit_on_classes():
    rows = pd.DataFrame({"y": np.arange(1500) % 150}).assign(x=lambda r: r.y.map("v{}".format))
    assert nbsql.cross_validate(rows, "y").accuracy == 1


def test_rows_without_a_class_are_counted(made_up):
    rows = made_up(30).assign(y=["a", "b", None] * 10)
    found = nbsql.cross_validate(rows, "y", folds=20, features=[])
    assert (found.n, found.unlabelled, found.folds) == (20, 10, 20)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "from 2"),
        ({"folds": 31}, "there are 30"),
        ({"seed": -1}, "seed must"),
        ({"group_by": "Y"}, "cannot be the target"),
        ({"group_by": "colour", "folds": 30}, "30 values of 'colour', and there are"),
        ({"group_by": "client"}, "no column 'client'"),
        ({"group_by": "colour", "order_by": "w"}, "not both"),
        ({"order_by": "size"}, "a value of 'size' in every row"),
        ({"order_by": "y"}, "dates or numbers, but 'y' holds text"),
    ],
)
def test_impossible_folds_are_refused(made_up, options, message):
    with pytest.raises(NbsqlError, match=message):
        nbsql.cross_validate(made_up(30), "y", **options)
