"""Weka's ARFF, whose attributes declare each column's type."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

from nbsql.cells.source import Source
from nbsql.engine.scratch import Scratch
from nbsql.errors import FileError
from nbsql.files import limits
from nbsql.files.delimited import grid_of, lines_of

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|[^\s,{}%]+""")
_LEADING_ZEROS = re.compile(r"(?:^|(?<=^-))0+(?=\d)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# The fields of Java's date patterns, as strptime writes them.
_DATE_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"},
    **{"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p"},
    **{"Z": "%z", "X": "%z", "z": "%Z"},
}

Lines = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    values: dict[str, None] | None = None
    """A nominal attribute's values in order, and none for a string. None for any other type."""
    date_format: str | None = None

    def cell(self, token: str) -> str:
        """A value as text that can be read as this type only. ValueError if it is not one."""
        if token == "?":
            return "" if self.values else token
        text = _unquoted(token)
        if self.values and text not in self.values:
            raise ValueError(f"{token} is not declared. Add it to its @attribute")
        if self.date_format:
            return str(datetime.strptime(text, self.date_format)).removesuffix(" 00:00:00")
        # With leading zeros, a number would be taken for a code.
        is_number = self.values is None and self.date_format is None
        return _LEADING_ZEROS.sub("", text) if is_number else text


def read_arff(scratch: Scratch, label: str, path: Path) -> Source:
    attributes = _attributes(label, lines := _lines(label, path))
    # A sparse row unpacks to at least a digit and a comma for each attribute.
    size = 2 * len(attributes) * sum(1 for _ in lines_of(label, path))
    limits.check_unpacked(label, size, path.stat().st_size, limits.TEXT_BYTES)
    grid = grid_of(scratch, _rows(label, lines, attributes), len(attributes))

    def locate(row: int, column: int) -> str:
        _attributes(label, lines := _lines(label, path))
        return f"line {next(islice(lines, row, None))[0]}"

    cells, names = grid.cells(range(len(attributes))), tuple(each.name for each in attributes)
    declared = {at: tuple(a.values) for at, a in enumerate(attributes) if a.values is not None}
    return Source(label, cells, names, locate, categories=declared, delimiter=",")


def _lines(label: str, path: Path) -> Lines:
    """Each line that is more than a comment, with its number, as tokens still in their quotes."""
    for number, line in enumerate(lines_of(label, path), 1):
        if tokens := [token for token in _TOKEN.findall(line) if token[0] != "%"]:
            yield number, tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _attributes(label: str, lines: Lines) -> list[_Attribute]:
    """Read the declarations, up to @data."""
    found: list[_Attribute] = []
    for number, (keyword, *rest) in islice(lines, 1, None):
        match keyword.lower(), list(map(_unquoted, rest)):
            case "@data", [] if found:
                return found
            case "@attribute", [name, "{", *values, "}"] if values:
                found.append(_Attribute(name, dict.fromkeys(values)))
            case "@attribute", [name, kind, *_] if kind.lower() == "string":
                found.append(_Attribute(name, {}))
            case "@attribute", [name, kind, *pattern] if kind.lower() == "date":
                found.append(_Attribute(name, date_format=_date_format(" ".join(pattern))))
            case "@attribute", [name, kind, *_] if re.match("(?i)numeric|real|integer", kind):
                found.append(_Attribute(name))
            case _:
                raise FileError(
                    f"{label}, line {number}: expected @data, or an @attribute that is numeric, "
                    "string, date or a list of values in braces."
                )
        limits.check_width(label, len(found))
    raise FileError(f"{label} has no @data line. Add one above its rows.")


def _date_format(pattern: str) -> str:
    """A Java date pattern as strptime's, or '' for ISO 8601, which needs none."""

    def field(found: re.Match[str]) -> str:
        letters, quoted = found[0], found[1]
        return quoted or _DATE_FIELDS.get(letters) or _DATE_FIELDS.get(letters[0], letters)

    return re.sub(r"'([^']+)'|([A-Za-z])\2*", field, pattern)


def _rows(label: str, lines: Lines, attributes: Sequence[_Attribute]) -> Iterator[list[str]]:
    width = len(attributes)
    # What a sparse row leaves out is 0, or an attribute's first value.
    zeros = ["" if each.date_format else next(iter(each.values or "0")) for each in attributes]
    for number, tokens in lines:
        where, cells = f"{label}, line {number}", dict(enumerate(tokens))
        if "{" in tokens[1:]:
            raise FileError(f"{where}: a row has a weight. Make it an attribute, for --weight.")
        if tokens[0] == "{":
            indexes, values = tokens[1:-1:2], tokens[2:-1:2]
            known = all(at.isdecimal() and int(at) < width for at in indexes)
            if not known or len(indexes) != len(values) or tokens[-1] != "}":
                raise FileError(f"{where}: write a sparse row as {{0 value, 3 value}}.")
            cells = dict(zip(map(int, indexes), values, strict=True))
        elif len(tokens) != width:
            raise FileError(
                f"{where}: {len(tokens)} value(s) for {width} attribute(s). Correct the line, and "
                "quote any value that holds a space or a comma."
            )
        row = zeros.copy()
        try:
            for at, token in cells.items():
                row[at] = attributes[at].cell(token)
        except ValueError as error:
            raise FileError(f"{where}: {error}.") from error
        yield row
