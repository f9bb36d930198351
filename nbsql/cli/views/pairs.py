"""A pair of features as two-way tables."""

from collections.abc import Sequence

import numpy as np

from nbsql.cli.views import layout
from nbsql.cli.views.layout import TextColumn, shorten
from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Floats, Lookup, Pair

MEANING = (
    "A pair's likelihood is its rows over the rows to be expected if its two features were"
    " independent: row total × column total / total."
)
_MOST_VALUES = 12


def _square(pair: Pair, cells: Floats) -> Floats:
    return cells.reshape(len(pair.first.values), len(pair.second.values), -1)


def print_one_cell(
    tables: DerivedTables, term: Lookup, pair: Pair, place: int, shown: Sequence[int]
) -> None:
    """Per class, the rows in one place of the pair's table, and that place's margins."""
    row, column = divmod(place, len(pair.second.values))
    rows = _square(pair, term.counted)
    across = f"{pair.second.column} = {shorten(pair.second.values[column], 30)}"
    down = f"{pair.first.column} = {shorten(pair.first.values[row], 30)}"
    sides = [(at, counts) for at in shown for counts in (rows[row, :, at], rows[..., at].sum(0))]
    layout.say()
    layout.table(
        [
            TextColumn(tables.settings.target, [tables.classes.labels[at] for at, _ in sides]),
            TextColumn("", [down, "total"] * len(shown)),
            TextColumn(across, [f"{counts[column]:,.2f}" for _, counts in sides], right=True),
            TextColumn("total", [f"{counts.sum():,.2f}" for _, counts in sides], right=True),
        ],
        repeat=2,
    )


def print_pair(
    tables: DerivedTables, term: Lookup, pair: Pair, shown: Sequence[int], everything: bool
) -> None:
    """Per class, the pair's likelihoods, for the commonest values of each side."""
    n, likelihoods = _square(pair, term.n), _square(pair, term.probability)
    rows, columns = (
        sorted(
            np.argsort(-n.sum(axis=others), kind="stable")[: None if everything else _MOST_VALUES]
        )
        for others in ((1, 2), (0, 2))
    )
    names = TextColumn(pair.first.column, [pair.first.values[row] for row in rows])
    for at in shown:
        layout.say(f"{tables.classes.labels[at]}, with {pair.second.column} across:")
        cells = (
            TextColumn(pair.second.values[c], [f"{p:.2f}" for p in likelihoods[rows, c, at]], True)
            for c in columns
        )
        layout.table([names, *cells])
    layout.say(MEANING, "dim")
