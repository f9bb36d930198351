"""What a workbook shows besides the model: its options, and the rows that it opens with.

A `Case` holds one row's cells and nbsql's own answer for them, which the formulas store as their
results. Without evidence, Classify opens on a typical case.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import assert_never

import numpy as np
import pyarrow as pa

from nbsql.cells.apply import format_sql
from nbsql.engine import private
from nbsql.engine.arrays import Floats, whole
from nbsql.errors import NbsqlError
from nbsql.evaluation.report import Evaluation
from nbsql.model.derived import Boundary, DerivedTables, Input
from nbsql.model.terms import GAP, Curve, DatePart, Edges, Keys, Lookup, Term, Words
from nbsql.scoring.scorer import Scorer
from nbsql.workbook import limits
from nbsql.workbook.formulas import top_indexes
from nbsql.workbook.grid import Value

DAY_ZERO = datetime(1899, 12, 30)
"""A spreadsheet holds a date as the days since then."""

SKIP = "(skip)"
"""Typed in a cell, this drops its factor even where a missing cell would count as a value."""
Columns = Mapping[str, Sequence[Value]]
# A number that a spreadsheet shows exactly as it is written here.
_PLAIN_NUMBER = re.compile(r"(?=.{1,11}$)-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?")
_PHRASE = 4
_YEAR = 2025


@dataclass(frozen=True)
class Handout:
    """The title and notes of a lecture's workbook, which keeps to the slides' layout."""

    title: str
    summary: str
    notes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Sentences for the foot of Classify, under their headings."""
    dictionary: Sequence[str] = ()
    """A slide's order of words."""


@dataclass(frozen=True, eq=False)
class Contents:
    """What goes into a workbook besides the model's tables."""

    boundaries: Sequence[Boundary] = ()
    importance: Mapping[str, float] = field(default_factory=dict)
    """Each feature's bits about the class, largest first."""
    implied_rates: Mapping[str, Mapping[str, Sequence[float]]] = field(default_factory=dict)
    """By feature and value, each class's rate in `nb_evidence`, where no rows were counted."""
    give_aways: Sequence[str] = ()
    """A warning about each column that gives the class away."""
    source: str | None = None
    """The name of the file or table that the model was trained on."""
    evaluation: Evaluation | None = None
    evidence: pa.Table | None = None
    """Rows for Batch, of which the first fills Classify. An absent column is skipped."""
    data: pa.Table | None = None
    """The training rows, for the Data sheet."""
    handout: Handout | None = None


@dataclass(frozen=True, eq=False)
class Case:
    cells: Mapping[str, Value]
    """What the sheet holds for each column."""
    logs: Floats
    posteriors: Floats
    decision: int


def read_evidence(tables: DerivedTables, rows: pa.Table) -> list[Case]:
    """A case for each row, with the cells of all its columns."""
    if not rows.num_rows:
        raise NbsqlError("The evidence has no rows. Give at least one, or leave the evidence out.")
    return score(tables, read_columns(tables, rows, tables.inputs), rows.num_rows)


def opening_case(tables: DerivedTables) -> Case:
    """A typical case, for a workbook that is given no evidence."""
    terms = own_terms(tables)
    cells = {each.name: [_typical(tables, each, terms[each.name])] for each in tables.inputs}
    return score(tables, cells, 1)[0]


def score(tables: DerivedTables, columns: Columns, size: int) -> list[Case]:
    """A case for each row. An input that has no column is marked, so that formulas skip it."""
    typed = {c.name: _typed(c, columns[c.name]) for c in tables.inputs if c.name in columns}
    rows, scorer = pa.table(typed or {"": pa.nulls(size)}), Scorer(tables)
    found = scorer.predict(scorer.encode(rows, partial=True))
    gapped = counts_gaps(tables)
    marks = {
        each.name: SKIP if each.name in gapped else "?"
        for each in tables.inputs
        if each.name not in typed
    }
    cells = ({name: each[row] for name, each in columns.items()} | marks for row in range(size))
    return list(map(Case, cells, found.joint, found.posteriors, found.chosen.tolist()))


def with_gaps_marked(tables: DerivedTables, case: Case) -> Case:
    """The case with ? in its empty cells, as on the slides. A tick column's blank is a value."""
    ticks = {keys.column for keys in tables.categories if "" in keys.matches}
    gaps = [name for name, cell in case.cells.items() if cell in (None, "") and name not in ticks]
    return replace(case, cells={**case.cells, **dict.fromkeys(gaps, "?")})


def read_columns(tables: DerivedTables, rows: pa.Table, used: Sequence[Input]) -> Columns:
    """Every column's cells. Those in `used` have been read as in training, and the others not."""
    inputs = {each.name: each for each in used}
    return {
        name: _cells(tables, inputs[name], whole(cells)) if name in inputs else _as_given(cells)
        for name, cells in zip(rows.column_names, rows.columns, strict=True)
    }


