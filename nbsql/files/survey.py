"""Count the kinds of cell in each text column, over all its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from nbsql.files.cleaning import is_missing, trimmed
from nbsql.files.numbers import (
    UNIT,
    matches,
    plain_pattern,
    plain_value,
    written_pattern,
    written_value,
)
from nbsql.files.scratch import Scratch
from nbsql.quoting import literal

Shape = Literal[
    "blank",
    "missing",
    "NA",
    "number",
    "digits",
    "date",
    "boolean",
    "band",
    "serial",
    "code",
    "word",
]

# The first rows choose the cheapest way to go through the rest.
FIRST_ROWS = 1024
_MANY_VALUES = 200
_COLUMNS_A_QUERY = 100

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?/\d\d?/\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|[0-3]\d\.[01]\d\.\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ]\d\d(?:\d\d)?|{_MONTH} \d\d?, \d{{4}}"
)
_CLOCK = r"\d\d?:[0-5]\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?"
_DIGITS = r"0\d+|\d{16,}"  # A leading zero, or more digits than a DOUBLE keeps.
_NOT_NUMBERS: dict[Shape, str] = {
    "date": rf"(?:{_DAY})(?:[ T]{_CLOCK})?|{_CLOCK}",
    "boolean": "(?i:true|false)",
    "band": r"[<>≤≥]=? ?\d+|\d+ ?(?:\+|(?:or )?more)|\d+ ?[-–] ?\d+",
    "serial": r"[A-Z].{0,20}\d{3}.{0,20}|\d{3,}-?[A-Z]{1,2}\d*",
    "code": "[A-Z]{1,5}",
}


@dataclass(frozen=True)
class Cells:
    """The cells of a column that are alike."""

    shape: Shape
    mark: str
    """Of numbers: the decimal mark that they prove, or '' if none."""
    doubt: str
    """Of numbers such as `1,200`: the mark that may be a decimal or a thousands one."""
    unit: str
    plain: bool
    n: int
    distinct: int
    whole_under: str
    """The decimal marks under which all are whole numbers."""
    largest: float | None
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Survey:
    groups: tuple[Cells, ...]
    complete: bool = True
    """False if the first rows held so many different words that the rest were not read."""

    def of(self, *shapes: Shape) -> "Survey":
        return Survey(tuple(group for group in self.groups if group.shape in shapes))

    def without(self, *shapes: Shape) -> "Survey":
        return Survey(tuple(group for group in self.groups if group.shape not in shapes))

    @property
    def present(self) -> "Survey":
        return self.without("blank", "missing", "NA")

    @property
    def numbers(self) -> "Survey":
        return self.of("number", "digits")

    @property
    def words(self) -> "Survey":
        return self.present.without("number", "digits")

    @property
    def n(self) -> int:
        return sum(group.n for group in self.groups)

    @property
    def distinct(self) -> int:
        return sum(group.distinct for group in self.groups)

    @property
    def examples(self) -> list[str]:
        return [example for group in self.groups for example in group.examples]

    @property
    def marks(self) -> set[str]:
        return {group.mark for group in self.groups if group.mark}


def survey(scratch: Scratch, raw: str, columns: Mapping[str, Sequence[str]]) -> dict[str, Survey]:
    """Survey columns of a view, each given as a text expression with its missing markers."""
    if not columns:
        return {}
    cells = list(columns)
    stacked = f"""
        SELECT position, cell, count(*) AS n FROM (
          SELECT unnest(range({len(cells)})) AS position, unnest(cells) AS cell
          FROM (SELECT [{", ".join(cells)}] AS cells FROM {raw} LIMIT {FIRST_ROWS}))
        GROUP BY ALL"""
    found = _classify(scratch, stacked, columns)
    if found[cells[0]].n < FIRST_ROWS:
        return found
    unsettled = []
    for cell, first in found.items():
        if first.words.distinct > _MANY_VALUES:
            found[cell] = replace(first, complete=False)
        else:
            unsettled.append(cell)
    for start in range(0, len(unsettled), _COLUMNS_A_QUERY):
        batch = {cell: columns[cell] for cell in unsettled[start : start + _COLUMNS_A_QUERY]}
        folded = [_folded(cell, found[cell], markers) for cell, markers in batch.items()]
        counts = _counts(raw, folded)
        for cell, whole in _classify(scratch, counts, batch).items():
            found[cell] = _with_distinct(whole, found[cell])
    return found


def _counts(raw: str, cells: Sequence[str]) -> str:
    """`position, cell, n` for each value of each expression, in one scan."""
    names = [f"c{position}" for position in range(len(cells))]
    positions = " ".join(f"WHEN grouping({name}) = 0 THEN {at}" for at, name in enumerate(names))
    return f"""
        SELECT CASE {positions} END AS position, coalesce({", ".join(names)}) AS cell, count(*) AS n
        FROM (SELECT {", ".join(cells)} FROM {raw}) AS cells({", ".join(names)})
        GROUP BY GROUPING SETS ({", ".join(names)})"""


def _folded(cell: str, first: Survey, markers: Sequence[str]) -> str:
    """Count the plain numbers of a measured column as one value, which tells as much as all."""
    plain = [group for group in first.of("number").groups if group.plain and not group.doubt]
    plain = [group for group in plain if group.mark or group.whole_under]
    if first.numbers.distinct <= _MANY_VALUES or not plain:
        return cell
    telling = min(plain, key=lambda group: len(group.whole_under))
    is_plain = matches(cell, plain_pattern("" if telling.whole_under else telling.mark))
    if telling.mark == "." and not telling.whole_under:
        # The commonest case by far, and a cast is quicker than a pattern.
        is_plain = f"abs({plain_value(cell, '.')}) < 1e15 AND NOT contains({cell}, '_')"
    if numeric_markers := [marker for marker in markers if marker[-1:].isdigit()]:
        is_plain += f" AND NOT {is_missing(cell, numeric_markers)}"
    stand_in = "1" if telling.whole_under else f"0{telling.mark}5"
    return f"CASE WHEN {is_plain} THEN {literal(stand_in)} ELSE {cell} END"


def _with_distinct(whole: Survey, first: Survey) -> Survey:
    """Restore what folding hides: that the numbers are many."""
    hidden = first.numbers.distinct - whole.numbers.distinct
    if hidden <= 0:
        return whole
    return Survey((*whole.groups, Cells("number", "", "", "", True, 0, hidden, ".,", None, ())))


def _classify(
    scratch: Scratch, counts: str, columns: Mapping[str, Sequence[str]]
) -> dict[str, Survey]:
    """Group the rows of `counts`, which are `position, cell, n`, by what the cell looks like."""
    others = " ".join(
        f"WHEN {matches('text', pattern)} THEN '{shape}'" for shape, pattern in _NOT_NUMBERS.items()
    )
    whole = "if(bool_and(coalesce({0} = trunc({0}) AND abs({0}) < 1e15, false)), '{1}', '')".format
    rows = scratch.con.sql(f"""
        WITH texts AS (
          SELECT *, {trimmed("cell")} AS text,
            {literal([list(markers) for markers in columns.values()])}::VARCHAR[][] AS markers
          FROM ({counts})),
        tested AS (
          SELECT * EXCLUDE (markers),
            text = '?' OR list_contains(markers[position + 1], text) AS is_marker,
            {matches("text", written_pattern("."))} AS fits_point,
            {matches("text", written_pattern(","))}
              AND NOT (fits_point AND regexp_matches(text, '[$£].*[.,]')) AS fits_comma
          FROM texts),
        shaped AS (
          SELECT *, CASE
            WHEN coalesce(text, '') = '' THEN 'blank'
            WHEN is_marker THEN if(text = 'NA', 'NA', 'missing')
            WHEN {matches("text", _DIGITS)} THEN 'digits'
            WHEN fits_point OR fits_comma THEN 'number'
            {others} ELSE 'word' END AS shape,
            shape IN ('number', 'digits') AS is_number,
            if(is_number AND fits_point <> fits_comma, if(fits_point, '.', ','), '') AS mark,
            if(is_number AND mark = '', regexp_extract(text, '[.,]'), '') AS doubt
          FROM tested),
        valued AS (
          SELECT *, is_number AND {matches("cell", f" *{plain_pattern('.,')} *")} AS plain,
            CASE WHEN plain AND doubt = '' THEN try_cast(replace(text, ',', '.') AS DOUBLE)
              WHEN is_number THEN {written_value("text", ".")} END AS by_point,
            if(doubt = '', by_point, {written_value("text", ",")}) AS by_comma
          FROM shaped)
        SELECT position, shape, mark, doubt,
          if(is_number, regexp_extract(text, {literal(UNIT)}), '') AS unit, plain,
          sum(n), count(*), {whole("by_point", ".")} || {whole("by_comma", ",")},
          max(abs(by_point)), min(cell, 8)
        FROM valued GROUP BY ALL ORDER BY ALL""").fetchall()
    groups: list[list[Cells]] = [[] for _ in columns]
    for position, *fields, examples in rows:
        groups[position].append(Cells(*fields, examples=tuple(examples or ())))  # type: ignore[misc]
    return {cell: Survey(tuple(found)) for cell, found in zip(columns, groups, strict=True)}
