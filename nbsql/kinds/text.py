"""Text, as a table of words."""

from nbsql.core.terms import Words
from nbsql.kinds.kind import Kind
from nbsql.kinds.opened import Entry, OpenedModel


def _term(model: OpenedModel, entry: Entry) -> Words:
    rule, lengths = model.settings.text_model, (1, 2)[: model.settings.ngrams]
    if rule == "damped":
        lengths = (2,) if entry.part else (1,)
    n, total, k, probability = model.word_tables[entry.feature]
    words = model.words[entry.feature]
    return Words(
        entry.feature,
        entry.source,
        rule,
        lengths,
        words,
        n,
        total[0],
        int(k[0, 0]),
        probability,
        entry.power,
    )


KIND = Kind("text", "text", "text", "words", _term)
