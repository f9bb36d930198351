"""The `nbsql` program and its commands."""

from importlib import import_module
from typing import Annotated

import typer

from nbsql.cli.groups import with_groups
from nbsql.version import __version__

# Each is a function in the file of that name in `commands`. The help lists them in this order.
COMMANDS = (
    "demo",
    "train",
    "given",
    "predict",
    "show",
    "explain",
    "evaluate",
    "check",
    "update",
    "export",
    "compile",
    "sql",
    "macros",
)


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
        app.command()(with_groups(getattr(import_module(f"nbsql.cli.commands.{name}"), name)))
    return app
