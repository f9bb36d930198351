"""Posteriors against R's e1071 and scikit-learn on public data."""

import json

import pandas as pd
import pytest

import nbsql

NAMES = [
    "iris",
    "housevotes84",
    "penguins",
    "titanic",
    "mushroom",
    "adult",
    "banking77.multinomial",
]
NAMES += ["sms_spam.multinomial", "sms_spam.bernoulli", "sms_spam.multinomial_1_2gram"]


@pytest.mark.parametrize("name", NAMES)
def test_posteriors_agree_with_the_peer(public_data, name):
    cases = json.loads((public_data / "peers.json").read_text())
    [case] = [each for each in cases if each["name"] == name]
    rows = pd.read_csv(public_data / case["file"], dtype=str, keep_default_na=False)
    roles = {role: case[role] for role in ("categorical", "numeric", "text")}
    seen = rows[rows.split == "train"]
    as_given = nbsql.ReadOptions(missing=())
    model = nbsql.train(
        seen, case["target"], features=[], read=as_given, **roles, **case["options"]
    )
    expected = pd.read_csv(public_data / case["expected"], dtype={"row_id": str, "predicted": str})
    found = model.predict(rows.set_index("row_id").loc[expected.row_id])
    posteriors = expected.filter(regex="^p_")
    assert found.predicted.astype(str).tolist() == expected.predicted.tolist()
    assert abs(found[posteriors.columns].to_numpy() - posteriors.to_numpy()).max() < 1e-9


def test_spam_is_caught_given_only_the_target(public_data, tmp_path):
    rows = pd.read_csv(public_data / "sms_spam.csv")
    rows[rows.split == "train"].to_csv(tmp_path / "train.csv", index=False)
    held_out = rows[rows.split == "test"].assign(split="train")
    found = nbsql.train(tmp_path / "train.csv", "label").predict(held_out)
    assert (found.predicted == found.label).mean() >= 0.985
