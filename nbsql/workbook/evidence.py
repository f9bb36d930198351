"""The rows that a workbook opens with: their cells, and nbsql's own answers for them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from nbsql.core.derived import DerivedTables
from nbsql.core.terms import Curve, Floats, Lookup, Term, Words
from nbsql.engine import private
from nbsql.errors import NbsqlError
from nbsql.scoring import Factor, Scorer
from nbsql.scoring.cells import numbers
from nbsql.scoring.scorer import find_columns, whole
from nbsql.workbook import limits
from nbsql.workbook.grid import Value


@dataclass(frozen=True, eq=False)
class Case:
    cells: Mapping[str, Value]
    """What the sheet holds for each feature."""
    logs: Floats
    posteriors: Floats
    decision: int


@dataclass(frozen=True, eq=False)
class Evidence:
    first: Case
    """The row on Classify."""
    factors: tuple[Factor, ...]
    """The explanation of that row."""
    batch: tuple[Case, ...]


def read_evidence(tables: DerivedTables, rows: pa.Table | None) -> Evidence:
    given = rows is not None
    if rows is None:
        rows = pa.table({term.name: [_typical(term)] for term in tables.terms} or {"none": [None]})
    if not rows.num_rows:
        raise NbsqlError("The evidence has no rows. Give at least one, or leave the evidence out.")
    limits.check_batch(rows.num_rows)

    scorer = Scorer(tables)
    logs, posteriors = scorer.joint_logs(rows), scorer.posteriors(rows)
    decisions = scorer.decide(posteriors)
    places = find_columns(tables, rows.column_names, partial=False)
    columns = {t.name: _cells(tables, t, whole(rows[places[t.name]])) for t in tables.terms}
    cases = tuple(
        Case({name: cells[i] for name, cells in columns.items()}, logs[i], posteriors[i], int(pick))
        for i, pick in enumerate(decisions)
    )
    # Classify shows a gap as the slides do.
    marks = {term.name: "?" for term in tables.terms if _is_gap(term, columns[term.name][0])}
    first = replace(cases[0], cells={**cases[0].cells, **marks})
    return Evidence(first, tuple(scorer.explain(rows[:1])[0]), cases if given else ())


def takes_number(term: Term) -> bool:
    return isinstance(term, Curve) or (isinstance(term, Lookup) and term.edges is not None)


def spellings(tables: DerivedTables, term: Lookup) -> tuple[str, ...]:
    """A feature's values for display, with true and false as a spreadsheet writes them."""
    if set(term.values) <= {"true", "false"} and not tables.settings.case_sensitive:
        return tuple(value.upper() for value in term.values)
    return term.values


def words_of(texts: Sequence[Value], ngrams: int = 1) -> list[list[str]]:
    return [words or [] for words in private.tokens(pa.array(texts, pa.string()), ngrams)]


def _is_gap(term: Term, cell: Value) -> bool:
    return cell in (None, "") and not (isinstance(term, Lookup) and "" in term.matches)


def places_for(term: Curve) -> int:
    """The decimal places that tell a feature's values apart: four digits of its spread."""
    return 3 - math.floor(math.log10(term.variance.min()) / 2)


def _typical(term: Term) -> Value:
    """The mean, the commonest value or word, or a number in the fullest bin."""
    if isinstance(term, Curve):
        return round(float(np.average(term.mean, weights=term.n)), places_for(term))
    if not len(term.n):
        return "?"
    commonest = int(term.n.sum(axis=1).argmax())
    if isinstance(term, Words):
        return term.words[commonest]
    if term.edges is None:
        return "" if term.matches.get("") == commonest else term.values[commonest]
    if not len(term.edges):
        return 0.0
    if commonest == 0:
        return float(math.ceil(term.edges[0]) - 1)
    return float(term.edges[commonest - 1 : commonest + 1].mean())


def _cells(tables: DerivedTables, term: Term, column: pa.Array) -> list[Value]:
    if takes_number(term):
        return [None if math.isnan(x) else x for x in numbers(column, term.name).tolist()]
    if isinstance(term, Lookup):
        texts = private.keys(column, case_sensitive=True)
        if spellings(tables, term) != term.values:
            texts = [text.upper() for text in texts]
    else:
        texts = private.evaluate("nfc_normalize(_nb_text(cell))", column).fill_null("").to_pylist()
    if max(map(len, texts)) > limits.CELL_CHARACTERS:
        raise NbsqlError(
            f"Column '{term.name}' of the evidence has a text of over {limits.CELL_CHARACTERS:,} "
            "characters, more than a workbook takes in a cell. Shorten it, or leave that row out."
        )
    return list(texts)
