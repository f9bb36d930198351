"""Warning of unseen values and far-off numbers in a Spark DataFrame, as Python does."""

from collections import defaultdict
from typing import TYPE_CHECKING

from nbsql.compiler.reading import CellReader
from nbsql.compiler.spark import Spark
from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Keys, Lookup
from nbsql.scoring import warn_of_unseen

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_MOST_VALUES = 1000


def warn_in_spark(tables: DerivedTables, frame: "DataFrame") -> None:
    """One pass over the frame, which brings back only the commonest surprises of each column."""
    found = _surprises(tables, Spark())
    if not found or frame.isStreaming:
        return
    cells = ", ".join(
        f"({at} AS place, {value} AS value)" for at, value in enumerate(found.values())
    )
    counts = frame.selectExpr(f"inline(array({cells}))").dropna().groupBy("place", "value").count()
    rank = "row_number() OVER (PARTITION BY place ORDER BY count DESC, value)"
    named = counts.selectExpr(
        "place", f"if({rank} <= {_MOST_VALUES}, value, NULL) AS value", "count"
    )
    names = list(found)
    rows: dict[str, dict[str | None, int]] = defaultdict(dict)
    for place, value, n in named.groupBy("place", "value").sum("count").collect():
        rows[names[place]][value] = n
    numbers = [each.name for each in tables.inputs if each.read_as == "number"]
    outside = {name: sum(rows.pop(name).values()) for name in numbers if name in rows}
    warn_of_unseen(tables, rows, outside)


def _surprises(tables: DerivedTables, sql: Spark) -> dict[str, str]:
    """By column, SQL for a text that is NULL unless the cell is a surprise."""
    used = {column for term in tables.terms for column in term.columns}
    keys = {
        term.index.column: term.index
        for term in tables.terms
        if isinstance(term, Lookup) and isinstance(term.index, Keys)
    }
    found = {}
    for given in (each for each in tables.inputs if each.name in used):
        reader = CellReader(given, sql)
        if index := keys.get(given.name):
            skipped = f"{reader.place(index, tables.settings)} > {len(index.values)}"
            value = sql.trimmed(sql.identifier(given.name))
            found[given.name] = f"if({skipped} AND NOT {reader.is_gap}, {value}, NULL)"
        elif given.low is not None:
            x = reader.number(for_bins=False)
            believable = " AND ".join(map(sql.double, given.believable))
            checked = reader.checked(x, of_counts=False) or x
            found[given.name] = f"if({checked} NOT BETWEEN {believable}, '', NULL)"
    return found
