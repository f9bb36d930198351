"""The macros of `sql/`, as statements in an order that DuckDB can load."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from nbsql.engine.resources import SQL

# These folders run in any DuckDB client.
PLAIN = ("cells", "model", "kinds", "train", "inspect", "metrics")
# These call the Python UDFs.
SCORING = ("score", "tune")
# Enough to say what a cell means.
CELLS = ("cells",)

_STATEMENT = re.compile(r"^(?:--.*\n)*CREATE OR REPLACE TEMP MACRO (\w+)(?s:.*?);$", re.MULTILINE)
_CALL = re.compile(r"\b_?nb_\w+(?=\()")
_COMMENT = re.compile(r"^\s*--.*", re.MULTILINE)
_STRING = re.compile(r"'[^']*'")


@dataclass(frozen=True)
class Macro:
    folder: str
    statement: str
    """With the comment above it. It ends at the first semicolon that ends a line."""

    @cached_property
    def callees(self) -> list[str]:
        """The functions that it calls. A message may show a public one, so skip those."""
        code = _COMMENT.sub("", self.statement)
        unquoted = calls(_STRING.sub("", code))
        return [name for name in calls(code) if name.startswith("_") or name in unquoted]


def calls(sql: str) -> tuple[str, ...]:
    """The names of nbsql's functions that the text holds before a bracket."""
    return tuple(dict.fromkeys(_CALL.findall(sql)))


@cache
def catalogue() -> dict[str, Macro]:
    """Every macro, by name. A scalar and a table macro of one name are one entry."""
    macros: dict[str, Macro] = {}
    for folder in sorted(SQL.iterdir(), key=str):
        for file in sorted(folder.iterdir(), key=str) if folder.name in PLAIN + SCORING else ():
            for found in _STATEMENT.finditer(file.read_text(encoding="utf-8")):
                namesake = f"{macros[found[1]].statement}\n\n" if found[1] in macros else ""
                macros[found[1]] = Macro(folder.name, namesake + found[0])
    return macros


@cache
def needed(names: tuple[str, ...]) -> tuple[str, ...]:
    """The named macros and all that they call, each after those that it calls."""
    macros, seen = catalogue(), set()
    ordered: list[str] = []

    def visit(name: str) -> None:
        if name in macros and name not in seen:
            seen.add(name)
            for callee in macros[name].callees:
                visit(callee)
            ordered.append(name)

    for name in names:
        visit(name)
    return tuple(ordered)


def statements(names: Iterable[str], *, stored: bool = False) -> str:
    """The statements that create these macros: TEMP ones, unless `stored`."""
    text = "".join(f"{catalogue()[name].statement}\n\n" for name in names)
    return text.replace(" TEMP MACRO ", " MACRO ") if stored else text


@cache
def script(folders: tuple[str, ...] = PLAIN, *, stored: bool = False) -> str:
    """A check of DuckDB's version, and the statements for every macro of these folders."""
    check = SQL.joinpath("model", "version.sql").read_text(encoding="utf-8")
    own = dict.fromkeys(name for name, macro in catalogue().items() if macro.folder in folders)
    return f"{check}\n" + statements((n for n in needed(tuple(own)) if n in own), stored=stored)
