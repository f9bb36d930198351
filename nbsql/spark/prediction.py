"""Recognising a Spark DataFrame, and scoring one where it lies."""

import sys
from typing import TYPE_CHECKING, TypeGuard

from nbsql.core.derived import DerivedTables
from nbsql.errors import NbsqlError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def is_spark(data: object, *local_options: object) -> TypeGuard["DataFrame"]:
    """Whether `data` is a Spark DataFrame, which takes none of the options for local data."""
    module = sys.modules.get("pyspark.sql")
    found = module is not None and isinstance(data, module.DataFrame)
    if found and any(local_options):
        raise NbsqlError("A Spark DataFrame is taken as it is. Leave out con, read and tune.")
    return found


def predict_in_spark(tables: DerivedTables, frame: "DataFrame", partial: bool) -> "DataFrame":
    """The frame plus `predicted` and `p_<class>`, by the steps of the compiled SELECT."""
    from nbsql.compiler.select import calculation
    from nbsql.compiler.spark import Spark
    from nbsql.database.prediction import refuse_clashes
    from nbsql.scoring.scorer import find_columns

    sql = Spark()
    stages, answers = calculation(tables, sql)
    refuse_clashes(tables, frame.columns)
    found = find_columns(tables, frame.columns, partial)
    absent = [term.name for term in tables.terms if term.name not in found]
    blanks = {sql.identifier(name): "CAST(NULL AS STRING)" for name in absent}
    for columns in (blanks, *(stage.columns for stage in stages)):
        frame = frame.selectExpr("*", *(f"{cell} AS {name}" for name, cell in columns.items()))
    working = (name for stage in stages for name in stage.columns)
    return frame.selectExpr("*", sql.columns(answers)).drop(*absent, *working)
