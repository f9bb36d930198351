"""Weka's ARFF. A nominal attribute is a category, in its declared order."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from nbsql.cells.source import Source
from nbsql.engine.scratch import Scratch
from nbsql.errors import FileError
from nbsql.files import limits
from nbsql.files.text.delimited import grid_of
from nbsql.files.text.dialect import lines_of

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|[^\s,{}%]+""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_TYPES = ("numeric", "real", "integer", "string", "date")

Lines = Iterator[tuple[int, list[str]]]


def read_arff(scratch: Scratch, label: str, path: Path) -> Source:
    names, nominal = _attributes(label, lines := _lines(label, path))
    # A sparse row unpacks to at least a digit and a comma for each attribute.
    size = 2 * len(names) * sum(1 for _ in lines_of(label, path))
    limits.check_unpacked(label, size, path.stat().st_size, limits.TEXT_BYTES)
    grid = grid_of(scratch, _rows(label, lines, len(names), nominal), len(names))

    def place(row: int, column: int) -> str:
        _attributes(label, lines := _lines(label, path))
        return f"line {next(islice(lines, row, None))[0]}"

    return Source(
        label, grid.cells(range(len(names))), names, place, categories=nominal, delimiter=","
    )


def _lines(label: str, path: Path) -> Lines:
    """Each line that is more than a comment, with its number, as tokens still in their quotes."""
    for number, line in enumerate(lines_of(label, path), 1):
        if tokens := [token for token in _TOKEN.findall(line) if token[0] != "%"]:
            yield number, tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _attributes(label: str, lines: Lines) -> tuple[tuple[str, ...], dict[int, tuple[str, ...]]]:
    """Read up to @data: the names, and the values of those that are nominal."""
    names: list[str] = []
    nominal: dict[int, tuple[str, ...]] = {}
    for number, (keyword, *rest) in islice(lines, 1, None):
        match keyword.lower(), rest:
            case "@data", [] if names:
                return tuple(names), nominal
            case "@attribute", [name, "{", *values, "}"] if values:
                nominal[len(names)] = tuple(map(_unquoted, values))
            case "@attribute", [name, kind, *_] if kind.lower().startswith(_TYPES):
                pass
            case _:
                raise FileError(
                    f"{label}, line {number}: expected @data, or an @attribute that is numeric, "
                    "string, date or a list of values in braces."
                )
        names.append(_unquoted(name))
        limits.check_width(label, len(names))
    raise FileError(f"{label} has no @data line. Add one above its rows.")


def _rows(
    label: str, lines: Lines, width: int, nominal: Mapping[int, tuple[str, ...]]
) -> Iterator[list[str]]:
    declared = {at: set(values) for at, values in nominal.items()}
    # What a sparse row leaves out is 0, or an attribute's first value.
    zeros = [nominal.get(at, ("0",))[0] for at in range(width)]
    for number, tokens in lines:
        where, cells = f"{label}, line {number}", dict(enumerate(tokens))
        if "{" in tokens[1:]:
            raise FileError(f"{where}: a row has a weight. Make it an attribute, for --weight.")
        if tokens[0] == "{":
            places, values = tokens[1:-1:2], tokens[2:-1:2]
            known = all(at.isdecimal() and int(at) < width for at in places)
            if not known or len(places) != len(values) or tokens[-1] != "}":
                raise FileError(f"{where}: write a sparse row as {{0 value, 3 value}}.")
            cells = dict(zip(map(int, places), values, strict=True))
        elif len(tokens) != width:
            raise FileError(
                f"{where}: {len(tokens)} value(s) for {width} attribute(s). Correct the line, and "
                "quote any value that holds a space or a comma."
            )
        row = zeros.copy()
        for at, token in cells.items():
            row[at] = "" if token == "?" and at in declared else _unquoted(token)
            if token != "?" and at in declared and row[at] not in declared[at]:
                raise FileError(f"{where}: {token} is not declared. Add it to its @attribute.")
        yield row
