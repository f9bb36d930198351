"""Reading cells as training read them: the rules of `sql/cells`, in any dialect.

Only the usual spellings are restated. Any other stops the query with its column's name, so that no
cell is scored differently than by the UDFs. A rule is one CASE for all the columns that it reads,
and a clause that applies to only some of them tests the column's name.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from nbsql.compiler.dialect import Cell, Dialect, Rule, case
from nbsql.model.derived import LARGEST_NUMBER, DerivedTables, Input
from nbsql.model.formats import GAPS, SPACES, ColumnFormat
from nbsql.model.terms import Curve, Edges, Keys, Lookup, Words

# A condition and its result. A column to which it does not apply has None in its place.
Clause = tuple[str, str] | None
# For each of a model's columns that the source is known to have: its name there, and DuckDB type.
Source = Mapping[str, tuple[str, str]]

_CURRENCY_CODES = {"$": "USD", "€": "EUR", "£": "GBP"}
_THIN_SPACE = "[ \u00a0\u202f\u2009]"
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = "[0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?"
_OFFSET = "(Z|[-+][0-9]{2}(:?[0-9]{2})?)"
_INTEGER_TYPE = re.compile("U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER")
# A column of whole numbers with more values than this is looked up by its text.
_MOST_CASES = 64


@dataclass(frozen=True)
class Column:
    """A column of the source that the model reads."""

    name: str
    """As the source spells it."""
    type: str | None
    """Its DuckDB type, if that is known."""
    given: Input

    @property
    def format(self) -> ColumnFormat:
        return self.given.format

    @property
    def is_integer(self) -> bool:
        return bool(_INTEGER_TYPE.fullmatch(self.type or ""))

    @property
    def is_numeric(self) -> bool:
        """Whether its type is known to hold numbers."""
        return self.is_integer or (self.type or "").startswith(("FLOAT", "DOUBLE", "DECIMAL"))


class CellReader:
    """Adds the steps that read a source's cells, for the terms that have any power.

    Rules that a known type makes needless are left out. With `defer`, typed numbers are not
    checked: the conditions under which they would be refused are gathered in `doubts`.
    """

    def __init__(
        self, tables: DerivedTables, sql: Dialect, source: Source, defer: bool = False
    ) -> None:
        self.sql, self.defer = sql, defer
        self.doubts: list[str] = []
        self.terms = [term for term in tables.terms if term.power]
        self._case_sensitive = tables.settings.case_sensitive
        self.columns: dict[str, Column] = {}
        """By the model's name for each."""
        for given in tables.inputs:
            name, kind = source.get(given.name, (given.name, None))
            self.columns[given.name] = Column(name, kind, given)
        self._by_name = {column.name: column for column in self.columns.values()}

        # The UDF refuses a bad cell even where its term has no power.
        terms = tables.terms if defer else self.terms
        axes = [axis for term in terms if isinstance(term, Lookup) for axis in term.axes]
        self._keys = {axis.column: axis for axis in axes if isinstance(axis, Keys)}
        self._binned = {axis.column for axis in axes if isinstance(axis, Edges)}
        self._counts = {t.name for t in terms if isinstance(t, Curve) and t.family.of_counts}
        used = {name for term in terms for name in term.columns}
        inputs = [self.columns[given.name] for given in tables.inputs if given.name in used]

        self.numbers = self._read_numbers([c for c in inputs if c.given.read_as == "number"])
        self.dates = self._read_dates([c for c in inputs if c.given.read_as == "date"])
        self.codes = self._read_categories([self.columns[name] for name in self._keys])
        self.words = self._read_words([term for term in self.terms if isinstance(term, Words)])

    def unseen_value(self, name: str) -> str:
        """Return a category's text if training never saw it, and otherwise NULL."""
        column, skipped = self.columns[name], len(self._keys[name].values) + 1
        cell = self.sql.cell(column.name)
        unseen = f"{self.codes[name]} = {skipped} AND NOT {self._is_gap(column, cell)}"
        return f"CASE WHEN {unseen} THEN {cell.text} END"

    def _apply(self, rule: Rule) -> dict[str, str]:
        """Return SQL for the rule's result in each of its columns, by the model's name for it."""
        results = self.sql.apply(rule) if rule.columns else []
        features = (self._by_name[name].given.name for name in rule.columns)
        return dict(zip(features, results, strict=True))

    def _named(self, names: Sequence[str]) -> list[Column]:
        return [self._by_name[name] for name in names]

    def _is_numeric(self, column: Column, cell: Cell) -> str:
        known = str(column.is_numeric).lower()
        return known if column.type else self.sql.has_type(cell, "number")

    def _is_gap(self, column: Column, cell: Cell) -> str:
        sql, tests = self.sql, [_is_marker(self.sql, column.format, cell)]
        if column.format.missing_numbers:
            plain = _is(sql, cell, "-?[0-9]+([.]0+)?") if column.format.decimal != "," else "false"
            typed = self._is_numeric(column, cell)
            parses = f"{typed} OR {plain}" if column.format.kind == "number" else typed
            x = f"CASE WHEN {parses} THEN CAST({cell.text} AS {sql.DOUBLE}) END"
            tests.append(f"coalesce({self._is_marked(column, x)}, false)")
        return f"({' OR '.join(tests)})" if len(tests) > 1 else tests[0]

    def _is_marked(self, column: Column, x: str) -> str:
        return f"{x} IN ({', '.join(map(self.sql.double, column.format.missing_numbers))})"

    def _read_numbers(self, columns: Sequence[Column]) -> dict[str, str]:
        """Return SQL for each column's number, which is NULL if it is missing."""
        sql, found = self.sql, {}
        floats, others = [], []
        for column in columns:
            value = sql.identifier(column.name)
            # A FLOAT falls in the bin of the decimal that prints it, so it is read as text.
            if not column.is_numeric or (column.type == "FLOAT" and self._is_binned(column)):
                others.append(column)
            elif column.type not in ("FLOAT", "DOUBLE"):
                found[column.given.name] = value
            elif self.defer:
                found[column.given.name] = value
                self.doubts.append(f"abs({value}) >= {LARGEST_NUMBER}")
            else:
                floats.append(column.name)

        def shortcut(value: str) -> str:
            x = f"TRY_CAST({value} AS DOUBLE)"
            tests = [f"abs({x}) < {LARGEST_NUMBER}"]
            if any(column.format.decimal == "," for column in others):
                tests.append(sql.has_type(Cell(type=f"typeof({value})"), "number"))
            if any(map(self._is_binned, others)):
                tests.append(f"typeof({value}) <> 'FLOAT'")
            return f"WHEN {_all(*tests)}\n  THEN {x}"

        found |= self._apply(Rule("finite", floats, self._float))
        found |= self._apply(Rule("number", _names(others), self._number, shortcut=shortcut))
        return {c.given.name: self._checked(c, found[c.given.name]) for c in columns}

    def _is_binned(self, column: Column) -> bool:
        return column.given.name in self._binned

    def _float(self, names: Sequence[str], cell: Cell) -> str:
        refusal = self.sql.error(_fault(self.sql, cell, "is numeric, but holds", cell.value))
        usable = f"WHEN abs({cell.value}) < {LARGEST_NUMBER}\n  THEN {cell.value}"
        return case([usable, f"WHEN NOT isnan({cell.value})\n  THEN {refusal}"])

    def _number(self, names: Sequence[str], cell: Cell) -> str:
        sql, x = self.sql, f"CAST({cell.text} AS {self.sql.DOUBLE})"

        def clauses(column: Column) -> list[Clause]:
            numeric = self._is_numeric(column, cell)
            is_single = "false" if column.type else sql.has_type(cell, "float")
            parses = _all(numeric if column.format.decimal == "," else "true")
            return [
                (_is_marker(sql, column.format, cell), "NULL"),
                (_all(is_single, sql.is_number(cell.text)), f"CAST({cell.text} AS REAL)")
                if not self._is_binned(column)
                else None,
                (_all(parses, sql.is_number(cell.text)), x),
                None if column.is_numeric else _amount(sql, column.format, cell),
            ]

        refusal = sql.error(_fault(sql, cell, "is numeric, but holds", cell.text))
        return _merged(sql, cell, {c.name: clauses(c) for c in self._named(names)}, refusal)

    def _checked(self, column: Column, x: str) -> str:
        """Return the number `x`, or NULL if it marks a gap. One that cannot be meant is refused."""
        sql, given = self.sql, column.given
        value, faults = sql.identifier(column.name), {}
        if column.format.unit == "%" and given.low is not None and given.high is not None:
            seen, believable = (
                f"BETWEEN {sql.double(low)} AND {sql.double(high)}"
                for low, high in ((given.low, given.high), given.believable)
            )
            faults["held percentages in training, but has no % sign on"] = _all(
                f"{x} NOT {seen} AND {x} / 100e0 {seen}",
                f"(abs({x}) >= 1 OR {x} NOT {believable})",
                "true" if column.is_numeric else f"NOT {sql.matches(sql.text(value), '%')}",
            )
        if given.name in self._counts:
            faults["is a count, whole and 0 or more, but holds"] = f"{x} < 0 OR {x} <> floor({x})"
        clauses = []
        if column.format.missing_numbers:
            clauses.append(f"WHEN {self._is_marked(column, x)} THEN NULL")
        for problem, test in faults.items():
            if self.defer:
                self.doubts.append(f"({test})")
            else:
                message = sql.string(f"Column '{given.name}' {problem} ")
                clauses.append(f"WHEN {test} THEN {sql.error(f'{message} || {sql.text(value)}')}")
        return sql.add("numbers", "checked", given.name, case(clauses, x)) if clauses else x

    def _read_dates(self, columns: Sequence[Column]) -> dict[str, str]:
        """Return SQL for each column's timestamp in UTC, which is NULL if it is missing."""
        sql, found, others = self.sql, {}, []
        for column in columns:
            value, zoned = sql.identifier(column.name), column.format.zoned
            if column.type == "DATE" or (column.type == "TIMESTAMP" and not zoned):
                found[column.given.name] = sql.timestamp(value)
            elif column.type == "TIMESTAMP WITH TIME ZONE" and zoned is not False:
                found[column.given.name] = sql.in_utc(value)
            else:
                others.append(column)
        types = "'DATE'" if any(c.format.zoned for c in others) else "'DATE', 'TIMESTAMP'"

        def shortcut(value: str) -> str:
            return f"WHEN typeof({value}) IN ({types}) THEN {sql.timestamp(value)}"

        def write(names: Sequence[str], cell: Cell) -> str:
            return read_date(sql, {c.name: c.format for c in self._named(names)}, cell)

        return found | self._apply(Rule("moment", _names(others), write, shortcut=shortcut))

    def _read_categories(self, columns: Sequence[Column]) -> dict[str, str]:
        """Return SQL for each column's code, which is one past the last if the cell is skipped."""
        sql, found, others = self.sql, {}, []
        for column in columns:
            if code := self._typed_code(column):
                found[column.given.name] = sql.add("codes", "code", column.given.name, code)
            else:
                others.append(column)
        # Most cells are spelt as in training, and finding those first saves working out their keys.
        # That lists each value twice, so it is left out unless the types are known.
        lazy = all(c.type and not any(self._key_refusals(c, Cell())) for c in others)
        keys = self._apply(Rule("key", _names(others), self._key, lazy=lazy))
        for column in others:
            index = self._keys[column.given.name]
            # Under a decimal comma, the text 1.125 is not the value that is spelt so.
            as_spelt = lazy and column.format.decimal != "," and not self._hides_gap(column)
            found[index.column] = sql.code(
                index, _codes(index), keys[index.column], column.name if as_spelt else None
            )
        return found

    def _typed_code(self, column: Column) -> str | None:
        """Return the code of a boolean or a whole number, for which no rule is needed."""
        index = self._keys[column.given.name]
        codes, skipped = _codes(index), len(index.values) + 1
        known: dict[str, int]
        if column.type == "BOOLEAN":
            known = {key: codes[key] for key in ("true", "false") if key in codes}
        elif column.is_integer and not index.all_words and len(codes) <= _MOST_CASES:
            known = {k: code for k, code in codes.items() if re.fullmatch("0|-?[1-9][0-9]*", k)}
            markers = (int(x) for x in column.format.missing_numbers if x.is_integer())
            known |= dict.fromkeys(map(str, markers), codes.get("?", skipped))
        else:
            return None
        value = self.sql.identifier(column.name)
        clauses = [f"WHEN {value} = {key} THEN {code}" for key, code in known.items()]
        clauses += [f"WHEN {value} IS NULL THEN {codes['']}"] if "" in codes else []
        return case(clauses, str(skipped))

    def _hides_gap(self, column: Column) -> bool:
        """Return whether a marker of a gap would be taken for one of the column's values."""
        markers = {marker.lower() for marker in (*GAPS, *column.format.missing)}
        return not markers.isdisjoint(map(str.lower, self._keys[column.given.name].matches))

    def _key(self, names: Sequence[str], cell: Cell) -> str:
        """Return `_nb_key`, except that a gap stays as it is wherever it would match nothing."""
        sql, columns = self.sql, self._named(names)
        indexes = [self._keys[column.given.name] for column in columns]

        def clauses(column: Column, index: Keys) -> list[Clause]:
            truth = f"lower({cell.text})"
            return [
                *self._key_refusals(column, cell),
                (f"coalesce({cell.text}, '') = ''", "''") if "" in index.matches else None,
                (self._is_gap(column, cell), "'?'")
                if index.counts_gaps or self._hides_gap(column)
                else None,
                (f"{truth} IN ('true', 'false')", truth)
                if column.format.kind == "boolean" and self._case_sensitive
                else None,
                # The DECIMAL 1.50 is the value 1.5, though the text 1.50 is not.
                (
                    _all(
                        self._is_numeric(column, cell), _is(sql, cell, "-?[0-9]+[.][0-9]*[1-9]0+")
                    ),
                    sql.shortened(cell.text, "([1-9])0+"),
                )
                if any(re.fullmatch(r"-?\d+\.\d+", key) for key in index.matches)
                else None,
            ]

        text = cell.text
        if not all(index.all_words for index in indexes):
            text = sql.shortened(text, "^(-?[0-9]+)[.]0+")
        wanted = [key for index in indexes for key in index.matches]
        by_column = {c.name: clauses(c, i) for c, i in zip(columns, indexes, strict=True)}
        return _merged(sql, cell, by_column, sql.key(cell, text, wanted, self._case_sensitive))

    def _key_refusals(self, column: Column, cell: Cell) -> list[Clause]:
        """Return the clauses that refuse a number for a word, and an amount that is not plain."""
        sql, numeric = self.sql, self._is_numeric(column, cell)
        present = f"NOT {self._is_gap(column, cell)}"
        for_word = for_number = None
        if self._keys[column.given.name].all_words and numeric != "false":
            not_nan = present if column.format.missing_numbers else f"{cell.text} NOT ILIKE '%nan'"
            fault = _fault(sql, cell, "holds numbers, but the model knows words:", cell.text)
            for_word = _all(numeric, not_nan), sql.text_error(fault)
        if column.format.kind == "number" and numeric != "true":
            fraction = "" if column.format.decimal == "," else "([.]([0-9]*[1-9]|0+))?"
            is_plain = _is(sql, cell, f"-?(0|[1-9][0-9]*){fraction}")
            is_amount = _is(sql, cell, "([^A-Za-z]*|USD.*|EUR.*|GBP.*|CHF.*)[0-9].*")
            is_text = "true" if column.type else f"NOT {numeric}"
            problem = "held numbers in training. Cast it to a number, as it holds"
            refusal = sql.text_error(_fault(sql, cell, problem, cell.text))
            for_number = _all(is_text, f"NOT {is_plain}", is_amount, present), refusal
        return [for_word, for_number]

    def _read_words(self, terms: Sequence[Words]) -> dict[str, str]:
        """Return SQL for the words of each column that these terms read; NULL for a gap."""
        sql, wanted = self.sql, [token for term in terms for token in term.words]

        def write(names: Sequence[str], cell: Cell) -> str:
            gaps: dict[str, list[Clause]] = {
                column.name: [(is_missing(sql, cell.text, column.format.missing), "NULL")]
                for column in self._named(names)
            }
            return _merged(sql, cell, gaps, sql.words(cell.text, wanted))

        columns = dict.fromkeys(self.columns[term.column].name for term in terms)
        return self._apply(Rule("words", list(columns), write, trims=False))


