import numpy as np
import pandas as pd
import pytest

import nbsql
from nbsql.evaluation import tuning


def awkward(size=600, seed=0):
    """Made-up rows: a class with two humps, a weak feature in six copies, and a constant."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=size)
    humps = np.where(y, random.choice([-1, 1], size), random.choice([-3, 0, 3], size))
    weak = np.where(random.random(size) < 0.7, y, 1 - y).astype(str)
    return pd.DataFrame(
        {"humps": humps + random.normal(0, 0.3, size), "constant": 5.0, "y": y}
        | {f"copy{n}": weak for n in range(6)}
    )


@pytest.fixture(scope="module")
def steps():
    return []


@pytest.fixture(scope="module")
def model(steps):
    return nbsql.train(awkward(), "y", tune=True, progress=lambda *step: steps.append(step))


def kinds(model):
    return dict(zip(model.features.feature, model.features.kind, strict=True))


def test_tuning_bins_humps_and_drops_copies(model):
    found = kinds(model)
    assert found["humps"] == "binned"
    assert list(found.values()).count("categorical") <= 2
    fresh = awkward(seed=1)
    assert (
        model.evaluate(fresh).accuracy > nbsql.train(awkward(), "y").evaluate(fresh).accuracy + 0.1
    )


def test_the_choices_are_told_and_survive_saving(model, tmp_path):
    assert "Tuning binned 'humps'." in model.notes
    model.save(tmp_path / "m.parquet")
    notes = nbsql.load(tmp_path / "m.parquet").features.set_index("feature").note
    assert notes["humps"].startswith("binned by tuning: Brier score")
    assert notes.str.startswith("dropped by tuning").sum() >= 4


def test_progress_rises_to_its_total(model, steps):
    done, totals, _ = zip(*steps, strict=True)
    assert list(done) == sorted(done)
    assert {done[-1]} == set(totals)


def test_a_tuned_model_updates_and_warns_of_flattery(model):
    assert kinds(model.update(awkward(50, seed=2))) == kinds(model)
    assert "tuned" in model.cross_validate(awkward(), folds=2).notes[-1]


def test_the_callers_options_stay():
    named = {"numeric": ["humps"], "categorical": [f"copy{n}" for n in range(6)], "alpha": 50}
    tuned, plain = (nbsql.train(awkward(), "y", tune=tune, **named) for tune in (True, False))
    assert (kinds(tuned), tuned.tables.settings) == (kinds(plain), plain.tables.settings)


def test_tuning_finds_the_text_rule_for_which_absence_tells():
    y = np.arange(200) % 2
    rows = pd.DataFrame({"note": np.where(y, "please ring", "..."), "y": y})
    model = nbsql.train(rows, "y", text=["note"], alpha=1, tune=True)
    assert model.tables.settings.text_model == "bernoulli"


def test_a_large_table_is_sampled_whatever_its_order(monkeypatch):
    monkeypatch.setattr(tuning, "MOST_ROWS", 500)
    rows = awkward(3000).round()
    first, second = (nbsql.train(r, "y", tune=True, alpha=1) for r in (rows, rows[::-1]))
    assert "a sample of 500 rows" in first.notes[0]
    assert first.notes == second.notes
    assert first.priors.n.sum() == 3000


def test_ten_rows_are_left_untuned():
    assert "too few" in nbsql.train(awkward(10), "y", tune=True).notes[-1]


def test_rare_classes_and_empty_columns_leave_a_working_model(made_up):
    rows = made_up(40, classes=25).assign(empty=np.nan, once=[1.5, 2.5] + [np.nan] * 38)
    model = nbsql.train(rows, "y", tune=True, weight="w", alpha=0)
    assert model.tables.terms
    assert len(model.priors) == rows.y.nunique()
