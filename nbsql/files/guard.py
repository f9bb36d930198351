"""The guard before every write: an output replaces only an earlier output of the same kind.

Whatever cannot be shown to be nbsql's own is the user's, and stays.
"""

import csv
import glob
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from uuid import uuid4

import duckdb

from nbsql.engine.private import Connection
from nbsql.engine.quoting import identifier, literal, name_parts, table_name
from nbsql.errors import FileError, NbsqlError
from nbsql.model.stored import is_model

FilePath = str | os.PathLike[str]

_MARK = "docProps/nbsql.xml"
_ADDED = re.compile(r"(?s)p_.*|(?:reason|predicted|confidence)_\d+|reasons|confidence|posteriors")
_NAME = re.compile(r"""'((?:[^']|'')*)'|"((?:[^"]|"")*)"|([\w.]+)""")
_DEFINITIONS = """(SELECT list([lower(name), sql]) FROM (
  SELECT view_name AS name, sql FROM duckdb_views() WHERE NOT internal UNION ALL
  SELECT function_name, macro_definition FROM duckdb_functions() WHERE NOT internal UNION ALL
  SELECT 'getvariable', '''' || value || '''' FROM duckdb_variables()))"""


class ChangedMeanwhile(FileError):
    """Another program wrote the file while its replacement was being made."""


@dataclass(frozen=True)
class Product:
    """Something that nbsql writes."""

    name: str
    suffixes: tuple[str, ...]
    has_columns: Callable[[Sequence[str]], bool] = lambda columns: False
    """Whether a table with these columns is one. An xlsx or SQL file has a checksum instead."""


def _ends_in_predictions(columns: Sequence[str]) -> bool:
    added = list(dropwhile(lambda name: name != "predicted", columns))[1:]
    return (len(added) > 1 or added == ["confidence"]) and all(map(_ADDED.fullmatch, added))


MODEL = Product("a model", (".parquet",), is_model)
WORKBOOK = Product("a workbook", (".xlsx",))
SCRIPT = Product("a SQL script", (".sql",))
RESULT = Product("a query's result", (".csv", ".tsv", ".parquet", ".xlsx"))
PREDICTIONS = Product("a table of predictions", RESULT.suffixes, _ends_in_predictions)


def user_path(path: FilePath) -> Path:
    """A path with `~` expanded. Path.expanduser would raise on a name such as `~$book.xlsx`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def guarded(path: FilePath, product: Product, *inputs: object) -> Iterator[Path]:
    """`check_target`, then yield a draft that replaces `path` if the block succeeds."""
    check_target(path, product, *inputs)
    with replacing(path) as draft:
        yield draft
        if draft.suffix.lower() == ".xlsx":
            with zipfile.ZipFile(draft, "a") as book:
                book.writestr(zipfile.ZipInfo(_MARK), _mark(book, product))
        elif product is SCRIPT:
            draft.write_bytes(_signed(draft.read_bytes()))


def check_target(path: FilePath | None, product: Product, *inputs: object) -> None:
    """Refuse a path that `product` may not be written to. None stands for no output.

    `inputs` are the paths, `-` and relations that the job reads. Anything else is passed over.
    """
    if path is None:
        return
    if Path(path).suffix.lower() not in product.suffixes:
        endings = " or ".join(product.suffixes)
        raise FileError(f"Cannot save {product.name} as {path}. End it in {endings}.")
    try:
        problem = _obstacle(user_path(path), product, inputs)
    except (OSError, RuntimeError) as error:  # A name that is too long, or links in a loop.
        problem = getattr(error, "strerror", None) or str(error)
    if problem:
        raise FileError(f"Cannot write {path}: {problem}.")


def _obstacle(path: Path, product: Product, inputs: Sequence[object]) -> str | None:
    target = path.resolve()
    if not target.parent.is_dir():
        return f"there is no folder {target.parent}. Create it first"
    if not os.access(target.parent, os.W_OK):
        return "its folder is read-only. Name another"
    if not target.exists():
        return None
    if not target.is_file():
        return "it is a folder or a device. Name a file"
    if any(_reads(given, target) for given in inputs):
        return "it is also an input. Name another file for the output"
    if not os.access(target, os.W_OK):
        return "it is read-only. Name another file"
    # Excel and LibreOffice keep such a file beside one that they have open.
    for owner in map(target.with_name, (f"~${target.name}", f".~lock.{target.name}#")):
        if os.path.lexists(owner):
            return f"it is open in a spreadsheet, so close it first. If it is not, delete {owner}"
    suffix = path.suffix.lower()
    try:
        if target.stat().st_size == 0 or _is_own(target, suffix, product):
            return None
    except PermissionError:
        return "it cannot be opened. If it is open in Excel, close it first"
    except (OSError, ValueError, RuntimeError, csv.Error, zipfile.BadZipFile, zlib.error):
        pass
    what = "it exists" if product is RESULT else f"it exists and is not {product.name}"
    if suffix in (".xlsx", ".sql"):
        what = f"nbsql did not write it as {product.name}, or it has been saved since"
    return f"{what}. Name another file, or delete it"


def _is_own(path: Path, suffix: str, product: Product) -> bool:
    if suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            mark = _mark(book, product)
            return _MARK in book.namelist() and book.open(_MARK).read(len(mark)) == mark
    if suffix == ".sql":
        script = path.read_bytes()
        return script == _signed(script.rpartition(b"-- Written by")[0])
    if suffix == ".parquet":
        from pyarrow.parquet import read_schema

        return product.has_columns(read_schema(path).names)
    with path.open(encoding="utf-8-sig", newline="") as file:
        start = file.read(1 << 20).splitlines(keepends=True)
    headers = (next(csv.reader(start, delimiter=delimiter), []) for delimiter in ",;\t")
    return any(map(product.has_columns, headers))


def _mark(book: zipfile.ZipFile, product: Product) -> bytes:
    """A checksum of a workbook's parts, which any edit changes."""
    parts = sorted((part.filename, part.CRC) for part in book.infolist() if part.filename != _MARK)
    return f'<written as="{product.name}" crc="{zlib.crc32(repr(parts).encode())}"/>'.encode()


