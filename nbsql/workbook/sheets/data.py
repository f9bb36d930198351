"""The Data sheet: the training rows, from which the counts, means and variances follow.

Its working cells are on the hidden Rows sheet, and reach each row by its position. So rows can be
cut, inserted, deleted and sorted, and every one is still counted once.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from nbsql.model.derived import DerivedTables, Input
from nbsql.workbook import limits, styles
from nbsql.workbook.contents import Columns, read_columns
from nbsql.workbook.formulas import ZERO, WorkingRow, WorkingSheet, choose, constant, joined
from nbsql.workbook.grid import Formula, Sheet, Value
from nbsql.workbook.live.cells import State, read_cell, remark
from nbsql.workbook.live.encoding import by_key, encode_row
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.training import DataColumn, LiveRows
from nbsql.workbook.sheets.inputs import HEADER, guide, input_style

_UNKNOWN = "has no row in the tables yet, so it is not counted"


def write_fixed_data(sheet: Sheet, tables: DerivedTables, rows: pa.Table) -> None:
    """Write the rows of a model that has words, for reading only."""
    top = sheet.open_with(
        "Data",
        "The rows that the model was trained on. Formulas cannot count a text's words afresh, so "
        "these are locked.",
    )
    for at, (name, cells) in enumerate(read_columns(tables, rows, ()).items()):
        sheet.put(top, at, name, styles.HEADER)
        for row, cell in enumerate(cells, top + 1):
            sheet.put(row, at, cell, styles.LABEL)


def write_live_data(
    sheet: Sheet, parameters: Parameters, rows: pa.Table, *, brief: bool
) -> LiveRows:
    """Write the rows as inputs, and the cells that encode them. `brief` is for a lecture."""
    tables, settings = parameters.tables, parameters.tables.settings
    limits.check_live_counts(tables)
    used = {each.name: each for each in (*tables.inputs, Input(settings.target, "label"))}
    used |= {settings.weight: Input(settings.weight, "number")} if settings.weight else {}
    columns = read_columns(tables, rows, list(used.values()))
    size = rows.num_rows + (limits.HANDOUT_SPARE_ROWS if brief else limits.SPARE_ROWS)
    _write_cells(sheet, parameters, columns, size, used)
    sheet.printed_rows = HEADER + 1 + min(size, rows.num_rows + limits.HANDOUT_SPARE_ROWS)

    # Each range starts at its heading, which is locked, so no edit of the rows can move its ends.
    height, width = limits.SHEET_ROWS - HEADER, len(columns)
    sheet.book.define("data_rows", sheet.ref(HEADER, 0, height, width))
    names = {name: f"data_{at + 1}" for at, name in enumerate(columns) if name in used}
    for name, defined in names.items():
        sheet.book.define(defined, sheet.ref(HEADER, list(columns).index(name), height))
    hidden, lines = sheet.book.add("Rows", hidden=True), []
    for index in range(size):
        typed = {name: cells[index] for name, cells in columns.items() if index < len(cells)}
        sources = {name: f"INDEX({defined},{index + 2})" for name, defined in names.items()}
        cells = WorkingRow(hidden, 1 + index, 0, None if index else 0)
        filled = sum(cell not in (None, "") for cell in typed.values())
        count = Formula(f"COUNTA(INDEX(data_rows,{index + 2},0))", filled)
        lines.append(_encode(cells, parameters, sources, typed, count))
        limits.check_width(cells.column + 1)
        limits.check_data(rows.num_rows, cells.column)

    def address(key: str) -> str:
        top, left = xl_cell_to_rowcol(lines[0][key].text)
        return hidden.ref(top, left, rows=size)

    def column(key: str) -> DataColumn:
        return DataColumn(address(key), np.array([line[key].number for line in lines], float))

    notes = [line["note"] for line in lines]
    for row, note in enumerate(notes, HEADER + 1):
        text = f'IFERROR(INDEX({address("note")},ROW()-ROW($A${HEADER + 1})),"")'
        sheet.write(row, width, Formula(text, note.result), styles.unlocked(styles.REMARK))
    weights = column("weight")
    if settings.weight:
        weights = _scaled(hidden, parameters.working, weights, cells.column)
    notice = _notice(parameters.working, address("note"), notes, address("filled"))
    sheet.note(2, notice, styles.NOTICE)
    return LiveRows(
        tables,
        column("class"),
        weights,
        {term.name: column(f"id {term.name}") for term in parameters.terms},
        {each.name: column(f"x {each.name}") for each in parameters.numbers},
        {each.name: column(f"state {each.name}") for each in parameters.numbers},
        notice,
    )


def _write_cells(
    sheet: Sheet,
    parameters: Parameters,
    columns: Columns,
    size: int,
    used: Mapping[str, Input],
) -> None:
    sheet.open_with(
        "Data",
        "The training rows. Change one, clear one or add one in the yellow cells, and the counts, "
        "means, variances and the prediction follow.",
    )
    for at, (name, cells) in enumerate(columns.items()):
        column = used.get(name)
        sheet.put(HEADER, at, name, styles.HEADER if column else styles.UNUSED_HEADER)
        look = input_style(column, cells[0]) if column else styles.unlocked(styles.CELL)
        for index in range(size):
            sheet.put(HEADER + 1 + index, at, cells[index] if index < len(cells) else None, look)
        if column and column in parameters.tables.inputs:
            guide(sheet, HEADER + 1, at, column, parameters, rows=size)
    sheet.put(HEADER, len(columns), "note", styles.HEADER)
    sheet.sizes.widen(len(columns), 48)
    sheet.allowed += ["insert_rows", "delete_rows", "sort"]
    sheet.xlsx.freeze_panes(HEADER + 1, 0)
    sheet.xlsx.repeat_rows(HEADER)


def _encode(
    working: WorkingRow,
    parameters: Parameters,
    sources: Mapping[str, str],
    typed: Mapping[str, Value],
    filled: Formula,
) -> dict[str, Formula]:
    """Write one row's working cells, and return references to them by name."""
    tables, target = parameters.tables, parameters.tables.settings.target
    gaps = parameters.markers[target]
    read = encode_row(working, parameters, sources, typed, {}, training=True)
    entry = read_cell(working, Input(target, "label"), sources[target], typed.get(target), gaps)
    label = working.step("class", by_key(tables, parameters.class_keys, entry))
    weight = constant(1)
    unseen = read.worst.equals(State.UNSEEN)
    note = read.remark(choose(unseen, constant(_UNKNOWN), remark(read.worst)))
    if name := tables.settings.weight:
        cell, given = sources[name], typed.get(name)
        holds = isinstance(given, float) and given >= 0
        valid = Formula(f"IF(ISNUMBER({cell}),{cell}>=0,FALSE)", holds)
        weight = choose(valid, Formula(cell, given), ZERO)
        note = choose(valid, note, constant("the weight must be a number, 0 or more"))
    unclassed = choose(
        label.equals(0),
        constant("no class, so the row is not counted"),
        joined(f"{{}}: {_UNKNOWN}", Formula("target", target)),
    )
    filled = working.step("filled cells", filled)
    note = choose(filled > 0, choose(label > 0, note, unclassed))
    line = {"class": label, "filled": filled, "note": working.step("note", note)}
    line["weight"] = working.step("weight", choose(label > 0, weight, ZERO))
    line |= {f"id {term.name}": read.state(term.name) for term in parameters.terms}
    for name, quantity in read.quantities.items():
        line |= {f"x {name}": quantity.x, f"state {name}": quantity.state}
    return line


