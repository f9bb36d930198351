"""The Data sheet: the training rows, from which the counts, means and variances follow."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from nbsql.model.derived import DerivedTables, Input
from nbsql.workbook import limits, styles
from nbsql.workbook.evidence import Columns, read_columns
from nbsql.workbook.formulas import choose, constant, joined
from nbsql.workbook.grid import Formula, Sheet, Value
from nbsql.workbook.live.matching import State, remark
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.places import by_key
from nbsql.workbook.live.rows import read_row
from nbsql.workbook.live.strip import Across, Down, step
from nbsql.workbook.live.training import DataColumn, LiveRows
from nbsql.workbook.live.values import read_cell
from nbsql.workbook.sheets import pasting
from nbsql.workbook.sheets.inputs import guide, input_style
from nbsql.workbook.sheets.pasting import HEADER

_UNKNOWN = "has no row in the tables yet, so it is not counted"


def write_fixed_data(sheet: Sheet, tables: DerivedTables, rows: pa.Table) -> None:
    top = sheet.open_with(
        "Data",
        "The rows that the model was trained on. Formulas cannot count a text's words afresh, so "
        "these are locked.",
    )
    columns = read_columns(tables, rows, [Input(name, "text") for name in rows.column_names])
    for at, (name, cells) in enumerate(columns.items()):
        sheet.put(top, at, name, styles.HEADER)
        for row, cell in enumerate(cells, top + 1):
            sheet.put(row, at, cell, styles.LABEL)


def write_live_data(
    sheet: Sheet, working: Down, parameters: Parameters, rows: pa.Table, *, brief: bool
) -> LiveRows:
    tables, settings = parameters.tables, parameters.tables.settings
    limits.check_live_counts(tables)
    used = {each.name: each for each in (*tables.inputs, Input(settings.target, "label"))}
    used |= {settings.weight: Input(settings.weight, "number")} if settings.weight else {}
    listed = [used.get(name, Input(name, "text")) for name in rows.column_names]
    columns = read_columns(tables, rows, listed)
    size = rows.num_rows + (limits.HANDOUT_SPARE_ROWS if brief else limits.SPARE_ROWS)
    _write_cells(sheet, parameters, listed, columns, size, used)

    at = {name: column for column, name in enumerate(columns)}
    lines, end = [], 0
    for index in range(size):
        row = HEADER + 1 + index
        typed = {name: cells[index] for name, cells in columns.items() if index < len(cells)}
        sources = {name: xl_rowcol_to_cell(row, at[name]) for name in used}
        strip = Across(sheet, row, len(at) + 1, None if index else HEADER)
        filled = Formula(f"COUNTA({xl_range(row, 0, row, len(at) - 1)})>0", _is_filled(typed))
        line, note = _read(strip, parameters, sources, typed, filled)
        sheet.write(row, len(at), note, styles.REMARK)
        lines.append(line | {"note": note})
        end = strip.column
        pasting.check_width(end)
        limits.check_data(rows.num_rows, end - len(at))
    sheet.put(HEADER, len(at), "note", styles.HEADER)
    sheet.sizes.widen(len(at), 48)
    sheet.sizes.hidden.append(range(len(at) + 1, end))
    sheet.print_only(HEADER + 1 + min(size, rows.num_rows + limits.HANDOUT_SPARE_ROWS))

    def column(key: str) -> DataColumn:
        first, last = lines[0][key].text, lines[-1][key].text
        stored = np.array([line[key].number for line in lines], float)
        return DataColumn(f"{sheet.name}!{first}:{last}", stored)

    weights = (
        _scaled(sheet, working, column("weight"), end) if settings.weight else column("weight")
    )
    return LiveRows(
        tables,
        column("class"),
        weights,
        {term.name: column(f"id {term.name}") for term in parameters.terms},
        {each.name: column(f"x {each.name}") for each in parameters.numbers},
        {each.name: column(f"state {each.name}") for each in parameters.numbers},
        _write_notice(sheet, working, len(at), [line["note"] for line in lines]),
    )


def _is_filled(typed: Mapping[str, Value]) -> bool:
    return any(cell not in (None, "") for cell in typed.values())


def _write_cells(
    sheet: Sheet,
    parameters: Parameters,
    listed: Sequence[Input],
    columns: Columns,
    size: int,
    used: Mapping[str, Input],
) -> None:
    sheet.open_with(
        "Data",
        "The training rows. Change one, clear one or add one in the yellow cells, and the counts, "
        "means, variances and the prediction follow.",
    )
    for at, column in enumerate(listed):
        cells = columns[column.name]
        counted = column.name in used
        sheet.put(HEADER, at, column.name, styles.HEADER if counted else styles.UNUSED_HEADER)
        look = input_style(column, cells[0]) if counted else styles.unlocked(styles.CELL)
        for index in range(size):
            sheet.put(HEADER + 1 + index, at, cells[index] if index < len(cells) else None, look)
        if column in parameters.tables.inputs:
            guide(sheet, HEADER + 1, at, column, parameters, rows=size)
    sheet.xlsx.freeze_panes(HEADER + 1, 0)
    sheet.xlsx.repeat_rows(HEADER)


def _read(
    strip: Across,
    parameters: Parameters,
    sources: Mapping[str, str],
    typed: Mapping[str, Value],
    filled: Formula,
) -> tuple[dict[str, Formula], Formula]:
    """One row's working cells, and its note."""
    tables, target = parameters.tables, parameters.tables.settings.target
    read = read_row(strip, parameters, sources, typed, training=True)
    clue = read_cell(strip, parameters, Input(target, "label"), sources[target], typed.get(target))
    label = step(strip, "class", by_key(tables, parameters.class_keys, clue))
    weight = Formula("1", 1)
    unseen = f"{read.worst.text}={State.UNSEEN:d}", read.worst.whole == State.UNSEEN
    note = read.remark(choose(*unseen, constant(_UNKNOWN), remark(read.worst)))
    if name := tables.settings.weight:
        cell, given = sources[name], typed.get(name)
        valid = f"IF(ISNUMBER({cell}),{cell}>=0,FALSE)", isinstance(given, float) and given >= 0
        weight = choose(*valid, Formula(cell, given), Formula("0", 0))
        note = choose(*valid, note, constant("the weight must be a number, 0 or more"))
    classed = f"{label.text}>0", label.whole > 0
    weight = step(strip, "weight", choose(*classed, weight, Formula("0", 0)))
    unclassed = choose(
        f"{label.text}=0",
        not label.whole,
        constant("no class, so the row is not counted"),
        joined(f"{{}}: {_UNKNOWN}", Formula("target", target)),
    )
    line = {"class": label, "weight": weight}
    line |= {f"id {term.name}": read.state(term.name) for term in parameters.terms}
    for name, quantity in read.quantities.items():
        line |= {f"x {name}": quantity.x, f"state {name}": quantity.state}
    return line, choose(filled.text, filled.result, choose(*classed, note, unclassed), constant(""))


