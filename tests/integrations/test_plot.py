import io

import pandas as pd
import pytest

import nbsql
from nbsql.lectures import LECTURES


def test_each_class_peaks_at_its_mean():
    [panel] = LECTURES["crocodile"].train().plot().axes
    peaks = [max(line.get_xydata().tolist(), key=lambda point: point[1]) for line in panel.lines]
    assert peaks == [pytest.approx([mean, 0.19947], abs=1e-5) for mean in (5, 4)]


def test_features_are_chosen_by_name():
    model = LECTURES["numeric-weather"].train()
    assert [panel.get_xlabel() for panel in model.plot().axes] == ["temperature", "humidity"]
    assert [panel.get_xlabel() for panel in model.plot("Humidity").axes] == ["humidity"]
    with pytest.raises(
        nbsql.NbsqlError, match=r"'outlook'\. Choose from 'temperature', 'humidity'"
    ):
        model.plot("outlook")


def test_a_model_with_no_number_has_nothing_to_plot():
    with pytest.raises(nbsql.NbsqlError, match="no numeric feature to plot"):
        LECTURES["weather"].train().plot()


def test_users_text_is_never_a_formula_or_a_hidden_label():
    rows = pd.DataFrame({"$\\x$": [1, 2, 4, 8], "y": ["$^$", "$^$", "_b", "_b"]})
    figure = nbsql.train(rows, "y").plot()
    figure.savefig(io.BytesIO())
    assert len(figure.legends[0].texts) == 2
