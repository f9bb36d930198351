"""Apply a column's stored format to cells. The rules themselves are the macros of `sql/cells`.

`format_sql` reads a cell. `numbers`, `hours` and `keys` give its results for an Arrow column, and
ask SQL only about cells that are neither typed nor plain.

A cell that has been read stays the same when it is read again, since a typed number or time is
taken at its word. So the scorer reads every row alike, whether or not it came from a file.
`check_typed` has the two checks that only make sense on a caller's own cells.
"""

import functools
import re
import unicodedata
from collections.abc import Callable, Hashable
from typing import Any, assert_never

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.engine import private
from nbsql.engine.arrays import Floats, Indexes, flags, to_arrow, to_numpy
from nbsql.engine.names import lower
from nbsql.engine.quoting import literal
from nbsql.errors import NbsqlError
from nbsql.model.derived import LARGEST_NUMBER, Input
from nbsql.model.formats import BLANK, GAPS, SPACES, ColumnFormat

_MOST_CACHED = 100_000
_PLAIN_NUMBER = r"^-?[0-9]{1,15}(\.[0-9]{1,17})?$"
_ZERO_FRACTION = re.compile(r"\A(-?[0-9]+)\.0+\Z")


def format_sql(column: Input, cell: str = "cell") -> str:
    """Return SQL that reads `cell` as a DOUBLE, a TIMESTAMP or text, or NULL if missing."""
    match column.read_as:
        case "number":
            return f"_nb_read_number({cell}, {input_sql(column)})"
        case "date":
            given, named = input_sql(column), column.format.date_format
            read = f"_nb_read_date({cell}, {given})"
            if named is None:
                return read
            problem = literal(f"is not a date in training's format, {named}, or like 2024-01-31.")
            unread = rf"regexp_matches({cell}::VARCHAR, '\d') AND NOT _nb_is_gap({cell}, {given})"
            refusal = f"if({unread}, _nb_refuse({cell}, {given}, {problem}), NULL)"
            return f"coalesce({strptime_sql(cell, named)}, {read}, {refusal})"
        case "label" | "text":
            macro = "_nb_read_label" if column.format.kind == "number" else "_nb_read_word"
            return f"{macro}({cell}, {input_sql(column)})"
        case _:
            assert_never(column.read_as)


def strptime_sql(cell: str, date_format: str) -> str:
    """Return SQL for the TIMESTAMP of a cell in this format, or NULL. A zoned time is in UTC."""
    parsed = f"try_strptime(_nb_trimmed({cell}::VARCHAR), {literal(date_format)})"
    return f"make_timestamp(epoch_us({parsed}))"


def input_sql(column: Input) -> str:
    """Return what `_nb_input` gives for the column, as a constant, which is quicker to plan."""
    fields = {
        "name": (column.name, "VARCHAR"),
        "kind": (column.column_format and column.format.kind, "VARCHAR"),
        "decimal": (column.format.decimal, "VARCHAR"),
        "unit": (column.format.unit, "VARCHAR"),
        "day_first": (column.format.day_first, "BOOLEAN"),
        "zoned": (column.format.zoned, "BOOLEAN"),
        "missing": (column.format.missing, "VARCHAR[]"),
        "low": (column.low, "DOUBLE"),
        "high": (column.high, "DOUBLE"),
    }
    typed = (f"{name}: {literal(value)}::{kind}" for name, (value, kind) in fields.items())
    return f"{{{', '.join(typed)}}}"


def numbers(cells: pa.Array, column: Input) -> Floats:
    """Return the cells as floats, NaN where missing. SQL reads or refuses all but plain numbers."""
    if pa.types.is_duration(cells.type) and column.format.unit == "day":
        microseconds = cells.cast(pa.duration("us"), safe=False).view(pa.int64())
        return doubles(microseconds) / 1e6 / 86400
    if is_number(cells.type):
        x = doubles(cells)
        for_sql = np.abs(x) >= LARGEST_NUMBER
    elif is_string(cells.type) and column.format.decimal != "," and column.format.unit != "%":
        for_sql = ~flags(pc.match_substring_regex(cells, _PLAIN_NUMBER))
        x = np.full(len(cells), np.nan)
        x[~for_sql] = doubles(cells.filter(to_arrow(~for_sql)))
    else:
        return _evaluate(format_sql(column), cells)
    if column.format.missing_numbers:
        x = np.where(np.isin(x, column.format.missing_numbers), np.nan, x)
    if for_sql.any():
        x = x.copy()
        x[for_sql] = _evaluate(format_sql(column), cells.filter(to_arrow(for_sql)))
    return x


def hours(cells: pa.Array, column: Input) -> Floats:
    """Return the cells as whole hours since 1970 in UTC, NaN where missing."""
    kind = cells.type
    if not _is_date(kind):
        return _evaluate(f"floor(epoch({format_sql(column)}) / 3600)", cells)
    infinity = 2 ** (kind.bit_width - 1) - 1  # How DuckDB stores an infinite date.
    ticks = to_numpy(cells.view(f"int{kind.bit_width}"), infinity)
    if pa.types.is_date32(kind):
        found = ticks * 24.0
    else:
        found = ticks // (np.timedelta64(1, "h") // np.timedelta64(1, kind.unit))
    return np.where(np.abs(ticks) == infinity, np.nan, found)