def read_date(sql: Dialect, formats: Mapping[str, ColumnFormat], cell: Cell) -> str:
    """Return a cell of any of these columns as a timestamp in UTC. Text must be in ISO's form."""
    text = cell.text

    def refusal(problem: str) -> str:
        return sql.timestamp(sql.text(sql.error(_fault(sql, cell, problem, text))))

    def clauses(column_format: ColumnFormat) -> list[Clause]:
        in_utc, local = sql.in_utc(text), sql.timestamp(text)
        clock = sql.timestamp(f"'1970-01-01 ' || {text}")
        if column_format.zoned:
            local = clock = refusal("had times with a zone in training, but has none in")
        elif column_format.zoned is False:
            in_utc = refusal("had times with no zone in training, but has one in")
        # Spark gives a zone even to times that had none, which is harmless where that is UTC.
        is_utc = f"date_trunc('second', {sql.timestamp(text)}) = {sql.in_utc(text)}"
        zoned = _all(sql.has_type(cell, "zoned"), f"{text} IS NOT NULL")
        return [
            (_is(sql, cell, _DAY), sql.timestamp(text)),
            (_all(zoned, is_utc), local) if column_format.zoned is False else None,
            (zoned, in_utc),
            (_is(sql, cell, f"{_DAY}[ T]{_CLOCK}"), local),
            (_is(sql, cell, f"{_DAY}[ T]{_CLOCK}{_OFFSET}"), in_utc),
            (_is(sql, cell, _CLOCK), clock),
            (
                f"{sql.matches(text, '[0-9]')} AND NOT {_is_marker(sql, column_format, cell)}",
                refusal("needs a date type, or text such as 2024-01-31, but holds"),
            ),
        ]

    return _merged(sql, cell, {name: clauses(each) for name, each in formats.items()})