def _scaled(sheet: Sheet, working: WorkingSheet, weights: DataColumn, column: int) -> DataColumn:
    """The weights, scaled to average 1 if they average less, in a column beside their own."""
    average = float(weights.stored[weights.stored > 0].mean())
    text = f'IFERROR(MIN(1,SUM({weights.cells})/COUNTIF({weights.cells},">0")),1)'
    unit = working.step("average weight, up to 1", Formula(text, min(1.0, average)))
    stored = weights.stored / unit.number
    for row, weight in enumerate(stored.tolist(), 1):
        sheet.write(row, column, Formula(f"{xl_rowcol_to_cell(row, column - 1)}/{unit}", weight))
    return DataColumn(sheet.ref(1, column, rows=len(stored)), stored)


def _notice(working: WorkingSheet, cells: str, notes: Sequence[Formula], filled: str) -> Formula:
    """The note of the first row that has one, or a warning about rows past the last that counts."""
    noted = next((number for number, note in enumerate(notes, 1) if note.result), 0)
    first = Formula(f'IFERROR(MATCH(1,1*({cells}<>""),0),0)', noted, array=True)
    first = working.step("Data: first row with a note", first)
    row = Formula(f"({first}+{HEADER + 1})", noted + HEADER + 1)
    words = Formula(f"INDEX({cells},{first})", notes[noted - 1].result)
    notice = choose(first > 0, joined("Data, row {}: {}", row, words))
    beyond = f"COUNTA(data_rows)-COUNTA(INDEX(data_rows,1,0))>SUM({filled})"
    late = constant(f"Data: rows below row {HEADER + 1 + len(notes)} are not counted.")
    return working.step("Data: notice", choose(Formula(beyond, False), late, notice))