def counts_gaps(tables: DerivedTables) -> set[str]:
    """The columns in which a missing cell is a value."""
    return {term.columns[0] for term in tables.lookups if term.index.counts_gaps}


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


def tokens_of(texts: Sequence[Value], ngrams: int = 1) -> list[list[str]]:
    """Each text's words, and with `ngrams` 2 its word pairs too."""
    tokens = f"coalesce(nb_tokens(cell, ngrams := {ngrams}), [])"
    return list(private.evaluate(tokens, pa.array(texts, pa.string())).to_pylist())


def runs_of(word: str, size: int) -> list[str]:
    """The runs of so many characters in a word that is padded with a space at both ends."""
    return [f" {word} "[at : at + size] for at in range(max(1, len(word) + 3 - size))]


def moment_of(days: float) -> datetime:
    return DAY_ZERO + timedelta(seconds=round(days * 86_400))


def days_of(moment: datetime) -> float:
    return (moment.replace(microsecond=0) - DAY_ZERO) / timedelta(days=1)


def _typed(column: Input, cells: Sequence[Value]) -> pa.Array:
    if column.read_as == "date":
        moments = [moment_of(cell) if isinstance(cell, float) else None for cell in cells]
        return pa.array(moments, pa.timestamp("us"))
    return pa.array(cells, pa.float64() if column.read_as == "number" else pa.string())


def _as_given(cells: pa.ChunkedArray) -> Sequence[Value]:
    """The cells of a column that the model does not read, such as a loan's number."""
    texts = private.evaluate("coalesce(_nb_text(cell), '')", whole(cells)).to_pylist()
    return [
        float(text) if _PLAIN_NUMBER.fullmatch(text) else text[: limits.CELL_CHARACTERS]
        for text in texts
    ]


def _cells(tables: DerivedTables, column: Input, cells: pa.Array) -> Sequence[Value]:
    plain = Input(column.name, column.read_as)
    match column.read_as:
        case "number":
            curved = any(term.name == column.name for term in tables.curves)
            if cells.type == pa.float32() and not curved:
                cells = cells.cast(pa.string())  # It meets a bin's edge as it is printed.
            return list(private.evaluate(format_sql(plain), cells).to_pylist())
        case "date":
            moments = private.evaluate(format_sql(plain), cells).to_pylist()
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


def _typical(tables: DerivedTables, column: Input, terms: Sequence[Term]) -> Value:
    """The commonest value, a round number in the middle, or a phrase of telling words."""
    if not terms:
        return None
    match term := terms[0]:
        case Lookup(index=Keys() as keys):
            code = _commonest(term)
            return "" if keys.matches.get("") == code else spelling(tables, keys.values, code)
        case Lookup(index=Edges() as edges):
            return _in_middle_bin(column, term, edges)
        case Lookup():
            return _usual_date(terms)
        case Curve():
            mean = float(np.average(term.average, weights=term.n if term.n.any() else None))
            if column.whole or term.family.of_counts:
                return float(round(mean))
            return round(mean, 1 - math.floor(math.log10(term.variance.min()) / 2))
        case Words():
            return _phrase(term)
        case _:
            assert_never(term)


def _rows(term: Lookup) -> list[float]:
    """The rows of each value, without those of a missing cell."""
    return list(term.n[: len(term.n) - term.index.counts_gaps].sum(axis=1))


def _commonest(term: Lookup) -> int:
    return int(np.argmax(_rows(term)))


def _in_middle_bin(column: Input, term: Lookup, index: Edges) -> float:
    """The roundest number in the bin of the median row."""
    running = np.cumsum(_rows(term))
    code, edges = int(np.searchsorted(running, running[-1] / 2)), index.edges.tolist() or [0.0]
    lowest = math.ceil(edges[0]) - 1.0 if column.low is None else column.low
    low, high = [lowest, *edges, edges[-1]][code : code + 2]
    if column.whole:
        return float(max(math.ceil(low), math.ceil((low + high) / 2) - 1))
    rounder = (round((low + high) / 2, digits) for digits in range(-9, 15))
    return next((x for x in rounder if low < x < high), low)


def _usual_date(terms: Sequence[Term]) -> float:
    parts = {
        term.index.part: term.index.numbers[_commonest(term)]
        for term in terms
        if isinstance(term, Lookup) and isinstance(term.index, DatePart)
    }
    day = datetime(_YEAR, parts.get("month", 6), 14, parts.get("hour", 0))
    ahead = (parts.get("weekday", day.isoweekday()) - day.isoweekday()) % 7
    return days_of(day + timedelta(days=ahead))


def _phrase(term: Words) -> str:
    """The words that point most to the class that has the most telling one."""
    if term.letters or not term.words:
        return ""
    leaning = term.leaning
    scores = leaning[:, leaning.max(axis=0).argmax()]
    first, *others = top_indexes(scores, _PHRASE)
    strong = [word for word in others if scores[word] > scores[first] / 2]
    return " ".join(term.words[word] for word in (first, *strong))
