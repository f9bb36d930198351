"""Asking the same queries about several small tables at once.

Planning a query costs more than running it on a model, so ten folds take about as long as one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nbsql.engine.arrays import to_arrow
from nbsql.engine.private import Connection

Row = Any
"""A tuple, as long as the query makes it."""


class Stack:
    """Tables of a private cursor that each have a layer for every table of `given`.

    A query is written for one layer, and names the stacked tables as it would any others. The order
    of its rows is not kept.
    """

    def __init__(self, con: Connection, given: Sequence[pa.Table]) -> None:
        self.size, self._con, self.names = len(given), con, ["given"]
        self._rows: dict[str, list[list[Row]]] = {}
        self._arrays: dict[str, dict[str, NDArray[Any]]] = {}
        table = pa.concat_tables(given)
        if self.size > 1:
            layers = np.arange(self.size).repeat([len(each) for each in given])
            table = table.append_column("_nb_layer", to_arrow(layers)).combine_chunks()
        con.register("given", table)

    def store(self, name: str, query: str) -> None:
        """Make a stacked table."""
        self._con.execute(f"CREATE TEMP TABLE {name} AS {self._for_each(query)}").complete()
        self.names.append(name)

    def rows(self, query: str, layer: int) -> list[Row]:
        if self.size == 1:
            return self._con.execute(query).fetchall()
        if query not in self._rows:
            self._rows[query] = [[] for _ in range(self.size)]
            for row in self._con.execute(self._for_each(query)).fetchall():
                self._rows[query][row[0]].append(row[1:])
        return self._rows[query][layer]

    def arrays(self, query: str, layer: int) -> dict[str, NDArray[Any]]:
        """The columns of a query that gives numbers."""
        if self.size == 1:
            return self._fetch(query)
        if query not in self._arrays:
            self._arrays[query] = self._fetch(self._for_each(query))
        own = np.flatnonzero(self._arrays[query]["_nb_layer"] == layer)
        return {name: cells[own] for name, cells in self._arrays[query].items()}

    def _fetch(self, query: str) -> dict[str, Any]:
        return self._con.execute(query).fetchnumpy()

    def _for_each(self, query: str) -> str:
        """A lateral join, in which a CTE of its own layer hides each stacked table."""
        if self.size == 1:
            return query
        layers = ", ".join(
            f"{name} AS NOT MATERIALIZED (SELECT * EXCLUDE (_nb_layer) FROM temp.main.{name} t"
            " WHERE t._nb_layer = _nb_stack._nb_layer)"
            for name in self.names
        )
        return f"FROM range({self.size}) _nb_stack(_nb_layer), (WITH {layers} {query})"
