"""The guard before every write: an output takes the place only of an earlier one of its sort.

Whatever cannot be shown to be nbsql's own is the user's, and stays.
"""

import csv
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

import duckdb

from nbsql.engine.quoting import identifier, literal, name_parts, table_name
from nbsql.errors import FileError, NbsqlError
from nbsql.files.lineage import is_read_by, names_behind
from nbsql.files.replacing import FilePath, replacing, user_path
from nbsql.model.stored import is_model

_MARK = "docProps/nbsql.xml"
_ADDED = re.compile(r"(?s)p_.*|reason_\d+|reasons|confidence|posteriors")


@dataclass(frozen=True)
class Product:
    """Something that nbsql writes."""

    name: str
    suffixes: tuple[str, ...]
    has_columns: Callable[[Sequence[str]], bool]
    """Whether a file or table with these columns is one. An xlsx file is known by its mark."""


def _ends_in_predictions(columns: Sequence[str]) -> bool:
    added = list(dropwhile(lambda name: name != "predicted", columns))[1:]
    return len(added) > 1 and all(map(_ADDED.fullmatch, added))


MODEL = Product("a model", (".parquet",), is_model)
WORKBOOK = Product("a workbook", (".xlsx",), lambda names: False)
PREDICTIONS = Product(
    "a table of predictions", (".csv", ".tsv", ".parquet", ".xlsx"), _ends_in_predictions
)


@contextmanager
def guarded(path: FilePath, product: Product, *inputs: object) -> Iterator[Path]:
    """`check_target`, then yield a draft that takes the place of `path` if the block succeeds."""
    check_target(path, product, *inputs)
    with replacing(path) as draft:
        yield draft
        if draft.suffix.lower() == ".xlsx":
            with zipfile.ZipFile(draft, "a") as book:
                book.writestr(zipfile.ZipInfo(_MARK), _mark(book, product))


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
    if any(is_read_by(given, target) for given in inputs):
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
    what = f"it exists and is not {product.name}"
    if suffix == ".xlsx":
        what = f"nbsql did not write it as {product.name}, or it has been saved since"
    return f"{what}. Name another file, or delete it"


def _is_own(path: Path, suffix: str, product: Product) -> bool:
    if suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            mark = _mark(book, product)
            return _MARK in book.namelist() and book.open(_MARK).read(len(mark)) == mark
    if suffix == ".parquet":
        from pyarrow.parquet import read_schema

        return product.has_columns(read_schema(path).names)
    with path.open(encoding="utf-8-sig", newline="") as file:
        start = file.read(1 << 20).splitlines(keepends=True)
    headers = (next(csv.reader(start, delimiter=delimiter), []) for delimiter in ",;\t")
    return any(map(product.has_columns, headers))


def _mark(book: zipfile.ZipFile, product: Product) -> bytes:
    """What a workbook holds, as a checksum. A sheet, row or note that is added changes it."""
    parts = sorted((part.filename, part.CRC) for part in book.infolist() if part.filename != _MARK)
    return f'<written as="{product.name}" crc="{zlib.crc32(repr(parts).encode())}"/>'.encode()


def check_table(
    con: duckdb.DuckDBPyConnection, name: str, product: Product, *inputs: duckdb.DuckDBPyRelation
) -> str:
    """`check_target` for a table. Returns the name to create it under, quoted and in full."""
    parts = name_parts(name)
    [(database, schema, in_database)] = con.sql(
        "SELECT current_database(), current_schema(), EXISTS (FROM duckdb_databases()"
        f" WHERE lower(database_name) = lower({literal(parts[0])}))"
    ).fetchall()
    # In full, since a TEMP table or a file of the same name would answer for it.
    above = {1: [database, schema], 2: [] if in_database else [database]}.get(len(parts), [])
    target = ".".join([*map(identifier, above), table_name(name)])
    try:
        columns = [column for column, *_ in con.sql(f"DESCRIBE {target}").fetchall()]
    except duckdb.CatalogException:
        return target
    if any(parts[-1].lower() in map(str.lower, names_behind(given)) for given in inputs):
        raise NbsqlError(f"Table '{name}' is also an input. Choose another name for the output.")
    if not product.has_columns(columns):
        raise NbsqlError(f"Table '{name}' exists and is not {product.name}. Choose another name.")
    return target
