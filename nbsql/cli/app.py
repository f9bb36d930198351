"""The `nbsql` program and its commands."""

from typing import Annotated

import typer

from nbsql.cli.commands import (
    compile,
    demo,
    evaluate,
    explain,
    export,
    given,
    macros,
    predict,
    show,
    sql,
    train,
    update,
)
from nbsql.cli.groups import with_groups
from nbsql.version import __version__

# Plain help: Rich's takes twice as long to appear, and cuts names short on a narrow terminal.
app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for command in (
    demo.demo,
    train.train,
    given.given,
    predict.predict,
    show.show,
    explain.explain,
    evaluate.evaluate,
    update.update,
    export.export,
    compile.compile,
    sql.sql,
    macros.macros,
):
    app.command()(with_groups(command))


@app.callback(invoke_without_command=True)
def nbsql(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Naive Bayes inside DuckDB. Start with: nbsql demo"""
    if version or context.invoked_subcommand is None:
        print(f"nbsql {__version__}" if version else context.get_help())
        raise typer.Exit
