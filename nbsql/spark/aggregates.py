"""The GROUP BYs of training, run by Spark. No result grows with the rows unless the model does.

They give the statistics of `sql/train/group_by.sql`, with classes and values in Spark's text.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.functions import broadcast, expr

from nbsql.compiler.spark import Spark
from nbsql.engine import private
from nbsql.model.derived import LARGEST_NUMBER
from nbsql.model.formats import USUAL_MISSING
from nbsql.training.options import TrainOptions

_SQL = Spark()
_NO_NUMBER, _NO_TEXT = "CAST(NULL AS DOUBLE)", "CAST(NULL AS STRING)"
_LEARNT_FROM = f"weight > 0 AND NOT {_SQL.is_missing('class')}"
# The grid of `_nb_count_grid`: 500 steps by share of the rows and 500 by share of the values.
_WHOLE, _RISING = "OVER (PARTITION BY name)", "OVER (PARTITION BY name ORDER BY x)"
_GRID_CELL = (
    f"floor(500 * (sum(n) {_RISING} - n / 2) / sum(n) {_WHOLE})"
    f" + 500L * (row_number() {_RISING} - 1) DIV count(*) {_WHOLE}"
)
# What a profile has of numbers: how groups are merged, and each group's aggregate.
_OF_NUMBERS = {
    "numbers": ("sum", "count(x)"),
    "total": ("sum", "sum(x)"),
    "squares": ("sum", "sum(x * x)"),
    "low": ("min", "min(x)"),
    "high": ("max", "max(x)"),
    "fractions": ("bool_or", "bool_or(x <> rint(x))"),
}


@dataclass(frozen=True)
class SparkColumn:
    position: int
    name: str
    type: str
    """The DuckDB type that holds the same values."""
    role: str
    values_needed: str
    """See `_nb_values_needed`."""
    is_number: bool
    must_be_number: bool

    @property
    def cell(self) -> str:
        return f"c{self.position}"

    @property
    def text(self) -> str:
        """As text, in which -0.0 would otherwise differ from 0.0."""
        cell, is_float = self.cell, self.type in ("FLOAT", "DOUBLE")
        return _SQL.text(f"if({cell} = 0, abs({cell}), {cell})" if is_float else cell)

    def number(self, for_bins: bool = False) -> str:
        return _SQL.parsed(self.cell, as_printed=for_bins)


def training_rows(frame: DataFrame, columns: Sequence[SparkColumn]) -> DataFrame:
    """`class`, `weight` (NULL if it is unusable), `given_weight`, and each needed column's cell."""
    by_role = {column.role: column for column in columns}
    given = by_role["weight"].cell if "weight" in by_role else "1"
    weight = f"try_cast({given} AS DOUBLE)"
    return frame.toDF(*(column.cell for column in columns)).selectExpr(
        f"{by_role['target'].text} AS class",
        f"if({weight} BETWEEN 0 AND {LARGEST_NUMBER}, {weight}, NULL) AS weight",
        f"coalesce({_SQL.text(given)}, 'NULL') AS given_weight",
        *(column.cell for column in columns if column.values_needed != "none"),
    )


def _grouped(rows: DataFrame, keys: str, /, **aggregates: str) -> DataFrame:
    named = (expr(aggregate).alias(name) for name, aggregate in aggregates.items())
    return rows.groupBy(*keys.split()).agg(*named)


def _counted(rows: DataFrame, keys: str, /, **aggregates: str) -> DataFrame:
    return _grouped(rows, keys, n="sum(weight)", rows="count(*)", **aggregates)


def _stacked(
    rows: DataFrame, columns: Sequence[SparkColumn], cell: Callable[[SparkColumn], tuple[str, str]]
) -> DataFrame:
    """`class, weight, name` for each cell, and the `value` and number `x` that `cell` gives."""
    cells = [
        "({} AS name, {} AS value, {} AS x)".format(_SQL.string(c.name), *cell(c)) for c in columns
    ]
    return rows.selectExpr("class", "weight", f"inline(array({', '.join(cells)}))")


