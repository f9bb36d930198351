"""Text columns as dictionaries, so that the survey and training each look at a value once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.engine.arrays import whole
from nbsql.engine.quoting import identifier, literal
from nbsql.engine.scratch import Scratch

# Below this many rows, neither threads nor codes repay the time that it takes to set them up.
_MANY_ROWS = 20_000
_MOST_MEMBERS = 1000
_CELLS_A_BATCH = 2_000_000

Result = TypeVar("Result")


def encoded(columns: Sequence[pa.Array | pa.ChunkedArray]) -> list[pa.Array | pa.ChunkedArray]:
    """The columns, with a dictionary for each text whose values repeat."""
    return each_column(_encoded, columns)


def each_column(
    work: Callable[..., Result], columns: Sequence[pa.Array], *more: Sequence[object]
) -> list[Result]:
    """`map` over the columns, in threads if they are long."""
    if not columns or len(columns[0]) < _MANY_ROWS:
        return list(map(work, columns, *more))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, columns, *more))


def encoded_batches(texts: duckdb.DuckDBPyRelation) -> Iterator[list[pa.Array]]:
    """A relation's columns, `encoded`, in bounded memory."""
    rows = min(_CELLS_A_BATCH // len(texts.columns), 100_000)
    return (encoded(batch.columns) for batch in texts.to_arrow_reader(rows))


def _encoded(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if column.type not in (pa.string(), pa.large_string()):
        return column
    if len(column) > _MANY_ROWS and len(pc.unique(column[:_MANY_ROWS])) > 0.9 * _MANY_ROWS:
        return column
    return whole(pc.dictionary_encode(column))


def coded_view(
    scratch: Scratch,
    arrays: pa.Table,
    cleaned: Mapping[str, str],
    gaps: Mapping[int, Sequence[str]],
) -> str | None:
    """A view of `cleaned` in which labels are ENUMs made from their codes, if that pays.

    `gaps` has the positions of the labels, each with the spellings that stand for NULL.
    """
    if len(arrays) < _MANY_ROWS:
        return None
    columns, cells = (
        dict(zip(arrays.column_names, arrays.columns, strict=True)),
        [*cleaned.values()],
    )
    for position, spellings in gaps.items():
        if not pa.types.is_dictionary(arrays[position].type):
            continue
        column = whole(arrays[position])
        if len(column.dictionary) > _MOST_MEMBERS:
            continue
        values = [None if each in spellings else each for each in column.dictionary.to_pylist()]
        members = [each for each in dict.fromkeys(values) if each is not None]
        # SQL text cannot hold a NUL.
        if members and not any("\0" in each for each in members):
            name = arrays.column_names[position]
            columns[name] = column.indices
            enum = f"ENUM({', '.join(map(literal, members))})"
            cells[position] = f"({literal(values)}::{enum}[])[{identifier(name)}::INTEGER + 1]"
    selected = ", ".join(
        f"{sql} AS {identifier(name)}" for name, sql in zip(cleaned, cells, strict=True)
    )
    return scratch.view(f"SELECT {selected} FROM {scratch.register(pa.table(columns))}")
