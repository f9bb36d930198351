"""Naive Bayes inside DuckDB."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from nbsql.version import __version__ as __version__

if TYPE_CHECKING:
    from nbsql.api.estimator import NaiveBayesClassifier as NaiveBayesClassifier
    from nbsql.api.model import Model, cross_validate, given, load
    from nbsql.api.reading import read
    from nbsql.api.training import train
    from nbsql.cells.source import ReadOptions
    from nbsql.database.connection import connect, register
    from nbsql.errors import NbsqlError, UnseenValueWarning

# The estimator is left out, since it needs scikit-learn and `import *` must not.
__all__ = [
    "Model",
    "NbsqlError",
    "ReadOptions",
    "UnseenValueWarning",
    "connect",
    "cross_validate",
    "given",
    "load",
    "read",
    "register",
    "train",
]

_HOMES = {
    "Model": "api.model",
    "NaiveBayesClassifier": "api.estimator",
    "NbsqlError": "errors",
    "ReadOptions": "cells.source",
    "UnseenValueWarning": "errors",
    "connect": "database.connection",
    "cross_validate": "api.model",
    "given": "api.model",
    "load": "api.model",
    "read": "api.reading",
    "register": "database.connection",
    "train": "api.training",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `nbsql --help` need not wait for DuckDB, Arrow and NumPy.
    if name in _HOMES:
        globals()[name] = found = getattr(import_module(f"nbsql.{_HOMES[name]}"), name)
        return found
    if name.isalpha() and find_spec(f"nbsql.{name}"):
        return import_module(f"nbsql.{name}")
    raise AttributeError(f"module 'nbsql' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(_HOMES)