def is_missing(sql: Dialect, text: str, markers: Iterable[str] = ()) -> str:
    """Return whether a text that still has its outer spaces is NULL, a gap or a marker."""
    gaps = "|".join(map(re.escape, dict.fromkeys([*GAPS, *markers])))
    return f"coalesce({sql.matches(text, f'^[{SPACES}]*({gaps})?[{SPACES}]*{sql.END}')}, true)"


def _is_marker(sql: Dialect, column_format: ColumnFormat, cell: Cell) -> str:
    markers = dict.fromkeys(["", *GAPS, *column_format.missing])
    return f"coalesce({cell.text}, '') IN ({', '.join(map(sql.string, markers))})"


def _amount(sql: Dialect, column_format: ColumnFormat, cell: Cell) -> Clause:
    """Return the clause for a number that is written with training's decimal mark and unit."""
    unit, mark = column_format.unit, column_format.decimal or "."
    if not (unit or column_format.decimal):
        return None
    pattern = "[0-9]{1,30}"
    if column_format.decimal:
        pattern += f"|[1-9][0-9]{{0,2}}([{',.'.replace(mark, '')}'’{_THIN_SPACE[1:]}[0-9]{{3}})+"
    pattern = f"({pattern})([{mark}][0-9]+)?"
    if unit and (unit == "%" or unit.islower()):
        pattern += f"({_THIN_SPACE}?{re.escape(unit)}{'s?' * (len(unit) > 1)})?"
    elif unit and not (unit in "$£" and mark == ","):
        currency = f"({re.escape(unit)}|{_CURRENCY_CODES.get(unit, unit)})"
        pattern = f"({currency}{_THIN_SPACE}?)?{pattern}|-?{pattern}{_THIN_SPACE}?{currency}"
    digits = sql.without(cell.text, f"[^-0-9{mark}]")
    if mark == ",":
        digits = f"replace({digits}, ',', '.')"
    if unit == "%":
        digits += f" || CASE WHEN {sql.matches(cell.text, '%')} THEN 'e-2' ELSE '' END"
    return _is(sql, cell, f"-?{pattern}"), f"CAST({digits} AS {sql.DOUBLE})"


