"""Recognising a Spark DataFrame, and scoring one where it lies."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, TypeGuard

from nbsql.errors import NbsqlError
from nbsql.model.derived import DerivedTables

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def is_spark(data: object, *local_options: object) -> TypeGuard["DataFrame"]:
    """Whether `data` is a Spark DataFrame, which takes none of the options for local data."""
    module = sys.modules.get("pyspark.sql")
    found = module is not None and isinstance(data, module.DataFrame)
    if found and any(local_options):
        raise NbsqlError("A Spark DataFrame is taken as it is. Leave out con, read and reasons.")
    return found


def predict_in_spark(tables: DerivedTables, frame: "DataFrame", partial: bool) -> "DataFrame":
    """The frame plus `predicted` and `p_<class>`, by the steps of the compiled SELECT."""
    from nbsql.compiler.select import calculation
    from nbsql.compiler.spark import Spark
    from nbsql.scoring import find_columns
    from nbsql.scoring.answers import refuse_clashes
    from nbsql.spark.unseen import warn_in_spark

    refuse_clashes(tables.classes.added_columns, frame.columns)
    found = find_columns(tables, frame.columns, partial)
    terms = tuple(term for term in tables.terms if found.keys() >= set(term.columns))
    tables, sql = replace(tables, terms=terms), Spark()
    stages, answers = calculation(tables, sql)
    # A column that matches more loosely than by case alone gets a copy under the model's name.
    copies = {
        name: frame.columns[place]
        for name, place in found.items()
        if frame.columns[place].lower() != name.lower()
    }
    frame = frame.selectExpr(
        "*", *(f"{sql.identifier(own)} AS {sql.identifier(name)}" for name, own in copies.items())
    )
    warn_in_spark(tables, frame)
    for stage in stages:
        frame = frame.selectExpr("*", *(f"{x} AS {name}" for name, x in stage.columns.items()))
    working = (name for stage in stages for name in stage.columns)
    return frame.selectExpr("*", sql.columns(answers)).drop(*copies, *working)
