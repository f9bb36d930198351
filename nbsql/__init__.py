"""Naive Bayes inside DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING

from nbsql.version import __version__ as __version__

if TYPE_CHECKING:
    from nbsql.api.evaluating import cross_validate
    from nbsql.api.model import Model, load
    from nbsql.api.training import train
    from nbsql.database.connection import connect, register
    from nbsql.errors import NbsqlError, UnseenValueWarning
    from nbsql.files import ReadOptions

__all__ = [
    "Model",
    "NbsqlError",
    "ReadOptions",
    "UnseenValueWarning",
    "connect",
    "cross_validate",
    "load",
    "register",
    "train",
]

_HOMES = {
    "Model": "api.model",
    "NbsqlError": "errors",
    "ReadOptions": "files",
    "UnseenValueWarning": "errors",
    "connect": "database.connection",
    "cross_validate": "api.evaluating",
    "load": "api.model",
    "register": "database.connection",
    "train": "api.training",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `nbsql --help` need not wait for DuckDB, Arrow and NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'nbsql' has no attribute {name!r}")
    return getattr(import_module(f"nbsql.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
