import pandas as pd
import pytest
from scipy.stats import poisson

import nbsql

CALLS = {"calls": [0, 1, 2, 4, 6, None, None], "y": list("aaabbbc")}


@pytest.mark.parametrize(("alpha", "rates"), [(1, [4 / 3, 11 / 2, 13 / 5]), (0, [1, 5, 13 / 5])])
def test_the_rate_is_the_sum_and_alpha_over_n(alpha, rates):
    model = nbsql.train(CALLS, "y", poisson=["calls"], alpha=alpha)
    assert model.gaussians["mean"].tolist() == pytest.approx(rates)
    lines = model.explain({"calls": 3}).query("feature == 'calls'")
    assert lines.factor.tolist() == pytest.approx(poisson.pmf(3, rates))


def test_a_rate_of_zero_rules_its_class_out_unless_the_count_is_zero(shared_db):
    shared_db.values("t", "calls, y", "(0, 'a'), (0, 'a'), (1, 'b'), (3, 'b')")
    shared_db.train("'t', 'y', poisson := ['calls'], alpha := 0")
    compiled = shared_db.one("nb_compile('m', 't')")
    for query in ("SELECT nb_probability('m', t, 'a') FROM t", f"SELECT p_a FROM ({compiled})"):
        none = 1 / (1 + poisson.pmf(0, 2))
        assert [p for (p,) in shared_db.rows(query)] == pytest.approx([none, none, 0, 0])
    assert shared_db.one("max(rate) FROM nb_evidence('m') WHERE class = 'b'") == 1


@pytest.mark.parametrize("cell", ["-1", "1.5"])
def test_a_negative_or_fractional_count_is_refused(shared_db, cell):
    shared_db.values("t", "calls, y", "(0, 'a'), (2, 'b')")
    shared_db.values("odd", "calls, y", f"(0, 'a'), ({cell}, 'b')")
    shared_db.train("'t', 'y', poisson := ['calls']")
    for query in (
        "FROM nb_train('odd', 'y', poisson := ['calls'])",
        "SELECT nb_predict('m', odd) FROM odd",
        shared_db.one("nb_compile('m', 'odd')"),
    ):
        assert "Column 'calls' is a count" in shared_db.refusal(query)


def test_tuning_keeps_it_and_learns_its_power(kinded_rows):
    features = nbsql.train(kinded_rows(600), "y", poisson=["number"], tune=True).features
    [(kind, power)] = features.query("feature == 'number'")[["kind", "power"]].to_numpy()
    assert kind == "poisson"
    assert power == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("alpha", [0, 1])
def test_the_workbook_takes_a_rate_of_zero_and_a_class_with_no_counts(recalculated, alpha):
    rows = pd.DataFrame({"calls": [0, 0, 2, 5, None], "y": list("aabbc")})
    model = nbsql.train(rows, "y", poisson=["calls"], alpha=alpha)
    assert recalculated(model, rows)() == pytest.approx(
        model.predict(rows).filter(like="p_").to_numpy()
    )
