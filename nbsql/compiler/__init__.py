"""Compile a model to one plain SELECT.

`select` writes the calculation, `reading` writes the rules for reading cells, and a `Dialect` has
what each engine writes in its own way.
"""

from nbsql.compiler.dialect import Dialect
from nbsql.compiler.duckdb import DuckDB
from nbsql.compiler.postgres import Postgres
from nbsql.compiler.reading import CellReader, Source
from nbsql.compiler.select import answer_columns
from nbsql.compiler.spark import Spark
from nbsql.errors import NbsqlError, listed
from nbsql.model.derived import DerivedTables

DIALECTS: dict[str, type[Dialect]] = {"duckdb": DuckDB, "postgres": Postgres, "spark": Spark}
_LABELS = ("VARCHAR", "ENUM(", "BOOLEAN")


def compile_model(
    tables: DerivedTables,
    source: str,
    dialect: str = "duckdb",
    known: Source | None = None,
) -> str:
    """Return a SELECT of the table `source`'s columns, `predicted` and each `p_<class>`.

    What is `known` of a DuckDB table makes the query shorter. Types of numbers and dates differ
    between engines, so the other dialects take from it only which categories are not numbers.
    """
    if dialect not in DIALECTS:
        raise NbsqlError(f"There is no dialect '{dialect}'. Choose from {listed(list(DIALECTS))}.")
    if not source:
        raise NbsqlError("Name the table or view that the compiled SELECT is to read.")
    sql, known = DIALECTS[dialect](), known or {}
    if dialect != "duckdb":
        labels = (each.name for each in tables.inputs if each.read_as == "label")
        types = {name: known[name][1] for name in labels if name in known}
        known = {name: (name, kind) for name, kind in types.items() if kind.startswith(_LABELS)}
    reader = CellReader(tables, sql, known)
    return sql.layout(sql.query(sql.table(source), answer_columns(tables, reader)))
