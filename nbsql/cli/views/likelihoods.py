"""A feature's table, as the lectures lay it out: a row for each class."""

from collections.abc import Sequence

import numpy as np

from nbsql.api.model import Model
from nbsql.cli.views import layout
from nbsql.cli.views.factors import likelihoods
from nbsql.cli.views.layout import Column
from nbsql.cli.views.summary import largest_classes
from nbsql.core.derived import Boundary, DerivedTables
from nbsql.core.figures import count, counted, measure
from nbsql.core.terms import Curve, Lookup, Term, Words
from nbsql.database.connection import workspace

_MOST_VALUES = 12
_WORDS_A_CLASS = 10
_MOST_BOUNDARIES = 6


def boundaries_of(model: Model) -> list[Boundary]:
    with workspace() as con, model.stored.view(con) as name:
        rows = con.sql(f"FROM nb_boundaries('{name}')").fetchall()
    return [Boundary(feature, x, str(below), str(above)) for feature, x, below, above in rows]


def print_term(
    tables: DerivedTables, term: Term, boundaries: Sequence[Boundary], everything: bool
) -> None:
    shown = largest_classes(tables, everything)
    names = Column(tables.settings.target, [tables.classes.labels[index] for index in shown])
    if isinstance(term, Lookup):
        layout.heading(f"P({term.name} | {names.heading})")
        layout.table([names, *_fractions(tables, term, shown, everything)])
        if not everything and len(term.values) > _MOST_VALUES:
            layout.say(f"The commonest of {count(len(term.values))} values.", "dim")
    elif isinstance(term, Curve):
        layout.heading(f"{term.name}: a normal curve for each class")
        layout.table([names, *_curves(term, shown)])
    else:
        layout.heading(f"{term.name}: the most telling of {counted(len(term.words), 'word')}")
        layout.table([names, Column("words", _telling_words(tables, term, shown))])
    own = [boundary for boundary in boundaries if boundary.feature == term.name]
    for each in own if everything else own[:_MOST_BOUNDARIES]:
        layout.say(f"At {measure(each.x)}, the likeliest goes from {each.below} to {each.above}.")
    if not everything and len(own) > _MOST_BOUNDARIES:
        layout.say(f"The first of {len(own)} boundaries.", "dim")


def _fractions(
    tables: DerivedTables, term: Lookup, shown: list[int], everything: bool
) -> list[Column]:
    commonest = np.argsort(-term.n.sum(axis=1), kind="stable")
    columns = []
    for value in sorted(commonest if everything else commonest[:_MOST_VALUES]):
        fractions = likelihoods(term, value, tables.settings)
        columns.append(Column(term.values[value], [fractions[at] for at in shown], right=True))
    return columns


def _curves(term: Curve, shown: list[int]) -> list[Column]:
    figures = {"mean": term.mean, "variance": term.variance, "stddev": np.sqrt(term.variance)}
    notes = [term.notes[index] or "" for index in shown]
    return [
        Column("n", list(map(count, term.n[shown])), right=True),
        *(Column(name, list(map(measure, x[shown])), right=True) for name, x in figures.items()),
        *([Column("note", notes)] if any(notes) else []),
    ]


def _telling_words(tables: DerivedTables, term: Words, shown: list[int]) -> list[str]:
    telling = term.telling(tables.classes.priors)
    return [
        ", ".join(
            term.words[word]
            for word in np.argsort(-telling[:, index], kind="stable")[:_WORDS_A_CLASS]
            if telling[word, index] > 0
        )
        for index in shown
    ]