def _numbers(rows: DataFrame, columns: Sequence[SparkColumn], for_bins: bool = False) -> DataFrame:
    cells = _stacked(rows.where(_LEARNT_FROM), columns, lambda c: (_NO_TEXT, c.number(for_bins)))
    return cells.where("x IS NOT NULL")


def classes(rows: DataFrame, most: int) -> pa.Table:
    """`class, n, rows, bad_weight`, with weightless rows apart, in at most so many groups."""
    bad = "min(given_weight) FILTER (WHERE weight IS NULL)"
    marked = rows.withColumn("weighs", expr("weight > 0"))
    return _counted(marked, "class weighs", bad_weight=bad).limit(most).toArrow()


def profile(rows: DataFrame, columns: Sequence[SparkColumn]) -> pa.Table:
    """`_nb_profile` but for `typed`, and as `bad` a text that is no number."""
    plain = f"^{private.constant('_nb_plain_pattern')}$"

    def cell(column: SparkColumn) -> tuple[str, str]:
        if column.is_number:
            # A number needs no text, which is slow to write.
            text = column.text if column.values_needed == "all" else _NO_TEXT
            return text, f"nanvl(CAST({column.cell} AS DOUBLE), NULL)"
        if column.must_be_number:
            return column.text, column.number()
        is_plain = _SQL.matches(column.text, plain)
        return column.text, f"if({is_plain}, try_cast({column.text} AS DOUBLE), NULL)"

    cells = _stacked(rows, columns, cell).where("value IS NOT NULL OR x IS NOT NULL")
    values = _counted(
        cells.withColumn("gap", expr(f"x IS NULL AND {_SQL.is_missing('value')}")),
        "name value gap",
        **{name: aggregate for name, (_, aggregate) in _OF_NUMBERS.items()},
    )
    markers = ", ".join(map(_SQL.string, USUAL_MISSING))
    values = values.withColumn("marker", expr(f"NOT gap AND trim(value) IN ({markers})"))
    is_word = "FILTER (WHERE numbers = 0 AND n > 0 AND NOT gap AND NOT marker)"
    rank = expr("row_number() OVER (PARTITION BY name ORDER BY md5(left(value, 200)))")
    singles = values.where("rows = 1 AND NOT gap AND value IS NOT NULL").withColumn("rank", rank)
    whole = _grouped(
        values,
        "name",
        rows="sum(rows) FILTER (WHERE NOT gap)",
        n="sum(n) FILTER (WHERE NOT gap)",
        variety="count(value) FILTER (WHERE NOT gap)",
        unknowns="sum(n) FILTER (WHERE gap AND value RLIKE '[?a]')",
        markers="sum(rows) FILTER (WHERE marker)",
        first=f"min(lower(trim(left(value, 200)))) {is_word}",
        last=f"max(lower(trim(left(value, 200)))) {is_word}",
        bad=f"min(value) {is_word}",
        **{name: f"{merge}({name})" for name, (merge, _) in _OF_NUMBERS.items()},
    )
    singles = singles.where("rank <= 200")
    sample = _grouped(singles, "name", singles="collect_list(left(value, 200))")
    return whole.join(sample, "name", "left").toArrow()


def counts(rows: DataFrame, columns: Sequence[SparkColumn]) -> pa.Table:
    """`name, value, class, n, rows`."""
    cells = _stacked(rows.where(_LEARNT_FROM), columns, lambda column: (column.text, _NO_NUMBER))
    return _counted(cells.where("value IS NOT NULL"), "name value class").toArrow()


def dates(rows: DataFrame, columns: Sequence[SparkColumn]) -> pa.Table:
    """The same, where one timestamp stands for those with the same parts."""

    def cell(column: SparkColumn) -> tuple[str, str]:
        moment = _SQL.date(column.cell)
        return f"coalesce({_SQL.text(moment)}, {column.text})", _NO_NUMBER

    at = _SQL.timestamp("value")
    parts = f"array(month({at}), weekday({at}), hour({at}), int(date({at}) = DATE '1970-01-01'))"
    cells = _stacked(rows.where(_LEARNT_FROM), columns, cell).where(
        f"NOT {_SQL.is_missing('value')}"
    )
    keyed = cells.withColumn("parts", expr(parts))
    return _counted(keyed, "name parts class", value="min(value)").drop("parts").toArrow()


