"""Tuning on a Spark DataFrame: Spark draws the sample and counts, and the driver learns."""

from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType

from nbsql.database.connection import workspace
from nbsql.model.stored import StoredModel
from nbsql.spark.training import train_in_spark
from nbsql.training.options import TrainOptions
from nbsql.training.progress import Progress
from nbsql.tuning import tuned
from nbsql.tuning.drawing import rates
from nbsql.tuning.scope import Scope


def tune_in_spark(
    frame: DataFrame, options: TrainOptions, progress: Progress
) -> tuple[StoredModel, tuple[str, ...]]:
    """The tuned model, and what to say about it."""
    untuned = train_in_spark(frame, options)
    names = [field.name for field in frame.schema if isinstance(field.dataType, AtomicType)]
    cells = [f"x{place}" for place in range(len(names))]
    rows = frame.select(*("`" + name.replace("`", "``") + "`" for name in names)).toDF(*cells)
    target = cells[[name.lower() for name in names].index(options.target.lower())]
    rows = rows.withColumn("class", F.col(target).cast("string"))
    sizes = rows.groupBy("class").count().dropna().toArrow()
    with workspace() as con:
        con.register("drawn", rows.select(cells).limit(0).toArrow().rename_columns(names))
        room = Scope.of(options, untuned, con.sql("FROM drawn")).sample_size
        shares = pa.table({"class": sizes["class"], "rate": rates(sizes["count"].to_numpy(), room)})
        drawn = _draw(rows.join(frame.sparkSession.createDataFrame(shares), "class"), cells)
        con.register("drawn", drawn.rename_columns(names))
        return tuned(con, "drawn", options, untuned, progress, partial(train_in_spark, frame))


def _draw(rows: DataFrame, cells: list[str]) -> pa.Table:
    """Each row's contents draw its lot, and equal rows are kept in their due number."""
    lot = F.pmod(F.xxhash64(*cells), 1_000_000) / 1e6
    copies = F.floor(F.col("count") * F.col("rate") + lot).alias("copies")
    drawn = (
        rows.groupBy("rate", *cells).count().select(*cells, copies).where("copies > 0").toArrow()
    )
    return drawn.select(cells).take(np.arange(len(drawn)).repeat(drawn["copies"].to_numpy()))
