"""Write a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nbsql.errors import FileError


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path with `~` expanded. Path.expanduser would raise on a name such as `~$book.xlsx`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, and rename it over `path` if the block succeeds.

    A link is followed, and a file that is replaced passes on its permissions.
    """
    target = user_path(path).resolve()
    if not target.parent.is_dir():
        raise FileError(
            f"Cannot write {path}: there is no folder {target.parent}. Create it first."
        )
    if target.exists() and not target.is_file():
        raise FileError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if target.exists() and not os.access(target, os.W_OK):
        raise FileError(f"Cannot write {path}: it is read-only. Name another file.")
    try:
        # A private folder hides the draft and takes a writer's own scratch files away with it.
        with tempfile.TemporaryDirectory(prefix=".nbsql-", dir=target.parent) as folder:
            draft = Path(folder, "draft" + Path(path).suffix)
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error


def refuse_overwrite(output: str | os.PathLike[str] | None, *inputs: object) -> None:
    """Raise if `output` is one of the input files, under any name. Other inputs are passed over."""
    if output is None or not (target := user_path(output)).exists():
        return
    for given in inputs:
        if isinstance(given, str | os.PathLike):
            source = user_path(given)
            if source.exists() and source.samefile(target):
                raise FileError(f"{output} is also an input. Name another file for the output.")
