"""Columns that give the class away, which are often a copy or a consequence of the target."""

import math
from collections.abc import Iterator, Mapping
from typing import assert_never

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells.apply import doubles, is_number, is_string
from nbsql.engine.arrays import Flags, Floats, Indexes, flags, strings, to_numpy, whole
from nbsql.engine.names import name_key
from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Curve, Lookup, Term, Words
from nbsql.scoring.scorer import LoadedModel

# The share of the class's entropy that such a column accounts for.
_DECISIVE = 0.95
# The bits to spare over describing the column's rule, which make chance 1 in 128 or less.
_BEYOND_CHANCE = 7


def give_aways(model: LoadedModel) -> tuple[str, ...]:
    """The features that decide the class by themselves, on more rows than chance explains.

    A feature may do so by its values, or by being filled in for one class only.
    """
    return find(model.tables, {})


def find(
    tables: DerivedTables, filled: Mapping[str, Floats], groups_a_row: float = 1
) -> tuple[str, ...]:
    """Those features, and the columns of `filled_counts` whose blanks decide the class.

    Chance is judged by the number of groups, which is `groups_a_row` times that of the rows.
    """
    n = tables.classes.n
    terms = () if tables.given else [t for t in tables.terms if t.power and len(t.columns) == 1]
    rules = [(t.columns[0], n, *rule) for t in terms for rule in _information(t, n)]
    rules += [(name, each.sum(axis=0), _mutual_bits(each), 2) for name, each in filled.items()]
    columns = len({name for name, *_ in rules})

    def is_decisive(n: Floats, bits: float, parts: int) -> bool:
        # A rule names its column, and then a class for each of its parts.
        rule = math.log2(columns) + parts * math.log2(len(n))
        return bits >= _DECISIVE * _bits(n[None]) and bits * groups_a_row >= rule + _BEYOND_CHANCE

    return tuple(dict.fromkeys(rule[0] for rule in rules if is_decisive(*rule[1:])))


def unused_columns(tables: DerivedTables) -> list[str]:
    """The columns that the model ignores though no option said so. Tuning may take them up."""
    ignored = (role for role in tables.roles if role.kind == "ignored")
    return [role.feature for role in ignored if role.note != "left out by the options"]


def filled_counts(
    tables: DerivedTables, rows: pa.Table | pa.RecordBatch, classes: Indexes, weights: Floats
) -> dict[str, Floats]:
    """The weight by class of the blank and the filled cells, where no term has counted them.

    That is in each unused column, and in a number that is the same throughout one class, as a
    refund may be 0. That number counts as blank.
    """
    blanks = dict.fromkeys(unused_columns(tables), np.nan)
    for curve in tables.curves:
        constant = [note is not None and note.startswith("no spread") for note in curve.notes]
        if curve.power and any(constant):
            blanks[curve.name] = curve.average[np.argmax(curve.n * constant)]
    found, known, width = {}, classes >= 0, len(tables.classes.n)
    for name, blank in blanks.items():
        if (cells := column(rows, name)) is not None:
            filled = _is_filled(cells, blank)
            counts = np.bincount((filled * width + classes)[known], weights[known], 2 * width)
            found[name] = counts.astype(float).reshape(2, width)
    return found


def column(rows: pa.Table | pa.RecordBatch, name: str) -> pa.Array | None:
    """The cells of the column whose name matches, if there is one."""
    found = (at for at, each in enumerate(rows.column_names) if name_key(each) == name_key(name))
    return next((whole(rows.column(at)) for at in found), None)


def _is_filled(cells: pa.Array, blank: float) -> Flags:
    filled: Flags = ~flags(cells.is_null(nan_is_null=True))
    if is_number(cells.type):
        filled &= doubles(cells) != blank
    elif pa.types.is_date(cells.type) or pa.types.is_timestamp(cells.type):
        # Databases write "never" as a date such as 1900-01-01 or 9999-12-31.
        years = to_numpy(pc.year(cells), 0)
        filled &= (years > 1900) & (years < 2099)
    elif is_string(cells.type):
        filled &= ~flags(pc.is_in(cells, strings(["", "?"])))
    return filled


def _information(term: Term, n: Floats) -> Iterator[tuple[float, int]]:
    """The bits about the classes `n`, and the parts, of two rules: by blanks, and by values too."""
    match term:
        case Lookup():
            counts = term.n[:-1] if term.index.counts_gaps else term.n
            filled, by_value, values = counts.sum(axis=0), _mutual_bits(counts), len(counts)
        case Curve():
            filled, by_value, values = term.n, _bits_by_range(term), len(term.n)
        case Words():
            # A text's words are meant to decide.
            filled, by_value, values = np.asarray(term.documents), 0, 0
        case _:
            assert_never(term)
    blank = (n - filled).clip(0)
    by_blanks = _mutual_bits(np.array([blank, filled]))
    yield by_blanks, 2
    yield by_blanks + by_value, values + bool(blank.any())


def _bits_by_range(curve: Curve) -> float:
    """The bits of a rule that gives each class a range, into which its neighbours' tails spill."""
    order = [index for index in curve.average.argsort() if curve.n[index]]
    # A class with a note has no spread of its own.
    spread = np.sqrt([0 if curve.notes[index] else curve.variance[index] for index in order])
    with np.errstate(divide="ignore", invalid="ignore"):
        apart = np.diff(curve.average[order]) / (spread[1:] + spread[:-1])
    if not (apart >= 1).all():
        return 0
    n, tails = curve.n[order], np.array([math.erfc(z / math.sqrt(2)) / 2 for z in apart])
    ranges = np.zeros((len(n), 3))
    ranges[1:, 0], ranges[:-1, 2] = n[:-1] * tails, n[1:] * tails
    ranges[:, 1] = n * (1 - np.append(tails, 0) - np.append(0, tails))
    return _bits(n[None]) - _bits(ranges)


def _mutual_bits(counts: Floats) -> float:
    """The mutual information in a table of values by classes, times its rows."""
    return _bits(counts.sum(axis=0)[None]) - _bits(counts)


def _bits(counts: Floats) -> float:
    """The bits that it takes to name every row's class, in a table of values by classes."""
    value, label = counts.nonzero()
    n = counts[value, label]
    return float(n @ np.log2(counts.sum(axis=1)[value] / n))
