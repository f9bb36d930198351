"""The tables of tokens that training counts: words, word pairs and runs of letters."""

import duckdb
import pytest

import nbsql
from nbsql.training.options import TrainOptions
from nbsql.training.train import train

ROWS = """(VALUES ('Tea tea shop', 'food'), ('tea bar', 'food'), ('Bus', 'travel')) v(shop, kind)"""


@pytest.fixture
def con():
    with nbsql.connect() as con:
        con.execute(f"CREATE TABLE spend AS FROM {ROWS}")
        yield con


def counts(con, options, feature="shop"):
    found = con.sql(
        f"SELECT value, n FROM nb_train('spend', 'kind', text := ['shop'], {options})"
        f" WHERE section = 'word' AND feature = '{feature}'"
    )
    return dict(found.fetchall())


@pytest.mark.parametrize(("rule", "teas"), [("multinomial", 3), ("complement", 3), ("binary", 2)])
def test_a_text_model_counts_uses_or_documents(con, rule, teas):
    assert counts(con, f"text_model := '{rule}'") == {"tea": teas, "shop": 1, "bar": 1, "bus": 1}
    assert counts(con, f"text_model := '{rule}', letters := 4", "shop (letters)") == {
        **dict.fromkeys([" tea", "tea "], teas),
        **dict.fromkeys([" sho", "shop", "hop ", " bar", "bar ", " bus", "bus "], 1),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("letters := 2", "3 to 6"),
        ("letters := 4, vocabulary := ['tea']", "cannot be given with letters"),
        ("text_model := 'complement', alpha := 0", "alpha"),
        ("smoothing := 'flat'", "'laplace' or 'prior'"),
    ],
)
def test_impossible_options_are_refused(con, options, message):
    with pytest.raises(duckdb.Error, match=message):
        counts(con, options)


@pytest.mark.parametrize("tables", [("words",), ("letters",), ("word pairs", "letters")])
def test_a_category_has_just_the_tables_asked_for_and_updates_keep_them(con, tables):
    terms = tuple(f"shop ({each})" for each in tables)
    settings = {"text_model": "damped", "ngrams": 2, "letters": 4, "smoothing": "prior"}
    options = TrainOptions("kind", categorical=("shop",), terms=terms, group_by="", **settings)
    model = nbsql.Model(train(con, "spend", options))
    twice = model.update("spend", con=con)
    assert {term.name for term in twice.tables.terms} == {"shop", *terms}
    assert twice.tables.settings == model.tables.settings
    before, after = (each.stored.section("word")["n"].to_pylist() for each in (model, twice))
    assert sum(after) == 2 * sum(before) > 0
