"""Read a file: unpack it, tell its format by its first bytes, decode it, and parse it."""

import gzip
import re
import shutil
import sys
import zlib
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import duckdb

from nbsql.cells.source import ReadOptions, Source
from nbsql.engine.names import name_key
from nbsql.engine.scratch import Scratch, scan
from nbsql.errors import FileError, listed
from nbsql.files import limits
from nbsql.files.delimited import read_delimited
from nbsql.files.guard import user_path
from nbsql.files.header import Wanted

SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".data", ".arff", ".parquet", ".jsonl", ".ndjson", ".json"),
    *(".xlsx", ".xlsm", ".xls", ".ods", ".gz"),
)
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_JSON = re.compile(rb'\s*\[?\s*\{\s*"')
_JSON_TYPE = re.compile(r"(?s)BIGINT|DOUBLE|BOOLEAN|.*[\])]")
_ARFF = re.compile(rb"(?i)(?:\s++|%[^\r\n]*+)*+@relation\s")
_UNREAD = {
    **dict.fromkeys(
        (b"\x28\xb5\x2f\xfd", b"BZh91AY", b"\xfd7zXZ", b"\x1f\x8b"), "compressed. Unpack it first"
    ),
    b"%PDF": "a PDF document. Save the table as CSV or xlsx",
    b"SQLite format 3": "a SQLite database. Export the table as CSV",
}


def read_file(scratch: Scratch, name: str, options: ReadOptions, wanted: Wanted) -> Source:
    """Read the file of that name, or standard input for `-`."""
    label = "Standard input" if name == "-" else name
    try:
        path = _unpacked(scratch, label, _on_disk(scratch, name))
        return _read(scratch, label, path, options, wanted)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise FileError(f"Cannot read {label}: {cause}.") from error
    except UnicodeError as error:
        raise FileError(
            f"{label} is not text in {getattr(error, 'encoding', 'that encoding')} throughout. "
            "Save it as UTF-8 CSV or as xlsx, or name its encoding with --encoding."
        ) from error
    except duckdb.InvalidInputException as error:
        cause = str(error).partition("\n")[0].removeprefix("Invalid Input Error: ")
        # DuckDB names the file that it read, which may be a temporary copy.
        cause = re.sub(r' in file ".*?",', "", cause).strip()
        raise FileError(f"Cannot read {label}: {cause}") from error


def _on_disk(scratch: Scratch, name: str) -> Path:
    """The file, or a copy if it is a pipe or has a name that DuckDB cannot open."""
    path = user_path(name)
    spelling = path.absolute().as_posix()
    if name != "-" and path.is_file() and spelling.isprintable() and "\\" not in spelling:
        return path
    if name != "-" and (path.is_char_device() or path.is_block_device()):
        raise FileError(f"Cannot read {name}: it is a device. Name a file, or - for a pipe.")
    with (
        nullcontext(sys.stdin.buffer) if name == "-" else path.open("rb") as file,
        (copy := scratch.path()).open("wb") as out,
    ):
        shutil.copyfileobj(file, out)
    return copy


def _unpacked(scratch: Scratch, label: str, path: Path) -> Path:
    """The file itself, or what is in it if it is gzip."""
    with path.open("rb") as file:
        if file.read(2) != b"\x1f\x8b":
            return path
    with gzip.open(path) as file, (copy := scratch.path()).open("wb") as out:
        while out.write(file.read(1 << 20)):
            limits.check_unpacked(label, out.tell(), path.stat().st_size, limits.TEXT_BYTES)
    return copy


def _read(scratch: Scratch, label: str, path: Path, options: ReadOptions, wanted: Wanted) -> Source:
    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from nbsql.files.spreadsheet import read_spreadsheet

        return read_spreadsheet(scratch, label, path, options, wanted)
    if start.startswith(b"PAR1\x15") or (start and path.suffix.lower() == ".parquet"):
        return from_query(scratch, label, f"FROM {scan('read_parquet', path)}")
    if start[8:12] == b"DUCK" and b"\0" in start:
        raise FileError(f"{label} is a DuckDB database. Pass it as --db, and name a table.")
    for magic, advice in _UNREAD.items():
        if start.startswith(magic):
            raise FileError(f"{label} is {advice}.")
    return _read_text(scratch, label, path, options, wanted)


def _read_text(
    scratch: Scratch, label: str, path: Path, options: ReadOptions, wanted: Wanted
) -> Source:
    if (encoding := options.encoding or _encoding(path)) is None:
        raise FileError(f"{label} is not a table in text. Save it as CSV, or pass --encoding.")
    is_utf8 = encoding in ("ascii", "utf-8")
    text = path if is_utf8 else _as_utf8(scratch, path, encoding)
    with text.open("rb") as file:
        opening = file.read(1 << 20)
    if _JSON.match(opening):
        source = _read_json(scratch, label, text)
    elif _ARFF.match(opening):
        from nbsql.files.arff import read_arff

        source = read_arff(scratch, label, text)
    else:
        source = read_delimited(scratch, label, text, options, wanted)
    notes = source.notes
    if encoding == "cp1252" and options.encoding is None:
        absent = set(wanted) - set(map(name_key, source.headers))
        if not "".join(absent).isascii() and not "".join(source.headers).isascii():
            raise FileError(
                f"{label} has no column {listed(sorted(absent))}. Read as Windows-1252, its columns"
                f" are {listed(source.headers)}. If those look garbled, pass --encoding, such as"
                " gbk, shift_jis or cp1251."
            )
        notes += ("Read the text as Windows-1252. If letters look wrong, pass --encoding.",)
    return replace(source, notes=notes, needs_bom=not is_utf8)


def _encoding(path: Path) -> str | None:
    """The encoding of a text file, or None if it is not one."""
    import chardet

    size = min(path.stat().st_size + 1, limits.ENCODING_BYTES)
    with path.open("rb") as file:
        text = file.read(size)
    found = chardet.detect(text, max_bytes=size, include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"]


def _as_utf8(scratch: Scratch, path: Path, encoding: str) -> Path:
    """A copy in UTF-8, which is all that DuckDB reads offline."""
    with (
        path.open(encoding=encoding, newline="") as text,
        (copy := scratch.path()).open("w", encoding="utf-8", newline="") as out,
    ):
        shutil.copyfileobj(text, out)
    return copy


def from_query(scratch: Scratch, label: str, query: str) -> Source:
    """A source whose columns have names and types already."""
    view = scratch.view(query)
    return Source(label, view, tuple(scratch.con.sql(f"FROM {view}").columns))


def _read_json(scratch: Scratch, label: str, path: Path) -> Source:
    """The types are inferred from all the lines. Strings stay strings, and so do mixed fields."""
    read = partial(scan, "read_json", path, records="true", maximum_object_size=limits.ROW_BYTES)
    detect = read(sample_size=-1, map_inference_threshold=-1, field_appearance_threshold=0)
    found = scratch.con.sql(f"DESCRIBE FROM {detect}").fetchall()
    limits.check_width(label, len(found))
    if all(kind.startswith("STRUCT") for _, kind, *_ in found):
        raise FileError(
            f"{label} has only nested objects, where a row of cells should be. Save one object a"
            " row, as pandas does with to_json(orient='records')."
        )
    columns = {name: kind if _JSON_TYPE.fullmatch(kind) else "VARCHAR" for name, kind, *_ in found}
    return from_query(scratch, label, f"FROM {scratch.spool(f'FROM {read(columns)}')}")
