"""The fast ways to look strings up, against SQL and the plain way."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from routes import log_factors

import nbsql
from nbsql.engine import private
from nbsql.model.terms import Words
from nbsql.scoring.encoding import MISSING, UNSEEN
from nbsql.scoring.text import Documents, Vocabulary

PARTS = [
    "a",
    "B",
    "7",
    "abcdefgh",
    "long" * 50,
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


CUTS = st.sampled_from([((1,), 0), ((2,), 0), ((1, 2), 0), ((1,), 2), ((1,), 4), ((1,), 5)])


def sql_tokens(texts, lengths, letters):
    found = private.evaluate(f"nb_tokens(cell, {max(lengths)}, {letters})", texts).to_pylist()
    return [[t for t in each or () if letters or t.count(" ") + 1 in lengths] for each in found]


@settings(max_examples=100)
@given(TEXTS, TEXTS, CUTS, st.sampled_from([pa.string(), pa.large_string()]))
def test_the_tokens_found_are_those_of_nb_tokens(seen, asked, cut, kind):
    words = sorted({w for each in sql_tokens(pa.array([*seen, "a b"]), *cut) for w in each})
    none = np.zeros((len(words), 2))
    figures = none, none[0], 2, none, none[0]
    term = Words("t", "t", "multinomial", cut[0], tuple(words), *figures, letters=cut[1])
    texts = pa.array(["cut off", *seen, *asked, *seen], kind)[1:]
    documents = Documents(texts)
    distinct, codes = Vocabulary(term).find(documents).counted()
    rows, items = documents.by_row(distinct)
    tokens = enumerate(sql_tokens(texts, *cut))
    expected = [(row, word) for row, each in tokens for word in each if word in words]
    assert Counter(zip(rows, (words[i] for i in codes[items]), strict=True)) == Counter(expected)


@pytest.mark.parametrize("count", [7, 1200])
def test_values_have_the_codes_of_their_keys(count):
    random = np.random.default_rng(0)
    names = [f"item {'long ' * (n % 30)}{n}" for n in range(count)]
    rows = pd.DataFrame({key: random.choice(names, 5000) for key in "ab"})
    model = nbsql.train(rows.assign(y=random.integers(0, 3, 5000)), "y")
    spellings = np.array([*names, *map(str.upper, names), "new", "?", "", None], object)
    batch = pa.table({key: random.choice(spellings, 5000) for key in "ab"})
    codes = model.scorer.encode(batch).codes
    for term in model.tables.terms:
        known = {"": MISSING, "?": MISSING, **term.index.matches}
        keys = private.evaluate("_nb_key(cell, false)", batch[term.name]).to_pylist()
        assert codes[term.index].tolist() == [known.get(key, UNSEEN) for key in keys]


@pytest.mark.parametrize("classes", [2, 40])
def test_a_text_scores_the_sum_of_its_words_in_a_batch_of_any_size(classes):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice([*"abcdefgh"], random.integers(9))) for _ in range(2000)]
    model = nbsql.train({"t": texts, "y": random.integers(classes, size=2000)}, "y", text=["t"])
    [term] = model.tables.terms
    uses = np.array([[text.split().count(word) for word in term.words] for text in texts])
    for size in (3, 2000):
        found = log_factors(model.scorer, pa.table({"t": texts[:size]}))[:, 0]
        np.testing.assert_allclose(found, uses[:size] @ np.log(term.probability))


@pytest.mark.parametrize("kind", [pa.int64(), pa.dictionary(pa.int32(), pa.string())])
def test_many_values_are_found_whatever_their_type(kind):
    model = nbsql.train({"k": range(600), "y": [0, 1] * 300}, "y", categorical=["k"])
    cells = pa.array(["599", None, "600", "0"]).cast(kind)
    [codes] = model.scorer.encode(pa.table({"k": cells})).codes.values()
    assert codes.tolist() == [599, MISSING, UNSEEN, 0]
