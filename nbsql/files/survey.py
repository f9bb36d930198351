"""Count the kinds of cell in each text column, over all its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from nbsql.engine.quoting import literal
from nbsql.files.cleaning import is_missing
from nbsql.files.numbers import matches, plain_pattern, plain_value
from nbsql.files.scratch import Scratch
from nbsql.files.shapes import Cells, Survey, classify

# The first rows choose the cheapest way to go through the rest.
FIRST_ROWS = 1024
_MANY_VALUES = 200
# Grouping sets count five times as fast as stacking, but are slow to plan by the hundred.
_GROUPING_SETS = 64


def survey(scratch: Scratch, raw: str, columns: Mapping[str, Sequence[str]]) -> dict[str, Survey]:
    """Survey columns of a view, each given as a text expression with its missing markers."""
    if not columns:
        return {}
    cells = list(columns)
    found = classify(scratch, _stacked_counts(raw, cells, f"LIMIT {FIRST_ROWS}"), columns)
    if found[cells[0]].n < FIRST_ROWS:
        return found
    unsettled = {
        cell: markers
        for cell, markers in columns.items()
        if found[cell].words.distinct <= _MANY_VALUES
    }
    surveys = {cell: replace(first, complete=False) for cell, first in found.items()}
    if unsettled:
        folded = [_folded(cell, found[cell], markers) for cell, markers in unsettled.items()]
        counts = _grouped_counts if len(folded) <= _GROUPING_SETS else _stacked_counts
        for cell, whole in classify(scratch, counts(raw, folded), unsettled).items():
            surveys[cell] = _with_distinct(whole, found[cell])
    return surveys


def _stacked_counts(raw: str, cells: Sequence[str], limit: str = "") -> str:
    """`position, cell, n` for each value of each expression."""
    return f"""
        SELECT position, cell, count(*) AS n FROM (
          SELECT unnest(range({len(cells)})) AS position, unnest(cells) AS cell
          FROM (SELECT [{", ".join(cells)}] AS cells FROM {raw} {limit}))
        GROUP BY ALL"""


def _grouped_counts(raw: str, cells: Sequence[str]) -> str:
    """The same, by a grouping set each."""
    names = [f"c{position}" for position in range(len(cells))]
    positions = " ".join(f"WHEN grouping({name}) = 0 THEN {at}" for at, name in enumerate(names))
    return f"""
        SELECT CASE {positions} END AS position, coalesce({", ".join(names)}) AS cell, count(*) AS n
        FROM (SELECT {", ".join(cells)} FROM {raw}) AS cells({", ".join(names)})
        GROUP BY GROUPING SETS ({", ".join(names)})"""


def _folded(cell: str, first: Survey, markers: Sequence[str]) -> str:
    """Count a column's many plain numbers as one value, which tells as much as they all do."""
    if first.numbers.distinct <= _MANY_VALUES or not (fold := _fold(cell, first)):
        return cell
    is_alike, stand_in = fold
    if numeric_markers := [marker for marker in markers if marker[-1:].isdigit()]:
        if stand_in in numeric_markers:
            return cell
        is_alike += f" AND NOT {is_missing(cell, numeric_markers)}"
    return f"CASE WHEN {is_alike} THEN {literal(stand_in)} ELSE {cell} END"


def _fold(cell: str, first: Survey) -> tuple[str, str] | None:
    """A test for cells that add nothing to what the first rows showed, and one such cell."""
    plain = [group for group in first.of("number").groups if group.plain and not group.doubt]
    fractions = {group.mark for group in plain if not group.whole_under}
    if "." in fractions:
        # The commonest case by far, and a cast is quicker than a pattern.
        return f"abs({plain_value(cell, '.')}) < 1e15 AND NOT contains({cell}, '_')", "0.5"
    if "," in fractions:
        return matches(cell, plain_pattern(",")), "0,5"
    if codes := first.of("digits").examples:
        return matches(cell, rf"\d{{{min(len(codes[0].strip()), 99)}}}"), codes[0]
    return (matches(cell, plain_pattern("")), "1") if plain else None


def _with_distinct(whole: Survey, first: Survey) -> Survey:
    """Restore what folding hides: that the numbers are many."""
    hidden = first.numbers.distinct - whole.numbers.distinct
    if hidden <= 0:
        return whole
    return Survey((*whole.groups, Cells("number", "", "", "", True, 0, hidden, ".,", None, ())))
