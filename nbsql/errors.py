"""What nbsql raises and warns with."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

_FAILED_WRITE = re.compile(r'Async write failed.*?"exception_message":("(?:[^"\\]|\\.)*")')


class NbsqlError(Exception):
    """Bad input. The message names the cause and is fit to show a user."""


class FileError(NbsqlError):
    """A file that cannot be read or written as asked."""


class UnseenValueWarning(UserWarning):
    """Values that training never saw were skipped."""


def listed(names: Sequence[str]) -> str:
    """Names for a message: 'a', 'b', 'c'. A long list ends in a count."""
    shown = ", ".join(f"'{name}'" for name in names[:100])
    return shown + (f" and {len(names) - 100} more" if len(names) > 100 else "")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Raise DuckDB's errors as NbsqlError, without the statement's echo, a traceback or JSON."""
    import duckdb

    try:
        yield
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except duckdb.Error as error:
        message = re.split(r"\n+(?:LINE \d+:|At:\n)", str(error))[0]
        message = message.rpartition("NbsqlError: ")[2].removeprefix("Invalid Input Error: ")
        if failed_write := _FAILED_WRITE.search(message):
            message = json.loads(failed_write[1])
        raise NbsqlError(message.strip()) from error
