"""Text files as UTF-8, which is all that DuckDB reads offline."""

import shutil
from pathlib import Path

from nbsql.engine.scratch import Scratch

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_BLOCK = 1 << 20


def find_encoding(path: Path) -> str:
    """The encoding of a file, judged where it first departs from ASCII."""
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            if not block.isascii() or b"\0" in block:
                import chardet

                sample = block + file.readline(_BLOCK)
                found = chardet.detect(
                    sample, max_bytes=len(sample), include_encodings=_ENCODINGS, compat_names=False
                )
                return found["encoding"] or "utf-8"
    return "utf-8"


def as_utf8(scratch: Scratch, path: Path, encoding: str) -> Path:
    """The file itself, or a copy of it in UTF-8."""
    if encoding == "utf-8":
        return path
    copy = scratch.path()
    with (
        path.open(encoding=encoding, newline="") as text,
        copy.open("w", encoding="utf-8", newline="") as out,
    ):
        shutil.copyfileobj(text, out)
    return copy
