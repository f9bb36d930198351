"""Lines for the user. Whatever a file or a model holds is shown as text, and does nothing."""

import io
import os
import re
import shlex
import sys
from typing import TextIO

# Control characters, and the marks that reorder or break a line.
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_ASCII = str.maketrans({"×": "x", "…": "...", "█": "#", "│": "|", "→": "->"})

# What neither cmd nor PowerShell reads a meaning into.
_BARE_ON_WINDOWS = re.compile(r"[\w./\\:=-]+")


def write_utf8() -> None:
    """Make redirected output UTF-8, where Windows would use a code page that lacks most scripts."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and "PYTHONIOENCODING" not in os.environ:
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors=stream.errors)


def quoted(*words: object) -> str:
    """The words of a command as they are typed in this system's shell."""
    if sys.platform != "win32":
        return shlex.join(map(str, words))
    escaped = (str(word).replace('"', '\\"') for word in words)
    return " ".join(word if _BARE_ON_WINDOWS.fullmatch(word) else f'"{word}"' for word in escaped)


def visible(text: object, stream: TextIO | None = None, *, lines: bool = False) -> str:
    """The text with escapes for its control characters, and for what the stream cannot encode.

    `lines` keeps its line breaks.
    """
    encoding = (stream or sys.stdout).encoding or "utf-8"
    shown = _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))
    if not lines:
        shown = shown.replace("\n", "\\n")
    if not encoding.lower().startswith("utf"):
        shown = shown.translate(_ASCII)
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def verbatim(text: str) -> None:
    """Print text that a program may read: exactly and in UTF-8, unless a terminal shows it."""
    text = text.removesuffix("\n")
    if sys.stdout.isatty():
        print(visible(text, lines=True))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(f"{text}\n".encode(errors="surrogateescape"))


def note(message: str) -> None:
    """One line on standard error, so that it never mixes with rows in a pipe."""
    print(visible(re.sub(r"\s*\n\s*", " ", message), sys.stderr), file=sys.stderr)


def warn(message: str) -> None:
    note(f"Warning: {message}")


def error(message: str) -> None:
    note(f"Error: {message.replace('the option partial', '--partial')}")
