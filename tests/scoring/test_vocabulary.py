"""The fast ways to look strings up, against SQL and the plain way."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nbsql
from nbsql.engine import private
from nbsql.model.terms import Words
from nbsql.scoring import MISSING, UNSEEN
from nbsql.scoring.vocabulary import Documents, Vocabulary

PARTS = [
    "a",
    "B",
    "7",
    "abcdefgh",
    " ",
    "-",
    "_",
    "\n",
    "\0",
    "É",
    "e\u0301",
    "\u0338",
    "=",
    "天",
    "£",
    "K",
    "😀",
]
TEXTS = st.lists(st.none() | st.lists(st.sampled_from(PARTS), max_size=12).map("".join), max_size=6)


@settings(max_examples=150)
@given(TEXTS, TEXTS, st.sampled_from([1, 2]), st.sampled_from([pa.string(), pa.large_string()]))
def test_the_words_found_are_those_of_nb_tokens(seen, asked, ngrams, kind):
    words = sorted(
        {w for each in private.tokens(pa.array([*seen, "a"]), ngrams) for w in each or ()}
    )
    none = np.zeros((len(words), 2))
    term = Words("t", "t", "multinomial", (1, 2)[:ngrams], tuple(words), none, none[0], 2, none)
    texts = pa.array(["cut off", *seen, *asked], kind)[1:]
    rows, indexes = Vocabulary(term).find(Documents(texts, None))
    tokens = enumerate(private.tokens(texts, ngrams))
    expected = [(row, word) for row, each in tokens for word in each or () if word in words]
    assert Counter(zip(rows, (words[i] for i in indexes), strict=True)) == Counter(expected)


@pytest.mark.parametrize("count", [7, 1200])
def test_values_have_the_places_of_their_keys(count):
    random = np.random.default_rng(0)
    names = [f"item {'long ' * (n % 30)}{n}" for n in range(count)]
    rows = pd.DataFrame({key: random.choice(names, 5000) for key in "ab"})
    model = nbsql.train(rows.assign(y=random.integers(0, 3, 5000)), "y")
    spellings = np.array([*names, *map(str.upper, names), "new", "?", "", None], object)
    batch = pa.table({key: random.choice(spellings, 5000) for key in "ab"})
    places = model.scorer.places_of(model.scorer.encode(batch))
    for term in model.tables.terms:
        known = {"": MISSING, "?": MISSING, **term.index.matches}
        keys = private.evaluate("_nb_key(cell, false)", batch[term.name]).to_pylist()
        assert places[term.name].tolist() == [known.get(key, UNSEEN) for key in keys]
