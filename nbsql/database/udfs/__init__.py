"""The Python functions that the macros of `sql/score` and `sql/tune` call, each as a `Udf`."""

from collections.abc import Callable
from dataclasses import dataclass

import duckdb
import pyarrow as pa
from duckdb.func import FunctionNullHandling, PythonUDFType

from nbsql.engine.private import Connection


@dataclass(frozen=True)
class Udf:
    name: str
    function: Callable[..., pa.Array]
    parameters: list[str] | None
    """None takes any types, as a row needs."""
    returns: str
    once: bool = False
    """Call it once a row, where DuckDB would copy the call into a filter on its result."""

    def create(self, con: Connection) -> None:
        con.create_function(
            self.name,
            self.function,
            [duckdb.sqltype(name) for name in self.parameters] if self.parameters else None,
            self.returns,
            type=PythonUDFType.ARROW,
            null_handling=FunctionNullHandling.SPECIAL,
            side_effects=self.once,
        )
