"""Which files and tables an input reads, through any views and macros."""

import glob
import os
import re
from contextlib import suppress
from pathlib import Path

import duckdb

from nbsql.files.replacing import user_path

_NAME = re.compile(r"""'((?:[^']|'')*)'|"((?:[^"]|"")*)"|([\w.]+)""")
_DEFINITIONS = """(SELECT list([lower(name), sql]) FROM (
  SELECT view_name AS name, sql FROM duckdb_views() WHERE NOT internal UNION ALL
  SELECT function_name, macro_definition FROM duckdb_functions() WHERE NOT internal UNION ALL
  SELECT 'getvariable', '''' || value || '''' FROM duckdb_variables()))"""


def is_read_by(given: object, file: Path) -> bool:
    """Whether a path, `-` or a relation reads this file, under any name."""
    paths: list[str | Path] = []
    if isinstance(given, str | os.PathLike):
        paths.append("/dev/stdin" if given == "-" else user_path(given))
    elif isinstance(given, duckdb.DuckDBPyRelation):
        for name in names_behind(given):
            with suppress(ValueError):  # Not every string can be a path.
                paths += glob.glob(str(user_path(name)), recursive=True)  # noqa: PTH207
    return any(os.path.exists(path) and file.samefile(path) for path in paths)  # noqa: PTH110


def names_behind(relation: duckdb.DuckDBPyRelation) -> set[str]:
    """Every name and string in a relation's SQL, and in that of whatever those name."""
    # Asked through the relation, which may belong to a connection that we were not given.
    [(_, defined)] = relation.limit(0).aggregate(f"count(*), {_DEFINITIONS}").fetchall()
    names: set[str] = set()
    unread = [relation.sql_query()]
    while unread:
        found = {
            text.replace("''", "'") or quoted.replace('""', '"') or bare
            for text, quoted, bare in _NAME.findall(unread.pop())
        }
        found = (found | {name.rpartition(".")[2] for name in found}) - names
        names |= found
        keys = set(map(str.lower, found))
        unread += [sql for name, sql in defined or () if sql and name in keys]
    return names
