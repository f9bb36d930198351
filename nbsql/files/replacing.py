"""Write a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from nbsql.errors import FileError

FilePath = str | os.PathLike[str]


class ChangedMeanwhile(FileError):
    """Another program wrote the file while its replacement was being made."""


def user_path(path: FilePath) -> Path:
    """A path with `~` expanded. Path.expanduser would raise on a name such as `~$book.xlsx`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path, and rename it over `path` if the block succeeds.

    A link is followed, and a file that is replaced passes on its permissions. Writers reach this
    through `guard.guarded`, which knows what may be replaced.
    """
    target = user_path(path).resolve()
    # A folder of its own hides the draft, and takes a writer's scratch files away with it.
    folder = target.with_name(f".nbsql-{uuid4().hex}")
    try:
        before = _version(target)
        folder.mkdir()
        # Not mkdir(0o700), which on Windows gives the draft an owner-only ACL that it would keep.
        with suppress(OSError):  # Not every file system has permissions.
            folder.chmod(folder.stat().st_mode & ~0o077)
        draft = folder / f"draft{Path(path).suffix}"
        yield draft
        with _turn_to_rename(path, target):
            if _version(target) != before:
                raise ChangedMeanwhile(
                    f"Another program changed {path} meanwhile, so nothing was saved. Try again."
                )
            if before:
                shutil.copymode(target, draft)
            draft.replace(target)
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
def _turn_to_rename(path: FilePath, target: Path) -> Iterator[None]:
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
