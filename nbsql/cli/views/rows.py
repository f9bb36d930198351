"""The first rows of a result, for a terminal."""

from dataclasses import dataclass
from pathlib import Path

import duckdb

from nbsql.cli.views import layout
from nbsql.cli.views.layout import Styled, TextColumn
from nbsql.engine.names import name_key
from nbsql.engine.scratch import scan
from nbsql.model.figures import count, counted, percent
from nbsql.scoring.answers import PredictOptions
from nbsql.scoring.scorer import Scorer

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


def print_predictions(scored: Path, scorer: Scorer, asked: PredictOptions, limit: int) -> None:
    """The answers in a Parquet file of predictions, after as many input columns as fit."""
    relation = duckdb.connect().sql(f"FROM {scan('read_parquet', scored)}")
    [(size,)] = relation.count("*").fetchall()
    added, classes = asked.columns(scorer), scorer.tables.classes
    fetched = {column.name: column for column in first_rows(relation, limit)}
    inputs = [
        _shortened(each, _LONGEST_INPUT) for name, each in fetched.items() if name not in added
    ]
    answers = {name: _answer(each) for name, each in fetched.items() if name in added}
    width = shown = len(classes.labels)
    if asked.alternatives is None and width > _MOST_POSTERIORS:
        # Of many posteriors, a row shows only that of its predicted class, or of the ranked one.
        shares = {
            c: answers.pop(name)
            for c, name in zip(classes.labels, classes.posterior_columns, strict=True)
        }
        if asked.rank is None:
            labels = enumerate(fetched["predicted"].cells)
            own = [shares[label].cells[row] if label in shares else "-" for row, label in labels]
            posterior = TextColumn("posterior", own, right=True)
        else:
            posterior = shares[classes.labels[scorer.class_index(asked.rank)]]
        answers, shown = {"predicted": answers.pop("predicted"), "": posterior, **answers}, 1
    # The first column often names the row. After it, the evidence matters most.
    features = {name_key(each.name) for each in scorer.tables.inputs}
    wanted = inputs[:1] + sorted(inputs[1:], key=lambda c: name_key(c.heading) not in features)
    kept = sorted(layout.fitting(wanted, layout.room_beside([*answers.values()])), key=inputs.index)
    layout.table([*kept, *answers.values()], repeat=0)
    parts = [
        f"{count(some)} of {counted(whole, noun)}"
        for some, whole, noun in (
            (limit, size, "row"),
            (len(kept), len(inputs), "input column"),
            (shown, width, "posterior"),
        )
        if some < whole
    ]
    if parts:
        layout.say(f"Showing {', '.join(parts)}. -o FILE writes everything.", "dim")


def _shortened(column: Fetched, longest: int) -> TextColumn:
    cells = [layout.shorten(cell or "", longest) for cell in column.cells]
    return TextColumn(column.name, cells, column.is_number)


def _answer(column: Fetched) -> TextColumn:
    """An added column: a class, a reason, or a probability as a percentage."""
    if column.name.startswith("predicted"):
        return TextColumn(column.name, _marked(column.cells, "bold" * (column.name == "predicted")))
    if column.name.startswith("reason"):
        return _shortened(column, 2 * _LONGEST_INPUT)
    shares = [percent(None if cell is None else float(cell)) for cell in column.cells]
    return TextColumn(column.name, shares, right=True)
