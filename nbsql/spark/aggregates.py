"""The GROUP BYs of training, run by Spark. No result grows with the rows unless the model does.

Classes and values come back as Spark's text for them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.functions import broadcast, expr

from nbsql.compiler.characters import in_words
from nbsql.compiler.spark import Spark
from nbsql.core.derived import LARGEST_NUMBER

_SQL = Spark()
_NO_NUMBER = "CAST(NULL AS DOUBLE)"
_LEARNT_FROM = f"weight > 0 AND NOT {_SQL.is_missing('class')}"
# The grid of `_nb_count_grid`: 500 steps by share of the rows and 500 by share of the values.
_WHOLE, _RISING = "OVER (PARTITION BY feature)", "OVER (PARTITION BY feature ORDER BY x)"
_GRID_CELL = (
    f"floor(500 * (sum(n) {_RISING} - n / 2) / sum(n) {_WHOLE})"
    f" + 500L * (row_number() {_RISING} - 1) DIV count(*) {_WHOLE}"
)


@dataclass(frozen=True)
class Column:
    position: int
    name: str
    type: str
    """The DuckDB type that holds the same values."""
    role: str
    need: str
    """See `_nb_need`."""

    @property
    def cell(self) -> str:
        return f"c{self.position}"

    @property
    def text(self) -> str:
        """As text, in which -0.0 would otherwise differ from 0.0."""
        cell, is_float = self.cell, self.type in ("FLOAT", "DOUBLE")
        return _SQL.text(f"if({cell} = 0, abs({cell}), {cell})" if is_float else cell)


def training_rows(frame: DataFrame, columns: Sequence[Column]) -> DataFrame:
    """`class`, `weight` (NULL if it is unusable), `given_weight`, and each needed column's cell."""
    by_role = {column.role: column for column in columns}
    given = by_role["weight"].cell if "weight" in by_role else "1"
    weight = f"try_cast({given} AS DOUBLE)"
    return frame.toDF(*(column.cell for column in columns)).selectExpr(
        f"{by_role['target'].text} AS class",
        f"if({weight} BETWEEN 0 AND {LARGEST_NUMBER}, {weight}, NULL) AS weight",
        f"coalesce({_SQL.text(given)}, 'NULL') AS given_weight",
        *(column.cell for column in columns if column.need != "nothing"),
    )


def _grouped(rows: DataFrame, keys: str, /, **aggregates: str) -> DataFrame:
    named = (expr(aggregate).alias(name) for name, aggregate in aggregates.items())
    return rows.groupBy(*keys.split()).agg(*named)


def _stacked(rows: DataFrame, columns: Sequence[Column], numbers: bool = False) -> DataFrame:
    """`class, weight, feature` for each cell that is not missing, and its `value` or number `x`."""
    cells = []
    for column in columns:
        x = _SQL.parsed(column.cell) if numbers else _NO_NUMBER
        # A number needs no text, which is slow to write.
        text = f"if({x} IS NULL, {column.text}, NULL)" if numbers else column.text
        cells.append(f"({_SQL.string(column.name)} AS feature, {text} AS value, {x} AS x)")
    if not cells:
        rows, cells = rows.limit(0), [f"('' AS feature, '' AS value, {_NO_NUMBER} AS x)"]
    stacked = rows.selectExpr("class", "weight", f"inline(array({', '.join(cells)}))")
    return stacked.where(f"x IS NOT NULL OR NOT {_SQL.is_missing('value')}")


def classes(rows: DataFrame, most: int) -> pa.Table:
    """`class, n, rows, bad_weight`, for at most so many classes."""
    bad = "min(given_weight) FILTER (WHERE weight IS NULL)"
    totals = _grouped(rows, "class", n="sum(weight)", rows="count(*)", bad_weight=bad)
    return totals.limit(most).toArrow()