def _codes(index: Keys) -> dict[str, int]:
    """Return the code of each key. `?` is a gap, and the empty key a blank."""
    codes = {key: position + 1 for key, position in index.matches.items()}
    return dict.fromkeys(("", "?"), len(index.values)) | codes if index.counts_gaps else codes


def _merged(
    sql: Dialect, cell: Cell, clauses: Mapping[str, Sequence[Clause]], otherwise: str | None = None
) -> str:
    """Return one CASE from each column's list of clauses, with each distinct clause once."""
    whens = []
    for variants in zip(*clauses.values(), strict=True):
        users = defaultdict(list)
        for name, clause in zip(clauses, variants, strict=True):
            if clause and clause[0] != "false":
                users[clause].append(name)
        for (test, result), names in users.items():
            rest = [name for name in clauses if name not in names]
            among = ("NOT IN", rest) if len(rest) < len(names) else ("IN", names)
            applies = f"{cell.name} {among[0]} ({', '.join(map(sql.string, among[1]))})"
            whens.append(f"WHEN {_all(applies if rest else 'true', test)} THEN {result}")
    return case(whens, otherwise)


def _fault(sql: Dialect, cell: Cell, problem: str, value: str) -> str:
    opening, problem = sql.string("Column '"), sql.string(f"' {problem} ")
    return f"{opening} || {cell.name} || {problem} || {value}"


def _is(sql: Dialect, cell: Cell, pattern: str) -> str:
    return sql.matches(cell.text, f"^({pattern}){sql.END}")


def _all(*tests: str) -> str:
    """Return the tests joined by AND, without those that are known to hold."""
    return "false" if "false" in tests else " AND ".join(t for t in tests if t != "true") or "true"


def _names(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]
