import math
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

import nbsql
from nbsql import NbsqlError

FUNCTIONS = [
    "nb_evaluate",
    "nb_confusion",
    "nb_class_scores",
    "nb_thresholds",
    "nb_calibration",
    "nb_coverage",
]
PETS = pd.DataFrame({"says": ["woof"] * 4 + ["mew"] * 2, "pet": ["dog"] * 3 + ["cat"] * 3})


@pytest.fixture(scope="module")
def pets():
    return nbsql.train(PETS, "pet")


def rows_of(con, function, model, rows, options=""):
    model.save("m", con=con)
    con.register("given", rows)
    return con.sql(f"FROM {function}('m', 'given'{options})").fetchall()


@pytest.mark.parametrize(("classes", "weight"), [(2, None), (2, "w"), (4, "w")])
def test_metrics_equal_scikit_learns(made_up, roles, classes, weight):
    model = nbsql.train(made_up(300, classes), "y", features=[], weight=weight, **roles)
    rows = made_up(200, classes, seed=1).query("colour in @model.counts.value or colour.isna()")
    scored, found = model.predict(rows), model.evaluate(rows)
    p, pair = scored.filter(like="p_").to_numpy(), (rows.y, scored.predicted)
    weights = {"sample_weight": rows.w if weight else None}
    assert found.accuracy == pytest.approx(metrics.accuracy_score(*pair, **weights))
    assert found.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(*pair, **weights)
    )
    assert found.macro_f1 == pytest.approx(metrics.f1_score(*pair, average="macro", **weights))
    assert found.log_loss == pytest.approx(metrics.log_loss(rows.y, p, **weights))
    assert np.array(found.confusion) == pytest.approx(metrics.confusion_matrix(*pair, **weights))
    scores = found.class_scores[["precision", "recall", "f1", "n"]].to_numpy().T
    assert scores == pytest.approx(
        np.array(metrics.precision_recall_fscore_support(*pair, **weights))
    )
    assert found.brier == pytest.approx(metrics.brier_score_loss(rows.y, p, **weights))
    if classes > 2:
        assert (found.roc_auc, found.pr_auc, found.thresholds) == (None, None, ())
        return
    ranked = rows.y == found.positive, scored[f"p_{found.positive}"]
    assert found.roc_auc == pytest.approx(metrics.roc_auc_score(*ranked, **weights))
    assert found.pr_auc == pytest.approx(metrics.average_precision_score(*ranked, **weights))


def test_calibration_equals_scikit_learns_on_repeated_rows(made_up):
    rows = made_up(1000, 2).assign(w=lambda r: r.w.round())
    model = nbsql.train(rows, "y", features=["size", "amount"], weight="w")
    found, repeated = model.evaluate(rows), rows.loc[rows.index.repeat(rows.w)]
    p = model.predict(repeated)[f"p_{found.positive}"]
    observed, predicted = calibration_curve(repeated.y == found.positive, p, n_bins=10)
    assert [rate.observed for rate in found.rates] == pytest.approx(observed)
    assert [rate.predicted for rate in found.rates] == pytest.approx(predicted)
    sizes = np.histogram(p, np.linspace(0, 1, 11))[0]
    gap = np.average(abs(observed - predicted), weights=sizes[sizes > 0])
    assert found.calibration_error == pytest.approx(gap)


def test_each_threshold_equals_scikit_learns_figures_at_that_cut(made_up):
    rows = made_up(3000, 2)
    model = nbsql.train(rows, "y", features=["size"], weight="w")
    yes = model.evaluate(rows).positive
    [no] = set(rows.y) - {yes}
    found = model.adjust(costs=[{"actual": yes, "predicted": no, "cost": 4}]).evaluate(rows)
    truth, p = (rows.y == yes).to_numpy(), model.predict(rows)[f"p_{yes}"].to_numpy()
    assert 100 < len(found.thresholds) <= 201
    assert [cut.threshold for cut in found.round_cuts] == [n / 10 for n in range(9, 0, -1)]
    for cut in (*found.thresholds[::10], *found.round_cuts):
        pair = {"y_true": truth, "y_pred": p >= cut.threshold - 1e-12, "sample_weight": rows.w}
        [passes, alarms], [misses, hits] = metrics.confusion_matrix(**pair)
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(**pair, average="binary")
        lift = precision / np.average(truth, weights=rows.w)
        rates = precision, recall, alarms / (alarms + passes), lift, f1
        assert astuple(cut)[1:] == pytest.approx((hits + alarms, *rates, alarms + 4 * misses))
    assert (astuple(found.roc[0]), astuple(found.roc[-1])) == ((0, 0), (1, 1))