def keys(distinct: pa.Array, case_sensitive: bool, column_format: ColumnFormat | None) -> list[str]:
    """Return the text that each cell is matched by: '' for a blank, '?' for any other gap."""
    column = Input("", "label", column_format)
    sql = _key_sql(case_sensitive, column)
    if is_string(distinct.type):
        is_simple = column.format.kind != "number"
    else:
        is_simple = pa.types.is_integer(distinct.type) and not column.format.missing_numbers
    if not is_simple:
        return cached(sql, distinct)
    return cached(sql, distinct, lambda cell: _key(cell, case_sensitive, column_format))


@functools.cache
def _key_sql(case_sensitive: bool, column: Input) -> str:
    cell = format_sql(column) if column.column_format else "cell"
    return f"_nb_key({cell}, {literal(case_sensitive)})"


def _key(cell: str | int | None, case_sensitive: bool, column_format: ColumnFormat | None) -> str:
    """`_nb_key` of `_nb_read_word`, since planning those takes 30 ms for one new category."""
    text = "" if cell is None else str(cell).strip(SPACES)
    kind, markers = (column_format.kind, column_format.missing) if column_format else (None, ())
    if not text:
        return BLANK if kind == "tick" else ""
    if text in GAPS or text in markers:
        return "?" if kind in (None, "tick") else ""
    text = unicodedata.normalize("NFC", _ZERO_FRACTION.sub(r"\1", text))
    is_truth = kind == "boolean" and text.lower() in ("true", "false")
    return text if case_sensitive and not is_truth else lower(text)


def needs_check(column: Input) -> bool:
    """Return whether `check_typed` can refuse a cell of this column."""
    if column.read_as == "date":
        return column.format.zoned is not None
    return column.read_as == "number" and column.format.unit == "%" and column.low is not None


def check_typed(cells: pa.Array, column: Input) -> None:
    """Refuse a bare 4 where training had 3% to 19%, and a time that lacks or adds a zone."""
    if not needs_check(column) or cells.null_count == len(cells):
        return
    if column.read_as == "number" and is_number(cells.type):
        x = doubles(cells)
        outside = (x < (column.low or 0)) | (x > (column.high or 0))
        if outside.any():
            _evaluate(format_sql(column), cells.filter(to_arrow(outside)))
    elif column.read_as == "date" and pa.types.is_timestamp(cells.type):
        check_zone(column.name, cells.type.tz is not None, column.format)


def check_zone(name: str, zoned: bool | None, trained: ColumnFormat) -> None:
    """Refuse times with a zone where training's had none, and the reverse."""
    if {zoned, trained.zoned} == {True, False}:
        fault = private.evaluate(f"_nb_zone_fault({literal(zoned)})", pa.nulls(1))[0].as_py()
        raise NbsqlError(f"Column '{name}' {fault}")


def is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def is_string(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _is_date(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date32(kind))


def doubles(cells: pa.Array) -> Floats:
    """Return cells of a numeric type as floats, with NaN for NULL."""
    if pa.types.is_decimal(cells.type):
        # Arrow's own cast can miss the nearest double, and so a bin's edge.
        cells = cells.cast(pa.string())
    if not is_number(cells.type):
        cells = cells.cast(pa.float64())
    return to_numpy(cells).astype(float, copy=False)


def as_text(cells: pa.Array) -> pa.Array:
    """Return the cells as SQL writes them."""
    if pa.types.is_null(cells.type) or pa.types.is_string_view(cells.type):
        return cells.cast(pa.large_string())
    return cells if is_string(cells.type) else private.evaluate("_nb_text(cell)", cells)


def distinct_cells(cells: pa.Array) -> tuple[pa.Array, Indexes]:
    """Return the distinct cells, NULL among them, and each row's index into those."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        used, codes = distinct_cells(cells.indices)
        values = cells.dictionary
        return (values if is_number(values.type) else as_text(values)).take(used), codes
    if pa.types.is_float16(kind):
        cells = cells.cast(pa.float32())
    elif not (is_number(kind) or pa.types.is_boolean(kind)):
        cells = as_text(cells)
    encoded = cells.dictionary_encode("encode")
    return encoded.dictionary, to_numpy(encoded.indices)


def _evaluate(sql: str, cells: pa.Array) -> Floats:
    """Return a numeric SQL expression's value for each row."""
    distinct, codes = distinct_cells(cells)
    return np.array(cached(sql, distinct), float).take(codes)


def cached(
    sql: str, distinct: pa.Array, in_python: Callable[[Any], Any] | None = None
) -> list[Any]:
    """Return a SQL expression's value for each cell, working out only those that are new."""
    known, cells = _cache(distinct.type, sql), distinct.to_pylist()
    try:
        return [known[cell] for cell in cells]
    except KeyError:
        new = [at for at, cell in enumerate(cells) if cell not in known]
    if in_python:
        values = [in_python(cells[at]) for at in new]
    else:
        values = private.evaluate(sql, distinct.take(to_arrow(np.array(new)))).to_pylist()
    known.update(zip((cells[at] for at in new), values, strict=True))
    if len(known) > _MOST_CACHED:
        # Not known.clear(): another thread may be reading it.
        _cache.cache_clear()
    return [known[cell] for cell in cells]


@functools.lru_cache(maxsize=256)
def _cache(kind: pa.DataType, sql: str) -> dict[Hashable, Any]:
    """Return the values found so far. Each type has its own: to a dict, True and 1 are one key."""
    return {}