def moments(rows: DataFrame, columns: Sequence[SparkColumn]) -> pa.Table:
    """`name, class, n, rows, moments`. Deviations from a first mean survive a large offset."""
    numbers = _numbers(rows, columns)
    centre = "if(min(x) = max(x), min(x), sum(weight * x) / sum(weight))"
    centres = broadcast(_grouped(numbers, "name class", centre=centre))
    drift = "sum(weight * (x - centre)) / sum(weight)"
    variance = f"greatest(sum(weight * pow(x - centre, 2)) / sum(weight) - pow({drift}, 2), 0)"
    spread = (
        f"struct(min(centre) + {drift} AS mean, {variance} AS variance,"
        " min(x) AS low, max(x) AS high, bool_or(x <> rint(x)) AS fractions)"
    )
    return _counted(
        numbers.join(centres, ["name", "class"]), "name class", moments=spread
    ).toArrow()


def grid(
    rows: DataFrame, columns: Sequence[SparkColumn], edges: Mapping[str, Sequence[float]]
) -> pa.Table:
    """`_nb_count_grid`, by `name`. The cells of a column that has `edges` are its bins."""
    points = _grouped(_numbers(rows, columns, for_bins=True), "name class x", n="sum(weight)")
    whens = (f"WHEN name = {_SQL.string(name)} THEN {_bin('x', edges[name])}" for name in edges)
    if len(edges) == len(columns):
        keyed = points.withColumn("cell", expr(f"CASE {' '.join(whens)} END"))
    else:
        cell = f"CASE WHEN false THEN 0 {' '.join(whens)} ELSE {_GRID_CELL} END AS cell"
        cells = _grouped(points, "name x", n="sum(n)").selectExpr("name", "x", cell)
        keyed = points.join(cells, ["name", "x"])
    return _grouped(keyed, "name cell class", n="sum(n)", low="min(x)", high="max(x)").toArrow()


def _bin(x: str, edges: Sequence[float]) -> str:
    return f"if({x} IS NULL, NULL, {_SQL.bin(x, np.unique(edges))})"


def pair(
    rows: DataFrame, columns: Sequence[SparkColumn], edges: Sequence[Sequence[float] | None]
) -> pa.Table:
    """`value, second, class, n, rows`. In a column with `edges`, one number stands for its bin."""
    a, b = (
        column.text if cuts is None else column.number(for_bins=True)
        for column, cuts in zip(columns, edges, strict=True)
    )
    cells = rows.where(_LEARNT_FROM).selectExpr("class", "weight", f"{a} AS a", f"{b} AS b")
    for cell, cuts in zip("ab", edges, strict=True):
        cells = cells.withColumn(f"{cell}_key", expr(cell if cuts is None else _bin(cell, cuts)))
    return _counted(cells, "a_key b_key class", value="min(a)", second="min(b)").toArrow()


def tokens(rows: DataFrame, columns: Sequence[SparkColumn], options: TrainOptions) -> pa.Table:
    """`name, value, second, class, n, rows` for the tokens of texts, and for the texts themselves.

    The value '.', which has no tokens, stands for all the texts.
    """
    cuts = {"words": _SQL.tokens("value", options.ngrams or 1)}
    if options.letters:
        cuts["letters"] = _SQL.tokens("value", 1, letters=options.letters)
    if options.text_model not in (None, "multinomial", "complement"):
        cuts = {name: f"array_distinct({cut})" for name, cut in cuts.items()}
    lists = [f"transform({cuts[name]}, t -> (t AS value, '{name}' AS second))" for name in cuts]
    each = f"inline(concat({', '.join(lists)}, array(('.' AS value, {_NO_TEXT} AS second))))"
    texts = _stacked(rows.where(_LEARNT_FROM), columns, lambda column: (column.text, _NO_NUMBER))
    uses = texts.where(f"NOT {_SQL.is_missing('value')}").selectExpr(
        "name", "class", "weight", each
    )
    return _counted(uses, "name value second class").toArrow()
