"""Running SQL statements, from a script or a prompt."""

import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

import duckdb

from nbsql.cli import terminal
from nbsql.cli.outputs import Access
from nbsql.cli.progress import working
from nbsql.cli.stopping import Stopped, stoppable
from nbsql.cli.views import layout
from nbsql.cli.views.rows import first_rows, print_result
from nbsql.engine.private import Connection
from nbsql.engine.scratch import Scratch, bounded_memory
from nbsql.errors import NbsqlError, plain_errors
from nbsql.files.guard import RESULT, check_target
from nbsql.files.writing import print_file, write_table

Kind = duckdb.StatementType

_ONLY_READ = {Kind.SELECT, Kind.SET, Kind.VARIABLE_SET, Kind.EXPLAIN}
# What DuckDB answers when a statement has no rows of its own.
_RECEIPTS = (["Count"], ["Success"])
_GOODBYES = ("exit", "quit", ".exit", ".quit", "\\q")


def access_for(statements: Sequence[duckdb.Statement] | None) -> Access:
    """Only a script that creates something may create the database. None stands for a prompt."""
    if statements is None:
        return "write"
    kinds = {statement.type for statement in statements}
    if kinds <= _ONLY_READ:
        return "read"
    return "create" if Kind.CREATE in kinds else "write"


def check_output(path: str | None, statements: Sequence[duckdb.Statement] | None) -> None:
    """Refuse an output that cannot be written, before any statement has run."""
    if path is not None and not (statements and statements[-1].type == Kind.SELECT):
        raise NbsqlError("-o writes the rows of the last statement, so end the SQL with a query.")
    check_target(path, RESULT)


def run(
    con: Connection, statements: Sequence[duckdb.Statement], limit: int, output: str | None = None
) -> None:
    """Run the statements in order, and print each result, or write the last one to `output`."""
    for statement in statements:
        if output is not None and statement is statements[-1]:
            with working("Running"):
                write_table(con, _bare(statement.query), output, product=RESULT)
            terminal.note(f"Wrote {output}")
        elif statement.type == Kind.EXPLAIN:
            terminal.verbatim(
                "\n".join(plan for _, plan in con.sql(_bare(statement.query)).fetchall())
            )
        elif sys.stdout.isatty():
            with working("Running"):
                result = _result(con, statement)
                rows = None if result is None else first_rows(result, limit + 1)
            if rows:
                print_result(rows, limit)
                layout.say()
        else:
            with working("Running", prints=True):
                if (result := _result(con, statement)) is not None:
                    _print_csv(con, result)


def _result(con: Connection, statement: duckdb.Statement) -> duckdb.DuckDBPyRelation | None:
    result = con.sql(_bare(statement.query))
    return None if statement.type != Kind.SELECT and result.columns in _RECEIPTS else result


def _print_csv(con: Connection, result: duckdb.DuckDBPyRelation) -> None:
    # Through a file, so that a query that fails half way prints no rows.
    with Scratch(con) as scratch, bounded_memory(con):
        result.write_csv(str(path := scratch.path()))
        print_file(path)


def prompt(con: Connection, limit: int) -> None:
    """Read and run statements until the end of input. An error or Ctrl-C drops one of them."""
    with suppress(ImportError):
        import readline  # noqa: F401  Gives `input` its history and editing keys.

    terminal.note("DuckDB with the nbsql functions. End a statement with ; and leave with exit.")
    while True:
        try:
            with stoppable(signal.SIGINT), plain_errors():
                run(con, con.extract_statements(_typed_statement()), limit)
        except EOFError:
            terminal.note("")
            return
        except Stopped:
            terminal.note("")
        except NbsqlError as error:
            terminal.error(str(error))


def _typed_statement() -> str:
    text = _line("nbsql> ")
    if text.strip(" ;").lower() in _GOODBYES:
        raise EOFError
    while not _is_complete(text):
        text += "\n" + _line("  ...> ")
    return text


def _line(asking: str) -> str:
    if sys.stdout.isatty():
        return input(asking)
    print(asking, end="", file=sys.stderr, flush=True)
    return input()


def _is_complete(text: str) -> bool:
    """Whether it ends in a semicolon that is in no string or comment, or has nothing to run."""
    if not _token_starts(text):
        return "/*" not in text or "*/" in text
    return _bare(text) != text


def _bare(text: str) -> str:
    """The text up to its closing semicolon. A comment after that breaks DuckDB's relations."""
    encoded = text.encode()
    for start in reversed(_token_starts(text)):
        if not encoded.startswith(b";", start):
            break
        encoded = encoded[:start]
    return encoded.decode()


def _token_starts(text: str) -> list[int]:
    return [start for start, kind in duckdb.tokenize(text) if kind.name != "comment"]
