import io
import math
from dataclasses import astuple

import pandas as pd
import pytest

import nbsql
from nbsql.lectures import LECTURES


def test_each_class_peaks_at_its_mean():
    [panel] = LECTURES["crocodile"].train().plot().axes
    peaks = [max(line.get_xydata().tolist(), key=lambda point: point[1]) for line in panel.lines]
    assert peaks == [pytest.approx([mean, 0.19947], abs=1e-5) for mean in (5, 4)]


def named(panel):
    return {text.get_text(): text.xy[0] for text in panel.texts}


def test_features_are_chosen_by_name():
    model = LECTURES["numeric-weather"].train()
    nomogram, *curves = model.plot().axes
    assert [tick.get_text() for tick in nomogram.get_yticklabels()] == ["outlook", "windy"]
    assert [panel.get_xlabel() for panel in curves] == ["temperature", "humidity"]
    assert [panel.get_xlabel() for panel in model.plot("Humidity").axes] == ["humidity"]
    with pytest.raises(nbsql.NbsqlError, match=r"'rain'\. Choose from 'outlook', 'temperature'"):
        model.plot("rain")


def test_a_value_stands_at_its_log_odds_times_the_power():
    model = LECTURES["weather"].train().adjust(alpha=0, powers={"outlook": 0.5})
    [panel] = model.plot("outlook").axes
    assert panel.get_xlabel() == "evidence for Yes (log odds)"
    assert named(panel)["Sunny"] == pytest.approx(0.5 * math.log((2 / 9) / (3 / 5)))
    assert max(named(panel), key=named(panel).get) == "Overcast (always)"
    [other] = model.plot("outlook", toward="no").axes
    assert named(other)["Sunny"] == pytest.approx(-named(panel)["Sunny"])


def test_a_text_shows_its_telling_words():
    rows = {"body": ["the prize", "the lunch"] * 9, "spam": [True, False] * 9}
    words = named(nbsql.train(rows, "spam", text="body").plot().axes[0])
    assert words["lunch"] < words["the"] == 0 < words["prize"]


def test_a_wide_model_shows_its_strongest_features():
    rows = {f"noise {n}": list("uv") * 4 for n in range(25)} | {"sign": list("ppppqqqq")}
    figure = nbsql.train(rows | {"y": list("aaaabbbb")}, "y").plot()
    assert figure.get_suptitle() == "The strongest 20 of 26 features"
    assert figure.axes[0].get_yticklabels()[0].get_text() == "sign"


def test_an_evaluation_draws_its_curves():
    rows = LECTURES["weather"].rows()
    found = nbsql.train(rows, "play").evaluate(rows)
    roc, _, lift, calibration = found.plot().axes
    assert roc.lines[0].get_xydata().tolist() == [list(astuple(point)) for point in found.roc]
    assert lift.lines[0].get_xydata()[[0, -1], 1] == pytest.approx([14 / 9, 1])
    assert list(calibration.lines[0].get_ydata()) == [rate.observed for rate in found.rates]
    [alone] = nbsql.train(rows, "outlook").evaluate(rows).plot().axes
    assert alone.get_title().startswith("Calibration")


def test_users_text_is_never_a_formula_or_a_hidden_label():
    rows = pd.DataFrame(
        {"$\\x$": [1, 2, 4, 8], "k": ["$\\y$"] * 4, "y": ["$^$", "$^$", "_b", "_b"]}
    )
    figure = nbsql.train(rows, "y").plot()
    figure.savefig(io.BytesIO())
    assert len(figure.legends[0].texts) == 2
