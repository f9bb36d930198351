"""Views, tables and files that last as long as a job, and copying a query to a file."""

import glob
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import duckdb
import pyarrow as pa

from nbsql.engine.private import Connection
from nbsql.engine.quoting import identifier, literal
from nbsql.errors import FileError

# DuckDB's threads share an Arrow table by its batches.
_CELLS_A_BATCH = 2**21


class Scratch(ExitStack):
    """Makes TEMP views, TEMP tables and files, and removes them on exit."""

    def __init__(self, con: Connection) -> None:
        super().__init__()
        self.con = con
        self._folder: Path | None = None

    def path(self) -> Path:
        if self._folder is None:
            self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="nbsql-")))
        return self._folder / uuid4().hex

    def view(self, query: str) -> str:
        name = self._name("VIEW")
        self.con.execute(f"CREATE TEMP VIEW {name} AS {query}").complete()
        return name

    def table(self, query: str) -> str:
        name = self._name("TABLE")
        self.con.execute(f"CREATE TEMP TABLE {name} AS {query}").complete()
        return name

    def register(self, data: object) -> str:
        """Make a view of an Arrow table or a relation."""
        if isinstance(data, pa.Table) and len(data) * data.num_columns > _CELLS_A_BATCH:
            data = pa.Table.from_batches(data.to_batches(_CELLS_A_BATCH // data.num_columns))
        name = self._name("VIEW")
        self.con.register(name, data)
        return name

    def spool(self, query: str) -> str:
        """Run a query into a temporary Parquet file, and return the SQL that reads it."""
        return scan("read_parquet", self.parquet(query))

    def parquet(self, query: str) -> Path:
        """Run a query once into a temporary Parquet file."""
        path = self.path()
        quickly = "COMPRESSION lz4, DICTIONARY_SIZE_LIMIT 1000, WRITE_BLOOM_FILTER false"
        copy_in_order(self.con, query, path, f"FORMAT parquet, {quickly}")
        return path

    def _name(self, kind: str) -> str:
        name = f"nbsql_{uuid4().hex}"
        self.callback(self._drop, kind, name)
        return name

    def _drop(self, kind: str, name: str) -> None:
        # A closed connection or an aborted transaction loses what is TEMP anyway.
        with suppress(duckdb.Error):
            self.con.unregister(name)
            self.con.execute(f"DROP {kind} IF EXISTS temp.main.{name}").complete()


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


def copy_in_order(con: Connection, query: str, path: Path, options: str) -> None:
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


@contextmanager
def bounded_memory(con: Connection) -> Iterator[None]:
    """Limit the rows that wait in memory for their turn, unless the caller has set a limit."""
    asked = """SELECT current_transaction_id(), current_setting('operator_memory_limit') IS NULL
        AND NOT current_setting('lock_configuration')"""
    [(first, is_free)], [(second, _)] = (con.sql(asked).fetchall() for _ in range(2))
    with ExitStack() as stack:
        # Inside a transaction, an error would make the RESET fail too.
        if is_free and first != second:
            con.execute("SET operator_memory_limit = '1GB'").complete()
            stack.callback(lambda: con.execute("RESET operator_memory_limit").complete())
        yield


@contextmanager
def plain_strings(con: Connection) -> Iterator[None]:
    """Turn off Arrow's string views for the block, since few of Arrow's functions take them."""
    [(is_on,)] = con.sql("SELECT current_setting('produce_arrow_string_view')").fetchall()
    if is_on:
        con.execute("SET produce_arrow_string_view = false").complete()
    try:
        yield
    finally:
        if is_on:
            with suppress(duckdb.TransactionException):  # A failed transaction takes no SET.
                con.execute("SET produce_arrow_string_view = true").complete()
