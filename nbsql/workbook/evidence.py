"""The rows that a workbook opens with: their cells, and nbsql's own answers for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import assert_never

import pyarrow as pa

from nbsql.cells.expressions import read_sql
from nbsql.engine import private
from nbsql.engine.arrays import whole
from nbsql.errors import NbsqlError
from nbsql.model.derived import DerivedTables, Input
from nbsql.model.terms import GAP, Curve, DatePart, Edges, Floats, Keys, Lookup, Term
from nbsql.scoring import Scorer
from nbsql.workbook import limits
from nbsql.workbook.grid import Value
from nbsql.workbook.live.matching import SKIP

DAY_ZERO = datetime(1899, 12, 30)
"""A spreadsheet holds a date as the days since then."""

Columns = Mapping[str, Sequence[Value]]


@dataclass(frozen=True, eq=False)
class Case:
    cells: Mapping[str, Value]
    """What the sheet holds for each input."""
    logs: Floats
    posteriors: Floats
    decision: int


def read_evidence(tables: DerivedTables, rows: pa.Table) -> list[Case]:
    if not rows.num_rows:
        raise NbsqlError("The evidence has no rows. Give at least one, or leave the evidence out.")
    limits.check_batch(rows.num_rows)
    return score(tables, read_columns(tables, rows, tables.inputs), rows.num_rows)


def score(tables: DerivedTables, columns: Columns, size: int) -> list[Case]:
    """An input that has no column is marked so that the formulas skip it too."""
    typed = {c.name: _typed(c, columns[c.name]) for c in tables.inputs if c.name in columns}
    rows, scorer = pa.table(typed or {"": pa.nulls(size)}), Scorer(tables)
    logs, posteriors = scorer.joint_logs(rows, partial=True), scorer.posteriors(rows, partial=True)
    gapped = counts_gaps(tables)
    marks = {each.name: SKIP if each.name in gapped else "?" for each in tables.inputs}
    return [
        Case(marks | {name: columns[name][i] for name in typed}, logs[i], posteriors[i], int(pick))
        for i, pick in enumerate(scorer.decide(posteriors))
    ]


def with_gaps_marked(tables: DerivedTables, case: Case) -> Case:
    """Classify shows a gap as the slides do. In a tick column, a blank is no gap."""
    ticks = {i.column for i in _single_indexes(tables) if isinstance(i, Keys) and "" in i.matches}
    gaps = [name for name, cell in case.cells.items() if cell in (None, "") and name not in ticks]
    return replace(case, cells={**case.cells, **dict.fromkeys(gaps, "?")})


def read_columns(tables: DerivedTables, rows: pa.Table, wanted: Sequence[Input]) -> Columns:
    """The cells of those columns that the rows have, which are already read as in training."""
    present = set(rows.column_names)
    return {c.name: _cells(tables, c, whole(rows[c.name])) for c in wanted if c.name in present}


def counts_gaps(tables: DerivedTables) -> set[str]:
    """The columns in which a missing cell is a value."""
    return {index.column for index in _single_indexes(tables) if index.counts_gaps}


def own_terms(tables: DerivedTables) -> dict[str, list[Term]]:
    """For each input, the terms that read it alone."""
    terms: dict[str, list[Term]] = {each.name: [] for each in tables.inputs}
    for term in tables.terms:
        if len(term.columns) == 1:
            terms[term.columns[0]].append(term)
    return terms


def spelling(tables: DerivedTables, values: Sequence[str], index: int) -> str:
    """A value for display, with true and false as a spreadsheet writes them."""
    logical = len(values) <= 3 and {*values} <= {"true", "false", GAP}
    shout = logical and values[index] != GAP and not tables.settings.case_sensitive
    return values[index].upper() if shout else values[index]


def words_of(texts: Sequence[Value], ngrams: int = 1) -> list[list[str]]:
    return [words or [] for words in private.tokens(pa.array(texts, pa.string()), ngrams)]


def moment_of(days: float) -> datetime:
    return DAY_ZERO + timedelta(seconds=round(days * 86_400))


def days_of(moment: datetime) -> float:
    return (moment.replace(microsecond=0) - DAY_ZERO) / timedelta(days=1)


def _single_indexes(tables: DerivedTables) -> list[Keys | Edges | DatePart]:
    indexes = (term.index for term in tables.terms if isinstance(term, Lookup))
    return [index for index in indexes if isinstance(index, Keys | Edges | DatePart)]


def _typed(column: Input, cells: Sequence[Value]) -> pa.Array:
    if column.read_as == "date":
        moments = [moment_of(cell) if isinstance(cell, float) else None for cell in cells]
        return pa.array(moments, pa.timestamp("us"))
    return pa.array(cells, pa.float64() if column.read_as == "number" else pa.string())


def _cells(tables: DerivedTables, column: Input, cells: pa.Array) -> Sequence[Value]:
    plain = Input(column.name, column.read_as)
    match column.read_as:
        case "number":
            curved = any(isinstance(t, Curve) and t.name == column.name for t in tables.terms)
            if cells.type == pa.float32() and not curved:
                cells = cells.cast(pa.string())  # It meets a bin's edge as it is printed.
            return list(private.evaluate(read_sql(plain), cells).to_pylist())
        case "date":
            moments = private.evaluate(read_sql(plain), cells).to_pylist()
            return [moment and days_of(moment) for moment in moments]
        case "label":
            texts = private.evaluate("_nb_key(cell, true)", cells).to_pylist()
            if pa.types.is_boolean(cells.type) and not tables.settings.case_sensitive:
                texts = [text.upper() for text in texts]
        case "text":
            texts = private.evaluate(
                "coalesce(nfc_normalize(_nb_text(cell)), '')", cells
            ).to_pylist()
        case _:
            assert_never(column.read_as)
    if max(map(len, texts), default=0) > limits.CELL_CHARACTERS:
        raise NbsqlError(
            f"Column '{column.name}' has a text of over {limits.CELL_CHARACTERS:,} characters, "
            "more than a workbook takes in a cell. Shorten it, or leave that row out."
        )
    return list(texts)