def test_thresholds_need_two_classes(con, made_up):
    with pytest.raises(Exception, match="two classes, and this one has 3"):
        rows_of(con, "nb_thresholds", nbsql.train(made_up(), "y"), made_up())


@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_connections_order_changes_nothing(con, pets, function):
    rows = PETS.assign(pet=["dog", "Fox", "elk", "cat", "cat", "dog"])
    usual = rows_of(con, function, pets, rows)
    con.execute("SET default_order = 'desc'; SET default_null_order = nulls_first").complete()
    con.execute("SET default_collation = nocase").complete()
    assert con.sql(f"FROM {function}('m', 'given')").fetchall() == usual


def test_sql_and_python_agree(con, pets):
    found = pets.evaluate(PETS)
    [row] = rows_of(con, "nb_evaluate", pets, PETS)
    figures = [value for _, value in found.figures]
    assert row == pytest.approx((6, *figures[:6], 0, 0, 0, *figures[6:]))
    for function, own in (("nb_thresholds", found.thresholds), ("nb_calibration", found.rates)):
        assert rows_of(con, function, pets, PETS) == [pytest.approx(astuple(each)) for each in own]
    assert (found.accuracy, found.baseline_accuracy) == pytest.approx((5 / 6, 1 / 2))
    assert rows_of(con, "nb_class_scores", pets, PETS) == [
        ("cat", 3, 2, 1, pytest.approx(2 / 3), pytest.approx(0.8)),
        ("dog", 3, 4, 0.75, 1, pytest.approx(6 / 7)),
    ]


def test_odd_rows_are_counted(con, pets):
    careful = pets.adjust(min_confidence=0.7)
    says = ["mew", "woof", "mew", "mew", "mew"]
    rows = pd.DataFrame({"says": says, "PET": [" CAT", "dog", "Fox", "fox ", None]})
    found = careful.evaluate(rows)
    assert (found.n, found.unpredicted, found.unknown, found.unlabelled) == (4, 1, 2, 1)
    assert found.accuracy == 1 / 4
    assert found.labels == ("cat", "dog", "Fox")
    assert found.predictions == ("cat", "dog", "(unpredicted)")
    assert found.confusion == ((1, 0, 0), (0, 0, 1), (2, 0, 0))
    assert "Rows of an unknown class 2" in repr(found)
    expected = [("cat", "cat", 1), ("dog", None, 1), ("Fox", "cat", 2)]
    assert rows_of(con, "nb_confusion", careful, rows) == expected


def test_an_impossible_class_costs_a_finite_loss(pets):
    found = pets.adjust(alpha=0).evaluate({"says": "mew", "pet": "dog"})
    assert (found.log_loss, found.roc_auc, found.roc) == (pytest.approx(52 * math.log(2)), None, ())


def test_labels_match_classes_and_keep_their_type(con):
    model = nbsql.train(PETS.assign(pet=PETS.pet == "dog"), "pet")
    rows = pd.DataFrame({"says": ["woof", "mew"], "pet": ["Yes", "n"]})
    assert rows_of(con, "nb_confusion", model, rows) == [(False, False, 1), (True, True, 1)]


def test_an_absent_feature_needs_partial(con, pets):
    with pytest.raises(NbsqlError, match="no column 'says'"):
        pets.evaluate(PETS[["pet"]])
    assert rows_of(con, "nb_evaluate", pets, PETS[["pet"]], ", partial := true")[0][:2] == (6, 0.5)


