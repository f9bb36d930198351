"""Tuning on a Spark DataFrame: Spark draws the sample and counts, and the driver searches."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType

from nbsql.database.connection import workspace
from nbsql.engine.arrays import Indexes, whole
from nbsql.engine.names import name_key
from nbsql.model.stored import StoredModel
from nbsql.spark.training import roles_in_spark, train_in_spark
from nbsql.training import Progress
from nbsql.training.groups import Key, candidate_keys, choose_key
from nbsql.training.options import TrainOptions
from nbsql.tuning.features import Scope
from nbsql.tuning.sample import draw, sampling_rates
from nbsql.tuning.tuner import ALL_STEPS, choose

# The driver judges a column that may make groups from this many of its counts by class, which
# stand for this many rows at most.
_MOST_COUNTS = 50_000
_MOST_ROWS = 1_000_000


def tune_in_spark(
    frame: DataFrame, options: TrainOptions, progress: Progress
) -> tuple[StoredModel, tuple[str, ...]]:
    """The tuned model, and notes on what was chosen."""
    progress(0, ALL_STEPS, "Drawing a sample")
    scope = Scope.of(options, roles_in_spark(frame, options), frame.columns)
    names = [field.name for field in frame.schema if isinstance(field.dataType, AtomicType)]
    rows = _Rows(frame, names, options.target)
    with workspace() as con:
        con.register("drawn", rows.empty())
        key = rows.choose_key(candidate_keys(con.sql("FROM drawn"), options, scope.kinds_and_notes))
        con.register("drawn", rows.draw(scope.sample_size, key))
        drawn = draw(con, "drawn", options, list(scope.kinds), math.inf, key)
        choices = choose(drawn, scope, key, progress)
    model = choices.added_to(train_in_spark(frame, choices.options))
    progress(ALL_STEPS, ALL_STEPS, "Tuned")
    return model, choices.notes


class _Rows:
    """A frame's rows that have a class, with column names that need no quoting."""

    def __init__(self, frame: DataFrame, names: list[str], target: str) -> None:
        self._names, self._cells = names, {name_key(n): f"x{at}" for at, n in enumerate(names)}
        quoted = ("`" + name.replace("`", "``") + "`" for name in names)
        rows = frame.select(*quoted).toDF(*self._cells.values())
        labels = F.col(self._cells[name_key(target)]).cast("string")
        self._rows = rows.withColumn("class", labels).dropna(subset="class")

    def empty(self) -> pa.Table:
        return self._rows.drop("class").limit(0).toArrow().rename_columns(self._names)

    def _group(self, key: Key) -> Column:
        cell = F.col(self._cells[name_key(key.column)])
        return F.to_date(cell) if key.by_day else cell

    def choose_key(self, keys: list[Key]) -> Key | None:
        """The key that groups the rows, judged on a sample of each one's groups."""
        rates = {}

        def read(key: Key) -> tuple[pa.Array, Indexes]:
            counts = self._rows.groupBy(self._group(key).alias("value"), "class").count()
            found = counts.orderBy(F.xxhash64("value"), "class").limit(_MOST_COUNTS).toArrow()
            sizes = found["count"].to_numpy()
            rates[key.column] = rate = min(1, _MOST_ROWS / sizes.sum())
            rows = np.arange(len(found)).repeat(np.ceil(sizes * rate).astype(int))
            classes = whole(found["class"]).dictionary_encode().indices.to_numpy()
            return whole(found["value"]).take(rows), classes[rows].astype(np.intp)

        key = choose_key(keys, read)
        return key and replace(key, pieces=math.ceil(key.pieces / rates[key.column]))

    def draw(self, size: float, key: Key | None) -> pa.Table:
        """A stratified sample, chosen by the hash of each row or of its group, as `draw` does."""
        cells, sizes = list(self._cells.values()), self._rows.groupBy("class").count().toArrow()
        rates = {"class": sizes["class"], "rate": sampling_rates(sizes["count"].to_numpy(), size)}
        rows = self._rows.join(self._rows.sparkSession.createDataFrame(pa.table(rates)), "class")
        hashed = F.xxhash64(*cells)
        if key:
            by_group = F.xxhash64(self._group(key), F.pmod(hashed, key.pieces))
            hashed = F.when(self._group(key).isNull(), hashed).otherwise(by_group)
        copies = F.floor(F.col("count") * F.col("rate") + F.pmod(hashed, 1_000_000) / 1e6)
        counted = rows.groupBy("rate", *cells).count().select(*cells, copies.alias("copies"))
        drawn = counted.where("copies > 0").toArrow()
        repeated = np.arange(len(drawn)).repeat(drawn["copies"].to_numpy())
        return drawn.select(cells).take(repeated).rename_columns(self._names)
