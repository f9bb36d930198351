"""The command line: `commands` parse and call the Python interface, and `views` print.

`nbsql --help` imports every command, so a command imports DuckDB, Arrow, NumPy, Rich and whatever
needs them inside its function.
"""

from nbsql.cli.app import main, run

__all__ = ["main", "run"]
