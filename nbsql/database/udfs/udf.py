"""A Python function as DuckDB registers it."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class Udf:
    name: str
    function: Callable[..., pa.Array]
    parameters: list[str] | None
    """None takes any types, as a row needs."""
    returns: str
