"""From a column of evidence to its keys, numbers or dates. `sql/cells` says what cells mean."""

import functools
from collections.abc import Hashable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells.expressions import read_sql
from nbsql.engine import private
from nbsql.engine.arrays import flags, to_arrow, to_numpy
from nbsql.engine.quoting import literal
from nbsql.model.bayes import Indexes
from nbsql.model.derived import LARGEST_NUMBER, Input
from nbsql.model.formats import ColumnFormat
from nbsql.model.terms import Floats

MISSING = -1
UNSEEN = -2
_REMEMBERED = 100_000
_EVIDENT = r"^-?[0-9]{1,15}(\.[0-9]{1,17})?$"


def is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def is_string(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def as_text(column: pa.Array) -> pa.Array:
    """The cells as SQL writes them."""
    if pa.types.is_null(column.type) or pa.types.is_string_view(column.type):
        return column.cast(pa.large_string())
    return column if is_string(column.type) else private.evaluate("_nb_text(cell)", column)


def distinct_cells(column: pa.Array) -> tuple[pa.Array, Indexes]:
    """A column's distinct cells, NULL among them, and each row's place in those."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        used, places = distinct_cells(column.indices)
        values = column.dictionary
        return (values if is_number(values.type) else as_text(values)).take(used), places
    if pa.types.is_float16(kind):
        column = column.cast(pa.float32())
    elif not (is_number(kind) or pa.types.is_boolean(kind)):
        column = as_text(column)
    encoded = column.dictionary_encode("encode")
    return encoded.dictionary, to_numpy(encoded.indices)


@functools.lru_cache(maxsize=256)
def _memory(kind: pa.DataType, expression: str) -> dict[Hashable, Any]:
    """The answers for cells met so far. Each type has its own: to a dict, True and 1 are one."""
    return {}


def _recall(expression: str, distinct: pa.Array) -> list[Any]:
    """A SQL expression's value for each cell. SQL is asked once, and the answer remembered."""
    known, cells = _memory(distinct.type, expression), distinct.to_pylist()
    try:
        return [known[cell] for cell in cells]
    except KeyError:
        new = [place for place, cell in enumerate(cells) if cell not in known]
    answers = private.evaluate(expression, distinct.take(to_arrow(np.array(new)))).to_pylist()
    known.update(zip((cells[place] for place in new), answers, strict=True))
    if len(known) > _REMEMBERED:
        # Not known.clear(): another thread may be reading it.
        _memory.cache_clear()
    return [known[cell] for cell in cells]


def _ask(expression: str, column: pa.Array) -> Floats:
    distinct, places = distinct_cells(column)
    return np.array(_recall(expression, distinct), float).take(places)


@functools.cache
def _key_sql(case_sensitive: bool, column_format: ColumnFormat | None) -> str:
    cell = read_sql(Input("", "label", column_format)) if column_format else "cell"
    return f"_nb_key({cell}, {literal(case_sensitive)})"


def keys(distinct: pa.Array, case_sensitive: bool, column_format: ColumnFormat | None) -> list[str]:
    """The text that each cell is matched by: '' for a blank, '?' for any other gap."""
    return _recall(_key_sql(case_sensitive, column_format), distinct)


def doubles(column: pa.Array) -> Floats:
    """A column of a numeric type as it is, with NaN for NULL."""
    if pa.types.is_decimal(column.type):
        # Arrow's own cast can miss the nearest double, and so a bin's edge.
        column = column.cast(pa.string())
    if not is_number(column.type):
        column = column.cast(pa.float64())
    return to_numpy(column).astype(float, copy=False)


def is_plain(source: Input) -> bool:
    """Whether the column's reading leaves every number as it is."""
    return not source.column_format or not (
        source.column_format.missing_numbers or source.column_format.unit == "%"
    )


def read_numbers(column: pa.Array, source: Input) -> Floats:
    """A column as numbers, NaN where missing. SQL reads, or refuses, all but the evident ones."""
    column_format = source.column_format or ColumnFormat.for_kind("numeric")
    if is_number(column.type):
        x = doubles(column)
        doubtful = np.abs(x) >= LARGEST_NUMBER
    elif is_string(column.type) and column_format.decimal != ",":
        doubtful = ~flags(pc.match_substring_regex(column, _EVIDENT))
        x = np.full(len(column), np.nan)
        x[~doubtful] = doubles(column.filter(to_arrow(~doubtful)))
    else:
        return _ask(read_sql(source), column)
    if column_format.missing_numbers:
        doubtful |= np.isin(x, column_format.missing_numbers)
    if column_format.unit == "%" and source.low is not None and source.high is not None:
        doubtful |= (x < source.low) | (x > source.high)
    if doubtful.any():
        x = x.copy()
        x[doubtful] = _ask(read_sql(source), column.filter(to_arrow(doubtful)))
    return x


def read_hours(column: pa.Array, source: Input) -> Floats:
    """A column of dates as whole hours since 1970 in UTC, NaN where missing."""
    kind = column.type
    if not (pa.types.is_timestamp(kind) or pa.types.is_date32(kind)):
        return _ask(f"floor(epoch({read_sql(source)}) / 3600)", column)
    ticks = to_numpy(column.view(f"int{kind.bit_width}"), _infinity(kind))
    if pa.types.is_date32(kind):
        hours = ticks * 24.0
    else:
        hours = ticks // (np.timedelta64(1, "h") // np.timedelta64(1, kind.unit))
    return np.where(np.abs(ticks) == _infinity(kind), np.nan, hours)


def _infinity(kind: pa.DataType) -> int:
    """How DuckDB stores an infinite date of this type."""
    return int(2 ** (kind.bit_width - 1) - 1)
