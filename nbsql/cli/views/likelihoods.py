"""A model's tables, as the lectures lay them out: a row for each class."""

from collections.abc import Sequence
from typing import assert_never

import numpy as np

from nbsql.cli.views import layout
from nbsql.cli.views.layout import TextColumn, shorten
from nbsql.cli.views.summary import largest_classes
from nbsql.display.workings import workings
from nbsql.engine.arrays import Floats
from nbsql.model.derived import Boundary, DerivedTables
from nbsql.model.figures import count, counted, measure
from nbsql.model.terms import Curve, Keys, Lookup, Pair, Term, Words

_MOST_VALUES = 12
_WORDS_A_CLASS = 10
_MOST_BOUNDARIES = 6


def print_term(
    tables: DerivedTables, term: Term, boundaries: Sequence[Boundary], everything: bool
) -> None:
    shown = largest_classes(tables, everything)
    names = TextColumn(tables.settings.target, [tables.classes.labels[index] for index in shown])
    power = f", to the power {measure(term.power)}" * (term.power != 1)
    match term:
        case Lookup(index=Pair() as pair):
            layout.heading(f"{term.name}: a pair{power}")
            _print_pair(tables, term, pair, shown if everything else shown[:3], everything)
        case Lookup():
            layout.heading(f"P({term.name} | {names.heading}){power}")
            _print_lookup(tables, term, names, shown, everything)
        case Curve():
            layout.heading(f"{term.name}: a {term.family.title} for each class{power}")
            layout.table([names, *_curves(term, shown)[tables.given :]])
        case Words():
            words = counted(len(term.words), "run" if term.letters else "word")
            layout.heading(f"{term.name}: the most telling of {words}{power}")
            layout.table([names, TextColumn("words", _telling_words(term, shown))])
        case _:
            assert_never(term)
    own = [boundary for boundary in boundaries if boundary.feature == term.name]
    for each in own if everything else own[:_MOST_BOUNDARIES]:
        layout.say(f"At {measure(each.x)}, the likeliest goes from {each.below} to {each.above}.")
    if not everything and len(own) > _MOST_BOUNDARIES:
        layout.say(f"The first of {len(own)} boundaries.", "dim")


def _print_lookup(
    tables: DerivedTables, term: Lookup, names: TextColumn, shown: list[int], everything: bool
) -> None:
    """A row for each class, as on the slides. A long run of bins goes down the screen instead."""
    is_run = not isinstance(term.index, Keys) and len(term.values) > _MOST_VALUES
    commonest = np.argsort(-term.n.sum(axis=1), kind="stable")
    codes = sorted(commonest if everything or is_run else commonest[:_MOST_VALUES])
    values = [term.values[code] for code in codes]
    cells = np.array(
        [
            list(map(measure, term.probability[at])) if tables.given else workings(tables, term, at)
            for at in codes
        ],
        object,
    )[:, shown]
    first, headings = names, values
    if is_run:
        first, headings, cells = TextColumn(term.name, values), list(map(str, names.cells)), cells.T
    columns = (TextColumn(*each, right=True) for each in zip(headings, cells.tolist(), strict=True))
    layout.table([first, *columns])
    if len(codes) < len(term.values):
        layout.say(f"The commonest of {count(len(term.values))} values.", "dim")


def _curves(term: Curve, shown: list[int]) -> list[TextColumn]:
    figures = {"mean": term.mean, "variance": term.variance, "stddev": np.sqrt(term.variance)}
    notes = [term.notes[index] or "" for index in shown]
    return [
        TextColumn("n", list(map(count, term.n[shown])), right=True),
        *(
            TextColumn(name, list(map(measure, x[shown])), right=True)
            for name, x in figures.items()
        ),
        *([TextColumn("note", notes)] if any(notes) else []),
    ]


def _telling_words(term: Words, shown: list[int]) -> list[str]:
    telling = term.leaning
    return [
        ", ".join(
            term.words[word].replace(" ", "_") if term.letters else term.words[word]
            for word in np.argsort(-telling[:, index], kind="stable")[:_WORDS_A_CLASS]
            if telling[word, index] > 0
        )
        for index in shown
    ]


PAIR_MEANING = (
    "A pair's likelihood is its rows over the rows to be expected if its two features were"
    " independent: row total × column total / total."
)


def two_way(pair: Pair, cells: Floats) -> Floats:
    return cells.reshape(len(pair.first.values), len(pair.second.values), -1)


def print_pair_margins(
    tables: DerivedTables, term: Lookup, pair: Pair, code: int, shown: Sequence[int]
) -> None:
    """Per class, the rows in one cell of the pair's table, and that cell's margins."""
    row, column = divmod(code, len(pair.second.values))
    rows = two_way(pair, term.counted)
    across = f"{pair.second.column} = {shorten(pair.second.values[column], 30)}"
    down = f"{pair.first.column} = {shorten(pair.first.values[row], 30)}"
    margins = [
        (tables.classes.labels[at], name, f"{counts[column]:,.2f}", f"{counts.sum():,.2f}")
        for at in shown
        for name, counts in ((down, rows[row, :, at]), ("total", rows[..., at].sum(0)))
    ]
    layout.say()
    layout.figures((tables.settings.target, "", across, "total"), margins, labels=2)


def _print_pair(
    tables: DerivedTables, term: Lookup, pair: Pair, shown: Sequence[int], everything: bool
) -> None:
    """Per class, the pair's likelihoods, for the commonest values of each axis."""
    n, likelihoods = two_way(pair, term.n), two_way(pair, term.probability)
    rows, columns = (
        sorted(
            np.argsort(-n.sum(axis=others), kind="stable")[: None if everything else _MOST_VALUES]
        )
        for others in ((1, 2), (0, 2))
    )
    headings = [pair.first.column, *(pair.second.values[column] for column in columns)]
    for at in shown:
        layout.say(f"{tables.classes.labels[at]}, with {pair.second.column} across:")
        cells = (
            [pair.first.values[row], *(f"{p:.2f}" for p in likelihoods[row, columns, at])]
            for row in rows
        )
        layout.figures(headings, cells)
    layout.say(PAIR_MEANING, "dim")
