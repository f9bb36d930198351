"""A sheet's cells as its user sees them, and columns of them as Arrow arrays."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CellError

from nbsql.cells.source import SheetColumn
from nbsql.engine.arrays import strings, to_arrow
from nbsql.files.sheets.markup import ZERO_PADDED

_EXACT = 1e15


def as_text(value: object, digits: int = 0) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).upper()
        case CellError():
            return value.value
        case int() | float() if value % 1 == 0 and abs(value) < _EXACT:
            return str(int(value)).zfill(digits)
        case float() if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", repr(value)):
            return f"{value}0"  # As text, 1.234 could be over a thousand.
        case _:
            return str(value)


def as_column(values: Sequence[Any], number_format: str) -> tuple[pa.Array, SheetColumn]:
    """A typed array if all the cells have one type, or else their text."""
    types = set(map(type, values))
    gaps = np.fromiter((each is None for each in values), bool) if type(None) in types else None
    types.discard(type(None))
    column = SheetColumn(number_format, {})
    if types == {bool}:
        return to_arrow(np.array(values, bool), gaps), column
    digits = len(number_format) if ZERO_PADDED.fullmatch(number_format) else 0
    if types and types <= {int, float} and not digits:
        numbers = np.array(values, float)
        known = np.nan_to_num(numbers)
        is_whole = (known == np.trunc(known)).all() and (abs(known) < _EXACT).all()
        return to_arrow(known.astype(np.int64) if is_whole else numbers, gaps), column
    if types in ({time}, {timedelta}):
        return pa.array(values), column
    texts = (
        values if types == {str} and gaps is None else [as_text(each, digits) for each in values]
    )
    array = _with_gaps(strings(texts))
    if types and types <= {date, datetime}:
        return array.cast(pa.date32() if types == {date} else pa.timestamp("us")), column
    if len(types - {str, CellError}) > 1:
        number_format = "General"  # A date's would turn a number into a date.
    behind = {
        text: (value, number_format)
        for text, value in (zip(texts, values, strict=True) if types != {str} else ())
        if not isinstance(value, str | CellError | None)
    }
    return array, SheetColumn(number_format, behind)


def _with_gaps(texts: pa.Array) -> pa.Array:
    """With NULL for the empty ones."""
    filled = pc.binary_length(texts).cast(pa.bool_())
    return pc.if_else(filled, texts, pa.nulls(len(texts), texts.type)).cast(pa.string())
