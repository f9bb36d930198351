"""A column read as training read it: the rules of `sql/cells/readings.sql`, in any dialect.

Only the usual spellings are restated. Any other stops the query by name, so that no cell is ever
scored differently than by the UDFs.
"""

import re

from nbsql.compiler.dialect import BREAK, Dialect
from nbsql.model.derived import Input, Settings
from nbsql.model.formats import ColumnFormat
from nbsql.model.terms import Keys

_AS_TYPED = ColumnFormat("text", missing=())
_CODES = {"$": "USD", "€": "EUR", "£": "GBP"}
_SPACE = "[ \u00a0\u202f\u2009]"
_CLOCK = "[0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?"
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"


class CellReader:
    """SQL for what one column's cell means."""

    def __init__(self, given: Input, sql: Dialect) -> None:
        self._given, self._sql = given, sql
        self._reading = given.column_format or _AS_TYPED
        self._cell = sql.identifier(given.name)
        self._text = sql.trimmed(self._cell)
        self._is_typed = sql.has_type(self._cell, "number")

    def _is(self, pattern: str) -> str:
        return self._sql.matches(self._text, f"^({pattern}){self._sql.END}")

    def _refusal(self, problem: str) -> str:
        return self._sql.error(f"Column '{self._given.name}' {problem}", self._cell)

    @property
    def is_gap(self) -> str:
        """Whether the cell is NULL, blank or a marker of missing."""
        sql, column_format = self._sql, self._reading
        tests = [sql.is_missing(self._cell)]
        if column_format.missing:
            tests.append(f"{self._text} IN ({', '.join(map(sql.string, column_format.missing))})")
        if column_format.missing_numbers:
            x = f"CASE WHEN {self._is_typed} THEN CAST({self._text} AS {sql.DOUBLE}) END"
            tests.append(f"coalesce({self._is_marked(x)}, false)")
        return f"({' OR '.join(tests)})"

    def _is_marked(self, x: str) -> str:
        return f"{x} IN ({', '.join(map(self._sql.double, self._reading.missing_numbers))})"

    def number(self, for_bins: bool) -> str:
        """A double, or NULL if it is missing. For bins a FLOAT is the decimal that prints it."""
        sql, column_format = self._sql, self._reading
        tries = [sql.parsed(self._cell, as_printed=for_bins)]
        if column_format.decimal == ",":
            tries = [f"CASE WHEN {self._is_typed} THEN {tries[0]} END"]
        if column_format.decimal or column_format.unit:
            tries.append(self._amount())
        fault = self._refusal("is numeric, but holds ")
        tries.append(f"CASE WHEN NOT {self.is_gap}{BREAK}THEN {fault} END")
        return f"coalesce({f',{BREAK}'.join(tries)})"

    def _amount(self) -> str:
        """A text's number in training's decimal mark and unit, or NULL."""
        sql, unit, mark = self._sql, self._reading.unit, self._reading.decimal or "."
        pattern = "[0-9]{1,30}"
        if self._reading.decimal:
            pattern += f"|[1-9][0-9]{{0,2}}([{',.'.replace(mark, '')}'’{_SPACE[1:]}[0-9]{{3}})+"
        pattern = f"({pattern})([{mark}][0-9]+)?"
        if unit and (unit == "%" or unit.islower()):
            pattern += f"({_SPACE}?{re.escape(unit)}{'s?' * (len(unit) > 1)})?"
        elif unit and not (unit in "$£" and mark == ","):
            currency = f"({re.escape(unit)}|{_CODES.get(unit, unit)})"
            pattern = f"({currency}{_SPACE}?)?{pattern}|-?{pattern}{_SPACE}?{currency}"
        digits = f"replace({sql.without(self._text, f'[^-0-9{mark}]')}, ',', '.')"
        if unit == "%":
            digits += f" || CASE WHEN {sql.matches(self._text, '%')} THEN 'e-2' ELSE '' END"
        return f"CASE WHEN {self._is(f'-?{pattern}')}{BREAK}THEN CAST({digits} AS {sql.DOUBLE}) END"

    def checked(self, x: str, of_counts: bool) -> str | None:
        """The number `x`, unless it marks a gap or cannot be meant. None if there is no check."""
        sql, given, cases = self._sql, self._given, []
        if self._reading.missing_numbers:
            cases.append(f"WHEN {self._is_marked(x)} THEN NULL")
        if self._reading.unit == "%" and given.low is not None and given.high is not None:
            seen, believable = (
                f"BETWEEN {sql.double(low)} AND {sql.double(high)}"
                for low, high in ((given.low, given.high), given.believable)
            )
            cases.append(
                f"WHEN {x} NOT {seen} AND {x} / 100 {seen} AND (abs({x}) >= 1 OR {x} NOT"
                f" {believable}){BREAK}AND NOT {sql.matches(self._text, '%')}"
                f" THEN {self._refusal('held percentages in training, but has no % sign on ')}"
            )
        if of_counts:
            fault = self._refusal("is a count, whole and 0 or more, but holds ")
            cases.append(f"WHEN {x} < 0 OR {x} <> floor({x}) THEN {fault}")
        return f"CASE {BREAK.join(cases)}{BREAK}ELSE {x} END" if cases else None

    def date(self) -> str:
        """A timestamp in UTC, or NULL if it is missing. Text must be written as 2024-01-31."""
        sql, text = self._sql, self._text
        zoned = f"{_DAY}[ T]{_CLOCK}(Z|[-+][0-9]{{2}}(:?[0-9]{{2}})?)"
        cases = [
            *sql.typed_dates(self._cell),
            (self._is(f"{_DAY}([ T]{_CLOCK})?"), sql.timestamp(text)),
            (self._is(zoned), sql.in_utc(text)),
            (self._is(_CLOCK), sql.timestamp(f"'1970-01-01 ' || {text}")),
        ]
        whens = "".join(f"WHEN {test}{BREAK}THEN {value}{BREAK}" for test, value in cases)
        fault = self._refusal("needs a date type, or text such as 2024-01-31, but holds ")
        unread = f"{sql.matches(text, '[0-9]')} AND NOT {self.is_gap}"
        return f"CASE {whens}WHEN {unread}{BREAK}THEN {sql.timestamp(sql.text(fault))} END"

    def place(self, keys: Keys, settings: Settings) -> str:
        """The place of the cell's value, counting from 1; one past the last if it is skipped."""
        sql, column_format, size = self._sql, self._reading, len(keys.values)
        spelt, by_key = sql.value_places(keys, settings.case_sensitive)
        tries = [spelt] if spelt else []
        # Most gaps match no key, and are skipped like any other stranger.
        if keys.counts_gaps or {gap.lower() for gap in ("nan", "-nan", *column_format.missing)} & {
            key.lower() for key in keys.matches
        }:
            ticked = f" AND {self._text} <> ''" * ("" in keys.matches)
            tries.append(
                f"CASE WHEN {self.is_gap}{ticked} THEN {size + (not keys.counts_gaps)} END"
            )
        if column_format.kind == "number":
            fraction = "" if column_format.decimal == "," else "([.]([0-9]*[1-9]|0+))?"
            odd = f"{self._is('([^A-Za-z]*|USD.*|EUR.*|GBP.*|CHF.*)[0-9].*')} AND NOT {self.is_gap}"
            plain = self._is(f"-?(0|[1-9][0-9]*){fraction}")
            fault = self._refusal("held numbers in training. Cast it to a number, as it holds ")
            tries.append(
                f"CASE WHEN NOT {self._is_typed} AND NOT {plain}{BREAK}AND {odd} THEN {fault} END"
            )
        tries.append(by_key)
        if column_format.kind == "boolean" and settings.case_sensitive:
            truths = keys.matches.keys() & {"true", "false"}
            tries += (
                f"CASE WHEN lower({self._text}) = '{truth}' THEN {keys.matches[truth] + 1} END"
                for truth in sorted(truths)
            )
        if keys.all_words:
            fault = sql.error(f"{keys.numbers_for_words} It holds ", self._cell)
            tries.append(f"CASE WHEN {self._is_typed} AND NOT {self.is_gap}{BREAK}THEN {fault} END")
        return f"coalesce({f',{BREAK}'.join(tries)}, {size + 1})"
