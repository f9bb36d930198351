"""nbsql inside dbt and JupySQL."""

from importlib import import_module
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    # Imported on first use, since each needs its own extra.
    if name not in ("dbt", "jupysql"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
