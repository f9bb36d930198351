"""A tuned model's smoothed and expected counts, as formulas over the counts of the Data sheet."""

from dataclasses import dataclass

import numpy as np

from nbsql.model.terms import Edges, Index, Lookup, Pair
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.strip import Down, steps
from nbsql.workbook.live.tallies import Figures, Tally


@dataclass(frozen=True, eq=False)
class TableSide:
    """One side of a table."""

    index: Index
    text: str
    """An array with each of the table's places on this side, counting from 0."""
    places: list[int]


def write_smoothed(strip: Down, tally: Tally) -> None:
    axes = _axes(tally)
    shares = [_shares(strip, tally, axis) for axis in axes]
    for (value, label), n in np.ndenumerate(tally.blocks[Figures.COUNTS]):
        taken = "*".join(each[axis.places[value]] for axis, each in zip(axes, shares, strict=True))
        text = f"SUMPRODUCT({tally.column(label, Figures.UNSMOOTHED)}*{taken})"
        tally.put(value, label, Figures.COUNTS, Formula(text, float(n)))


def write_expected(tally: Tally) -> None:
    """Its row's total times its column's, over the class's."""
    axes = _axes(tally)
    for (value, label), n in np.ndenumerate(tally.blocks[Figures.EXPECTED]):
        counts = tally.column(label)
        margins = "*".join(f"SUMPRODUCT({counts}*({a.text}={a.places[value]}))" for a in axes)
        text = f"IFERROR({margins}/SUM({counts}),0)"
        tally.put(value, label, Figures.EXPECTED, Formula(text, float(n)))


def _axes(tally: Tally) -> list[TableSide]:
    assert isinstance(tally.term, Lookup)
    index, place, places = tally.term.index, f"({tally.id_cells}-{tally.first})", list(tally.ids)
    if not isinstance(index, Pair):
        return [TableSide(index, place, places)]
    across = len(index.second.values)
    return [
        TableSide(index.first, f"INT({place}/{across})", [each // across for each in places]),
        TableSide(index.second, f"MOD({place},{across})", [each % across for each in places]),
    ]


def _shares(strip: Down, tally: Tally, axis: TableSide) -> list[str]:
    """For each place on a side, an array of the share that it takes of every place's rows.

    A bin shares its rows out among those near it in rank. A category or a gap keeps its own.
    """
    own = [f"({axis.text}={place})" for place in range(len(axis.index.values))]
    if not isinstance(axis.index, Edges):
        return own
    term, bins = tally.term, len(axis.index.edges) + 1
    assert isinstance(term, Lookup)
    assert term.bandwidth
    rows = np.bincount(axis.places, term.n.sum(axis=1))[:bins]
    ranks = (rows.cumsum() - rows / 2) / rows.sum()
    pulls = rows[:, None] * np.maximum(0, 1 - abs(ranks[:, None] - ranks) / term.bandwidth)
    reach = pulls.sum(axis=0)

    block = tally.block(Figures.UNSMOOTHED)
    n, _ = steps(
        strip, "rows", [Formula(f"SUMPRODUCT({block}*{own[i]})", rows[i]) for i in range(bins)]
    )
    before = (f"(SUM({n.between(0, i + 1)})-{n[i]}/2)/SUM({n})" for i in range(bins))
    rank, _ = steps(strip, "rank", list(map(Formula, before, ranks)))

    def near(a: str, b: str) -> str:
        closeness = f"(1-ABS({a}-{b})/{term.bandwidth!r})"
        return f"{closeness}*({closeness}>0)"

    sums = (f"SUMPRODUCT({n}*{near(str(rank), rank[j])})" for j in range(bins))
    total, _ = steps(strip, "reach", list(map(Formula, sums, reach)))
    # One place more than there are bins, so that a gap finds a share of 0.
    order = strip.take("bin", bins + 1).fill(range(bins + 1))
    for i in range(bins):
        shares = [
            Formula(
                f"IFERROR({n[i]}*{near(rank[i], rank[j])}/{total[j]},0)",
                pulls[i, j] / reach[j] if reach[j] else 0,
            )
            for j in range(bins)
        ]
        own[i] = f"LOOKUP({axis.text},{order},{strip.take('share', bins + 1).fill([*shares, 0])})"
    return own
