"""Refuse rows that are not data: totals below the table, and a header repeated inside it."""

import re
from collections.abc import Sequence

from nbsql.engine.quoting import literal
from nbsql.errors import FileError
from nbsql.files.cleaning import trimmed
from nbsql.files.column import Column
from nbsql.files.numbers import written_value
from nbsql.files.scratch import Scratch

_TOTAL = re.compile(
    r"((grand|sub)[- ]?)?(totals?|totale|totaal|sum|summe|somme|suma|gesamt\w*|合计|合計)"
    r"( (général|general))?:?",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"\W*\d[\d\W]*[kKM]?")


def refuse_repeated_header(scratch: Scratch, columns: Sequence[Column]) -> None:
    named = [column for column in columns if column.source.headers[column.position].strip()][:3]
    if len(named) < 2 or not all(column.is_text for column in named):
        return
    same = " AND ".join(f"{column.cell} = {literal(column.header)}" for column in named)
    if scratch.con.sql(f"SELECT 1 FROM {named[0].raw} WHERE {same} LIMIT 1").fetchall():
        problem = "starts a second row of column names. Delete that row."
        raise named[0].refusal(scratch, [named[0].header], problem)


def refuse_totals(scratch: Scratch, columns: Sequence[Column]) -> None:
    source, raw = columns[0].source, columns[0].raw
    rows = scratch.count(raw)
    if rows < 3 or len(columns) < 2:
        return
    [last] = scratch.con.sql(f"SELECT COLUMNS(*)::VARCHAR FROM {source.last_row}").fetchall()
    cells = [(column, cell) for column, cell in zip(columns, last, strict=True) if cell]
    amounts = [(column, cell) for column, cell in cells if _AMOUNT.fullmatch(cell)]
    words = [(column, cell) for column, cell in cells if any(map(str.isalpha, cell))]
    words = [word for word in words if word not in amounts]
    if len(words) > 1:
        return
    if words and _TOTAL.fullmatch(words[0][1].strip()):
        column, label = words[0]
        is_total = scratch.count(f"{raw} WHERE {column.text} = {literal(label)}") == 1
    else:
        # Under any other label, or none: a row with gaps, whose every number is its column's sum.
        has_gaps = rows > 3 and 0 < len(amounts) <= len(cells) < len(columns)
        is_total = has_gaps and all(_is_sum(scratch, *amount) for amount in amounts)
    if is_total:
        raise FileError(
            f"{source.label}, {source.place(rows - 1, cells[0][0].position)}: the last row looks "
            "like a totals row. Pass --footer 1 to leave it out, or --footer 0 if it is data."
        )


def _is_sum(scratch: Scratch, column: Column, cell: str) -> bool:
    value = written_value(trimmed("cell"), "," if column.source.delimiter == ";" else ".")
    [(total, terms, last)] = scratch.con.sql(f"""
        SELECT sum(value * n), sum(n) FILTER (value <> 0),
          any_value(value) FILTER (cell = {literal(cell)})
        FROM (SELECT *, {value} AS value
          FROM (SELECT {column.text} AS cell, count(*) AS n FROM {column.raw} GROUP BY ALL))
    """).fetchall()
    return bool(last) and terms > 3 and abs(total - 2 * last) <= 1e-6 * abs(last)
