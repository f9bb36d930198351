from dataclasses import replace

import pandas as pd
import pytest

import nbsql


def rows(late_left, late_stayed, prompt_left, prompt_stayed):
    sizes = [late_left, late_stayed, prompt_left, prompt_stayed]
    return pd.DataFrame(
        {"pays": ["late", "late", "prompt", "prompt"], "left": ["yes", "no"] * 2, "n": sizes}
    )


@pytest.fixture(scope="module")
def model():
    """It gives 'yes' 80% for those who pay late, and 10% for the others."""
    return nbsql.train(rows(160, 40, 80, 720), "left", weight="n", alpha=0)


def test_a_sound_model_is_described_by_its_figures(model):
    assert model.evaluate(rows(160, 40, 80, 720)).verdict == (
        "The model is right 88.0% of the time, which is above the baseline: always answering 'no'"
        " gets 76.0%.",
        "It finds 66.7% of the 'yes' rows. Of the rows that it calls 'yes', 80.0% are, against"
        " 24.0% of all rows.",
        "It ranks a 'yes' row above another row 80.7% of the time, where chance would get 50%.",
        "Its probabilities are off by 0.0 points on average.",
    )


@pytest.mark.parametrize(
    ("sizes", "said"),
    [
        ((60, 140, 80, 720), "below the baseline: always answering 'no' gets 86.0%"),
        ((100, 100, 80, 720), "no better than the baseline"),
        (
            (60, 140, 80, 720),
            "too sure of itself: where it gives 'yes' about 80.0%, that comes true 30",
        ),
        ((160, 40, 240, 560), "too sure of itself: where it gives 'yes' about 10.0%"),
        ((160, 40, 0, 800), "too cautious"),
        ((2, 1, 1, 4), "may be chance"),
        ((0, 0, 80, 720), "never answers 'yes'"),
    ],
)
def test_a_weakness_is_named(model, sizes, said):
    assert said in " ".join(model.evaluate(rows(*sizes)).verdict)


def test_a_threshold_explains_an_accuracy_below_the_baseline():
    rows = {"x": ["p", "p", "p", "q", "q"], "y": ["yes", "no", "no", "no", "no"]}
    keen = nbsql.train(rows, "y").adjust(threshold=0.01)
    assert "accuracy is not its aim" in keen.evaluate(rows).verdict[1]


def test_below_the_baseline_is_a_warning_with_a_next_step(model):
    assert model.evaluate(rows(160, 40, 80, 720)).warnings == ()
    found = model.evaluate(rows(60, 140, 80, 720))
    below, remedy = found.warnings
    assert found.verdict[:2] == (below, remedy)
    assert "below the baseline" in below
    assert "--tune" in remedy


def test_a_model_that_abstains_is_judged_on_its_answers(model):
    found = model.adjust(min_confidence=0.85).evaluate(rows(160, 40, 80, 720))
    assert found.verdict[0].startswith(
        "The model answers 80.0% of the rows, and is right about 90.0% of those, which is above"
    )


def test_costs_are_totalled_and_the_cheapest_threshold_is_named(model):
    found = model.adjust(costs={("yes", "no"): 5}).evaluate(rows(160, 40, 200, 600))
    assert (found.cost, found.cheapest.cost) == (40 + 5 * 200, 640)
    assert "Its predictions cost 1,040 in all, or 1.04 a row." in found.verdict
    assert "threshold for 'yes' on these rows is 10%, which costs 640." in " ".join(found.verdict)


def test_a_miscalibration_on_few_groups_may_be_chance(model):
    found = model.evaluate(rows(120, 80, 80, 720))
    assert found.worst_band.observed == 0.6
    assert replace(found, groups=40).worst_band is None