def _scaled(sheet: Sheet, working: Down, weights: DataColumn, column: int) -> DataColumn:
    """Weights that average below 1 are shares, and count as if they averaged 1."""
    average = float(weights.stored[weights.stored > 0].mean())
    text = f'IFERROR(MIN(1,SUM({weights.cells})/COUNTIF({weights.cells},">0")),1)'
    unit = step(working, "average weight, up to 1", Formula(text, min(1.0, average)))
    stored = weights.stored / unit.number
    for row, weight in enumerate(stored.tolist(), HEADER + 1):
        sheet.write(
            row, column, Formula(f"{xl_rowcol_to_cell(row, column - 1)}/{unit.text}", weight)
        )
    sheet.sizes.hidden.append(range(column, column + 1))
    return DataColumn(sheet.ref(HEADER + 1, column, rows=len(stored)), stored)


def _write_notice(sheet: Sheet, working: Down, column: int, notes: Sequence[Formula]) -> Formula:
    """The first row that has a note, for the top of this sheet and for Classify."""
    cells = sheet.ref(HEADER + 1, column, rows=len(notes))
    noted = next((place for place, note in enumerate(notes, 1) if note.result), 0)
    first = Formula(f'IFERROR(MATCH(1,1*({cells}<>""),0),0)', noted, array=True)
    first = step(working, "Data: first row with a note", first)
    row = Formula(f"({first.text}+{HEADER + 1})", noted + HEADER + 1)
    words = Formula(f"INDEX({cells},{first.text})", notes[noted - 1].result)
    notice = choose(f"{first.text}>0", noted, joined("Data, row {}: {}", row, words), constant(""))
    notice = step(working, "Data: notice", notice)
    sheet.note(2, notice, styles.NOTICE)
    return notice
