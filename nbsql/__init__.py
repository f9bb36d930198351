"""Naive Bayes inside DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nbsql.connection import connect, register
    from nbsql.errors import NbsqlError, UnseenValueWarning
    from nbsql.evaluation.validation import cross_validate
    from nbsql.files import ReadOptions
    from nbsql.model import Model, load
    from nbsql.training import train

__version__ = "0.1.0"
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
    "Model": "model",
    "NbsqlError": "errors",
    "ReadOptions": "files",
    "UnseenValueWarning": "errors",
    "connect": "connection",
    "cross_validate": "evaluation.validation",
    "load": "model",
    "register": "connection",
    "train": "training",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `nbsql --help` need not wait for DuckDB, Arrow and NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'nbsql' has no attribute {name!r}")
    return getattr(import_module(f"nbsql.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
