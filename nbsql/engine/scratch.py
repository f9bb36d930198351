"""The TEMP views and temporary files behind an open table, and copying a query to a file."""

import glob
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import duckdb

from nbsql.engine.quoting import identifier, literal
from nbsql.errors import FileError


class Scratch(ExitStack):
    """Makes views and files, and removes them on exit."""

    def __init__(self, con: duckdb.DuckDBPyConnection) -> None:
        super().__init__()
        self.con = con
        self._folder: Path | None = None

    def path(self) -> Path:
        if self._folder is None:
            self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="nbsql-")))
        return self._folder / uuid4().hex

    def view(self, query: str) -> str:
        name = self._name()
        self.con.execute(f"CREATE TEMP VIEW {name} AS {query}").complete()
        return name

    def register(self, data: object) -> str:
        """Make a view of an Arrow table or a relation."""
        name = self._name()
        self.con.register(name, data)
        return name

    def spool(self, query: str) -> str:
        """The call that reads `parquet(query)`."""
        return scan("read_parquet", self.parquet(query))

    def parquet(self, query: str) -> Path:
        """Run a query once into a temporary Parquet file."""
        path = self.path()
        quickly = "COMPRESSION lz4, DICTIONARY_SIZE_LIMIT 1000, WRITE_BLOOM_FILTER false"
        copy_in_order(self.con, query, path, f"FORMAT parquet, {quickly}")
        return path

    def _name(self) -> str:
        name = f"nbsql_{uuid4().hex}"
        self.callback(self._drop, name)
        return name

    def _drop(self, name: str) -> None:
        # A closed connection or an aborted transaction loses its TEMP views anyway.
        with suppress(duckdb.Error):
            self.con.unregister(name)
            self.con.execute(f"DROP VIEW IF EXISTS temp.main.{name}").complete()


def scan(
    reader: str, path: Path, columns: Mapping[str, str] | None = None, **options: object
) -> str:
    """A call of a DuckDB reader on exactly one file, whatever its name and folder look like."""
    settings = "".join(f", {name} = {literal(value)}" for name, value in options.items())
    if columns:
        fields = ", ".join(f"{identifier(name)}: {literal(kind)}" for name, kind in columns.items())
        settings += f", columns = {{{fields}}}"
    pattern = glob.escape(str(path.absolute()))
    return f"{reader}({literal(pattern)}, hive_partitioning = false{settings})"


def copy_in_order(con: duckdb.DuckDBPyConnection, query: str, path: Path, options: str) -> None:
    """Stream a query's rows to a file with these `COPY` options, in order and bounded memory."""
    try:
        with bounded_memory(con):
            copy = f"COPY ({query}) TO {literal(path)} ({options}, PRESERVE_ORDER true)"
            con.execute(copy).complete()
    except duckdb.IOException as error:
        # The system's reason follows the file's name, in a message that may be wrapped in JSON.
        if failure := re.search(rf'{re.escape(path.name)}\\?": ([^"\\\r\n]+)', str(error)):
            raise FileError(f"Cannot write {path}: {failure[1].rstrip('.')}.") from error
        raise


def bounded_memory(con: duckdb.DuckDBPyConnection) -> AbstractContextManager[None]:
    """Limit the rows that wait in memory for their turn, unless the caller has set a limit."""
    return _setting(con, "operator_memory_limit", "1GB", instead_of=None)


def plain_strings(con: duckdb.DuckDBPyConnection) -> AbstractContextManager[None]:
    """Have results hold plain Arrow strings. Few of Arrow's functions take string views."""
    return _setting(con, "produce_arrow_string_view", False, instead_of=True)


@contextmanager
def _setting(
    con: duckdb.DuckDBPyConnection, name: str, value: object, instead_of: object
) -> Iterator[None]:
    """Change a setting for the block, if it has the value `instead_of` and can be put back."""
    asked = f"""SELECT current_transaction_id() WHERE NOT current_setting('lock_configuration')
        AND current_setting('{name}') IS NOT DISTINCT FROM {literal(instead_of)}"""
    # Inside a transaction, an error would make the second SET fail too.
    if not (first := con.sql(asked).fetchall()) or first == con.sql(asked).fetchall():
        yield
        return
    con.execute(f"SET {name} = {literal(value)}").complete()
    try:
        yield
    finally:
        restore = f"RESET {name}" if instead_of is None else f"SET {name} = {literal(instead_of)}"
        con.execute(restore).complete()
