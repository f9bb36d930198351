"""The fast ways to look strings up, against SQL and the plain way."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

import nbsql
from nbsql.core.derived import Settings
from nbsql.engine import private
from nbsql.scoring import Scorer
from nbsql.scoring.scorer import term_scorer
from nbsql.scoring.vocabulary import Vocabulary

PARTS = ["a", "B", "7", "abcdefgh", " ", "-", "_", "\n", "\0", "É", "e\u0301", "天", "£", "K", "😀"]
TEXTS = st.lists(st.none() | st.lists(st.sampled_from(PARTS), max_size=12).map("".join), max_size=6)


@settings(max_examples=150)
@given(TEXTS, TEXTS, st.sampled_from([1, 2]), st.sampled_from([pa.string(), pa.large_string()]))
def test_the_words_found_are_those_of_nb_tokens(seen, asked, ngrams, kind):
    words = sorted(
        {w for each in private.tokens(pa.array([*seen, "a"]), ngrams) for w in each or ()}
    )
    chosen = Settings("y", None, 1, False, "multinomial", ngrams, 1, None, 0)
    texts = pa.array(["cut off", *seen, *asked], kind)[1:]
    rows, indexes, _ = Vocabulary(tuple(words), chosen).find(texts)
    tokens = enumerate(private.tokens(texts, ngrams))
    expected = [(row, word) for row, each in tokens for word in each or () if word in words]
    assert Counter(zip(rows, (words[i] for i in indexes), strict=True)) == Counter(expected)


def test_many_values_score_as_they_would_one_by_one():
    random = np.random.default_rng(0)
    names = [f"item {'long ' * (n % 30)}{n}" for n in range(300)]
    rows = pd.DataFrame({key: random.choice(names, 3000) for key in "ab"})
    tables = nbsql.train(rows.assign(y=random.integers(0, 3, 3000)), "y").tables
    scorer, spellings = Scorer(tables), [*names, *map(str.upper, names), "new", "?", "", None]
    for _ in range(4):
        batch = pa.table({key: random.choice(np.array(spellings, object), 500) for key in "ab"})
        logs = (
            term_scorer(term, tables.settings).log_likelihood(batch[term.name].chunk(0))
            for term in tables.terms
        )
        np.testing.assert_allclose(
            scorer.joint_logs(batch), np.log(tables.classes.priors) + sum(logs)
        )
