"""Training on a Spark DataFrame: Spark counts; `sql/` decides the roles and builds the model."""

from collections import Counter

from pyspark.sql import DataFrame

from nbsql.database.connection import workspace
from nbsql.engine.quoting import identifier
from nbsql.errors import NbsqlError, listed
from nbsql.model.stored import StoredModel
from nbsql.spark import aggregates
from nbsql.spark.aggregates import SparkColumn
from nbsql.spark.passes import Passes
from nbsql.training.options import TrainOptions
from nbsql.training.stages import Stages, staged

_SAME_TYPES = ("boolean", "byte", "short", "integer", "long", "float", "double", "decimal", "date")
_OTHER_TYPES = {
    **dict.fromkeys(("string", "varchar", "char"), "VARCHAR"),
    **dict.fromkeys(("timestamp", "timestamp_ntz"), "TIMESTAMP"),
    **dict.fromkeys(("daytimeinterval", "yearmonthinterval"), "INTERVAL"),
    "void": "VARCHAR",
    "time": "TIME",
}
_UNREADABLE = ("BLOB", "INTERVAL")


def train_in_spark(frame: DataFrame, options: TrainOptions) -> StoredModel:
    """The model that nb_train makes of the same rows."""
    blanks = ", ".join(f"NULL::{kind} AS {identifier(n)}" for n, kind in _types(frame).items())
    with workspace() as con:
        con.execute(f"CREATE TEMP VIEW blanks AS SELECT {blanks}").complete()
        with staged(con, "blanks", options.to_json()) as stages:
            columns = _columns(stages)
            # Every pass must see the same rows, even those of a sample.
            rows = aggregates.training_rows(frame, columns).persist()
            try:
                stages.keep(Passes(stages, rows, columns, options).tally())
            finally:
                rows.unpersist()
            return stages.model()


def _types(frame: DataFrame) -> dict[str, str]:
    """Each column's DuckDB type. Nested ones pass for BLOB, which nb_train ignores alike."""
    uses = Counter(name.lower() for name in frame.columns)
    if twice := [name for name, count in uses.items() if count > 1]:
        raise NbsqlError(f"Several columns are named {listed(twice)}. Rename or drop all but one.")
    kinds = {field.name: field.dataType for field in frame.schema}
    return {
        name: kind.simpleString()
        if kind.typeName() in _SAME_TYPES
        else _OTHER_TYPES.get(kind.typeName(), "BLOB")
        for name, kind in kinds.items()
    }


def _columns(stages: Stages) -> list[SparkColumn]:
    """The columns, with the roles that the options give them."""
    described = (
        "SELECT position, name, type, role, if(role = 'open' AND NOT (_nb_is_number(type)"
        " OR _nb_is_label(type)), 'nothing', need) AS need, _nb_is_number(type) AS is_number"
        f" FROM {stages.columns} ORDER BY position ASC"
    )
    columns = [SparkColumn(**row) for row in stages.fetch(described)]
    used = (column for column in columns if column.role not in ("open", "ignored"))
    if unreadable := [column.name for column in used if column.type in _UNREADABLE]:
        raise NbsqlError(
            f"Spark has no text for column {listed(unreadable)} that DuckDB would match."
            " Cast it to a string, or leave it out."
        )
    return columns
