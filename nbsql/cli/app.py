"""The `nbsql` program: its commands, and how a run ends in a status and at most one line."""

import functools
import gc
import inspect
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Annotated, Any

import typer

from nbsql.cli import terminal
from nbsql.cli.stopping import ENDINGS, Stopped, stoppable
from nbsql.errors import NbsqlError, UnseenValueWarning
from nbsql.version import __version__

# Each command, and its file in `commands`. The help lists them in this order.
COMMANDS = {
    "demo": "showing",
    "train": "training",
    "given": "training",
    "predict": "scoring",
    "show": "showing",
    "explain": "scoring",
    "evaluate": "quality",
    "check": "quality",
    "update": "training",
    "export": "showing",
    "compile": "sql",
    "sql": "sql",
    "macros": "sql",
}


def nbsql(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Naive Bayes inside DuckDB. Start with: nbsql demo"""
    if version or context.invoked_subcommand is None:
        print(f"nbsql {__version__}" if version else context.get_help())
        raise typer.Exit


def application(wanted: str | None = None) -> typer.Typer:
    """The program. Setting a command up takes a moment, so a `wanted` one stands alone."""
    # Plain help: Rich's takes twice as long to appear, and cuts names short on a narrow terminal.
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(invoke_without_command=True)(nbsql)
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module = import_module(f"nbsql.cli.commands.{COMMANDS[name]}")
        app.command()(with_groups(getattr(module, name)))
    return app


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter as its fields, and hand the command the dataclass."""
    declared = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in declared if is_dataclass(p.annotation)}

    @functools.wraps(command)
    def grouped(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for p in declared
        for parameter in (
            inspect.signature(p.annotation).parameters.values() if p.name in groups else [p]
        )
    ]
    grouped.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    grouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return grouped


_OWN_FAULT = 70
_CLOSED_PIPE = 128 + 13


def run() -> int:
    """The process's one command."""
    # Most of a short command is importing, in which the collector finds nothing to collect.
    gc.set_threshold(100_000)
    # Our arrays are too small for BLAS to gain from threads, and starting them takes a while.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    terminal.write_utf8()
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        with stoppable(*ENDINGS), _plain_warnings():
            _invoke(sys.argv[1:] if arguments is None else arguments)
    except Stopped as stop:
        return 128 + stop.number
    except typer.Exit as ending:
        return ending.exit_code
    except BrokenPipeError:
        _discard_output()
        return _CLOSED_PIPE
    except typer.TyperException as error:
        terminal.error(error.format_message())
        return 2
    except NbsqlError as error:
        terminal.error(str(error))
        return 1
    except OSError as error:
        terminal.error(f"{error.filename or 'Cannot write the output'}: {error.strerror or error}.")
        _discard_output()
        return 1
    except MemoryError:
        terminal.error("There is not enough memory for this job.")
        return 1
    except UnicodeEncodeError as error:
        terminal.error(f"'{error.object[:200]}' is not valid text. Check the shell's encoding.")
        return 1
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        terminal.error(f"{type(error).__name__}: {error} (python -X dev -m nbsql shows where)")
        return _OWN_FAULT
    return 0


def _invoke(arguments: Sequence[str]) -> None:
    # Not `app()`, which reports errors and closed pipes in its own way.
    program = typer.main.get_command(application(*arguments[:1]))
    try:
        with program.make_context("nbsql", list(arguments)) as context:
            program.invoke(context)
    except typer.Exit:
        sys.stdout.flush()
        raise
    sys.stdout.flush()


@contextmanager
def _plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("default", UnseenValueWarning)
        warnings.showwarning = lambda message, *_: terminal.warn(str(message))
        yield


def _discard_output() -> None:
    """Python flushes standard output as it exits, which would fail a second time."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
