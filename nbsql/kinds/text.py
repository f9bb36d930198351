"""Text, as a table of words."""

from collections.abc import Iterator

from nbsql.core.terms import Words
from nbsql.kinds.kind import Kind
from nbsql.kinds.opened import Entry, OpenedModel

_WORDS = "SELECT feature, list(word ORDER BY index) FROM query_table('vocabulary') GROUP BY feature"
_TABLES = "_nb_word_likelihoods('opened', 'classes', 'vocabulary')"


def _terms(model: OpenedModel, entries: list[Entry]) -> Iterator[Words]:
    words, grids = dict(model.rows(_WORDS)), model.grids(_TABLES, "n", "total", "k", "probability")
    rule, lengths = model.settings.text_model, (1, 2)[: model.settings.ngrams]
    for entry in entries:
        if rule == "damped":
            lengths = (2,) if entry.part else (1,)
        n, total, k, probability = grids[entry.feature]
        yield Words(
            entry.feature,
            entry.source,
            rule,
            lengths,
            tuple(words[entry.feature]),
            n,
            total[0],
            int(k[0, 0]),
            probability,
            entry.power,
        )


KIND = Kind("text", "text", "text", "words", _terms)