def test_rows_without_the_target_are_refused(pets):
    with pytest.raises(NbsqlError, match="no column 'pet'"):
        pets.evaluate(PETS[["says"]])


@pytest.mark.parametrize("function", FUNCTIONS)
def test_no_rows_are_refused(con, pets, function):
    with pytest.raises(Exception, match="no rows with a class"):
        rows_of(con, function, pets, PETS[:0])


def test_weights_apply_only_where_the_rows_have_them():
    model = nbsql.train(PETS.assign(w=2), "pet", weight="w")
    assert (model.evaluate(PETS).n, model.evaluate(PETS.assign(w=3)).n) == (6, 18)
    with pytest.raises(NbsqlError, match="weight 'w' holds -1"):
        model.evaluate(PETS.assign(w=-1))


def test_sql_reads_features_classes_and_weights_as_training_did(con, tmp_path):
    lines = [
        "1.250,50;dog;1,5",
        "1.300,00;dog;2",
        "-999;cat;1",
        "20,25;cat;0,5",
        "30,00;cat;1",
        "25,00;N/A;3",
    ]
    (file := tmp_path / "pets.csv").write_text("\n".join(["price;pet;w", *lines]))
    model = nbsql.train(file, "pet", weight="w", read=nbsql.ReadOptions(missing=["-999", "N/A"]))
    found = model.evaluate(file)
    assert (found.n, found.unlabelled, found.unknown) == (6, 3, 0)
    [row] = rows_of(
        con, "nb_evaluate", model, pd.read_csv(file, sep=";", dtype=str, na_filter=False)
    )
    assert row == pytest.approx(astuple(found)[: len(row)])


def test_the_curves_are_about_the_positive_class(pets):
    rows = PETS.assign(pet=["dog", "dog", "cat", "cat", "cat", "cat"])
    cat, dog = (pets.adjust(positive=label).evaluate(rows) for label in ("cat", "dog"))
    assert (cat.positive, cat.thresholds[0].flagged, cat.pr_auc) == ("cat", 2, pytest.approx(5 / 6))
    assert (dog.positive, dog.thresholds[0].flagged, dog.pr_auc) == ("dog", 4, pytest.approx(1 / 2))


def test_a_listed_threshold_gives_its_figures_when_it_is_set(made_up):
    rows = made_up(200, 2)
    model = nbsql.train(rows, "y", features=["size"])
    cut = model.evaluate(rows).thresholds[40]
    moved = model.adjust(threshold=cut.threshold).evaluate(rows)
    score = moved.class_scores.loc[moved.positive]
    assert (score.predicted, score.recall) == pytest.approx((cut.flagged, cut.recall))
    assert moved.thresholds[40] == cut


@pytest.mark.parametrize("costs", [None, {("k1", "k0"): 4}])
def test_coverage_is_what_each_min_confidence_would_give(con, made_up, costs):
    model = nbsql.train(made_up(300), "y", features=["size", "amount"], weight="w")
    rows, model = made_up(200, seed=1), model.adjust(costs=costs, min_confidence=0.9)
    found = {cut: figures for cut, *figures in rows_of(con, "nb_coverage", model, rows)}
    assert list(found) == [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
    for cut in (0, 0.6, 0.8):
        adjusted = model.adjust(min_confidence=cut).evaluate(rows)
        assert found[cut] == pytest.approx([adjusted.answered, adjusted.answered_accuracy])
    assert astuple(adjusted.coverage[6]) == pytest.approx((0.6, *found[0.6]))


@pytest.mark.parametrize("function", ["nb_evaluate", "nb_thresholds"])
def test_the_units_of_the_source_are_checked_whatever_else_the_query_reads(db, function):
    for unit in ("mm", "cm"):
        rows = {"width": [f"{n / 4} {unit}" for n in range(30)], "y": ["a"] * 15 + ["b"] * 15}
        nbsql.read(rows, con=db.con, name=f"in_{unit}")
    db.table("m", "FROM nb_train('in_mm', 'y')")
    assert db.rows(f"FROM {function}('m', 'in_mm'), in_cm")
    assert "'width'" in db.refusal(f"FROM {function}('m', 'in_cm'), in_mm")
