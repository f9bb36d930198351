"""Compiled SQL is short, and shows the lecture's calculation."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nbsql
from nbsql.compiler import DIALECTS


@pytest.fixture(scope="module")
def thirteen_features():
    random, size = np.random.default_rng(0), 2000
    values = np.array(["North", "South", "East", "West", "Central", "Abroad"])
    labels = {f"category_{n}": random.choice(values, size) for n in range(7)}
    numbers = {f"number_{n}": random.normal(size=size) for n in range(6)}
    return nbsql.train(pd.DataFrame(labels | numbers).assign(y=np.arange(size) % 2), "y")


def test_the_weather_shows_the_prior_and_each_likelihood(shared_db):
    shared_db.train("'weather', 'play'")
    select = shared_db.one("nb_compile('m', 'weather')")
    assert "ln(9e0 / 14) -- the prior" in select
    assert '[ln(n / 12e0) FOR n IN [3, 5, 4, 12]]["code(outlook)"]' in select


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_weather_is_short(shared_db, dialect):
    shared_db.train("'weather', 'play'")
    assert len(shared_db.one(f"nb_compile('m', 'weather', '{dialect}')")) < 2500


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_rule_is_stated_once_for_all_columns(thirteen_features, dialect):
    select = thirteen_features.compile("rows", dialect)
    assert len(select) < 9000
    assert select.count("is numeric") == select.count("holds numbers") == 1
    assert select.lower().count("abroad") == 7


@pytest.mark.parametrize("dialect", DIALECTS)
def test_lines_fit_a_screen(thirteen_features, tuned_model, written_model, dialect):
    for model in (thirteen_features, tuned_model[0], written_model):
        assert max(map(len, model.compile("rows", dialect).splitlines())) <= 120


def test_columns_of_known_types_need_no_rules(shared_db):
    shared_db.train("'weather_numeric', 'play', features := ['temperature', 'windy']")
    assert not re.search("regexp|error", shared_db.one("nb_compile('m', 'weather_numeric')"))


def test_the_manual_shows_a_real_query(shared_db):
    page = (Path(__file__).parents[2] / "docs" / "compiled-sql.md").read_text(encoding="utf-8")
    shared_db.train("'weather', 'play', features := ['outlook', 'humidity']")
    assert page.split("```text\n")[1].split("```")[0] in shared_db.one("nb_compile('m', 'weather')")