def number_profile(rows: DataFrame, columns: Sequence[Column]) -> pa.Table:
    """What `_nb_roles` needs of numbers, and as `bad` a cell that is none."""
    profile = _grouped(
        _stacked(rows, columns, numbers=True),
        "feature",
        rows="count(x)",
        total="sum(x)",
        variance="var_pop(x)",
        low="min(x)",
        high="max(x)",
        bad="min(value) FILTER (WHERE x IS NULL)",
    )
    return profile.withColumnRenamed("feature", "name").toArrow()


def _counts(cells: DataFrame) -> DataFrame:
    return _grouped(cells, "feature class value", n="sum(weight)", rows="count(*)").where("n > 0")


def _length_in_words(text: str) -> str:
    """`_nb_length_in_words`."""
    alone = _SQL.one_of(in_words().alone)
    word = _SQL.string(rf"{alone}|[^ \t\n\f\r{alone}]+")
    return f"regexp_count({text}, {word})"


def label_profile(rows: DataFrame, columns: Sequence[Column]) -> pa.Table:
    """`_nb_label_profile`."""
    profile = _grouped(
        _counts(_stacked(rows, columns)),
        "feature",
        distinct_values="count(DISTINCT value)",
        rows="sum(rows)",
        n="greatest(sum(n), sum(rows))",
        words=f"sum(rows * {_length_in_words('value')}) / sum(rows)",
    )
    return profile.withColumnRenamed("feature", "name").toArrow()


def counts(rows: DataFrame, columns: Sequence[Column]) -> pa.Table:
    """`feature, class, value, n, rows`."""
    return _counts(_stacked(rows.where(_LEARNT_FROM), columns)).toArrow()


def moments(rows: DataFrame, columns: Sequence[Column]) -> pa.Table:
    """`feature, class, n, mean, squares`. Deviations from a first mean survive a large offset."""
    numbers = _stacked(rows.where(_LEARNT_FROM), columns, numbers=True)
    centre = "if(min(x) = max(x), min(x), sum(weight * x) / sum(weight))"
    centres = broadcast(_grouped(numbers, "feature class", centre=centre))
    drift = "sum(weight * (x - centre)) / sum(weight)"
    return _grouped(
        numbers.join(centres, ["feature", "class"]),
        "feature class",
        n="sum(weight)",
        mean=f"min(centre) + {drift}",
        squares=f"greatest(sum(weight * pow(x - centre, 2)) - sum(weight) * pow({drift}, 2), 0)",
    ).toArrow()


def grid(
    rows: DataFrame, columns: Sequence[Column], edges: Mapping[str, Sequence[float]]
) -> pa.Table:
    """`_nb_count_grid`. The cells of a feature that has `edges` are its bins."""
    numbers = _stacked(rows.where(_LEARNT_FROM), columns, numbers=True)
    points = _grouped(numbers, "feature class x", n="sum(weight)")
    cell = _GRID_CELL
    for name, cuts in edges.items():
        passed = "".join(f" + int(x >= {_SQL.double(edge)})" for edge in cuts)
        cell = f"if(feature = {_SQL.string(name)}, 0{passed}, {cell})"
    cells = _grouped(points, "feature x", n="sum(n)").selectExpr("feature", "x", f"{cell} AS cell")
    placed = points.join(cells, ["feature", "x"])
    return _grouped(placed, "feature cell class", n="sum(n)", low="min(x)", high="max(x)").toArrow()


def words(rows: DataFrame, columns: Sequence[Column], rule: str, ngrams: int) -> pa.Table:
    """`feature, class, value, n`: `_nb_count_words`, and with no value the documents."""
    tokens = _SQL.tokens("value", ngrams)
    if rule != "multinomial":
        tokens = f"array_distinct({tokens})"
    documents = _stacked(rows.where(_LEARNT_FROM), columns)
    each = f"explode(array_append({tokens}, NULL)) AS value"
    uses = documents.selectExpr("feature", "class", "weight", each)
    return _grouped(uses, "feature class value", n="sum(weight)").toArrow()
