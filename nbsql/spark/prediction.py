"""Recognising a Spark DataFrame, and scoring one where it lies."""

import sys
from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING, TypeGuard

from nbsql.errors import NbsqlError
from nbsql.model.derived import DerivedTables
from nbsql.scoring.answers import refuse_clashes, warn_of_unseen
from nbsql.scoring.encoding import find_columns

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from nbsql.compiler.reading import CellReader
    from nbsql.compiler.spark import SparkFrame

# DuckDB's names for the types that Spark names otherwise.
_TYPES = {"int": "INTEGER", "timestamp": "TIMESTAMP WITH TIME ZONE", "timestamp_ntz": "TIMESTAMP"}
# Past this many unseen values of a column, the rows of the rarer ones are counted together.
_MOST_VALUES = 1000


def is_spark(data: object, *local_options: object) -> TypeGuard["DataFrame"]:
    """Whether `data` is a Spark DataFrame, which takes none of the options for local data."""
    module = sys.modules.get("pyspark.sql")
    found = module is not None and isinstance(data, module.DataFrame)
    if found and any(local_options):
        raise NbsqlError("A Spark DataFrame is taken as it is. Leave out con, read and reasons.")
    return found


def predict_in_spark(tables: DerivedTables, frame: "DataFrame", partial: bool) -> "DataFrame":
    """Return the frame with `predicted` and `p_<class>`, by the steps of the compiled SELECT."""
    from nbsql.compiler.reading import CellReader
    from nbsql.compiler.select import answer_columns
    from nbsql.compiler.spark import SparkFrame

    refuse_clashes(tables.classes.added_columns, frame.columns)
    found = find_columns(tables, frame.columns, partial)
    terms = tuple(term for term in tables.terms if found.keys() >= set(term.columns))
    tables, sql = replace(tables, terms=terms), SparkFrame()
    schema = [(name, _TYPES.get(kind, kind.upper())) for name, kind in frame.dtypes]
    reader = CellReader(tables, sql, {name: schema[at] for name, at in found.items()})
    _warn(tables, reader, _with_steps(frame, sql))
    answers = sql.columns(answer_columns(tables, reader))
    scored = _with_steps(frame, sql).selectExpr("*", answers)
    working = sum(map(len, sql.steps.values()))
    return scored.drop(*scored.columns[len(frame.columns) :][:working])


def _with_steps(frame: "DataFrame", sql: "SparkFrame") -> "DataFrame":
    for columns in filter(None, sql.steps.values()):
        frame = frame.selectExpr("*", *(f"{x} AS {name}" for name, x in columns.items()))
    return frame


def _warn(tables: DerivedTables, reader: "CellReader", frame: "DataFrame") -> None:
    """Warn of unseen values and far-off numbers, in one pass that brings back the commonest."""
    sql, odd = reader.sql, {}
    for name, column in reader.columns.items():
        if name in reader.codes and name not in reader.words:
            odd[name] = reader.unseen_value(name)
        elif name in reader.numbers and column.given.low is not None:
            believable = " AND ".join(map(sql.double, column.given.believable))
            odd[name] = f"if({reader.numbers[name]} NOT BETWEEN {believable}, '', NULL)"
    if not odd or frame.isStreaming:
        return
    cells = ", ".join(f"({sql.string(name)} AS name, {x} AS value)" for name, x in odd.items())
    counts = frame.selectExpr(f"inline(array({cells}))").dropna().groupBy("name", "value").count()
    rank = "row_number() OVER (PARTITION BY name ORDER BY count DESC, value)"
    named = counts.selectExpr(
        "name", f"if({rank} <= {_MOST_VALUES}, value, NULL) AS value", "count"
    )
    rows: dict[str, dict[str | None, int]] = defaultdict(dict)
    for name, value, n in named.groupBy("name", "value").sum("count").collect():
        rows[name][value] = n
    outside = {name: sum(rows.pop(name).values()) for name in reader.numbers if name in rows}
    warn_of_unseen(tables, rows, outside)
