"""The first rows of a result, for a terminal."""

from dataclasses import dataclass
from pathlib import Path

import duckdb

from nbsql.cli.views import layout
from nbsql.cli.views.layout import Styled, TextColumn
from nbsql.engine.names import name_key
from nbsql.engine.scratch import scan
from nbsql.model.derived import Classes, DerivedTables
from nbsql.model.figures import count, counted, percent

_NULL = Styled("NULL", "dim")
_MOST_POSTERIORS = 4
_LONGEST_INPUT = 40
_NUMBERS = ("int", "integer", "double", "float", "decimal")


@dataclass(frozen=True)
class Fetched:
    """The top of one column, as DuckDB writes its values."""

    name: str
    is_number: bool
    cells: list[str | None]


def first_rows(relation: duckdb.DuckDBPyRelation, size: int) -> list[Fetched]:
    texts = relation.limit(size).select("COLUMNS(*)::VARCHAR").to_arrow_table().columns
    return [
        Fetched(name, kind.id.endswith(_NUMBERS), cells.to_pylist())
        for name, kind, cells in zip(relation.columns, relation.types, texts, strict=True)
    ]


def print_result(result: list[Fetched], limit: int) -> None:
    """Every column of a query, in full. A row past `limit` shows that there are more."""
    size = len(result[0].cells)
    if len(result) == size == 1 and "\n" in (text := result[0].cells[0] or ""):
        layout.code(text)  # Such as nb_compile's SQL, which a table would wrap.
        return
    columns = [
        TextColumn(each.name, _marked(each.cells[:limit]), each.is_number, lines=True)
        for each in result
    ]
    layout.table(columns, repeat=0)
    if not size:
        layout.say("No rows.", "dim")
    elif size > limit:
        layout.say(f"The first {counted(limit, 'row')}. --limit shows more, a pipe all.", "dim")


def _marked(cells: list[str | None], style: str = "") -> list[Styled]:
    return [_NULL if cell is None else Styled(cell, style) for cell in cells]


def print_predictions(scored: Path, tables: DerivedTables, limit: int, reasons: int) -> None:
    """The answers in a Parquet file of predictions, after as many input columns as fit."""
    classes = tables.classes
    relation = duckdb.connect().sql(f"FROM {scan('read_parquet', scored)}")
    [(size,)] = relation.count("*").fetchall()
    fetched, width = first_rows(relation, limit), len(classes.labels)
    start = len(fetched) - width - reasons
    *given, predicted = fetched[:start]
    answers = [
        TextColumn(predicted.name, _marked(predicted.cells, "bold")),
        *_posteriors(fetched[start : start + width], predicted, classes),
    ]
    inputs = [_shortened(column, _LONGEST_INPUT) for column in given]
    why = [_shortened(column, 2 * _LONGEST_INPUT) for column in fetched[start + width :]]
    # The first column often names the row. After it, the evidence matters most.
    features = {name_key(each.name) for each in tables.inputs}
    wanted = inputs[:1] + sorted(inputs[1:], key=lambda c: name_key(c.heading) not in features)
    kept = sorted(layout.fitting(wanted, layout.room_beside(answers + why)), key=inputs.index)
    layout.table([*kept, *answers, *why], repeat=0)
    parts = [
        f"{count(shown)} of {counted(whole, noun)}"
        for shown, whole, noun in (
            (limit, size, "row"),
            (len(kept), len(inputs), "input column"),
            (len(answers) - 1, width, "posterior"),
        )
        if shown < whole
    ]
    if parts:
        layout.say(f"Showing {', '.join(parts)}. -o FILE writes everything.", "dim")


def _shortened(column: Fetched, longest: int) -> TextColumn:
    cells = [layout.shorten(cell or "", longest) for cell in column.cells]
    return TextColumn(column.name, cells, column.is_number)


def _posteriors(columns: list[Fetched], predicted: Fetched, classes: Classes) -> list[TextColumn]:
    """Every class's, or among many classes the predicted one's."""
    shares = [[percent(None if p is None else float(p)) for p in each.cells] for each in columns]
    if len(columns) <= _MOST_POSTERIORS:
        return [
            TextColumn(c.name, cells, right=True) for c, cells in zip(columns, shares, strict=True)
        ]
    of_class: dict[str | None, list[str]] = dict(zip(classes.labels, shares, strict=True))
    own = [of_class[c][row] if c in of_class else "-" for row, c in enumerate(predicted.cells)]
    return [TextColumn("posterior", own, right=True)]