def _signed(script: bytes) -> bytes:
    """A script with a last line that holds its checksum."""
    return b"%b-- Written by nbsql, with checksum %08x.\n" % (script, zlib.crc32(script))


def check_table(
    con: Connection, name: str, product: Product, *inputs: duckdb.DuckDBPyRelation
) -> str:
    """`check_target` for a table. Returns the name to create it under, quoted and in full."""
    parts = name_parts(name)
    [(database, schema, in_database)] = con.sql(
        "SELECT current_database(), current_schema(), EXISTS (FROM duckdb_databases()"
        f" WHERE lower(database_name) = lower({literal(parts[0])}))"
    ).fetchall()
    # In full, since a TEMP table or a file of the same name would be found instead.
    above = {1: [database, schema], 2: [] if in_database else [database]}.get(len(parts), [])
    target = ".".join([*map(identifier, above), table_name(name)])
    try:
        columns = [column for column, *_ in con.sql(f"DESCRIBE {target}").fetchall()]
    except duckdb.CatalogException:
        return target
    if any(parts[-1].lower() in map(str.lower, _names_behind(given)) for given in inputs):
        raise NbsqlError(f"Table '{name}' is also an input. Choose another name for the output.")
    if not product.has_columns(columns):
        raise NbsqlError(f"Table '{name}' exists and is not {product.name}. Choose another name.")
    return target


def _reads(given: object, file: Path) -> bool:
    """Whether a path, `-` or a relation reads this file, under any name."""
    paths: list[str | Path | int] = []
    if isinstance(given, str | os.PathLike):
        paths.append(0 if given == "-" else user_path(given))
    elif isinstance(given, duckdb.DuckDBPyRelation):
        for name in _names_behind(given):
            with suppress(ValueError):  # Not every string can be a path.
                paths += glob.glob(str(user_path(name)), recursive=True)  # noqa: PTH207
    return any(os.path.exists(path) and os.path.samefile(file, path) for path in paths)  # noqa: PTH110, PTH121


def _names_behind(relation: duckdb.DuckDBPyRelation) -> set[str]:
    """Every name and string in a relation's SQL, and in that of whatever those name."""
    # Asked through the relation, which may belong to a connection that we were not given.
    [(_, defined)] = relation.limit(0).aggregate(f"count(*), {_DEFINITIONS}").fetchall()
    names: set[str] = set()
    pending = [relation.sql_query()]
    while pending:
        found = {
            text.replace("''", "'") or quoted.replace('""', '"') or bare
            for text, quoted, bare in _NAME.findall(pending.pop())
        }
        found = (found | {name.rpartition(".")[2] for name in found}) - names
        names |= found
        keys = set(map(str.lower, found))
        pending += [sql for name, sql in defined or () if sql and name in keys]
    return names


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path, and rename it over `path` if the block succeeds.

    A link is followed, and a file that is replaced passes on its permissions.
    """
    target = user_path(path).resolve()
    # A folder of its own hides the draft, and takes a writer's scratch files away with it.
    folder = target.with_name(f".nbsql-{uuid4().hex}")
    draft = folder / f"draft{Path(path).suffix}"
    try:
        before = _version(target)
        folder.mkdir()
        # Not mkdir(0o700), which on Windows gives the draft an owner-only ACL that it would keep.
        with suppress(OSError):  # Not every file system has permissions.
            folder.chmod(folder.stat().st_mode & ~0o077)
        yield draft
        with _locked(path, target):
            if _version(target) != before:
                raise ChangedMeanwhile(
                    f"Another program changed {path} meanwhile, so nothing was saved. Try again."
                )
            if before:
                shutil.copymode(target, draft)
            draft.replace(target)
    except FileError as error:
        error.args = (str(error).replace(str(draft), str(path)),)
        raise
    except PermissionError as error:
        raise FileError(
            f"Cannot write {path}: {error.strerror}. If it is open in Excel, close it first."
        ) from error
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _version(path: Path) -> tuple[int, int, int] | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


@contextmanager
def _locked(path: FilePath, target: Path) -> Iterator[None]:
    """Let one writer at a time compare and rename. Making a folder is atomic on every system."""
    lock = target.with_name(f".nbsql-{target.name[-200:]}.lock")
    try:
        lock.mkdir()
    except FileExistsError:
        raise FileError(
            f"Another program is writing {path}. Try again, or if none is, delete {lock}."
        ) from None
    try:
        yield
    finally:
        lock.rmdir()
