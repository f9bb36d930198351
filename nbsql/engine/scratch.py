"""The TEMP views and temporary files behind an open table."""

import glob
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from uuid import uuid4

import duckdb

from nbsql.engine.copying import copy_in_order
from nbsql.engine.quoting import identifier, literal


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
