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
