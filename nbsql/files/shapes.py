"""Sort cells by what they look like."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from nbsql.engine.quoting import literal
from nbsql.files.cleaning import trimmed
from nbsql.files.numbers import UNIT, matches, plain_pattern, written_pattern, written_value
from nbsql.files.scratch import Scratch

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

_EXAMPLES = 50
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


def classify(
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
          max(abs(by_point)), min(cell, {_EXAMPLES})
        FROM valued GROUP BY ALL ORDER BY ALL""").fetchall()
    groups: list[list[Cells]] = [[] for _ in columns]
    for position, *fields, examples in rows:
        groups[position].append(Cells(*fields, examples=tuple(examples or ())))  # type: ignore[misc]
    return {cell: Survey(tuple(found)) for cell, found in zip(columns, groups, strict=True)}
