"""Compile a model to one plain SELECT.

`select` lays out the calculation, `terms` gives each shape of term its part, `reading` reads a
cell, and a `Dialect` spells the few things that engines write differently.
"""

from importlib import import_module

from nbsql.compiler.dialect import Dialect
from nbsql.compiler.select import write_select
from nbsql.errors import NbsqlError, listed
from nbsql.model.derived import DerivedTables

DIALECTS = {"duckdb": "DuckDB", "postgres": "Postgres", "spark": "Spark"}


def compile_model(tables: DerivedTables, source: str, dialect: str = "duckdb") -> str:
    """A SELECT of the table `source`'s columns, `predicted`, and `p_<class>` for each class."""
    if dialect not in DIALECTS:
        raise NbsqlError(f"There is no dialect '{dialect}'. Choose from {listed(list(DIALECTS))}.")
    if not source:
        raise NbsqlError("Name the table or view that the compiled SELECT is to read.")
    engine: type[Dialect] = getattr(import_module(f"{__name__}.{dialect}"), DIALECTS[dialect])
    sql = engine()
    return write_select(tables, sql.table(source), sql)
